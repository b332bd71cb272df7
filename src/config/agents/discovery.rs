//! Finds the Markdown agents of a home, among all else that a published collection holds.

use std::{
    path::{Path, PathBuf},
    sync::LazyLock,
};

use regex::Regex;

use super::skill::SKILL_MANIFEST;
use crate::{
    config::syntax::markdown,
    util::{
        files,
        tree::{self, Folder},
    },
};

/// Where in the home Markdown agents lie. An agent in an earlier one replaces its namesake.
pub const FOLDERS: [&str; 2] = ["agents", ".claude/agents"];

/// Claude Code keeps other files with front matter in folders of these names.
const OTHER_FOLDERS: [&str; 3] = ["commands", "output-styles", "rules"];
/// How far down a file its fields may start, if its fences are wrong.
const MAX_OPENING_LINES: usize = 4;

/// A file that is meant to define an agent.
#[derive(Clone, Debug)]
pub struct AgentPath {
    pub file: PathBuf,
    /// The one of [`FOLDERS`] that it lies under.
    pub root: &'static str,
    /// 0 if it lies right there.
    pub depth: usize,
}

/// In the order in which they win a name.
pub fn find(home: &Path) -> Vec<AgentPath> {
    let mut found = Vec::new();
    for root in FOLDERS {
        for folder in tree::folders(&home.join(root), holds_no_agents) {
            if holds_no_agents(&folder) {
                continue;
            }
            let depth = folder.depth;
            let markdown = folder.entries.into_iter().filter(|it| markdown::is_own(it));
            let meant = markdown.filter(|file| depth == 0 || opens_like_an_agent(file));
            found.extend(meant.map(|file| AgentPath { file, root, depth }));
        }
    }
    found
}

fn holds_no_agents(folder: &Folder) -> bool {
    let is_for_others = OTHER_FOLDERS.iter().any(|it| folder.path.ends_with(it));
    folder.depth > 0
        && (is_for_others || folder.is_set_aside() || folder.entry(SKILL_MANIFEST).is_some())
}

/// Pages, templates and prompts have no `name` at their top. One that cannot be read may have.
fn opens_like_an_agent(file: &Path) -> bool {
    static NAME: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"^\s*["']?name["']?\s*[:=]"#).expect("valid"));
    let Ok(text) = files::read_text(file) else {
        return true;
    };
    if let Some((fields, _body)) = markdown::split(&text) {
        return fields.lines().any(|line| NAME.is_match(line));
    }
    let mut opening = text.trim_start().lines().take(MAX_OPENING_LINES);
    opening.any(|line| NAME.is_match(line))
}
