//! What the layers below ask of Discord.

use std::{collections::HashMap, sync::Arc};

use async_trait::async_trait;
use jiff::Timestamp;

use super::{
    bot::Bot,
    connect::rest::Span,
    payload::{ExtraKind, Message, MessageKind},
    ranks,
    receive::message_text,
    send::markup,
    snowflake,
};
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
    fn is_status(&self, message: &Message) -> bool {
        let has_buttons = message.body.has(ExtraKind::Components);
        let is_subtext = message.body.content.starts_with(markup::SUBTEXT);
        self.bot.is_me(&message.author) && (is_subtext || has_buttons)
    }

    /// The message that opens a forum's post has the post's id, and shows under its title.
    fn text_of(&self, message: &Message) -> String {
        let content = message_text::content(&self.bot, message);
        match self.bot.directory.channel_name(message.channel_id) {
            Some(title) if message.id.0 == message.channel_id.0 => {
                format!("{}\n{content}", message_text::thread_title(&title))
            }
            _ => content,
        }
    }

    /// How far a message's words are trusted. `known` keeps each author to one lookup.
    async fn rank_of_words(
        &self,
        message: &Message,
        place: &Place,
        known: &mut HashMap<UserId, Option<Rank>>,
    ) -> Result<Option<Rank>, PlatformError> {
        if self.bot.is_me(&message.author) {
            return Ok(Some(Rank::Member));
        }
        if message.is_automatic() {
            return Ok(None);
        }
        let author = message.author.id;
        let rank = match known.get(&author) {
            Some(rank) => *rank,
            None => self.rank(author, place).await?,
        };
        known.insert(author, rank);
        if message_text::repeats_others(message) {
            return Ok(rank.min(Some(Rank::Member)));
        }
        Ok(rank)
    }
}

/// At the top of a thread, Discord shows the message that it started from.
fn as_shown(message: &Message) -> &Message {
    match &message.referenced {
        Some(starter) if message.kind == MessageKind::ThreadStarter => starter,
        _ => message,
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
        let mut span = Span::Newest;
        'pages: loop {
            let page = self.bot.rest.page(channel, span).await?;
            for message in page.messages.iter().rev() {
                let at = snowflake::time_of(message.id);
                if at < since || history.len() >= limit {
                    break 'pages;
                }
                let message = as_shown(message);
                if self.is_status(message) {
                    continue;
                }
                let rank = self.rank_of_words(message, place, &mut known_ranks).await?;
                history.push(ChannelMessage {
                    at,
                    speaker: message_text::name(&message.author),
                    rank,
                    text: self.text_of(message),
                });
            }
            span = match page.messages.first() {
                Some(oldest) if page.is_full => Span::Before(oldest.id),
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
        let channel = self.bot.rest.dm(user).await?;
        Ok(Place::at(Address::Channel(channel)))
    }
}
