//! The settings as they are written. These types also make the JSON Schema, so doc comments here
//! reach editors.

mod documents;
mod gateway;
mod http;
mod job;
mod speech;
mod team;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

pub use self::{
    documents::{DocumentsFile, FolderFile},
    gateway::{ChannelFile, GatewayFile, GatewayProvider, WatchFile},
    http::{HttpFile, RankFile},
    job::JobFile,
    speech::SpeechFile,
    team::{AgentFile, Effort, MemberAccess, PermissionMode, Reply, ServerFile},
};
use super::syntax::{
    entries::Entries,
    read::{List, Scalar},
};

/// llamero's settings.yaml.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(title = "llamero settings")]
pub struct SettingsFile {
    /// The orchestrator's model, and the defaults for every other.
    pub model: ModelFile,
    /// Further models or hosts, by alias. Unset keys come from `model`.
    pub models: BTreeMap<String, ModelFile>,
    /// The orchestrator's persona.
    pub system_prompt: Option<String>,
    /// A file that holds the persona, in place of `system_prompt`.
    pub prompt_file: Option<String>,
    /// The orchestrator's built-in tools. `["*"]` is all of them.
    pub tools: Option<List>,
    /// Tools that no agent has.
    pub disallowed_tools: List,
    /// The orchestrator's MCP servers, shared with subagents that have no `tools` list.
    pub mcp_servers: Entries<ServerFile>,
    /// Skill folders, or folders of them. Default: `skills` in the workspace.
    pub skills_paths: Option<List>,
    /// Folders to search and answer from. Default: `documents` in the workspace.
    pub documents: Option<DocumentsFile>,
    /// The agents that the orchestrator can hand work to.
    pub subagents: Entries<AgentFile>,
    pub runtime: RuntimeFile,
    pub gateway: GatewayFile,
    pub http: HttpFile,
    pub permissions: PermissionsFile,
    pub web: WebFile,
    pub speech: SpeechFile,
}

/// A model and its host.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ModelFile {
    /// `openai` is any OpenAI-compatible server.
    pub provider: Option<Provider>,
    /// The model's name on its host.
    pub name: Option<String>,
    /// Default: OLLAMA_HOST, else localhost.
    pub base_url: Option<String>,
    /// Sent as a bearer token.
    pub api_key: Option<String>,
    /// Tokens, such as 32768 or 32k. Default: 8192.
    pub context_window: Option<Scalar>,
    #[schemars(range(min = 0))]
    pub temperature: Option<f64>,
    /// true, false, low, medium or high. Default: false.
    pub think: Option<Scalar>,
    /// How the model chooses its calls. Default: auto.
    pub tool_calling: Option<ToolCalling>,
    /// Whether the model sees images. Default: what its host says.
    pub vision: Option<bool>,
    /// How long Ollama keeps the model loaded: a duration, or -1 for ever.
    pub keep_alive: Option<Scalar>,
    /// Passed to the server as they are.
    pub options: Option<Map<String, Value>>,
    /// Requests at once on this host. Default: 1.
    #[schemars(range(min = 1, max = 1024))]
    pub parallel: Option<usize>,
    /// The longest silence from the host. Default: 10m.
    pub idle_timeout: Option<Scalar>,
    /// Warm the orchestrator's prompt at start. Default: true.
    pub preload: Option<bool>,
    /// Fetch the model if it is missing. Default: false.
    pub auto_pull: Option<bool>,
    /// Aliases to try, in order, when this host is down.
    pub fallback: Option<List>,
}

/// The API that a model's host speaks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Provider {
    #[default]
    Ollama,
    OpenAi,
}

/// `native` uses the model's own tool calls, and `guided` has it make one small choice at a time.
/// `auto` is guided for a model without tool support or under 4 billion parameters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ToolCalling {
    #[default]
    Auto,
    Native,
    Guided,
}

impl ToolCalling {
    /// The word that the settings use.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Native => "native",
            Self::Guided => "guided",
        }
    }
}

/// Folders, limits and the sandbox.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RuntimeFile {
    /// Where tools work. Default: workspace.
    pub workspace: Option<String>,
    /// Where the database and notes live. Default: data.
    pub data_dir: Option<String>,
    /// Lets owners' requests leave the workspace.
    pub allow_traversal: bool,
    /// With `required`, Bash is withheld where it cannot be confined.
    pub sandbox: Sandbox,
    /// Lets Bash use the network.
    pub shell_network: bool,
    /// Levels below the orchestrator. Default: 4.
    #[schemars(range(min = 1, max = 5))]
    pub max_depth: Option<usize>,
    /// Replies in one run. A guided model's small choices do not count. Default: 20.
    #[schemars(range(min = 1, max = 10_000))]
    pub max_turns: Option<usize>,
    /// Subagent runs per turn. Default: 32.
    #[schemars(range(min = 1, max = 10_000))]
    pub max_runs: Option<usize>,
    /// The built-in subagent. Default: true.
    pub general_purpose: Option<bool>,
    /// Fetch a message's files, links and passages before the model is asked. Default: true.
    pub prefetch: Option<bool>,
    /// An alias or a model name. With it, documents are searched by meaning too.
    pub embedding_model: Option<String>,
    /// What reads scans and photos: tesseract, off, or a model that sees. Default: tesseract, if it
    /// is installed.
    pub ocr: Option<String>,
    /// How long a turn waits for a dead model host. Default: 30m.
    pub outage_timeout: Option<Scalar>,
    /// Such as Europe/Oslo. Default: the system's.
    pub timezone: Option<String>,
    /// How long history is kept, such as 90d. Default: for ever.
    pub retention: Option<Scalar>,
}

/// Whether Bash is confined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Sandbox {
    #[default]
    Required,
    Off,
}

/// Which calls run, need approval or are refused.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PermissionsFile {
    /// Calls that never run, whoever asks.
    pub deny: List,
    /// Calls that always need approval.
    pub ask: List,
    pub owners: OwnersFile,
    pub members: MembersFile,
}

/// Rules for owners' requests.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct OwnersFile {
    /// Calls that run for owners without asking.
    pub allow: List,
}

/// Rules for members' requests.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct MembersFile {
    /// Calls that run for members without asking.
    pub allow: List,
    /// Calls that never run for members.
    pub deny: List,
}

/// What the web tools can reach.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct WebFile {
    /// A SearXNG instance with JSON results on. It turns on WebSearch. Default: the variable
    /// `LLAMERO_SEARXNG_URL`.
    pub searxng_url: Option<String>,
    /// Hosts that WebFetch may reach although they are not public.
    pub allow_hosts: List,
}
