//! What the layers below ask of Discord.

use std::{collections::HashMap, sync::Arc};

use async_trait::async_trait;
use jiff::Timestamp;
use serenity::{all as api, http::MessagePagination};

use super::{bot::Bot, markup, ranks, readable, rest, snowflake};
use crate::domain::{
    identity::{Address, Place, Rank},
    ids::{ChannelId, UserId},
    platform::{ChannelMessage, Platform, PlatformError},
};

/// Discord, as the engine and the tools see it.
pub struct DiscordPlatform {
    bot: Arc<Bot>,
}

impl DiscordPlatform {
    pub fn new(bot: Arc<Bot>) -> Self {
        Self { bot }
    }

    /// Our own progress, footers and questions add nothing to a history.
    fn is_status(&self, message: &api::Message) -> bool {
        let has_buttons = !message.components.is_empty();
        let is_subtext = message.content.starts_with(markup::SUBTEXT);
        self.bot.is_me(&message.author) && (is_subtext || has_buttons)
    }

    /// How far a message's words are trusted. `known` keeps each author to one lookup.
    async fn rank_of_words(
        &self,
        message: &api::Message,
        place: &Place,
        known: &mut HashMap<UserId, Option<Rank>>,
    ) -> Result<Option<Rank>, PlatformError> {
        if self.bot.is_me(&message.author) {
            return Ok(Some(Rank::Member));
        }
        if message.author.bot || message.webhook_id.is_some() {
            return Ok(None);
        }
        let author = UserId(message.author.id.get());
        let rank = match known.get(&author) {
            Some(rank) => *rank,
            None => self.rank(author, place).await?,
        };
        known.insert(author, rank);
        // What someone forwards is somebody else's words.
        if readable::has_forwards(message) {
            return Ok(rank.min(Some(Rank::Member)));
        }
        Ok(rank)
    }
}

#[async_trait]
impl Platform for DiscordPlatform {
    async fn history(
        &self,
        place: &Place,
        since: Timestamp,
        limit: usize,
    ) -> Result<Vec<ChannelMessage>, PlatformError> {
        let Some(channel) = place.channel() else {
            return Ok(Vec::new());
        };
        let mut history = Vec::new();
        let mut known_ranks = HashMap::new();
        let mut from = None;
        'pages: loop {
            let page = rest::page(&self.bot.http, channel, from).await?;
            for message in page.iter().rev() {
                let at = snowflake::time_of(message.id);
                if at < since || history.len() >= limit {
                    break 'pages;
                }
                if self.is_status(message) {
                    continue;
                }
                let rank = self.rank_of_words(message, place, &mut known_ranks).await?;
                history.push(ChannelMessage {
                    at,
                    speaker: readable::name(&message.author),
                    rank,
                    text: readable::content(&self.bot, message),
                });
            }
            from = match page.first() {
                Some(oldest) if rest::is_full(&page) => Some(MessagePagination::Before(oldest.id)),
                _ => break,
            };
        }
        history.reverse();
        Ok(history)
    }

    async fn rank(&self, user: UserId, place: &Place) -> Result<Option<Rank>, PlatformError> {
        ranks::rank(&self.bot, user, place).await
    }

    async fn place_of_channel(&self, channel: ChannelId) -> Result<Place, PlatformError> {
        let channel = self.bot.directory.channel(channel, true).await?;
        Ok(channel.place)
    }

    async fn place_of_dm(&self, user: UserId) -> Result<Place, PlatformError> {
        let channel = self.bot.directory.dm(user).await?;
        Ok(Place::at(Address::Channel(channel)))
    }
}
