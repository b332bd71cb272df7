//! Slash commands, autocomplete and buttons. An interaction's token is its id.

use serde_json::{Value, json};

use super::message::{Message, Post, snowflake};
use super::payload::{self, PERMISSIONS};
use super::rest::{Files, Refusal};
use super::world::{Kind, World};
use super::{BOT, Discord, GUILD};
use crate::support::check::{items, merge, text};

const UNKNOWN: Refusal = Refusal(404, 10_062, "Unknown interaction");

pub struct Interaction {
    channel: u64,
    callback: Option<Value>,
    /// The message that `@original` names: the first reply, or the one whose button was pressed.
    original: Option<u64>,
}

impl Discord {
    /// Sends a registered command, or with `typing` asks for suggestions for its last option.
    /// Returns the id.
    #[track_caller]
    pub fn slash(&self, post: Post, typing: bool) -> u64 {
        let Post {
            message, options, ..
        } = post;
        let commands = self.commands();
        let mut words = message.text.trim_start_matches('/').split(' ');
        let command = named(&commands, words.next().unwrap());
        let subcommand = words
            .next()
            .map(|name| named(items(&command["options"]), name));
        let declared = items(&subcommand.unwrap_or(command)["options"]);

        let mut resolved = json!({});
        let mut given = Vec::new();
        for (name, value) in &options {
            let kind = &named(declared, name)["type"];
            if *kind == 6 {
                resolved["users"][value] = payload::user(value.parse().unwrap());
            } else if *kind == 8 {
                resolved["roles"][value] = payload::role(value.parse().unwrap());
            }
            given.push(json!({"name": name, "type": kind, "value": value}));
        }
        if typing {
            given.last_mut().unwrap()["focused"] = true.into();
        }
        if let Some(subcommand) = subcommand {
            given = vec![json!({"name": subcommand["name"], "type": 1, "options": given})];
        }
        let data = json!({"id": command["id"], "name": command["name"], "type": 1, "options": given, "resolved": resolved});
        self.world().interact(
            json!({"type": if typing { 4 } else { 2 }, "data": data}),
            message.channel,
            message.author,
        )
    }

    #[track_caller]
    pub fn press(&self, user: u64, message: &Message, label: &str) -> u64 {
        let data = json!({"component_type": 2, "custom_id": message.button(label).expect("no such button")});
        let mut world = self.world();
        let event = json!({"type": 3, "data": data, "message": world.message(message)});
        world.interact(event, message.channel, user)
    }

    /// The bot's first response to an interaction.
    pub fn callback(&self, id: u64) -> Option<Value> {
        self.world().interactions[&id].callback.clone()
    }

    pub fn reply_to_interaction(&self, id: u64) -> Option<Message> {
        let world = self.world();
        let interaction = &world.interactions[&id];
        world
            .find(interaction.channel, interaction.original?)
            .ok()
            .cloned()
    }
}

#[track_caller]
fn named<'a>(list: &'a [Value], name: &str) -> &'a Value {
    list.iter()
        .find(|item| item["name"] == name)
        .unwrap_or_else(|| panic!("{name:?} is not registered"))
}

fn is_well_named(command: &Value) -> bool {
    let name = text(&command["name"]);
    (1..=32).contains(&name.len())
        && name
            .chars()
            .all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || "-_".contains(c))
        && (1..=100).contains(&text(&command["description"]).chars().count())
        && items(&command["options"]).iter().all(is_well_named)
}

impl World {
    fn interact(&mut self, mut event: Value, channel: u64, user: u64) -> u64 {
        let id = snowflake();
        let common = json!({
            "id": id.to_string(), "token": id.to_string(), "application_id": BOT.to_string(), "version": 1,
            "channel_id": channel.to_string(), "channel": self.channels[&channel].json(), "locale": "en-US",
            "entitlements": [], "app_permissions": PERMISSIONS, "attachment_size_limit": 10 << 20,
            "authorizing_integration_owners": {"0": GUILD.to_string()},
        });
        merge(&mut event, common);
        if matches!(self.channels[&channel].kind, Kind::Dm(_)) {
            event["user"] = payload::user(user);
        } else {
            event["guild_id"] = GUILD.to_string().into();
            event["member"] = self.member(user);
        }
        let original = text(&event["message"]["id"]).parse().ok();
        self.interactions.insert(
            id,
            Interaction {
                channel,
                callback: None,
                original,
            },
        );
        self.gateway.dispatch("INTERACTION_CREATE", &event, 0);
        id
    }

    pub fn register(&mut self, commands: &Value) -> Result<Value, Refusal> {
        if !items(commands).iter().all(is_well_named) {
            return Err(Refusal::invalid(
                "a command's name or description is invalid",
            ));
        }
        let complete = |command: &Value| {
            let mut full = json!({"id": snowflake().to_string(), "application_id": BOT.to_string(), "type": 1, "version": "1"});
            merge(&mut full, command.clone());
            full
        };
        self.commands = items(commands).iter().map(complete).collect();
        Ok(self.commands.clone().into())
    }

    pub fn acknowledge(&mut self, id: u64, body: &Value, files: Files) -> Result<Value, Refusal> {
        let interaction = self.interactions.get(&id).ok_or(UNKNOWN)?;
        if interaction.callback.is_some() {
            return Err(Refusal(
                400,
                40_060,
                "Interaction has already been acknowledged.",
            ));
        }
        match body["type"].as_u64() {
            Some(4) => drop(self.reply(id, &body["data"], files)?),
            Some(5) => self.interactions.get_mut(&id).unwrap().original = None,
            Some(7) => {
                self.edit(
                    interaction.channel,
                    interaction.original.ok_or(UNKNOWN)?,
                    &body["data"],
                    files,
                )?;
            }
            Some(8) if items(&body["data"]["choices"]).len() > 25 => {
                return Err(Refusal::invalid("too many choices"));
            }
            _ => {}
        }
        self.interactions.get_mut(&id).unwrap().callback = Some(body.clone());
        Ok(Value::Null)
    }

    pub fn follow_up(&mut self, id: u64, body: &Value, files: Files) -> Result<Value, Refusal> {
        match self.interactions.get(&id).ok_or(UNKNOWN)? {
            Interaction { callback: None, .. } => Err(UNKNOWN),
            Interaction { original: None, .. } => self.edit_original(id, body, files),
            Interaction { channel, .. } => self.create(*channel, body, files),
        }
    }

    pub fn edit_original(&mut self, id: u64, body: &Value, files: Files) -> Result<Value, Refusal> {
        match self.interactions.get(&id).ok_or(UNKNOWN)? {
            Interaction { callback: None, .. } => Err(UNKNOWN),
            Interaction {
                channel,
                original: Some(original),
                ..
            } => self.edit(*channel, *original, body, files),
            // A deferred reply is private or public as its acknowledgement said.
            Interaction {
                callback: Some(deferral),
                ..
            } => {
                let mut body = body.clone();
                body["flags"] = deferral["data"]["flags"].clone();
                self.reply(id, &body, files)
            }
        }
    }

    fn reply(&mut self, id: u64, body: &Value, files: Files) -> Result<Value, Refusal> {
        let message = self.create(self.interactions[&id].channel, body, files)?;
        self.interactions.get_mut(&id).unwrap().original = text(&message["id"]).parse().ok();
        Ok(message)
    }
}
