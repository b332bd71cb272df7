//! Files in, validated and fully resolved definitions out. No other module sees YAML or a variable.

mod agents;
mod cases;
mod definitions;
mod env;
mod file;
mod gateway;
mod jobs;
mod key_lines;
mod load;
mod models;
mod problem;
mod read;
mod schema;
mod servers;
mod tool_lists;
mod values;
mod yaml;

use std::{path::PathBuf, sync::Arc, time::Duration};

use jiff::tz::TimeZone;
use url::Url;

#[cfg(test)]
pub use self::file::Effort;
pub use self::{
    agents::Agent,
    cases::{Case, ExpectedCall},
    definitions::{AgentDefinition, GENERAL_PURPOSE, ORCHESTRATOR},
    file::{PermissionMode, Provider, ToolCalling},
    gateway::Gateway,
    jobs::{Job, Target},
    load::{default_host, skill_file},
    models::{Catalog, Model, Think},
    problem::{Problem, SettingsError},
    schema::schema,
    servers::{Server, Transport},
    tool_lists::Permissions,
};
#[cfg(fuzzing)]
pub use self::{env::Env, read::front_matter};
use crate::{
    domain::tool_names,
    util::{secrets::Secrets, text},
};

/// Everything that the owner's files say. A turn holds one from start to end.
#[derive(Clone, Debug)]
pub struct Config {
    pub file: PathBuf,
    pub home: PathBuf,
    pub workspace: PathBuf,
    pub data_dir: PathBuf,
    /// Never opened by a tool.
    pub sealed: Vec<PathBuf>,
    /// Steer the agents, so changing them asks first.
    pub guarded: Vec<PathBuf>,
    pub models: Catalog,
    pub main: Arc<Agent>,
    pub subagents: Vec<Arc<Agent>>,
    /// Kept so that a reload does not lose them.
    pub from_rust: Vec<AgentDefinition>,
    pub instructions: String,
    pub shared_skills: Vec<PathBuf>,
    pub permissions: Permissions,
    pub allow_traversal: bool,
    pub sandboxed: bool,
    pub shell_network: bool,
    pub max_depth: usize,
    pub max_runs: usize,
    pub prefetch: bool,
    pub outage_timeout: Duration,
    pub zone: TimeZone,
    pub retention: Option<Duration>,
    pub gateway: Gateway,
    pub searxng_url: Option<Url>,
    pub allow_hosts: Vec<String>,
    pub jobs: Vec<Job>,
    pub secrets: Secrets,
    pub warnings: Vec<Problem>,
}

impl Config {
    pub fn agents(&self) -> impl Iterator<Item = &Arc<Agent>> {
        std::iter::once(&self.main).chain(&self.subagents)
    }

    /// Whether any agent is offered the tool.
    pub fn anyone_has(&self, tool: &str) -> bool {
        self.agents().any(|agent| agent.tools.offers(tool))
    }

    /// The agent of that name, or what to tell whoever asked for it.
    pub fn agent(&self, name: &str) -> Result<&Arc<Agent>, String> {
        let wanted = tool_names::spelled(name.trim());
        self.agents()
            .find(|agent| tool_names::spelled(&agent.name) == wanted)
            .ok_or_else(|| {
                format!(
                    "There is no agent `{name}`. {}",
                    text::suggest(name, self.subagents.iter().map(|agent| &agent.name))
                )
            })
    }

    /// The agent's model in a conversation where `/model` may have replaced the orchestrator's.
    pub fn model_of(&self, agent: &Agent, chosen: Option<&str>) -> Model {
        match (agent.follows, chosen) {
            (Some(tuning), Some(name)) => self.models.named(name).tuned(tuning),
            _ => agent.model.clone(),
        }
    }

    /// Every model that the settings name, once for each host.
    pub fn all_models(&self) -> Vec<&Model> {
        let mut all: Vec<&Model> = Vec::new();
        for model in self
            .agents()
            .map(|agent| &agent.model)
            .chain(self.models.aliases.values())
            .flat_map(Model::chain)
        {
            if !all
                .iter()
                .any(|known| known.name == model.name && known.base_url == model.base_url)
            {
                all.push(model);
            }
        }
        all
    }

    pub fn owner_notes(&self) -> PathBuf {
        self.home.join("MEMORY.md")
    }
}
