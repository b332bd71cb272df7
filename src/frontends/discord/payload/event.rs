//! What the gateway tells of.

use serde_json::Value;

use super::{Channel, Guild, Interaction, Message, Role, id, list};
use crate::domain::ids::{ChannelId, GuildId, MessageId};

/// One of the gateway's events.
pub enum Event {
    /// A new session has begun. Its guilds will arrive one by one.
    Ready {
        guilds: Vec<GuildId>,
    },
    GuildArrived(Guild),
    /// Discord has an outage there. The guild will arrive when that is over.
    GuildUnavailable(GuildId),
    GuildLeft(GuildId),
    /// It is new, or has changed.
    Role(Role),
    /// It is new, or has changed.
    Channel(Channel),
    MessageCreated(Message),
    /// The whole message, as it is now.
    MessageUpdated(Message),
    MessagesDeleted {
        channel: ChannelId,
        messages: Vec<MessageId>,
    },
    Interaction(Interaction),
    /// It is of no use to llamero.
    Other,
}

impl Event {
    /// None if it lacks what llamero needs of it.
    pub fn read(name: &str, data: &Value) -> Option<Self> {
        let guild_id = |guild: &Value| id(&guild["id"]).map(GuildId);
        let message_id = |json: &Value| id(json).map(MessageId);
        Some(match name {
            "READY" => Self::Ready {
                guilds: list(&data["guilds"], guild_id),
            },
            "GUILD_CREATE" | "GUILD_DELETE" if data["unavailable"] == true => {
                Self::GuildUnavailable(guild_id(data)?)
            }
            "GUILD_CREATE" => Self::GuildArrived(Guild::read(data)?),
            "GUILD_DELETE" => Self::GuildLeft(guild_id(data)?),
            "GUILD_ROLE_CREATE" | "GUILD_ROLE_UPDATE" => Self::Role(Role::read(&data["role"])?),
            "CHANNEL_CREATE" | "CHANNEL_UPDATE" | "THREAD_CREATE" | "THREAD_UPDATE" => {
                Self::Channel(Channel::read(data)?)
            }
            "MESSAGE_CREATE" => Self::MessageCreated(Message::read(data)?),
            // A link's preview may come as an update that has nothing else.
            "MESSAGE_UPDATE" if data["content"].is_string() => {
                Self::MessageUpdated(Message::read(data)?)
            }
            "MESSAGE_DELETE" => Self::MessagesDeleted {
                channel: ChannelId(id(&data["channel_id"])?),
                messages: vec![message_id(&data["id"])?],
            },
            "MESSAGE_DELETE_BULK" => Self::MessagesDeleted {
                channel: ChannelId(id(&data["channel_id"])?),
                messages: list(&data["ids"], message_id),
            },
            "INTERACTION_CREATE" => Self::Interaction(Interaction::read(data)?),
            _ => Self::Other,
        })
    }
}
