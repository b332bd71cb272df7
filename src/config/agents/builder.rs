//! The builder with which a program defines a subagent.

use std::time::Duration;

use crate::config::{
    file::{AgentFile, DocumentsFile, FolderFile, Reply},
    syntax::{
        entries::Entries,
        read::{List, Scalar},
    },
};

/// A subagent defined in Rust. Each method sets the field of the same name in `settings.yaml`.
#[derive(Clone, Debug)]
#[must_use]
pub struct AgentDefinition(pub(in crate::config) AgentFile);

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
    pub fn system_prompt(mut self, prompt: impl Into<String>) -> Self {
        self.0.system_prompt = Some(prompt.into());
        self
    }

    /// An alias from `models`, or a model name. The default is the orchestrator's.
    pub fn model(mut self, model: impl Into<String>) -> Self {
        self.0.model = Some(model.into());
        self
    }

    /// Its budget in tokens.
    pub fn context_window(mut self, tokens: usize) -> Self {
        self.0.context_window = Some(Scalar(tokens.to_string()));
        self
    }

    /// The only tools that it has, by name or pattern.
    pub fn tools(mut self, tools: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.0.tools = Some(list(tools));
        self
    }

    /// Top-level MCP servers that become its own.
    pub fn mcp_servers(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let List(names) = list(names);
        self.0.mcp_servers = Entries::new(names.into());
        self
    }

    /// Its private skill folders, or folders of them.
    pub fn skills_paths(mut self, paths: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.0.skills_paths = Some(list(paths));
        self
    }

    /// Its own folders of documents.
    pub fn documents(mut self, paths: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let folders = paths.into_iter().map(|path| FolderFile::Path(path.into()));
        self.0.documents = Some(DocumentsFile::Several(folders.collect()));
        self
    }

    /// Sample requests, which help the parent to choose this agent.
    pub fn examples(mut self, requests: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.0.examples = list(requests);
        self
    }

    /// The most replies in one run; at least one.
    pub fn max_turns(mut self, calls: usize) -> Self {
        self.0.max_turns = Some(calls.max(1));
        self
    }

    /// The most working time in one run.
    pub fn timeout(mut self, limit: Duration) -> Self {
        self.0.timeout = Some(Scalar(limit.as_secs_f64().to_string()));
        self
    }

    /// Sends its answer straight to the person, as `reply: direct` does.
    pub fn reply_directly(mut self) -> Self {
        self.0.reply = Reply::Direct;
        self
    }
}

fn list(items: impl IntoIterator<Item = impl Into<String>>) -> List {
    List(items.into_iter().map(Into::into).collect())
}
