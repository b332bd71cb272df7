//! Uses of slash commands and buttons.

use std::collections::HashMap;

use serde_json::Value;

use super::{User, held_roles, id, text};
use crate::{
    domain::ids::{ChannelId, RoleId},
    util::json::items,
};

// Discord's types of interaction.
const COMMAND: u64 = 2;
const COMPONENT: u64 = 3;
const AUTOCOMPLETE: u64 = 4;
/// The type of an option that holds further options.
const SUBCOMMAND: u64 = 1;

/// Something that a person did, and that Discord wants answered.
pub struct Interaction {
    pub id: u64,
    /// Lets the bot answer.
    pub token: String,
    pub channel_id: ChannelId,
    pub in_guild: bool,
    pub user: User,
    pub roles: Vec<RoleId>,
    pub action: Action,
}

/// What the person did.
pub enum Action {
    Run(CommandUse),
    /// They are still typing, and want suggestions.
    Complete(CommandUse),
    Press {
        button_id: String,
    },
    Other,
}

/// A slash command as it was filled in.
pub struct CommandUse {
    /// With its subcommand, such as `access add`.
    pub name: String,
    /// A user or a role is given by its id.
    pub arguments: HashMap<String, String>,
    /// The name of the argument that is being typed.
    pub focused: Option<String>,
}

impl Interaction {
    pub fn read(json: &Value) -> Option<Self> {
        let data = &json["data"];
        let action = match json["type"].as_u64() {
            Some(COMMAND) => Action::Run(CommandUse::read(data)),
            Some(AUTOCOMPLETE) => Action::Complete(CommandUse::read(data)),
            Some(COMPONENT) => Action::Press {
                button_id: text(&data["custom_id"]),
            },
            _ => Action::Other,
        };
        let member = &json["member"];
        let channel = id(&json["channel_id"]).or_else(|| id(&json["channel"]["id"]));
        Some(Self {
            id: id(&json["id"])?,
            token: json["token"].as_str()?.to_owned(),
            channel_id: ChannelId(channel?),
            in_guild: member.is_object() || id(&json["guild_id"]).is_some(),
            user: User::read(&member["user"]).or_else(|| User::read(&json["user"]))?,
            roles: held_roles(member).unwrap_or_default(),
            action,
        })
    }
}

impl CommandUse {
    fn read(data: &Value) -> Self {
        let command = text(&data["name"]);
        let first = &data["options"][0];
        let (name, options) = if first["type"] == SUBCOMMAND {
            let subcommand = text(&first["name"]);
            (format!("{command} {subcommand}"), items(&first["options"]))
        } else {
            (command, items(&data["options"]))
        };
        let argument = |option: &Value| (text(&option["name"]), as_text(&option["value"]));
        let focused = options.iter().find(|option| option["focused"] == true);
        Self {
            name,
            arguments: options.iter().map(argument).collect(),
            focused: focused.map(|option| text(&option["name"])),
        }
    }
}

fn as_text(value: &Value) -> String {
    match value {
        Value::Number(number) => number.to_string(),
        other => text(other),
    }
}
