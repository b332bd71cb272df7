//! Servers, with their channels and roles.

use jiff::Timestamp;
use serde_json::Value;

use super::{id, list, text};
use crate::domain::ids::{ChannelId, GuildId, MessageId, RoleId, UserId};

// Discord's types of channel.
const TEXT: u64 = 0;
const DM: u64 = 1;
const GROUP_DM: u64 = 3;
const NEWS: u64 = 5;
const NEWS_THREAD: u64 = 10;
const PUBLIC_THREAD: u64 = 11;
const PRIVATE_THREAD: u64 = 12;

/// A server that is available.
pub struct Guild {
    pub id: GuildId,
    /// When the bot joined it.
    pub joined: Option<Timestamp>,
    pub roles: Vec<Role>,
    /// With the threads that are open.
    pub channels: Vec<Channel>,
}

/// A channel, a thread or a DM.
pub struct Channel {
    pub id: ChannelId,
    /// None in a DM, and in a guild's own list.
    pub guild_id: Option<GuildId>,
    pub kind: ChannelKind,
    pub name: String,
    /// A thread's channel, or a channel's category.
    pub parent_id: Option<ChannelId>,
    /// Who opened the thread.
    pub owner_id: Option<UserId>,
    pub last_message_id: Option<MessageId>,
    /// None if Discord did not say, as for a thread.
    pub overwrites: Option<Vec<Overwrite>>,
}

/// How a channel changes the permissions of one role or user.
pub struct Overwrite {
    pub id: u64,
    pub allow: u64,
    pub deny: u64,
}

/// What a [`Channel`] is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ChannelKind {
    Dm,
    /// Its messages can start threads.
    Text,
    /// A forum's post is one too.
    Thread {
        is_private: bool,
    },
    Other,
}

/// A role in a server.
pub struct Role {
    pub id: RoleId,
    pub name: String,
    /// The bot that Discord made it for.
    pub bot_id: Option<UserId>,
    pub permissions: u64,
}

impl Guild {
    pub fn read(json: &Value) -> Option<Self> {
        let mut channels = list(&json["channels"], Channel::read);
        channels.extend(list(&json["threads"], Channel::read));
        Some(Self {
            id: GuildId(id(&json["id"])?),
            joined: text(&json["joined_at"]).parse().ok(),
            roles: list(&json["roles"], Role::read),
            channels,
        })
    }
}

impl Channel {
    pub fn read(json: &Value) -> Option<Self> {
        let overwrites = &json["permission_overwrites"];
        let kind = match json["type"].as_u64() {
            Some(DM | GROUP_DM) => ChannelKind::Dm,
            Some(TEXT | NEWS) => ChannelKind::Text,
            Some(NEWS_THREAD | PUBLIC_THREAD) => ChannelKind::Thread { is_private: false },
            Some(PRIVATE_THREAD) => ChannelKind::Thread { is_private: true },
            _ => ChannelKind::Other,
        };
        Some(Self {
            id: ChannelId(id(&json["id"])?),
            guild_id: id(&json["guild_id"]).map(GuildId),
            kind,
            name: text(&json["name"]),
            parent_id: id(&json["parent_id"]).map(ChannelId),
            owner_id: id(&json["owner_id"]).map(UserId),
            last_message_id: id(&json["last_message_id"]).map(MessageId),
            overwrites: overwrites
                .is_array()
                .then(|| list(overwrites, Overwrite::read)),
        })
    }
}

impl Overwrite {
    fn read(json: &Value) -> Option<Self> {
        Some(Self {
            id: id(&json["id"])?,
            allow: bits(&json["allow"]),
            deny: bits(&json["deny"]),
        })
    }
}

/// Permissions are spelled as ids are.
fn bits(json: &Value) -> u64 {
    id(json).unwrap_or_default()
}

impl Role {
    pub fn read(json: &Value) -> Option<Self> {
        Some(Self {
            id: RoleId(id(&json["id"])?),
            name: text(&json["name"]),
            bot_id: id(&json["tags"]["bot_id"]).map(UserId),
            permissions: bits(&json["permissions"]),
        })
    }
}
