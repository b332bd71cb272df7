//! The settings as the rest of the program sees them.

use std::{iter, path::PathBuf, sync::Arc, time::Duration};

use itertools::Itertools;
use jiff::{Timestamp, ZonedDateTime, tz::TimeZone};
use url::Url;

use super::{
    agents::{Agent, builder::AgentDefinition, private_skills::PrivateSkills},
    folders,
    models::{Model, catalog::Catalog, ocr::Ocr, speech::Speech},
    problem::Problem,
    sections::{documents::DocumentFolder, gateway::Gateway, http::Http, jobs::Job},
    tools::permissions::Permissions,
};
use crate::{
    domain::tool_names,
    util::{secrets::Secrets, text},
};

/// Everything that the owner's files say. A turn holds one from start to end.
#[derive(Clone, Debug)]
#[expect(clippy::struct_excessive_bools, reason = "independent flags")]
pub struct Config {
    /// The settings file.
    pub file: PathBuf,
    /// The folder of the settings file, where relative paths start.
    pub home: PathBuf,
    /// Where tools work.
    pub workspace: PathBuf,
    /// Where the database and notes live.
    pub data_dir: PathBuf,
    /// Paths that no tool ever opens.
    pub sealed: Vec<PathBuf>,
    /// The real paths of `.env` and of the other files that hold nothing but secrets.
    pub secret_files: Vec<PathBuf>,
    /// Paths that steer the agents, so that changing them asks first.
    pub guarded: Vec<PathBuf>,
    pub models: Catalog,
    /// The orchestrator.
    pub main: Arc<Agent>,
    pub subagents: Vec<Arc<Agent>>,
    /// The subagents that a program has defined, kept so that a reload does not lose them.
    pub from_rust: Vec<AgentDefinition>,
    /// The text of the workspace's `AGENTS.md` or `CLAUDE.md`, if it has one.
    pub instructions: String,
    /// The skill folders of every agent that has none of its own.
    pub shared_skills: Vec<PathBuf>,
    /// The `skills_paths` of agents whose files have a mistake. No other agent gets them.
    pub withheld_skills: Vec<PathBuf>,
    /// Filled in once the skills have been found.
    pub private_skills: PrivateSkills,
    /// The document folders of every agent that has none of its own.
    pub documents: Vec<DocumentFolder>,
    /// The document folders of agents whose files have a mistake. No other agent gets them.
    pub withheld_documents: Vec<PathBuf>,
    /// With it, documents are searched by meaning too.
    pub embedding_model: Option<Model>,
    pub ocr: Option<Ocr>,
    pub permissions: Permissions,
    /// Whether owners' requests may leave the workspace.
    pub allow_traversal: bool,
    /// Whether Bash runs only where it can be confined.
    pub sandboxed: bool,
    /// Whether Bash may use the network.
    pub shell_network: bool,
    /// The most levels of subagents below the orchestrator.
    pub max_depth: usize,
    /// The most subagent runs in one turn.
    pub max_runs: usize,
    /// Whether the files and links that a message names are read before the model is asked.
    pub prefetch: bool,
    /// How long a turn waits for a model host that is down.
    pub outage_timeout: Duration,
    pub zone: TimeZone,
    /// How long history is kept. None is for ever.
    pub retention: Option<Duration>,
    pub gateway: Gateway,
    pub http: Http,
    /// Without it there is no WebSearch.
    pub searxng_url: Option<Url>,
    /// Hosts that WebFetch may reach although they are not public.
    pub allow_hosts: Vec<String>,
    /// Without it, voice messages are not heard.
    pub speech: Option<Speech>,
    /// The enabled jobs of the `schedules` folder.
    pub jobs: Vec<Job>,
    /// Values from the settings that must be masked wherever text is shown or stored.
    pub secrets: Secrets,
    /// What is wrong with the files. Only a draft has errors among them.
    pub warnings: Vec<Problem>,
}

impl Config {
    /// The orchestrator, then the subagents.
    pub fn agents(&self) -> impl Iterator<Item = &Arc<Agent>> {
        iter::once(&self.main).chain(&self.subagents)
    }

    /// The time in the owner's zone.
    pub fn now(&self) -> ZonedDateTime {
        Timestamp::now().to_zoned_datetime(self.zone.clone())
    }

    /// Whether any agent is offered the tool.
    pub fn anyone_has(&self, tool: &str) -> bool {
        self.agents().any(|agent| agent.tools.offers(tool))
    }

    /// The agent of that name, or what to tell whoever asked for it.
    pub fn agent(&self, name: &str) -> Result<&Arc<Agent>, String> {
        let wanted = tool_names::spelled(name.trim());
        let found = self
            .agents()
            .find(|agent| tool_names::spelled(&agent.name) == wanted);
        found.ok_or_else(|| {
            let suggestion = text::suggest(name, self.subagents.iter().map(|agent| &agent.name));
            format!("There is no agent `{name}`. {suggestion}")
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
        let of_agents = self.agents().map(|agent| &agent.model);
        of_agents
            .chain(self.models.aliases.values())
            .flat_map(Model::chain)
            .unique_by(|&model| (&model.name, &model.base_url))
            .collect()
    }

    /// The notes file in the home, which the owner writes too.
    pub fn owner_notes(&self) -> PathBuf {
        self.home.join(folders::OWNER_NOTES)
    }
}
