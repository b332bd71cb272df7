//! Messages: those that a test posts, and those that it reads.

use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde_json::Value;

use super::{BOT, GENERAL, MEMBER, OWNER, STRANGER, dm, payload};
use crate::support::check::{items, text};

const DISCORD_EPOCH_MS: u64 = 1_420_070_400_000;

/// A new id, which tells the time as Discord's do.
pub(super) fn snowflake() -> u64 {
    static LAST: AtomicU64 = AtomicU64::new(0);
    let now = (Timestamp::now().as_millisecond().unsigned_abs() - DISCORD_EPOCH_MS) << 22;
    LAST.fetch_max(now, Ordering::SeqCst);
    LAST.fetch_add(1, Ordering::SeqCst)
}

pub(super) fn time_of(id: u64) -> Timestamp {
    Timestamp::from_millisecond(((id >> 22) + DISCORD_EPOCH_MS).cast_signed()).unwrap()
}

#[derive(Clone, Debug)]
pub struct Message {
    pub id: u64,
    pub channel: u64,
    pub author: u64,
    pub text: String,
    pub reply_to: Option<u64>,
    pub files: Vec<(String, Vec<u8>)>,
    /// Whom it notified: user and role ids, and `everyone`.
    pub pings: Vec<String>,
    /// Only the person who ran the command sees it.
    pub private: bool,
    pub created: Instant,
    pub(super) edited: bool,
    pub(super) components: Value,
    pub(super) forwarded: Option<String>,
    pub(super) webhook: bool,
    /// Further fields of its JSON.
    pub(super) fields: Value,
}

impl Message {
    pub(super) fn new(channel: u64, author: u64) -> Self {
        Self {
            id: snowflake(),
            channel,
            author,
            text: String::new(),
            reply_to: None,
            files: Vec::new(),
            pings: Vec::new(),
            private: false,
            created: Instant::now(),
            edited: false,
            components: Value::Array(Vec::new()),
            forwarded: None,
            webhook: false,
            fields: serde_json::json!({}),
        }
    }

    /// The labels of the buttons that can be pressed.
    pub fn buttons(&self) -> Vec<&str> {
        self.enabled()
            .map(|button| text(&button["label"]))
            .collect()
    }

    /// The `custom_id` of a button that can be pressed.
    pub(super) fn button(&self, label: &str) -> Option<&str> {
        self.enabled()
            .find(|button| button["label"] == label)
            .map(|button| text(&button["custom_id"]))
    }

    pub(super) fn enabled(&self) -> impl Iterator<Item = &Value> {
        let all = items(&self.components)
            .iter()
            .flat_map(|row| items(&row["components"]));
        all.filter(|button| button["disabled"] != true)
    }
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let reply = if self.reply_to.is_some() {
            " (reply)"
        } else {
            ""
        };
        let private = if self.private { " (private)" } else { "" };
        let named = [BOT, OWNER, MEMBER, STRANGER]
            .iter()
            .fold(self.text.clone(), |text, &id| {
                text.replace(&format!("<@{id}>"), &format!("@{}", payload::name(id)))
            });
        write!(
            f,
            "{}{reply}{private}: {}",
            payload::name(self.author),
            named.replace('\n', "\n  ")
        )?;
        self.files
            .iter()
            .try_for_each(|(name, _)| write!(f, " <file {name}>"))?;
        self.buttons()
            .iter()
            .try_for_each(|label| write!(f, " [{label}]"))
    }
}

/// A message or slash command to come. Unless changed, it is in [`GENERAL`] and mentions the bot.
pub struct Post {
    pub(super) message: Message,
    pub(super) options: Vec<(String, String)>,
    mention: bool,
    age: Duration,
}

pub fn owner(text: &str) -> Post {
    Post::by(OWNER, text)
}

pub fn member(text: &str) -> Post {
    Post::by(MEMBER, text)
}

pub fn stranger(text: &str) -> Post {
    Post::by(STRANGER, text)
}

impl Post {
    pub fn by(user: u64, text: &str) -> Self {
        let message = Message {
            text: text.into(),
            ..Message::new(GENERAL, user)
        };
        Self {
            message,
            options: Vec::new(),
            mention: true,
            age: Duration::ZERO,
        }
    }

    pub fn at(mut self, channel: u64) -> Self {
        self.message.channel = channel;
        self
    }

    pub fn dm(self) -> Self {
        let channel = dm(self.message.author);
        self.at(channel).unaddressed()
    }

    /// Without the mention.
    pub fn unaddressed(self) -> Self {
        Self {
            mention: false,
            ..self
        }
    }

    pub fn reply_to(mut self, message: &Message) -> Self {
        self.message.reply_to = Some(message.id);
        self.at(message.channel)
    }

    pub fn file(mut self, name: &str, content: impl Into<Vec<u8>>) -> Self {
        self.message.files.push((name.into(), content.into()));
        self
    }

    pub fn forwarding(mut self, text: &str) -> Self {
        self.message.forwarded = Some(text.into());
        self
    }

    pub fn through_webhook(mut self) -> Self {
        self.message.webhook = true;
        self
    }

    /// With these fields in its JSON, such as `embeds`.
    pub fn with_fields(mut self, fields: Value) -> Self {
        self.message.fields = fields;
        self
    }

    /// Dated this long ago.
    pub fn aged(self, age: Duration) -> Self {
        Self { age, ..self }
    }

    /// An option of a slash command.
    pub fn option(mut self, name: &str, value: impl fmt::Display) -> Self {
        self.options.push((name.into(), value.to_string()));
        self
    }

    pub(super) fn into_message(self) -> Message {
        let mut message = self.message;
        message.id = snowflake() - ((self.age.as_secs() * 1000) << 22);
        message.created = Instant::now();
        if self.mention {
            message.text = format!("<@{BOT}> {}", message.text).trim_end().into();
        }
        message.pings = super::world::pings(&message.text, &Value::Null, None);
        message
    }
}
