//! The commands as Discord's menu has them, and back.

use serde_json::{Value, json};
use serenity::all::CommandOptionType;
use tracing::warn;

use crate::{
    engine::commands::{COMMANDS, Command, Kind, Parameter},
    frontends::discord::{bot::Bot, payload::CommandUse},
};

/// Stands both for a slash command and for a subcommand.
const COMMAND: u8 = 1;

/// Replaces whatever menu Discord has for the bot.
pub async fn register(bot: &Bot) {
    if let Err(failure) = bot.rest.set_commands(&entries()).await {
        warn!(
            "The slash commands could not be registered: {failure}. The next start will try again."
        );
    }
}

/// None if the command no longer exists.
pub fn command(used: &CommandUse) -> Option<&'static Command> {
    COMMANDS.iter().find(|command| command.name == used.name)
}

/// Commands that share their first word become the subcommands of one entry.
fn entries() -> Value {
    let first_word = |command: &Command| command.name.split(' ').next();
    COMMANDS
        .chunk_by(|a, b| first_word(a) == first_word(b))
        .map(group_entry)
        .collect()
}

fn group_entry(group: &[Command]) -> Value {
    let first = &group[0];
    let Some((name, _)) = first.name.split_once(' ') else {
        return command_entry(first);
    };
    let subcommands = group.iter().map(command_entry);
    entry(name, &format!("Manage {name}"), subcommands)
}

fn command_entry(command: &Command) -> Value {
    let last_word = command.name.rsplit(' ').next().unwrap_or_default();
    let options = command.parameters.iter().map(option);
    entry(last_word, command.about, options)
}

fn entry(name: &str, about: &str, options: impl Iterator<Item = Value>) -> Value {
    let options: Value = options.collect();
    json!({"type": COMMAND, "name": name, "description": about, "options": options})
}

fn option(parameter: &Parameter) -> Value {
    let kind = match parameter.kind {
        Kind::Text | Kind::Agent | Kind::Handler | Kind::Model => CommandOptionType::String,
        Kind::User => CommandOptionType::User,
        Kind::Role => CommandOptionType::Role,
    };
    let autocomplete = matches!(parameter.kind, Kind::Agent | Kind::Handler | Kind::Model);
    json!({
        "type": kind,
        "name": parameter.name,
        "description": parameter.about,
        "required": parameter.required,
        "autocomplete": autocomplete,
    })
}
