//! An agent, with nothing left to inherit.

pub mod addition;
pub mod broken_files;
pub mod builder;
pub mod definitions;
pub mod discovery;
pub mod private_skills;
pub mod resolver;
pub mod skill;

use std::{path::PathBuf, sync::Arc, time::Duration};

use super::{
    file::PermissionMode,
    models::{Model, Tuning},
    sections::documents::DocumentFolder,
    tools::tool_lists::ToolList,
};
use crate::{domain::tool_names, util::text};

/// The orchestrator or a subagent.
#[derive(Clone, Debug)]
#[expect(clippy::struct_excessive_bools, reason = "independent flags")]
pub struct Agent {
    pub name: String,
    /// One line that tells the parent when to delegate. The orchestrator's is empty.
    pub description: String,
    /// Its own instructions, wherever they were written.
    pub prompt: String,
    /// The file that `prompt` was read from.
    pub prompt_file: Option<PathBuf>,
    pub model: Model,
    /// Set if it runs on the orchestrator's model, which `/model` can replace.
    pub follows: Option<Tuning>,
    pub tools: ToolList,
    /// Its private skill folders. None means the shared skills.
    pub skills_paths: Option<Vec<PathBuf>>,
    /// Its own folders of documents. None means the top-level ones.
    pub documents: Option<Vec<DocumentFolder>>,
    /// The names of the skills whose whole text is in its prompt.
    pub preloaded_skills: Vec<String>,
    /// Whether it keeps notes of its own.
    pub memory: bool,
    /// Whether it sees its own earlier tasks and answers in the same conversation.
    pub keeps_history: bool,
    /// The most replies in one run.
    pub max_turns: usize,
    /// The most working time in one run.
    pub timeout: Option<Duration>,
    pub mode: PermissionMode,
    /// Whether a call of it returns at once, and its answer is posted later.
    pub background: bool,
    /// Sample requests, which help the parent to choose it.
    pub examples: Vec<String>,
    /// Whether its answer goes straight to the person.
    pub direct: bool,
    /// Its definition picks tools, servers or documents, so its tasks are meant to need them.
    pub has_chosen_tools: bool,
    /// How far from the settings it is defined: 0 if built in, 1 in the settings, 2 in a file, and
    /// one more for each sub-folder. Of a large team, only the nearest are named in every prompt.
    pub depth: usize,
}

impl Agent {
    /// The agent as it is where it talks to people. What its lists deny or narrow stays so.
    pub fn with_conversation_tools(&self) -> Self {
        let mut agent = self.clone();
        for tool in tool_names::CONVERSATION {
            if !agent.tools.lists(tool) {
                agent.tools.grant(tool);
            }
        }
        agent
    }
}

/// Checks a setting that names a subagent.
pub fn check_subagent(name: &str, subagents: &[Arc<Agent>]) -> Result<(), String> {
    if subagents.iter().any(|agent| agent.name == name) {
        return Ok(());
    }
    let suggestion = text::suggest(name, subagents.iter().map(|agent| &agent.name));
    Err(format!("`{name}` is not a subagent. {suggestion}"))
}
