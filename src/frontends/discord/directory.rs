//! What we know of channels and roles: enough to place a message and to name what it mentions.

use std::{collections::HashMap, sync::Arc};

use parking_lot::Mutex;
use serde_json::json;
use serenity::{
    all::{self as api, ChannelType},
    http::Http,
};

use super::rest;
use crate::domain::{
    identity::{Address, Place},
    ids::{ChannelId, GuildId, RoleId, UserId},
    platform::PlatformError,
};

/// Threads come without end. Whatever is forgotten is fetched again when needed.
const MAX_CHANNELS: usize = 20_000;

/// A channel, a thread or a DM.
#[derive(Clone)]
pub struct Channel {
    pub place: Place,
    pub name: String,
    /// A thread that the bot opened.
    pub is_ours: bool,
    pub takes_threads: bool,
}

impl Channel {
    fn dm(id: ChannelId) -> Self {
        Self {
            place: Place::at(Address::Channel(id)),
            name: "DM".to_owned(),
            is_ours: false,
            takes_threads: false,
        }
    }
}

/// A role in a guild.
#[derive(Clone)]
pub struct Role {
    pub name: String,
    /// The one that Discord made for the bot.
    pub is_ours: bool,
}

/// The channels and roles that events have told of, or that were fetched.
pub struct Directory {
    http: Arc<Http>,
    me: UserId,
    channels: Mutex<HashMap<ChannelId, Channel>>,
    roles: Mutex<HashMap<RoleId, Role>>,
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
        for role in guild.roles.values() {
            self.learn_role(role);
        }
        for channel in guild.channels.values().chain(&guild.threads) {
            self.learn(channel, guild.id);
        }
    }

    pub fn learn_role(&self, role: &api::Role) {
        let known = Role {
            name: role.name.clone(),
            is_ours: self.is_me(role.tags.bot_id),
        };
        self.roles.lock().insert(RoleId(role.id.get()), known);
    }

    pub fn learn_channel(&self, channel: &api::GuildChannel) -> Channel {
        self.learn(channel, channel.guild_id)
    }

    /// `in_guild` is false where an event has shown that this is a DM.
    pub async fn channel(&self, id: ChannelId, in_guild: bool) -> Result<Channel, PlatformError> {
        if let Some(known) = self.channels.lock().get(&id) {
            return Ok(known.clone());
        }
        if !in_guild {
            return Ok(Channel::dm(id));
        }
        let fetched = rest::retrying(|| self.http.get_channel(rest::channel(id))).await?;
        match fetched.guild() {
            Some(channel) => Ok(self.learn_channel(&channel)),
            None => Ok(Channel::dm(id)),
        }
    }

    /// The bot's DM with a user, which is opened if need be.
    pub async fn dm(&self, user: UserId) -> Result<ChannelId, PlatformError> {
        let recipient = json!({"recipient_id": user.to_string()});
        let dm = rest::retrying(|| self.http.create_private_channel(&recipient)).await?;
        Ok(ChannelId(dm.id.get()))
    }

    pub fn channel_name(&self, id: ChannelId) -> Option<String> {
        let channels = self.channels.lock();
        channels.get(&id).map(|channel| channel.name.clone())
    }

    pub fn role(&self, id: RoleId) -> Option<Role> {
        self.roles.lock().get(&id).cloned()
    }

    fn learn(&self, channel: &api::GuildChannel, guild: api::GuildId) -> Channel {
        let id = ChannelId(channel.id.get());
        let is_thread = matches!(
            channel.kind,
            ChannelType::PublicThread | ChannelType::PrivateThread | ChannelType::NewsThread
        );
        let parent = match channel.parent_id {
            Some(parent) if is_thread => Some(ChannelId(parent.get())),
            // A plain channel's parent is only its category.
            _ => None,
        };
        let known = Channel {
            place: Place {
                address: Address::Channel(id),
                guild: Some(GuildId(guild.get())),
                parent,
                private_thread: channel.kind == ChannelType::PrivateThread,
            },
            name: channel.name.clone(),
            is_ours: is_thread && self.is_me(channel.owner_id),
            takes_threads: matches!(channel.kind, ChannelType::Text | ChannelType::News),
        };

        let mut channels = self.channels.lock();
        if channels.len() >= MAX_CHANNELS {
            channels.clear();
        }
        channels.insert(id, known.clone());
        known
    }

    fn is_me(&self, user: Option<api::UserId>) -> bool {
        user.is_some_and(|user| user.get() == self.me.0)
    }
}
