//! Messages, and who wrote them.

use serde_json::Value;

use super::{Extra, ExtraKind, extra, held_roles, id, list, text};
use crate::domain::ids::{ChannelId, GuildId, MessageId, RoleId, UserId};

// Discord's types of message.
const PLAIN: u64 = 0;
const REPLY: u64 = 19;
const SLASH_COMMAND_ANSWER: u64 = 20;
const THREAD_STARTER: u64 = 21;
const MENU_COMMAND_ANSWER: u64 = 23;

/// A message in a channel, a thread or a DM.
#[derive(Clone)]
pub struct Message {
    pub id: MessageId,
    pub channel_id: ChannelId,
    /// None in a DM, and in whatever was fetched.
    pub guild_id: Option<GuildId>,
    pub kind: MessageKind,
    pub author: User,
    /// None in a DM, and in whatever was fetched.
    pub author_roles: Option<Vec<RoleId>>,
    /// A webhook has no account, but an id of the same kind.
    pub webhook_id: Option<UserId>,
    pub body: Body,
    pub forwards: Vec<Body>,
    /// The id of the message that it replies to, even if that is gone.
    pub referenced_id: Option<MessageId>,
    pub referenced: Option<Box<Message>>,
    /// Its author has changed it. A link's preview or a pin does not count.
    pub is_edited: bool,
}

/// Why a message is there.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MessageKind {
    /// A person or a bot said it.
    Spoken,
    /// It opens a thread, and only points to the message that the thread started from.
    ThreadStarter,
    /// Discord's own word of something, such as a pin.
    System,
}

/// What a message shows. A forward has only this.
#[derive(Clone)]
pub struct Body {
    pub content: String,
    pub mentions: Vec<User>,
    pub mention_roles: Vec<RoleId>,
    pub attachments: Vec<Attachment>,
    pub extras: Vec<Extra>,
}

/// A person's account, or a bot's.
#[derive(Clone)]
pub struct User {
    pub id: UserId,
    pub name: String,
    /// Discord's own account counts as one.
    pub is_bot: bool,
}

/// A file that came with a message. A voice message is one too.
#[derive(Clone)]
pub struct Attachment {
    pub filename: String,
    pub url: String,
    /// In bytes, or 0 if it is not said.
    pub size: u64,
}

impl Message {
    pub fn read(json: &Value) -> Option<Self> {
        let kind = match json["type"].as_u64() {
            None | Some(PLAIN | REPLY | SLASH_COMMAND_ANSWER | MENU_COMMAND_ANSWER) => {
                MessageKind::Spoken
            }
            Some(THREAD_STARTER) => MessageKind::ThreadStarter,
            Some(_) => MessageKind::System,
        };
        let forward = |snapshot: &Value| Some(Body::read(&snapshot["message"]));
        Some(Self {
            id: MessageId(id(&json["id"])?),
            channel_id: ChannelId(id(&json["channel_id"])?),
            guild_id: id(&json["guild_id"]).map(GuildId),
            kind,
            author: User::read(&json["author"])?,
            author_roles: held_roles(&json["member"]),
            webhook_id: id(&json["webhook_id"]).map(UserId),
            body: Body::read(json),
            forwards: list(&json["message_snapshots"], forward),
            referenced_id: id(&json["message_reference"]["message_id"]).map(MessageId),
            referenced: Self::read(&json["referenced_message"]).map(Box::new),
            is_edited: json["edited_timestamp"].is_string(),
        })
    }

    /// Whether a bot or a webhook sent it.
    pub fn is_automatic(&self) -> bool {
        self.author.is_bot || self.webhook_id.is_some()
    }
}

impl Body {
    fn read(json: &Value) -> Self {
        Self {
            content: text(&json["content"]),
            mentions: list(&json["mentions"], User::read),
            mention_roles: list(&json["mention_roles"], |role| id(role).map(RoleId)),
            attachments: list(&json["attachments"], Attachment::read),
            extras: extra::all_of(json),
        }
    }

    pub fn has(&self, kind: ExtraKind) -> bool {
        self.extras.iter().any(|extra| extra.kind == kind)
    }
}

impl User {
    pub fn read(json: &Value) -> Option<Self> {
        Some(Self {
            id: UserId(id(&json["id"])?),
            name: text(&json["username"]),
            is_bot: json["bot"] == true || json["system"] == true,
        })
    }
}

impl Attachment {
    /// One without an address is kept, so that its sender hears that it could not be fetched.
    fn read(json: &Value) -> Option<Self> {
        Some(Self {
            filename: json["filename"].as_str()?.to_owned(),
            url: text(&json["url"]),
            size: json["size"].as_u64().unwrap_or_default(),
        })
    }
}
