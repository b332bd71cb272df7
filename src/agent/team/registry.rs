//! The agents of one reading of the settings, with their skills found and their servers at hand.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use itertools::Itertools;
use parking_lot::Mutex;

use super::{decisions::Decisions, remote_tools::RemoteTools};
use crate::{
    config::{self, Agent, Config, Problem},
    domain::tool_names,
    mcp::{Server, Servers, login},
    skills::{self, Finder, Skill, Skills},
    tools::remote::ServerMemory,
    util::{sandbox, text},
};

/// One agent's skills and MCP servers.
pub struct AgentResources {
    /// Those that its `Skill` tool can load.
    pub skills: Skills,
    /// Those whose whole text is in its prompt.
    pub preloaded: Vec<Arc<Skill>>,
    pub servers: Vec<Arc<Server>>,
    /// One for each of the servers.
    pub memories: Vec<Arc<ServerMemory>>,
    /// Its servers' tools, as they were last listed.
    pub(super) remote_tools: Mutex<Arc<RemoteTools>>,
}

impl AgentResources {
    /// The skills that the model has not been given already.
    pub fn skills_to_load(&self) -> impl Iterator<Item = &Arc<Skill>> {
        let is_preloaded = |skill| self.preloaded.contains(skill);
        self.skills
            .iter()
            .filter(move |skill| !is_preloaded(*skill))
    }

    /// Those that it can load, and those that it has been given.
    pub fn all_skills(&self) -> impl Iterator<Item = &Arc<Skill>> {
        self.skills_to_load().chain(&self.preloaded)
    }
}

/// The settings, and every agent's resources under them. A turn holds one from start to end.
pub struct AgentRegistry {
    pub config: Arc<Config>,
    /// The settings' own, and those about skills and the sandbox.
    pub warnings: Vec<Problem>,
    pub decisions: Decisions,
    resources: HashMap<String, AgentResources>,
    /// The agents whose tools have been looked over.
    reviewed: Mutex<HashSet<String>>,
}

impl AgentRegistry {
    /// Reads files, but starts nothing.
    pub fn new(mut config: Config, servers: &Servers) -> Self {
        config.secrets.extend(&login::secrets(&config.data_dir));
        mark_private_skills(&mut config);
        qualify_searchers(&mut config);
        let mut warnings = config.warnings.clone();
        let found = FoundSkills::discover(&config, &mut warnings);
        let mut resources = HashMap::new();
        let mut memories = HashMap::new();
        for agent in config.agents() {
            let own_servers = agent.tools.servers.iter();
            let own_servers: Vec<_> = own_servers
                .map(|it| servers.get(it, &config.data_dir))
                .collect();
            let memory_of = |server: &Arc<Server>| {
                let new = || Arc::new(ServerMemory::new(server.clone()));
                Arc::clone(memories.entry(Arc::as_ptr(server)).or_insert_with(new))
            };
            let own = AgentResources {
                skills: found.loadable_by(agent),
                preloaded: found.preloaded_by(agent, &config, &mut warnings),
                memories: own_servers.iter().map(memory_of).collect(),
                servers: own_servers,
                remote_tools: Mutex::default(),
            };
            resources.insert(agent.name.clone(), own);
        }
        warnings.extend(sandbox_warning(&config));
        // Two paths may lead to one broken skill.
        let distinct = warnings.into_iter().unique_by(Problem::to_string);
        Self {
            config: Arc::new(config),
            warnings: config::summed_up(&distinct.collect_vec()),
            decisions: Decisions::default(),
            resources,
            reviewed: Mutex::default(),
        }
    }

    /// For one of this registry's own agents.
    pub fn resources(&self, agent: &Agent) -> &AgentResources {
        &self.resources[&agent.name]
    }

    /// Each server once.
    pub fn servers(&self) -> Vec<&Arc<Server>> {
        let agents = self.config.agents();
        let all = agents.flat_map(|agent| &self.resources(agent).servers);
        all.unique_by(|server| Arc::as_ptr(server)).collect()
    }

    /// The subagents that this agent may hand work to.
    pub fn delegates(&self, agent: &Agent) -> Vec<Arc<Agent>> {
        // Most of a collection's agents cannot, and asking about each pair would take long.
        if !agent.tools.names(tool_names::AGENT) {
            return Vec::new();
        }
        let mut delegates = self.config.subagents.clone();
        delegates.retain(|other| agent.tools.delegates_to(&other.name));
        delegates
    }

    /// True once for each agent.
    pub(in crate::agent) fn is_first_review(&self, agent: &Agent) -> bool {
        self.reviewed.lock().insert(agent.name.clone())
    }
}

fn mark_private_skills(config: &mut Config) {
    let of_agents = config
        .subagents
        .iter()
        .flat_map(|agent| &agent.skills_paths);
    for path in of_agents.flatten().chain(&config.withheld_skills).unique() {
        for folder in skills::folders_at(path) {
            config.private_skills.add(&folder, path);
        }
    }
}

/// Every skill in the home, by who may have it.
struct FoundSkills {
    shared: Skills,
    /// For each agent that names folders of its own.
    private: HashMap<String, Skills>,
}

impl FoundSkills {
    fn discover(config: &Config, warnings: &mut Vec<Problem>) -> Self {
        let mut finder = Finder::default();
        let mut private = HashMap::new();
        for agent in config.agents() {
            if let Some(paths) = &agent.skills_paths {
                private.insert(agent.name.clone(), finder.discover(paths, warnings));
            }
        }
        let is_shared = |skill: &Skill| !config.private_skills.has(&skill.folder);
        let shared = finder.discover_some(&config.shared_skills, is_shared, warnings);
        Self { shared, private }
    }

    fn loadable_by(&self, agent: &Agent) -> Skills {
        let within_reach = self.private.get(&agent.name).unwrap_or(&self.shared);
        let is_admitted = |skill: &Skill| agent.tools.admits(tool_names::SKILL, &skill.name);
        only(within_reach, |skill| !skill.is_manual && is_admitted(skill))
    }

    fn preloaded_by(
        &self,
        agent: &Agent,
        config: &Config,
        warnings: &mut Vec<Problem>,
    ) -> Vec<Arc<Skill>> {
        let own = self.private.get(&agent.name).cloned().unwrap_or_default();
        let within_reach = || own.iter().chain(self.shared.iter());
        let mut preloaded = Vec::new();
        for name in &agent.preloaded_skills {
            if let Some(skill) = within_reach().find(|skill| skill.name == *name) {
                preloaded.push(skill.clone());
            } else {
                let advice = text::suggest(name, within_reach().map(|skill| &skill.name));
                let message = format!("{} has no skill `{name}` to preload. {advice}", agent.name);
                warnings.push(Problem::warning(&config.file, message));
            }
        }
        preloaded
    }
}

/// The same list if all of it is kept, so that agents go on sharing it.
fn only(skills: &Skills, is_kept: impl Fn(&Skill) -> bool) -> Skills {
    if skills.iter().all(|skill| is_kept(skill)) {
        return skills.clone();
    }
    let kept = skills.iter().filter(|skill| is_kept(skill));
    kept.cloned().collect()
}

/// An agent that was meant to search is likely described so. With a server it still may.
fn qualify_searchers(config: &mut Config) {
    if config.searxng_url.is_some() {
        return;
    }
    for agent in &mut config.subagents {
        if agent.tools.names(tool_names::WEB_SEARCH) && agent.tools.servers.is_empty() {
            let description = &mut Arc::make_mut(agent).description;
            description
                .push_str(" It cannot find pages: it only reads addresses that it is given.");
        }
    }
}

fn sandbox_warning(config: &Config) -> Option<Problem> {
    if !config.sandboxed || !config.anyone_has(tool_names::BASH) {
        return None;
    }
    let why = sandbox::probe().err()?;
    let message = format!(
        "Bash is withheld, because no sandbox can be enforced: {why}. To run commands \
         unconfined, set `runtime.sandbox: off`."
    );
    Some(Problem::warning(&config.file, message))
}
