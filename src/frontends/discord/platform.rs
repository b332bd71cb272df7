//! What the layers below ask of Discord.

use std::collections::HashMap;

use async_trait::async_trait;
use jiff::Timestamp;
use serenity::{all as api, http::MessagePagination};

use super::{Bot, compose, rest};
use crate::domain::{
    identity::{Address, Person, PersonId, Place, Rank},
    ids::{ChannelId, RoleId, UserId},
    platform::{ChannelMessage, Platform, PlatformError},
};

impl Bot {
    /// None is a stranger. `roles` is None where Discord did not send them, as with messages from history.
    pub async fn person(
        &self,
        user: &api::User,
        roles: Option<&[api::RoleId]>,
        place: &Place,
    ) -> Result<Option<Person>, PlatformError> {
        let id = UserId(user.id.get());
        let rank = match roles {
            Some(roles) => {
                self.engine
                    .rank(id, place, async { Ok::<_, PlatformError>(role_ids(roles)) })
                    .await?
            }
            None => self.rank(id, place).await?,
        };
        Ok(rank.map(|rank| Person {
            id: PersonId::Discord(id),
            name: compose::name(user),
            rank,
        }))
    }
}

fn role_ids(roles: &[api::RoleId]) -> Vec<RoleId> {
    roles.iter().map(|role| RoleId(role.get())).collect()
}

#[async_trait]
impl Platform for Bot {
    async fn history(
        &self,
        place: &Place,
        since: Timestamp,
        limit: usize,
    ) -> Result<Vec<ChannelMessage>, PlatformError> {
        let Some(channel) = place.channel() else {
            return Ok(Vec::new());
        };
        let (mut said, mut ranks, mut before) = (Vec::new(), HashMap::new(), None);
        'pages: loop {
            let mut page = rest::retrying(|| {
                self.http.get_messages(
                    rest::channel(channel),
                    before.map(MessagePagination::Before),
                    Some(100),
                )
            })
            .await?;
            page.sort_by_key(|message| std::cmp::Reverse(message.id));
            for message in &page {
                let (author, at) = (UserId(message.author.id.get()), rest::time_of(message.id));
                if at < since || said.len() >= limit {
                    break 'pages;
                }
                let rank = match ranks.get(&author) {
                    // Our status lines say nothing.
                    _ if author == self.me.id
                        && (message.content.starts_with("-# ")
                            || !message.components.is_empty()) =>
                    {
                        continue;
                    }
                    _ if author == self.me.id => Some(Rank::Member),
                    _ if message.author.bot || message.webhook_id.is_some() => None,
                    Some(known) => *known,
                    None => *ranks
                        .entry(author)
                        .or_insert(self.rank(author, place).await?),
                };
                // What someone forwards is somebody else's words.
                let rank = if message.message_snapshots.is_empty() {
                    rank
                } else {
                    rank.min(Some(Rank::Member))
                };
                said.push(ChannelMessage {
                    at,
                    speaker: compose::name(&message.author),
                    rank,
                    text: self.content(message),
                });
            }
            match page.last() {
                Some(oldest) if page.len() == 100 => before = Some(oldest.id),
                _ => break,
            }
        }
        said.reverse();
        Ok(said)
    }

    async fn rank(&self, user: UserId, place: &Place) -> Result<Option<Rank>, PlatformError> {
        let roles = async {
            let Some(guild) = place.guild else {
                return Ok(Vec::new());
            };
            match rest::retrying(|| self.http.get_member(guild.0.into(), user.0.into())).await {
                // They have left.
                Err(PlatformError::Refused(..)) => Ok(Vec::new()),
                member => member.map(|member| role_ids(&member.roles)),
            }
        };
        self.engine.rank(user, place, roles).await
    }

    async fn place_of_channel(&self, channel: ChannelId) -> Result<Place, PlatformError> {
        Ok(self.directory.channel(channel, true).await?.place)
    }

    async fn place_of_dm(&self, user: UserId) -> Result<Place, PlatformError> {
        let channel = self.directory.dm(user).await?;
        Ok(Place::at(Address::Channel(channel)))
    }
}
