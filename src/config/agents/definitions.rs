//! Where subagents are defined: Rust, `settings.yaml` and Markdown files. The earlier source wins a
//! name.

use std::{collections::HashMap, path::Path};

use serde_json::Value;

use super::{
    builder::AgentDefinition,
    discovery::{self, AgentPath},
};
use crate::{
    config::{
        file::{AgentFile, PermissionMode, SettingsFile},
        problem::{KeyLocation, Problem, Source},
        syntax::{
            entries::Entries,
            markdown::MarkdownFile,
            read::{self, UnknownKeys},
        },
    },
    domain::tool_names,
};

/// The main agent's name.
pub const ORCHESTRATOR: &str = "orchestrator";
/// The built-in subagent's name.
pub const GENERAL_PURPOSE: &str = "general-purpose";
pub const SKIPPED: &str = "This agent is skipped.";

const MAX_NAME_BYTES: usize = 60;
/// Settings that `subagents` does not take, and that would otherwise pass for agents' names.
const RETIRED_KEYS: [&str; 2] = ["enabled", "max_parallel"];

/// A subagent as it is written, with a valid name.
pub struct Definition<'a> {
    pub name: String,
    pub file: AgentFile,
    pub at: KeyLocation<'a>,
    /// Its Markdown file, a mistake in which costs only this agent.
    pub path: Option<&'a AgentPath>,
    /// The text below that file's front matter.
    pub body: &'a str,
}

impl Definition<'_> {
    /// Whether it takes the place of the agent of this name in that file, which is no mistake.
    pub fn replaces(&self, name: &str, path: &AgentPath) -> bool {
        self.name == name && self.path.is_none_or(|own| own.root != path.root)
    }

    /// As in [`Agent::depth`](super::Agent::depth).
    pub fn depth(&self) -> usize {
        match self.path {
            _ if self.name == GENERAL_PURPOSE => 0,
            None => 1,
            Some(path) => 2 + path.depth,
        }
    }
}

/// The sources of definitions besides the settings file, which collect their problems.
pub struct DefinitionSources {
    /// Stands in for a file.
    rust: Source,
    markdown: Vec<(AgentPath, MarkdownFile)>,
    /// Of every Markdown file, even those that cannot be read.
    pub paths: Vec<AgentPath>,
}

impl DefinitionSources {
    pub fn read(home: &Path, problems: &mut Vec<Problem>) -> Self {
        let paths = discovery::find(home);
        let mut files = Vec::new();
        for path in &paths {
            match MarkdownFile::read(&path.file, SKIPPED) {
                Ok(file) => files.push((path.clone(), file)),
                Err(problem) => problems.push(problem),
            }
        }
        Self {
            rust: Source::new(Path::new("AgentDefinition"), ""),
            markdown: files,
            paths,
        }
    }

    /// The definitions of all sources, one for each name.
    pub fn definitions<'a>(
        &'a self,
        in_rust: &[AgentDefinition],
        settings: &SettingsFile,
        root: &KeyLocation<'a>,
    ) -> Vec<Definition<'a>> {
        let mut all = from_rust(in_rust, &self.rust);
        all.extend(from_settings(&settings.subagents, &root.key("subagents")));
        for (path, file) in &self.markdown {
            all.extend(file.source.optional(SKIPPED, || from_markdown(path, file)));
        }
        if settings.runtime.general_purpose.unwrap_or(true) {
            all.push(general_purpose(root.clone(), &all));
        }
        by_precedence(all)
    }

    pub fn take_problems(&self) -> Vec<Problem> {
        let mut problems = Vec::new();
        for (_, file) in &self.markdown {
            problems.extend(file.source.take_problems());
        }
        problems.extend(self.rust.take_problems());
        problems
    }
}

fn from_rust<'a>(in_rust: &[AgentDefinition], source: &'a Source) -> Vec<Definition<'a>> {
    let mut definitions = Vec::new();
    for AgentDefinition(file) in in_rust {
        let at = source.root().key(file.name.as_deref().unwrap_or_default());
        if let Some(definition) = named(file.clone(), at) {
            add_distinct(&mut definitions, definition);
        }
    }
    definitions
}

fn from_settings<'a>(entries: &Entries<AgentFile>, at: &KeyLocation<'a>) -> Vec<Definition<'a>> {
    let is_set = |key: &&str| entries.0.get(key).is_some_and(|value| !value.is_object());
    if RETIRED_KEYS.iter().any(is_set) {
        at.error(
            "no longer takes `enabled` or `max_parallel`. List the agents here (`- name: …`, \
            `description: …`), and set `model.parallel` for requests at once.",
        );
        return Vec::new();
    }
    let mut definitions = Vec::new();
    for (at, entry) in entries.each(at) {
        if let Some(file) = read::typed(entry, &at, UnknownKeys::Refuse)
            && let Some(definition) = named(file, at)
        {
            add_distinct(&mut definitions, definition);
        }
    }
    definitions
}

fn from_markdown<'a>(path: &'a AgentPath, markdown: &'a MarkdownFile) -> Option<Definition<'a>> {
    let at = markdown.source.root();
    let mut file: AgentFile = markdown.fields(UnknownKeys::Warn)?;
    if !markdown.body.is_empty() && file.system_prompt.is_some() {
        at.key("system_prompt")
            .error("is set, and the body is the prompt too. Keep one.");
    }
    let loosens_permissions = matches!(
        file.permission_mode,
        PermissionMode::AcceptEdits | PermissionMode::BypassPermissions
    );
    if loosens_permissions {
        at.key("permission_mode").warn(
            "can loosen permissions only in settings.yaml, so `default` is used. Define the agent \
            there.",
        );
        file.permission_mode = PermissionMode::Default;
    }
    let mut definition = named(file, at)?;
    definition.path = Some(path);
    definition.body = &markdown.body;
    Some(definition)
}

fn general_purpose<'a>(at: KeyLocation<'a>, others: &[Definition]) -> Definition<'a> {
    let description =
        "Works with files and the shell: finds, writes and edits files, runs commands.";
    let mut agent = AgentDefinition::new(GENERAL_PURPOSE, description)
        .system_prompt("You carry out one task with your tools, step by step.");
    // Where others have examples it needs one too, or a small model would never choose it.
    if others.iter().any(|other| !other.file.examples.0.is_empty()) {
        agent = agent.examples(["Save my packing list in a file."]);
    }
    Definition {
        name: GENERAL_PURPOSE.to_owned(),
        file: agent.0,
        at,
        path: None,
        body: "",
    }
}

/// None after reporting a name that will not do.
fn named(file: AgentFile, at: KeyLocation<'_>) -> Option<Definition<'_>> {
    let name = file.name.as_deref().unwrap_or_default().trim().to_owned();
    at.key("name").ok(check_name(&name))?;
    Some(Definition {
        name,
        file,
        at,
        path: None,
        body: "",
    })
}

pub(super) fn check_name(name: &str) -> Result<(), String> {
    if name.is_empty() {
        return Err("is missing. Give the agent a name, such as `researcher`.".to_owned());
    }
    if name == ORCHESTRATOR {
        return Err(format!(
            "`{ORCHESTRATOR}` is the main agent's name. Choose another."
        ));
    }
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    // The name also names the file of its notes.
    if name.len() > MAX_NAME_BYTES || name.starts_with('.') || !name.chars().all(is_allowed) {
        let quoted = Value::from(name);
        return Err(format!(
            "{quoted} cannot be a tool's name. Use up to {MAX_NAME_BYTES} letters, digits, hyphens, \
            underscores and inner dots."
        ));
    }
    Ok(())
}

/// Within one source, a clash of names is an error.
fn add_distinct<'a>(definitions: &mut Vec<Definition<'a>>, new: Definition<'a>) {
    let spelling = tool_names::spelled(&new.name);
    let clashes = |other: &&Definition| tool_names::spelled(&other.name) == spelling;
    let Some(earlier) = definitions.iter().find(clashes) else {
        definitions.push(new);
        return;
    };
    let message = if earlier.name == new.name {
        format!("`{}` is defined twice. Rename or remove one.", new.name)
    } else {
        same_tool(earlier, &new)
    };
    new.at.key("name").error(message);
}

/// The definitions in order, without those whose name an earlier one has.
fn by_precedence(all: Vec<Definition<'_>>) -> Vec<Definition<'_>> {
    let mut kept: Vec<Definition> = Vec::new();
    let mut positions = HashMap::new();
    for mut definition in all {
        if let Some(&position) = positions.get(&tool_names::spelled(&definition.name)) {
            let earlier: &Definition = &kept[position];
            let Some(path) = definition.path else {
                continue;
            };
            if earlier.replaces(&definition.name, path) || is_copy(earlier, &definition) {
                continue;
            }
            let is_free = |name: &String| !positions.contains_key(&tool_names::spelled(name));
            let Some(name) = with_its_folder(&definition.name, path).filter(is_free) else {
                let message = format!("{} {SKIPPED}", same_tool(earlier, &definition));
                definition.at.key("name").skip(message);
                continue;
            };
            definition.name = name;
        }
        positions.insert(tool_names::spelled(&definition.name), kept.len());
        kept.push(definition);
    }
    kept
}

/// Such as `plugin.name`, since two collections cannot know each other's names.
fn with_its_folder(name: &str, path: &AgentPath) -> Option<String> {
    let folders = path.file.ancestors().skip(1).take(path.depth);
    let mut folder_names = folders.filter_map(|folder| folder.file_name()?.to_str());
    let folder = folder_names.find(|name| *name != "agents" && !name.starts_with('.'))?;
    let longer = format!("{folder}.{name}");
    check_name(&longer).is_ok().then_some(longer)
}

/// Collections put one agent in each plugin that needs it.
fn is_copy(one: &Definition, other: &Definition) -> bool {
    one.at.source.text == other.at.source.text && one.body == other.body
}

fn same_tool(first: &Definition, second: &Definition) -> String {
    format!(
        "`{}` and `{}` would both be the tool `{}`. Rename one.",
        first.name,
        second.name,
        tool_names::ask_tool(&first.name)
    )
}
