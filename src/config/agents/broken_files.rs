//! Keeps private what a Markdown agent was meant to have, when a mistake in its file hides that.
//!
//! Such a file may not be YAML at all, so its claims are read from its lines. To withhold too much
//! until it is mended is the lesser harm.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use itertools::Itertools;

use super::{definitions::Definition, discovery::AgentPath};
use crate::{
    config::{
        problem::Problem,
        syntax::{
            env::Env,
            loose_keys::{self, bare},
            markdown,
        },
        tools::servers::Servers,
    },
    util::files,
};

const SERVERS_KEY: &str = "mcpservers";
const SKILLS_KEY: &str = "skillspaths";
const DOCUMENTS_KEY: &str = "documents";
/// How many letters of a key may be wrong.
const MAX_SLIPS: usize = 2;

/// What no agent gets by sharing, although no agent that has loaded claims it.
#[derive(Default)]
pub struct Withheld {
    /// The names of top-level MCP servers.
    pub servers: Vec<String>,
    /// As under `skills_paths`.
    pub skills_paths: Vec<PathBuf>,
    /// As under `documents`.
    pub documents: Vec<PathBuf>,
}

/// The keys of a file that have not had their effect.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Unread {
    All,
    Misspelt,
}

impl Withheld {
    /// `agent_files` are all that were found, and `definitions` what came of them.
    pub fn find(
        agent_files: &[AgentPath],
        definitions: &[Definition],
        top_level: &Servers,
        env: &Env,
        problems: &mut Vec<Problem>,
    ) -> Self {
        let sources = definitions.iter().map(|definition| definition.at.source);
        let loaded: HashMap<_, _> = sources.map(|source| (&source.file, &source.text)).collect();
        let mut all = Self::default();
        for path in agent_files {
            let file = &path.file;
            let known = loaded.get(file).map(|fields| (*fields).clone());
            let fields = known.unwrap_or_else(|| fields_of(file));
            let unread = if loaded.contains_key(file) {
                Unread::Misspelt
            } else if is_replaced(path, &fields, definitions) {
                continue;
            } else {
                Unread::All
            };
            let claimed = Self::claimed_in(&fields, unread, top_level, env);
            problems.extend(claimed.warning(file));
            all.servers.extend(claimed.servers);
            all.skills_paths.extend(claimed.skills_paths);
            all.documents.extend(claimed.documents);
        }
        all
    }

    fn claimed_in(fields: &str, unread: Unread, top_level: &Servers, env: &Env) -> Self {
        let entries = values_of(SERVERS_KEY, fields, unread);
        let is_claimed = |name: &&str| {
            let has_it = |entry: &String| entry.split([' ', ':', '{', '}']).contains(name);
            entries.iter().any(|entry| entry == name || has_it(entry))
        };
        let servers = top_level.names().filter(is_claimed).map(str::to_owned);
        let paths_under = |key| {
            let entries = values_of(key, fields, unread);
            let paths = entries
                .iter()
                .filter_map(|entry| env.path(path_in(entry)).ok());
            paths.filter(|path| path.exists()).collect()
        };
        Self {
            servers: servers.collect(),
            skills_paths: paths_under(SKILLS_KEY),
            documents: paths_under(DOCUMENTS_KEY),
        }
    }

    fn warning(&self, file: &Path) -> Option<Problem> {
        let servers = self.servers.iter().map(|name| format!("`{name}`"));
        let paths = self.skills_paths.iter().chain(&self.documents);
        let paths = paths.map(|it| it.display().to_string());
        let names = servers.chain(paths).join(", ");
        if names.is_empty() {
            return None;
        }
        let message = format!("what it claims stays private until it is mended: {names}.");
        Some(Problem::warning(file, message))
    }
}

/// The front matter, or all of a file whose fences are wrong.
fn fields_of(file: &Path) -> String {
    let text = files::read_text(file).unwrap_or_default();
    match markdown::front_matter(&text) {
        Some((fields, _body)) => fields,
        None => text,
    }
}

/// Whether an agent from another place has its name, which is no mistake.
fn is_replaced(path: &AgentPath, fields: &str, definitions: &[Definition]) -> bool {
    let mut names = fields.lines().filter_map(|line| line.strip_prefix("name:"));
    let name = names.next().map(bare).unwrap_or_default();
    definitions.iter().any(|other| other.replaces(name, path))
}

/// The entries under each unread key that is near `wanted`.
fn values_of(wanted: &str, fields: &str, unread: Unread) -> Vec<String> {
    loose_keys::entries_under(fields, |key| {
        let slips = key.slips_from(wanted);
        match unread {
            Unread::All => slips <= MAX_SLIPS,
            Unread::Misspelt => (1..=MAX_SLIPS).contains(&slips) && key.before.is_empty(),
        }
    })
}

/// A folder of documents may be written as `{path: …}`.
fn path_in(entry: &str) -> &str {
    match entry.trim_start_matches(['{', ' ']).strip_prefix("path:") {
        Some(path) => bare(path.trim_end_matches('}')),
        None => entry,
    }
}
