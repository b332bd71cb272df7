//! Keeps private what a Markdown agent was meant to have, when a mistake in its file hides that.
//!
//! Such a file may not be YAML at all, so its claims are read from its lines. To withhold too much
//! until it is mended is the lesser harm.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use itertools::Itertools;
use regex::Regex;

use super::{definitions::Definition, discovery::AgentPath};
use crate::{
    config::{
        problem::Problem,
        syntax::{env::Env, markdown},
        tools::servers::Servers,
    },
    util::{files, text},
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

/// The entries after each key that is near `wanted`, on its line and on those that belong to it.
fn values_of(wanted: &str, fields: &str, unread: Unread) -> Vec<String> {
    let mut values = Vec::new();
    let mut is_under_key = false;
    for line in fields.lines() {
        let value = after_key(wanted, line, unread);
        let goes_on = !line.starts_with(char::is_alphanumeric);
        is_under_key = value.is_some() || is_under_key && goes_on;
        if is_under_key {
            values.extend(entries_in(value.unwrap_or(line)));
        }
    }
    values
}

/// The rest of the line, if it has the key.
fn after_key<'a>(wanted: &str, line: &'a str, unread: Unread) -> Option<&'a str> {
    static KEY: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r#"(?:^|[{,])\s*["']?(\w[\w -]{0,20}?)["']?\s*(?:[:=]|\[)"#;
        Regex::new(pattern).expect("valid")
    });
    for found in KEY.captures_iter(line) {
        let slips = strsim::damerau_levenshtein(&text::folded(&found[1]), wanted);
        let is_meant = match unread {
            Unread::All => slips <= MAX_SLIPS,
            Unread::Misspelt => (1..=MAX_SLIPS).contains(&slips) && line.starts_with(&found[1]),
        };
        if is_meant {
            return Some(&line[found.get_match().end()..]);
        }
    }
    None
}

fn entries_in(line: &str) -> impl Iterator<Item = String> {
    let (list, _comment) = line.split_once(" #").unwrap_or((line, ""));
    let entries = list.split([',', '[', ']']).map(bare);
    let entries = entries.filter(|entry| !entry.is_empty() && !entry.starts_with('#'));
    entries.map(str::to_owned)
}

/// A folder of documents may be written as `{path: …}`.
fn path_in(entry: &str) -> &str {
    match entry.trim_start_matches(['{', ' ']).strip_prefix("path:") {
        Some(path) => bare(path.trim_end_matches('}')),
        None => entry,
    }
}

/// An entry without its list mark and quotes.
fn bare(entry: &str) -> &str {
    let entry = entry.trim().trim_start_matches('-').trim();
    entry.trim_matches(['"', '\'', '“', '”'])
}
