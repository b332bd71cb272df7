//! The routes of Discord's REST API that llamero calls. serenity builds each request and keeps to
//! the rate limits, and `payload` reads the answer.

use serde_json::{Value, json};
use serenity::{
    all::{self as api, CreateAttachment},
    http::{
        LightMethod::{self, Delete, Get, Patch, Post, Put},
        Multipart, MultipartUpload, Request, Route,
    },
};

pub use super::transport::{BROKEN_UPLOAD, UNAUTHORIZED};
use super::transport::{NO_CODE, Transport};
use crate::{
    domain::{
        ids::{ChannelId, GuildId, MessageId, RoleId, UserId},
        platform::PlatformError,
    },
    frontends::discord::{
        payload::{self, Channel, Interaction, Message},
        send::piece::File,
    },
    util::json,
};

pub const UNKNOWN_MESSAGE: isize = 10008;
pub const TOO_LARGE: isize = 40005;
pub const ARCHIVED_THREAD: isize = 50083;
pub const REPLY_NEEDS_HISTORY: isize = 160_002;
pub const THREAD_EXISTS: isize = 160_004;

/// The most messages that Discord gives at a time.
pub const PAGE_SIZE: usize = 100;

type Result<T> = std::result::Result<T, PlatformError>;

/// Which of a channel's messages are wanted.
#[derive(Clone, Copy)]
pub enum Span {
    Newest,
    Before(MessageId),
    After(MessageId),
}

/// Up to [`PAGE_SIZE`] messages.
pub struct Page {
    /// Oldest first.
    pub messages: Vec<Message>,
    /// There may be more beyond it.
    pub is_full: bool,
}

/// What is sent to make or change a message.
#[derive(Clone, Copy)]
pub struct Content<'a> {
    pub json: &'a Value,
    pub file: Option<&'a File>,
}

/// The REST API, as one application's bot calls it.
pub struct Rest {
    transport: Transport,
    application_id: api::ApplicationId,
}

impl Rest {
    pub fn new(transport: Transport, application_id: api::ApplicationId) -> Self {
        Self {
            transport,
            application_id,
        }
    }

    /// The gateway's address, and what is left of the day's logins.
    pub async fn gateway(&self) -> Result<Value> {
        self.transport.once(bare(Get, Route::GatewayBot)).await
    }

    pub async fn channel(&self, channel: ChannelId) -> Result<Channel> {
        let channel_id = id(channel.0);
        let request = bare(Get, Route::Channel { channel_id });
        needed(Channel::read(&self.transport.retrying(request).await?))
    }

    /// The bot's DM with a user, which is opened if need be.
    pub async fn dm(&self, user: UserId) -> Result<ChannelId> {
        let recipient = json!({"recipient_id": user.to_string()});
        let request = with_json(Post, Route::UserMeDmChannels, &recipient);
        let dm = needed(Channel::read(&self.transport.retrying(request).await?))?;
        Ok(dm.id)
    }

    pub async fn start_thread(&self, from: &Message, name: &str) -> Result<Channel> {
        let route = Route::ChannelMessageThreads {
            channel_id: id(from.channel_id.0),
            message_id: id(from.id.0),
        };
        let request = with_json(Post, route, &json!({"name": name}));
        needed(Channel::read(&self.transport.retrying(request).await?))
    }

    pub async fn held_roles(&self, guild: GuildId, user: UserId) -> Result<Vec<RoleId>> {
        let route = Route::GuildMember {
            guild_id: id(guild.0),
            user_id: id(user.0),
        };
        let member = self.transport.retrying(bare(Get, route)).await?;
        Ok(payload::held_roles(&member).unwrap_or_default())
    }

    pub async fn message(&self, channel: ChannelId, message: MessageId) -> Result<Message> {
        let request = bare(Get, message_route(channel, message));
        needed(Message::read(&self.transport.retrying(request).await?))
    }

    pub async fn page(&self, channel: ChannelId, span: Span) -> Result<Page> {
        let mut query = vec![("limit", PAGE_SIZE.to_string())];
        match span {
            Span::Newest => {}
            Span::Before(message) => query.push(("before", message.to_string())),
            Span::After(message) => query.push(("after", message.to_string())),
        }
        let channel_id = id(channel.0);
        let request = bare(Get, Route::ChannelMessages { channel_id }).params(Some(query));
        let listed = self.transport.retrying(request).await?;
        if !listed.is_array() {
            return Err(PlatformError::Temporary("its answer is no list".to_owned()));
        }
        let mut messages = payload::list(&listed, Message::read);
        messages.sort_by_key(|message| message.id);
        let is_full = json::items(&listed).len() >= PAGE_SIZE;
        Ok(Page { messages, is_full })
    }

    /// It is repeated, so the content must have a nonce.
    pub async fn create_message(&self, to: ChannelId, content: Content<'_>) -> Result<Message> {
        let channel_id = id(to.0);
        let route = Route::ChannelMessages { channel_id };
        needed(Message::read(&self.send(Post, route, content).await?))
    }

    pub async fn edit_message(
        &self,
        channel: ChannelId,
        message: MessageId,
        content: Content<'_>,
    ) -> Result<()> {
        let route = message_route(channel, message);
        self.send(Patch, route, content).await.map(drop)
    }

    pub async fn delete_message(&self, channel: ChannelId, message: MessageId) -> Result<()> {
        let request = bare(Delete, message_route(channel, message));
        self.transport.retrying(request).await.map(drop)
    }

    /// Adds the bot's reaction to a message.
    pub async fn react(&self, channel: ChannelId, message: MessageId, emoji: &str) -> Result<()> {
        let route = Route::ChannelMessageReactionMe {
            channel_id: id(channel.0),
            message_id: id(message.0),
            reaction: emoji,
        };
        self.transport.once(bare(Put, route)).await.map(drop)
    }

    pub async fn typing(&self, channel: ChannelId) -> Result<()> {
        let channel_id = id(channel.0);
        let request = bare(Post, Route::ChannelTyping { channel_id });
        self.transport.once(request).await.map(drop)
    }

    pub async fn set_commands(&self, commands: &Value) -> Result<()> {
        let application_id = self.application_id;
        let request = with_json(Put, Route::Commands { application_id }, commands);
        self.transport.retrying(request).await.map(drop)
    }

    /// Gives an interaction its first response.
    pub async fn respond(&self, to: &Interaction, content: Content<'_>) -> Result<()> {
        let route = Route::InteractionResponse {
            interaction_id: id(to.id),
            token: &to.token,
        };
        self.send_once(Post, route, content).await.map(drop)
    }

    pub async fn edit_response(&self, to: &Interaction, content: Content<'_>) -> Result<()> {
        let route = Route::WebhookOriginalInteractionResponse {
            application_id: self.application_id,
            token: &to.token,
        };
        self.send(Patch, route, content).await.map(drop)
    }

    pub async fn follow_up(&self, to: &Interaction, content: Content<'_>) -> Result<()> {
        let route = Route::WebhookFollowupMessages {
            application_id: self.application_id,
            token: &to.token,
        };
        self.send_once(Post, route, content).await.map(drop)
    }

    /// Text is tried again. A file is not, since its upload may outlast the nonce.
    async fn send(&self, how: LightMethod, to: Route<'_>, content: Content<'_>) -> Result<Value> {
        if content.file.is_some() {
            return self.send_once(how, to, content).await;
        }
        let request = with_json(how, to, content.json);
        self.transport.retrying(request).await
    }

    async fn send_once(
        &self,
        how: LightMethod,
        to: Route<'_>,
        content: Content<'_>,
    ) -> Result<Value> {
        let Some(file) = content.file else {
            return self.transport.once(with_json(how, to, content.json)).await;
        };
        let attachment = CreateAttachment::bytes(file.bytes.to_vec(), &file.name);
        let form = Multipart {
            upload: MultipartUpload::Attachments(vec![attachment]),
            fields: Vec::new(),
            payload_json: Some(content.json.to_string()),
        };
        let request = bare(how, to).multipart(Some(form));
        self.transport
            .upload(request, file.bytes.len() as u64)
            .await
    }
}

/// A request without a body.
pub fn bare(method: LightMethod, route: Route<'_>) -> Request<'_> {
    Request::new(route, method)
}

fn with_json<'a>(method: LightMethod, route: Route<'a>, json: &Value) -> Request<'a> {
    bare(method, route).body(Some(json.to_string().into_bytes()))
}

fn message_route(channel: ChannelId, message: MessageId) -> Route<'static> {
    Route::ChannelMessage {
        channel_id: id(channel.0),
        message_id: id(message.0),
    }
}

/// One of serenity's ids, which panic at 0.
fn id<Id: From<u64>>(number: u64) -> Id {
    number.max(1).into()
}

/// Turns a payload that lacks what is needed of it into a failure.
pub fn needed<T>(payload: Option<T>) -> Result<T> {
    payload.ok_or_else(|| PlatformError::Refused(NO_CODE, "its answer lacks an id".to_owned()))
}
