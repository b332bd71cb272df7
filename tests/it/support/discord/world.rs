//! The fake's state, and Discord's rules for changing it.

use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

use super::gateway::{DIRECT_MESSAGES, GUILD_MESSAGES, GUILDS, Gateway};
use super::interactions::Interaction;
use super::message::{Message, snowflake};
use super::payload::{self, EPHEMERAL};
use super::rest::{Call, Fault, Files, Refusal};
use super::{BOT, BOT_ROLE, GENERAL, GUILD, MEMBER, OWNER, RANDOM, STRANGER, dm};
use crate::support::check::{items, text};

pub enum Kind {
    Text,
    Dm(u64),
    Thread {
        parent: u64,
        private: bool,
        owner: u64,
    },
}

pub struct Channel {
    pub id: u64,
    pub name: String,
    pub kind: Kind,
    pub messages: BTreeMap<u64, Message>,
}

#[derive(Default)]
pub struct World {
    pub address: String,
    /// Announced in place of the fake's own gateway.
    pub gateway_url: Option<String>,
    pub gateway: Gateway,
    pub channels: BTreeMap<u64, Channel>,
    pub roles: HashMap<u64, Vec<u64>>,
    pub team: Vec<u64>,
    /// The response that each nonce got.
    pub nonces: HashMap<String, Value>,
    pub commands: Vec<Value>,
    pub interactions: HashMap<u64, Interaction>,
    pub calls: Vec<Call>,
    pub faults: Vec<Fault>,
}

impl World {
    pub fn new() -> Self {
        let mut world = Self::default();
        world.gateway.heartbeat_ms = 41_250;
        world.roles.insert(BOT, vec![BOT_ROLE]);
        world.open(Some(GENERAL), Kind::Text, "general");
        world.open(Some(RANDOM), Kind::Text, "random");
        for user in [OWNER, MEMBER, STRANGER] {
            world.open(
                Some(dm(user)),
                Kind::Dm(user),
                &format!("DM with {}", payload::name(user)),
            );
        }
        world
    }

    pub fn open(&mut self, id: Option<u64>, kind: Kind, name: &str) -> u64 {
        let id = id.unwrap_or_else(snowflake);
        let channel = Channel {
            id,
            name: name.into(),
            kind,
            messages: BTreeMap::new(),
        };
        match channel.kind {
            Kind::Text => self
                .gateway
                .dispatch("CHANNEL_CREATE", &channel.json(), GUILDS),
            Kind::Thread { .. } => self
                .gateway
                .dispatch("THREAD_CREATE", &channel.json(), GUILDS),
            Kind::Dm(_) => {}
        }
        self.channels.insert(id, channel);
        id
    }

    pub fn channel(&self, id: u64) -> Result<&Channel, Refusal> {
        self.channels
            .get(&id)
            .ok_or(Refusal(404, 10_003, "Unknown Channel"))
    }

    pub fn find(&self, channel: u64, id: u64) -> Result<&Message, Refusal> {
        self.channel(channel)?
            .messages
            .get(&id)
            .ok_or(Refusal(404, 10_008, "Unknown Message"))
    }

    /// Stores a new or changed message and tells the gateway, which also echoes the bot's own.
    pub fn publish(&mut self, message: Message) -> Message {
        let channel = self.channels.get_mut(&message.channel).unwrap();
        let is_new = channel
            .messages
            .insert(message.id, message.clone())
            .is_none();
        if !message.private {
            let mut event = self.message(&message);
            let mut intent = DIRECT_MESSAGES;
            if !matches!(self.channels[&message.channel].kind, Kind::Dm(_)) {
                event["guild_id"] = GUILD.to_string().into();
                event["member"] = self.member(message.author);
                intent = GUILD_MESSAGES;
            }
            self.gateway.dispatch(
                if is_new {
                    "MESSAGE_CREATE"
                } else {
                    "MESSAGE_UPDATE"
                },
                &event,
                intent,
            );
        }
        message
    }

    pub fn delete(&mut self, channel: u64, id: u64) {
        self.channels
            .get_mut(&channel)
            .unwrap()
            .messages
            .remove(&id);
        let event = json!({"id": id.to_string(), "channel_id": channel.to_string()});
        self.gateway
            .dispatch("MESSAGE_DELETE", &event, GUILD_MESSAGES);
    }

    /// Posts as the bot.
    pub fn create(&mut self, channel: u64, body: &Value, files: Files) -> Result<Value, Refusal> {
        self.channel(channel)?;
        let nonce = body
            .get("nonce")
            .map(|nonce| nonce.to_string().replace('"', ""));
        if nonce.as_ref().is_some_and(|nonce| nonce.len() > 25) {
            return Err(Refusal::invalid("nonce: must be 25 or fewer in length"));
        }
        if let Some(earlier) = nonce.as_ref().and_then(|nonce| self.nonces.get(nonce))
            && body["enforce_nonce"] == true
        {
            return Ok(earlier.clone());
        }
        let mut message = Message::new(channel, BOT);
        message.private = body["flags"].as_u64().unwrap_or(0) & EPHEMERAL != 0;
        let reference = &body["message_reference"];
        if let Ok(parent) = text(&reference["message_id"]).parse() {
            if self.find(channel, parent).is_ok() {
                message.reply_to = Some(parent);
            } else if reference["fail_if_not_exists"] != false {
                return Err(Refusal::invalid("message_reference: unknown message"));
            }
        }
        let response = self.save(message, body, files)?;
        self.nonces
            .extend(nonce.map(|nonce| (nonce, response.clone())));
        Ok(response)
    }

    pub fn edit(
        &mut self,
        channel: u64,
        id: u64,
        body: &Value,
        files: Files,
    ) -> Result<Value, Refusal> {
        let message = self.find(channel, id)?.clone();
        if message.author != BOT {
            return Err(Refusal(
                403,
                50_005,
                "Cannot edit a message authored by another user",
            ));
        }
        self.save(message, body, files)
    }

    fn save(&mut self, mut message: Message, body: &Value, files: Files) -> Result<Value, Refusal> {
        if let Some(content) = body["content"].as_str() {
            if content.encode_utf16().count() > 2000 {
                return Err(Refusal::invalid("content: must be 2000 or fewer in length"));
            }
            message.text = content.trim().into();
            let parent = message
                .reply_to
                .and_then(|id| self.find(message.channel, id).ok());
            message
                .pings
                .extend(pings(content, &body["allowed_mentions"], parent));
            message.pings.dedup();
        }
        if body["components"].is_array() {
            message.components = body["components"].clone();
        }
        if message
            .enabled()
            .any(|button| text(&button["custom_id"]).len() > 100)
        {
            return Err(Refusal::invalid(
                "custom_id: must be 100 or fewer in length",
            ));
        }
        if files.iter().any(|(_, content)| content.len() > 10 << 20) {
            return Err(Refusal(413, 40_005, "Request entity too large"));
        }
        message.files.extend(files);
        if message.text.is_empty()
            && message.files.is_empty()
            && items(&message.components).is_empty()
        {
            return Err(Refusal(400, 50_006, "Cannot send an empty message"));
        }
        let message = self.publish(message);
        Ok(self.message(&message))
    }
}

/// Who is notified by `content`. Without `allowed_mentions`, everyone it names is, and the person
/// replied to.
pub fn pings(content: &str, allowed: &Value, parent: Option<&Message>) -> Vec<String> {
    static MENTION: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("<@([!&]?)([0-9]+)>|@everyone|@here").unwrap());
    let permits = |kind: &str, id: &str| {
        allowed.is_null()
            || items(&allowed["parse"]).contains(&kind.into())
            || items(&allowed[kind]).contains(&id.into())
    };
    let named = MENTION.captures_iter(content).filter_map(|found| {
        let (kind, id) = match found.get(2) {
            Some(id) => (
                if &found[1] == "&" { "roles" } else { "users" },
                id.as_str(),
            ),
            None => ("everyone", "everyone"),
        };
        permits(kind, id).then(|| id.to_owned())
    });
    let replied = parent.filter(|_| allowed.is_null() || allowed["replied_user"] == true);
    named
        .chain(replied.map(|parent| parent.author.to_string()))
        .collect()
}
