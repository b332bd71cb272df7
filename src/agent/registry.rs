//! The agents of one reading of the settings, with their skills found and their servers at hand.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use parking_lot::Mutex;

use super::Toolset;
use crate::{
    config::{Agent, Config, Problem},
    domain::tool_names,
    mcp::{Server, Servers},
    model::TokenBudget,
    skills::{self, Skill},
    tools::sandbox,
    util::text,
};

#[derive(Default)]
pub struct AgentResources {
    /// Listed in the prompt and loaded on demand.
    pub skills: Vec<Skill>,
    pub preloaded: Vec<Skill>,
    pub servers: Vec<Arc<Server>>,
}

pub struct AgentRegistry {
    pub config: Arc<Config>,
    resources: HashMap<String, AgentResources>,
    /// The settings' own, and those about skills and the sandbox.
    pub warnings: Vec<Problem>,
    /// The agents whose outfit has been looked over.
    reviewed: Mutex<HashSet<String>>,
}

impl AgentRegistry {
    /// Reads files, but starts nothing.
    pub fn new(config: Config, servers: &Servers) -> Self {
        let mut warnings = config.warnings.clone();
        let private = |agent: &Arc<Agent>| {
            agent
                .skills_paths
                .as_ref()
                .map(|paths| skills::discover(paths, &mut warnings))
        };
        let private: Vec<Option<Vec<Skill>>> = config.agents().map(private).collect();
        let mut shared = skills::discover(&config.shared_skills, &mut warnings);
        shared.retain(|skill| {
            !private
                .iter()
                .flatten()
                .flatten()
                .any(|claimed| claimed.folder == skill.folder)
        });
        let mut by_agent = HashMap::new();
        for (agent, own) in config.agents().zip(&private) {
            let within_reach = || own.iter().flatten().chain(&shared);
            let mut resources = AgentResources {
                servers: agent
                    .tools
                    .servers
                    .iter()
                    .map(|server| servers.get(server))
                    .collect(),
                ..AgentResources::default()
            };
            for name in &agent.preloaded_skills {
                let missing = || {
                    format!(
                        "{} has no skill `{name}` to preload. {}",
                        agent.name,
                        text::suggest(name, within_reach().map(|s| &s.name))
                    )
                };
                match within_reach().find(|skill| skill.name == *name) {
                    Some(skill) => resources.preloaded.push(skill.clone()),
                    None => warnings.push(Problem::warning(&config.file, missing())),
                }
            }
            resources.skills = own
                .as_ref()
                .unwrap_or(&shared)
                .iter()
                .filter(|skill| agent.tools.admits(tool_names::SKILL, &skill.name))
                .cloned()
                .collect();
            by_agent.insert(agent.name.clone(), resources);
        }
        if config.sandboxed
            && config
                .agents()
                .any(|agent| agent.tools.offers(tool_names::BASH))
            && let Err(why) = sandbox::probe()
        {
            let message = format!(
                "Bash is withheld, because no sandbox can be enforced: {why}. To run commands unconfined, set \
                 `runtime.sandbox: off`."
            );
            warnings.push(Problem::warning(&config.file, message));
        }
        // A skill that two agents can reach is read twice.
        let mut seen = HashSet::new();
        warnings.retain(|warning| seen.insert(warning.to_string()));
        Self {
            config: Arc::new(config),
            resources: by_agent,
            warnings,
            reviewed: Mutex::default(),
        }
    }

    /// Logs what is wrong with the agent's outfit, the first time that it is seen.
    pub fn review(&self, agent: &Agent, toolset: &Toolset, window: TokenBudget) {
        if self.reviewed.lock().insert(agent.name.clone()) {
            for concern in toolset.concerns(agent, window) {
                tracing::warn!("{concern}");
            }
        }
    }

    /// For an agent of this team.
    pub fn resources(&self, agent: &Agent) -> &AgentResources {
        &self.resources[&agent.name]
    }

    /// Each server once.
    pub fn servers(&self) -> Vec<&Arc<Server>> {
        let mut all: Vec<&Arc<Server>> = Vec::new();
        for server in self
            .config
            .agents()
            .flat_map(|agent| &self.resources(agent).servers)
        {
            if !all.iter().any(|known| Arc::ptr_eq(known, server)) {
                all.push(server);
            }
        }
        all
    }

    pub fn delegates(&self, agent: &Agent) -> Vec<Arc<Agent>> {
        self.config
            .subagents
            .iter()
            .filter(|other| agent.tools.delegates_to(&other.name))
            .cloned()
            .collect()
    }
}
