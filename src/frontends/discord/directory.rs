//! What we know of channels and roles: enough to place a message and to name what it mentions.

use std::{collections::HashMap, sync::Arc};

use parking_lot::Mutex;

use super::{
    connect::rest::{self, Rest},
    payload::{self, ChannelKind},
};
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
    /// Who opened it, if it is a thread.
    pub opener: Option<UserId>,
    /// A thread that the bot opened.
    pub is_ours: bool,
    pub takes_threads: bool,
}

impl Channel {
    fn dm(id: ChannelId) -> Self {
        Self {
            place: Place::at(Address::Channel(id)),
            name: "DM".to_owned(),
            opener: None,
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
    pub permissions: u64,
}

/// The channels and roles that events have told of, or that were fetched.
pub struct Directory {
    rest: Arc<Rest>,
    me: UserId,
    channels: Mutex<HashMap<ChannelId, Channel>>,
    roles: Mutex<HashMap<RoleId, Role>>,
}

impl Directory {
    pub fn new(rest: Arc<Rest>, me: UserId) -> Self {
        Self {
            rest,
            me,
            channels: Mutex::default(),
            roles: Mutex::default(),
        }
    }

    pub fn learn_guild(&self, guild: &payload::Guild) {
        for role in &guild.roles {
            self.learn_role(role);
        }
        for channel in &guild.channels {
            self.learn(channel, guild.id);
        }
    }

    pub fn learn_role(&self, role: &payload::Role) {
        let known = Role {
            name: role.name.clone(),
            is_ours: role.bot_id == Some(self.me),
            permissions: role.permissions,
        };
        self.roles.lock().insert(role.id, known);
    }

    /// It fails for a channel that names no guild, which must not pass for a DM.
    pub fn learn_channel(&self, channel: &payload::Channel) -> Result<Channel, PlatformError> {
        if channel.kind == ChannelKind::Dm {
            return Ok(Channel::dm(channel.id));
        }
        Ok(self.learn(channel, rest::needed(channel.guild_id)?))
    }

    /// `in_guild` is false where an event has shown that this is a DM.
    pub async fn channel(&self, id: ChannelId, in_guild: bool) -> Result<Channel, PlatformError> {
        if let Some(known) = self.channels.lock().get(&id) {
            return Ok(known.clone());
        }
        if !in_guild {
            return Ok(Channel::dm(id));
        }
        self.learn_channel(&self.rest.channel(id).await?)
    }

    pub fn channel_name(&self, id: ChannelId) -> Option<String> {
        let channels = self.channels.lock();
        channels.get(&id).map(|channel| channel.name.clone())
    }

    pub fn role(&self, id: RoleId) -> Option<Role> {
        self.roles.lock().get(&id).cloned()
    }

    fn learn(&self, channel: &payload::Channel, guild: GuildId) -> Channel {
        let id = channel.id;
        let (parent, opener) = match channel.kind {
            ChannelKind::Thread { .. } => (channel.parent_id, channel.owner_id),
            // A plain channel's parent is only its category.
            _ => (None, None),
        };
        let known = Channel {
            place: Place {
                address: Address::Channel(id),
                guild: Some(guild),
                parent,
                private_thread: channel.kind == ChannelKind::Thread { is_private: true },
            },
            name: channel.name.clone(),
            opener,
            is_ours: opener == Some(self.me),
            takes_threads: channel.kind == ChannelKind::Text,
        };

        let mut channels = self.channels.lock();
        if channels.len() >= MAX_CHANNELS {
            channels.clear();
        }
        channels.insert(id, known.clone());
        known
    }
}
