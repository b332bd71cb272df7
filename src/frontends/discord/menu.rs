//! The commands as Discord's menu has them, and back.

use std::collections::HashMap;

use serde_json::{Value, json};
use serenity::all::{
    CommandData, CommandDataOption, CommandDataOptionValue as Given, CommandOptionType,
};

use crate::engine::commands::{COMMANDS, Command, Kind, Parameter};

pub fn entries() -> Vec<Value> {
    let top = |command: &Command| command.name.split(' ').next();
    let entry = |group: &[Command]| match group[0].name.split_once(' ') {
        Some((name, _)) => entry(name, &format!("Manage {name}"), group.iter().map(leaf)),
        None => leaf(&group[0]),
    };
    COMMANDS
        .chunk_by(|a, b| top(a) == top(b))
        .map(entry)
        .collect()
}

fn leaf(command: &Command) -> Value {
    entry(
        command.name.rsplit(' ').next().unwrap_or_default(),
        command.about,
        command.parameters.iter().map(option),
    )
}

/// Type 1 stands both for a typed command and for a subcommand.
fn entry(name: &str, about: &str, options: impl Iterator<Item = Value>) -> Value {
    json!({"type": 1, "name": name, "description": about, "options": options.collect::<Value>()})
}

fn option(
    Parameter {
        name,
        about,
        kind,
        required,
    }: &Parameter,
) -> Value {
    let (kind, autocomplete) = match kind {
        Kind::Text => (CommandOptionType::String, false),
        Kind::Agent | Kind::Model => (CommandOptionType::String, true),
        Kind::User => (CommandOptionType::User, false),
        Kind::Role => (CommandOptionType::Role, false),
    };
    json!({"type": kind, "name": name, "description": about, "required": required, "autocomplete": autocomplete})
}

/// The command that was used, and its arguments.
pub fn read(data: &CommandData) -> Option<(&'static Command, HashMap<String, String>)> {
    let (name, options) = match data.options.first() {
        Some(CommandDataOption {
            name,
            value: Given::SubCommand(options),
            ..
        }) => (format!("{} {name}", data.name), options),
        _ => (data.name.clone(), &data.options),
    };
    let text = |value: &Given| match value {
        Given::String(text) | Given::Autocomplete { value: text, .. } => text.clone(),
        Given::User(id) => id.to_string(),
        Given::Role(id) => id.to_string(),
        _ => String::new(),
    };
    let arguments = options
        .iter()
        .map(|option| (option.name.clone(), text(&option.value)))
        .collect();
    Some((
        COMMANDS.iter().find(|command| command.name == name)?,
        arguments,
    ))
}
