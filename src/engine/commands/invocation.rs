//! One use of a command, and how a typed line becomes one.

use std::collections::HashMap;

use super::{Action, COMMANDS, Command, Refusal};
use crate::{
    domain::identity::{Person, Place},
    util::text,
};

/// What may follow the name of a command or a parameter.
const SEPARATORS: [char; 2] = [' ', ':'];

/// A command with its arguments, and who used it where.
pub struct Invocation {
    pub command: &'static Command,
    pub arguments: HashMap<String, String>,
    pub person: Person,
    pub place: Place,
}

impl Invocation {
    /// Reads a typed line without its slash. Arguments follow in order, or after their names.
    pub fn parse(line: &str, person: Person, place: Place) -> Result<Self, Refusal> {
        for command in COMMANDS {
            if let Some(rest) = after_name(line.trim(), command.name) {
                return Ok(Self {
                    command,
                    arguments: parse_arguments(command, rest),
                    person,
                    place,
                });
            }
        }
        let known = COMMANDS.iter().map(|command| format!("/{}", command.name));
        let suggestion = text::suggest(&format!("/{line}"), known);
        Err(format!("There is no such command. {suggestion}").into())
    }

    /// Refuses a person who may not use the command, and a required argument that is missing.
    pub(super) fn check(&self) -> Result<(), Refusal> {
        let name = self.command.name;
        if self.command.owners_only && !self.person.is_owner() {
            return Err(format!("Only an owner can use /{name}.").into());
        }
        for parameter in self.command.parameters {
            if parameter.required && self.argument(parameter.name).is_none() {
                return Err(format!("/{name} needs `{}`.", parameter.name).into());
            }
        }
        Ok(())
    }

    /// A blank argument counts as missing.
    pub(super) fn argument(&self, name: &str) -> Option<&str> {
        match self.arguments.get(name)?.trim() {
            "" => None,
            value => Some(value),
        }
    }
}

/// The rest of the text, if it begins with this name as a whole word.
fn after_name<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    let rest = text.strip_prefix(name)?;
    if rest.is_empty() || rest.starts_with(SEPARATORS) {
        Some(rest.trim_start_matches(SEPARATORS))
    } else {
        None
    }
}

fn parse_arguments(command: &Command, mut rest: &str) -> HashMap<String, String> {
    let mut arguments = HashMap::new();
    for parameter in command.parameters {
        if !parameter.required
            && let Some(value) = after_name(rest, parameter.name)
        {
            arguments.insert(parameter.name.to_owned(), value.to_owned());
            return arguments;
        }
    }

    // A bare number must not cancel a schedule or forget a lesson.
    if matches!(command.action, Action::Schedules | Action::Lessons) {
        return arguments;
    }
    let Some((last, leading)) = command.parameters.split_last() else {
        return arguments;
    };
    for parameter in leading {
        let (word, more) = rest.split_once(' ').unwrap_or((rest, ""));
        arguments.insert(parameter.name.to_owned(), word.to_owned());
        rest = more.trim();
    }
    arguments.insert(last.name.to_owned(), rest.to_owned());
    arguments
}
