//! What we know of channels and roles: just enough to place a message and to name what it mentions.

use std::{collections::HashMap, sync::Arc};

use parking_lot::Mutex;
use serenity::{all as api, http::Http};

use super::rest;
use crate::domain::{
    identity::{Address, Place},
    ids::{ChannelId, GuildId, RoleId, UserId},
    platform::PlatformError,
};

/// Threads come without end. Whatever is forgotten is fetched again when needed.
const MAX_CHANNELS: usize = 20_000;

#[derive(Clone)]
pub struct Channel {
    pub place: Place,
    pub name: String,
    /// A thread that the bot opened.
    pub ours: bool,
    pub takes_threads: bool,
}

pub struct Directory {
    http: Arc<Http>,
    me: UserId,
    channels: Mutex<HashMap<ChannelId, Channel>>,
    /// Each role's name, and whether it is the one that Discord made for the bot.
    roles: Mutex<HashMap<RoleId, (String, bool)>>,
}

impl Directory {
    pub fn new(http: Arc<Http>, me: UserId) -> Self {
        Self {
            http,
            me,
            channels: Mutex::default(),
            roles: Mutex::default(),
        }
    }

    pub fn learn_guild(&self, guild: &api::Guild) {
        guild.roles.values().for_each(|role| self.learn_role(role));
        for channel in guild.channels.values().chain(&guild.threads) {
            self.learn(channel, guild.id);
        }
    }

    pub fn learn_role(&self, role: &api::Role) {
        let ours = role.tags.bot_id.is_some_and(|bot| bot.get() == self.me.0);
        self.roles
            .lock()
            .insert(RoleId(role.id.get()), (role.name.clone(), ours));
    }

    pub fn learn_channel(&self, channel: &api::GuildChannel) -> Channel {
        self.learn(channel, channel.guild_id)
    }

    fn learn(&self, channel: &api::GuildChannel, guild: api::GuildId) -> Channel {
        use api::ChannelType::{News, NewsThread, PrivateThread, PublicThread, Text};
        let (id, is_thread) = (
            ChannelId(channel.id.get()),
            matches!(channel.kind, PublicThread | PrivateThread | NewsThread),
        );
        // A plain channel's parent is only its category.
        let parent = channel
            .parent_id
            .filter(|_| is_thread)
            .map(|parent| ChannelId(parent.get()));
        let known = Channel {
            place: Place {
                address: Address::Channel(id),
                guild: Some(GuildId(guild.get())),
                parent,
                private_thread: channel.kind == PrivateThread,
            },
            name: channel.name.clone(),
            ours: is_thread
                && channel
                    .owner_id
                    .is_some_and(|owner| owner.get() == self.me.0),
            takes_threads: matches!(channel.kind, Text | News),
        };
        let mut channels = self.channels.lock();
        if channels.len() >= MAX_CHANNELS {
            channels.clear();
        }
        channels.insert(id, known.clone());
        known
    }

    /// `in_guild` is false where an event has shown that this is a DM.
    pub async fn channel(&self, id: ChannelId, in_guild: bool) -> Result<Channel, PlatformError> {
        let known = self.channels.lock().get(&id).cloned();
        let dm = || Channel {
            place: Place::at(Address::Channel(id)),
            name: "DM".to_owned(),
            ours: false,
            takes_threads: false,
        };
        match known {
            Some(channel) => Ok(channel),
            None if !in_guild => Ok(dm()),
            None => Ok(rest::retrying(|| self.http.get_channel(rest::channel(id)))
                .await?
                .guild()
                .map_or_else(dm, |channel| self.learn_channel(&channel))),
        }
    }

    pub async fn dm(&self, user: UserId) -> Result<ChannelId, PlatformError> {
        let recipient = serde_json::json!({"recipient_id": user.to_string()});
        Ok(ChannelId(
            rest::retrying(|| self.http.create_private_channel(&recipient))
                .await?
                .id
                .get(),
        ))
    }

    pub fn channel_name(&self, id: ChannelId) -> Option<String> {
        self.channels
            .lock()
            .get(&id)
            .map(|channel| channel.name.clone())
    }

    pub fn role(&self, id: RoleId) -> Option<(String, bool)> {
        self.roles.lock().get(&id).cloned()
    }
}
