//! Where subagents are defined: Rust, `settings.yaml` and Markdown files. The earlier source wins a name.

use std::{path::Path, time::Duration};

use serde_json::Value;

use super::{
    file::{AgentFile, PermissionMode, Reply},
    problem::{KeyLocation, Problem, Source},
    read::{self, Entries, List, Scalar, UnknownKeys},
    yaml,
};
use crate::{domain::tool_names, util::files};

pub const ORCHESTRATOR: &str = "orchestrator";
pub const GENERAL_PURPOSE: &str = "general-purpose";
pub const FOLDERS: [&str; 2] = ["agents", ".claude/agents"];

/// A subagent defined in Rust. Each method sets the field of the same name in `settings.yaml`.
#[derive(Clone, Debug)]
#[must_use]
pub struct AgentDefinition(pub(super) AgentFile);

impl AgentDefinition {
    /// The description tells the parent when to delegate.
    pub fn new(name: impl Into<String>, description: impl Into<String>) -> Self {
        Self(AgentFile {
            name: Some(name.into()),
            description: Some(description.into()),
            ..AgentFile::default()
        })
    }

    /// Its instructions. Without them, the description serves.
    pub fn system_prompt(self, prompt: impl Into<String>) -> Self {
        Self(AgentFile {
            system_prompt: Some(prompt.into()),
            ..self.0
        })
    }

    /// An alias from `models`, or a model name. The default is the orchestrator's.
    pub fn model(self, model: impl Into<String>) -> Self {
        Self(AgentFile {
            model: Some(model.into()),
            ..self.0
        })
    }

    /// Its budget in tokens.
    pub fn context_window(self, tokens: usize) -> Self {
        Self(AgentFile {
            context_window: Some(Scalar(tokens.to_string())),
            ..self.0
        })
    }

    /// The only tools that it has, by name or pattern.
    pub fn tools(self, tools: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self(AgentFile {
            tools: Some(list(tools)),
            ..self.0
        })
    }

    /// Top-level MCP servers that become its own.
    pub fn mcp_servers(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self(AgentFile {
            mcp_servers: Entries::new(list(names).0.into()),
            ..self.0
        })
    }

    /// Its private skill folders, or folders of them.
    pub fn skills_paths(self, paths: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self(AgentFile {
            skills_paths: Some(list(paths)),
            ..self.0
        })
    }

    /// Sample requests, which help the parent to choose this agent.
    pub fn examples(self, requests: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self(AgentFile {
            examples: list(requests),
            ..self.0
        })
    }

    /// The most model calls in one run; at least one.
    pub fn max_turns(self, calls: usize) -> Self {
        Self(AgentFile {
            max_turns: Some(calls.max(1)),
            ..self.0
        })
    }

    /// The most working time in one run.
    pub fn timeout(self, limit: Duration) -> Self {
        Self(AgentFile {
            timeout: Some(Scalar(limit.as_secs_f64().to_string())),
            ..self.0
        })
    }

    /// Sends its answer straight to the person, as `reply: direct` does.
    pub fn reply_directly(self) -> Self {
        Self(AgentFile {
            reply: Reply::Direct,
            ..self.0
        })
    }
}

fn list(items: impl IntoIterator<Item = impl Into<String>>) -> List {
    List(items.into_iter().map(Into::into).collect())
}

pub struct Definition<'a> {
    pub name: String,
    pub file: AgentFile,
    pub at: KeyLocation<'a>,
    /// A mistake in a Markdown file costs only that agent.
    pub in_markdown: bool,
}

pub const SKIPPED: &str = "This agent is skipped.";

/// The front matter and the body of every Markdown agent.
pub fn markdown_files(home: &Path, problems: &mut Vec<Problem>) -> Vec<(Source, String)> {
    let paths = FOLDERS
        .iter()
        .flat_map(|folder| markdown_in(&home.join(folder)));
    let read = |path: std::path::PathBuf| {
        read::markdown(&path)
            .map_err(|error| problems.push(Problem::skip(&path, format!("{error} {SKIPPED}"))))
            .ok()
    };
    paths.filter_map(read).collect()
}

pub fn markdown_in(folder: &Path) -> impl Iterator<Item = std::path::PathBuf> + use<> {
    let is_readme = |path: &Path| {
        path.file_stem()
            .is_some_and(|stem| stem.eq_ignore_ascii_case("readme"))
    };
    files::entries(folder).into_iter().filter(move |path| {
        path.extension()
            .is_some_and(|e| e.eq_ignore_ascii_case("md"))
            && !is_readme(path)
    })
}

pub fn from_rust<'a>(definitions: &[AgentDefinition], source: &'a Source) -> Vec<Definition<'a>> {
    let each = definitions.iter().map(|AgentDefinition(file)| {
        (
            source.root().key(file.name.clone().unwrap_or_default()),
            file,
        )
    });
    distinct(each.filter_map(|(at, file)| named(file.clone(), at, false)))
}

pub fn from_settings<'a>(
    entries: &Entries<AgentFile>,
    at: &KeyLocation<'a>,
) -> Vec<Definition<'a>> {
    if ["enabled", "max_parallel"]
        .iter()
        .any(|key| entries.0.get(key).is_some_and(|value| !value.is_object()))
    {
        at.error(
            "no longer takes `enabled` or `max_parallel`. List the agents here (`- name: …`, `description: …`), \
            and set `model.parallel` for requests at once.",
        );
        return Vec::new();
    }
    let each = entries.each(at).into_iter();
    distinct(
        each.filter_map(|(at, entry)| {
            named(read::typed(entry, &at, UnknownKeys::Refuse)?, at, false)
        }),
    )
}

pub fn from_markdown((source, body): &(Source, String)) -> Option<Definition<'_>> {
    source.optional(SKIPPED, || {
        let at = source.root();
        let mut file: AgentFile = read::typed(yaml::parse(source)?, &at, UnknownKeys::Warn)?;
        if !body.is_empty() && file.system_prompt.replace(body.clone()).is_some() {
            at.key("system_prompt").error("is set, and the body is the prompt too. Keep one.");
        }
        if matches!(file.permission_mode, PermissionMode::AcceptEdits | PermissionMode::BypassPermissions) {
            at.key("permission_mode")
                .warn("can loosen permissions only in settings.yaml, so `default` is used. Define the agent there.");
            file.permission_mode = PermissionMode::Default;
        }
        named(file, at, true)
    })
}

/// Where others have examples it needs one too, or a small model would never choose it.
pub fn general_purpose<'a>(at: KeyLocation<'a>, others: &[Definition]) -> Definition<'a> {
    let example = others
        .iter()
        .any(|other| !other.file.examples.0.is_empty())
        .then_some("Save my packing list in a file.");
    let description =
        "Works with files and the shell: finds, writes and edits files, runs commands.";
    let AgentDefinition(file) = AgentDefinition::new(GENERAL_PURPOSE, description)
        .system_prompt("You carry out one task with your tools, step by step.")
        .examples(example);
    Definition {
        name: GENERAL_PURPOSE.to_owned(),
        file,
        at,
        in_markdown: false,
    }
}

fn named(file: AgentFile, at: KeyLocation<'_>, in_markdown: bool) -> Option<Definition<'_>> {
    let name = file.name.as_deref().unwrap_or_default().trim().to_owned();
    let checked = match name.as_str() {
        "" => Err("is missing. Give the agent a name, such as `researcher`.".to_owned()),
        ORCHESTRATOR => Err(format!(
            "`{ORCHESTRATOR}` is the main agent's name. Choose another."
        )),
        _ if name.len() <= 60
            && name
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)) =>
        {
            Ok(())
        }
        _ => Err(format!(
            "{} cannot be a tool's name. Use up to 60 letters, digits, hyphens and underscores.",
            Value::from(&*name)
        )),
    };
    at.key("name").ok(checked)?;
    Some(Definition {
        name,
        file,
        at,
        in_markdown,
    })
}

fn distinct<'a>(all: impl Iterator<Item = Definition<'a>>) -> Vec<Definition<'a>> {
    let mut kept: Vec<Definition> = Vec::new();
    for definition in all {
        match clash(&kept, &definition) {
            Some(other) if other.name == definition.name => {
                definition.at.key("name").error(format!(
                    "`{}` is defined twice. Rename or remove one.",
                    other.name
                ));
            }
            Some(other) => definition
                .at
                .key("name")
                .error(same_tool(other, &definition)),
            None => kept.push(definition),
        }
    }
    kept
}

/// The definitions in order, without those whose name an earlier one has.
pub fn by_precedence<'a>(all: impl Iterator<Item = Definition<'a>>) -> Vec<Definition<'a>> {
    let mut kept: Vec<Definition> = Vec::new();
    for definition in all {
        let same_folder = |other: &Definition| {
            other.at.source.file.parent() == definition.at.source.file.parent()
        };
        match clash(&kept, &definition) {
            Some(other)
                if definition.in_markdown
                    && (other.name != definition.name || same_folder(other)) =>
            {
                definition
                    .at
                    .key("name")
                    .skip(format!("{} {SKIPPED}", same_tool(other, &definition)));
            }
            Some(_) => {}
            None => kept.push(definition),
        }
    }
    kept
}

fn clash<'k, 'a>(kept: &'k [Definition<'a>], new: &Definition) -> Option<&'k Definition<'a>> {
    kept.iter()
        .find(|other| tool_names::spelled(&other.name) == tool_names::spelled(&new.name))
}

fn same_tool(first: &Definition, second: &Definition) -> String {
    format!(
        "`{}` and `{}` would both be the tool {}. Rename one.",
        first.name,
        second.name,
        tool_names::ask_tool(&first.name)
    )
}
