//! The commands. Discord and the terminal only turn their input into an `Invocation`.

mod admin;
mod conversation;
mod info;
mod table;

use std::{collections::HashMap, sync::Arc};

use self::table::Action;
pub use self::table::{COMMANDS, Command, Kind, Parameter};
use super::{Engine, pause};
use crate::{
    domain::identity::{Person, Place},
    util::{text, time},
};

pub struct Invocation {
    pub command: &'static Command,
    pub arguments: HashMap<String, String>,
    pub person: Person,
    pub place: Place,
}

/// Why nothing was done. Only the person who asked needs to see it.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Refusal(String);

impl<T: Into<String>> From<T> for Refusal {
    fn from(text: T) -> Self {
        Self(text.into())
    }
}

/// What a command has to say. `frontends::markdown::render` puts it into words.
pub enum Reply {
    Sentence(String),
}

/// Markdown.
type Rendered = Result<String, Refusal>;

impl Invocation {
    /// Reads a typed line without its slash. Arguments follow in order, or after their names.
    pub fn parse(line: &str, person: Person, place: Place) -> Result<Self, Refusal> {
        let after = |text: &'_ str, word: &str| -> Option<String> {
            text.strip_prefix(word)
                .filter(|rest| rest.is_empty() || rest.starts_with([' ', ':']))
                .map(|rest| rest.trim_start_matches([' ', ':']).to_owned())
        };
        let found = COMMANDS
            .iter()
            .find_map(|command| Some((command, after(line.trim(), command.name)?)));
        let (command, mut rest) = found.ok_or_else(|| {
            format!(
                "There is no such command. {}",
                text::suggest(
                    &format!("/{line}"),
                    COMMANDS.iter().map(|c| format!("/{}", c.name))
                )
            )
        })?;
        let mut arguments = HashMap::new();
        if let Some((parameter, value)) = command
            .parameters
            .iter()
            .filter(|p| !p.required)
            .find_map(|p| Some((p, after(&rest, p.name)?)))
        {
            arguments.insert(parameter.name.to_owned(), value);
        } else if command.action != Action::Schedules {
            for (n, parameter) in (1..).zip(command.parameters) {
                let (value, more) = if n == command.parameters.len() {
                    (&*rest, "")
                } else {
                    rest.split_once(' ').unwrap_or((&rest, ""))
                };
                arguments.insert(parameter.name.to_owned(), value.to_owned());
                rest = more.trim().to_owned();
            }
        }
        Ok(Self {
            command,
            arguments,
            person,
            place,
        })
    }

    fn get(&self, name: &str) -> Option<&str> {
        self.arguments
            .get(name)
            .map(|value| value.trim())
            .filter(|value| !value.is_empty())
    }
}

impl Engine {
    pub async fn command(self: &Arc<Self>, call: &Invocation) -> Rendered {
        let Command {
            action,
            name,
            parameters,
            owners_only,
            ..
        } = call.command;
        if *owners_only && !call.person.is_owner() {
            return Err(format!("Only an owner can use /{name}.").into());
        } else if let Some(missing) = parameters
            .iter()
            .find(|parameter| parameter.required && call.get(parameter.name).is_none())
        {
            return Err(format!("/{name} needs `{}`.", missing.name).into());
        }
        let reply = match action {
            Action::Ask => conversation::ask(self, call).await,
            Action::New => conversation::new(self, call).await,
            Action::Stop => conversation::stop(self, call).await,
            Action::Undo => conversation::undo(self, call, false).await,
            Action::Retry => conversation::undo(self, call, true).await,
            Action::Model => conversation::model(self, call).await,
            Action::MemoryView => conversation::view_notes(self, call).await,
            Action::MemoryClear => conversation::clear_notes(self, call).await,
            Action::Agents => Ok(info::agents(self)),
            Action::Status => info::status(self, call).await,
            Action::Trace => info::trace(self, call).await,
            Action::Usage => info::usage(self, call).await,
            Action::Help => Ok(info::help(call)),
            Action::Schedules => admin::schedules(self, call).await,
            Action::Reload => admin::reload(self).await,
            Action::Pause => Ok(pause::pause(
                &self.store,
                &self.services.hosts,
                &self.config(),
                call.get("duration").map(time::duration).transpose()?,
            )
            .await?),
            Action::Resume => Ok(pause::resume(&self.store).await?.to_owned()),
            Action::AccessAdd => admin::change_access(self, call, true).await,
            Action::AccessRevoke => admin::change_access(self, call, false).await,
            Action::AccessList => admin::list_access(self).await,
        };
        let secrets = &self.config().secrets;
        reply
            .map(|text| secrets.mask(&text))
            .map_err(|refusal| secrets.mask(&refusal.0).into())
    }

    /// What a parameter could be, given what has been typed of it.
    pub async fn completions(&self, kind: Kind, typed: &str) -> Vec<String> {
        let config = self.config();
        let mut names: Vec<String> = match kind {
            Kind::Agent => config
                .subagents
                .iter()
                .map(|agent| agent.name.clone())
                .collect(),
            Kind::Model => {
                let main = &config.models.main;
                // Discord waits three seconds for completions.
                let installed = tokio::time::timeout(
                    std::time::Duration::from_secs(2),
                    self.services.hosts.of(main).installed(main),
                )
                .await;
                config
                    .models
                    .aliases
                    .keys()
                    .cloned()
                    .chain(installed.ok().and_then(Result::ok).unwrap_or_default())
                    .chain(["default".to_owned()])
                    .collect()
            }
            Kind::Text | Kind::User | Kind::Role => Vec::new(),
        };
        names.retain(|name| name.to_lowercase().contains(&typed.trim().to_lowercase()));
        names
    }
}
