//! Subagents and MCP servers as they are written.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{DocumentsFile, ToolCalling};
use crate::config::syntax::{
    entries::Entries,
    read::{List, Scalar},
};

/// A subagent.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct AgentFile {
    /// Letters, digits, hyphens, underscores and dots.
    pub name: Option<String>,
    /// Tells the parent when to delegate.
    pub description: Option<String>,
    /// The agent's instructions. Default: the description.
    pub system_prompt: Option<String>,
    /// Another name for `system_prompt`.
    pub prompt: Option<String>,
    /// A file that holds the instructions.
    pub prompt_file: Option<String>,
    /// An alias from `models`, a model name, or `inherit`.
    pub model: Option<String>,
    /// Tokens, such as 32768 or 32k.
    pub context_window: Option<Scalar>,
    #[schemars(range(min = 0))]
    pub temperature: Option<f64>,
    /// Turns on thinking where the model can.
    pub effort: Option<Effort>,
    /// How its model chooses calls. Default: as its model says.
    pub tool_calling: Option<ToolCalling>,
    /// Default: every working tool and the orchestrator's MCP tools. `Agent` allows nesting.
    pub tools: Option<List>,
    /// Tools that it never has.
    pub disallowed_tools: List,
    /// Its private servers. A bare name claims a top-level one.
    pub mcp_servers: Entries<ServerFile>,
    /// Its private skill folders, or folders of them.
    pub skills_paths: Option<List>,
    /// Its own folders of documents, in place of the top-level ones.
    pub documents: Option<DocumentsFile>,
    /// Skills whose whole text is preloaded.
    pub skills: List,
    /// true gives it notes of its own.
    pub memory: Option<Scalar>,
    /// It sees its own earlier tasks and answers in the same conversation.
    pub keeps_history: bool,
    /// Replies in one run.
    #[schemars(range(min = 1, max = 10_000))]
    pub max_turns: Option<usize>,
    /// Working time per run, such as 5m.
    pub timeout: Option<Scalar>,
    pub permission_mode: PermissionMode,
    /// The call returns at once, and the answer is posted later.
    pub background: bool,
    /// Sample requests, which help the parent to choose this agent.
    pub examples: List,
    /// `direct` sends the answer straight to the person.
    pub reply: Reply,
}

/// How hard a model thinks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Effort {
    Low,
    Medium,
    High,
}

impl Effort {
    /// The word that the settings use.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Low => "low",
            Self::Medium => "medium",
            Self::High => "high",
        }
    }
}

/// Which of an agent's calls need approval.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum PermissionMode {
    #[default]
    Default,
    DontAsk,
    Plan,
    AcceptEdits,
    BypassPermissions,
}

/// Who gets a subagent's answer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Reply {
    #[default]
    Parent,
    Direct,
}

/// An MCP server.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ServerFile {
    pub name: Option<String>,
    /// The program of a stdio server.
    pub command: Option<String>,
    pub args: List,
    /// Added to a short base environment.
    pub env: BTreeMap<String, Scalar>,
    /// A file like `.env` with more of them.
    pub env_file: Option<String>,
    /// Default: the home.
    pub cwd: Option<String>,
    /// The address of a streamable HTTP server.
    pub url: Option<String>,
    /// Another name for `url`.
    pub server_url: Option<String>,
    pub headers: BTreeMap<String, Scalar>,
    /// Default: 60s.
    pub startup_timeout: Option<Scalar>,
    /// Per call. Default: 2m.
    pub timeout: Option<Scalar>,
    /// stdio or http. It follows from `command` or `url`.
    pub transport: Option<String>,
    /// Another name for `transport`.
    pub r#type: Option<String>,
    /// What members may call without an owner's approval. Default: ask.
    pub members: MemberAccess,
    /// The MCP prompt that its agent gets, or none. Default: its only prompt, if that takes no
    /// arguments.
    pub prompt: Option<String>,
    /// false stops llamero from calling its listing tools unasked.
    pub lookups: Option<bool>,
    /// true leaves the server out.
    pub disabled: bool,
}

/// Which of a server's tools members may call without an owner's approval.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum MemberAccess {
    #[default]
    Ask,
    Read,
    Use,
}
