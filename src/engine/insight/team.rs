//! The agents, as they stand now.

use std::sync::Arc;

use jiff::Timestamp;

use super::{Insight, Paged};
use crate::{
    agent::{AgentRegistry, PromptSize, Services, ToolAvailability, Toolset},
    config::{Agent, Config},
    domain::{lesson::Lesson, message::CallMode, model_request::Ending, tool_names},
    mcp::{Condition, Server},
    model::TokenBudget,
    store::{self, Db, StoreError},
    util::logging,
};

const AGENTS_A_PAGE: usize = 12;
/// How many of an agent's latest requests tell how full its window gets.
const RECENT_REQUESTS: u32 = 50;

/// One agent, with all that it has.
pub struct AgentReport {
    pub name: String,
    pub description: String,
    pub model: String,
    pub host: String,
    /// None until the host has said what the model can do.
    pub mode: Option<CallMode>,
    /// The setting that the mode follows from.
    pub tool_calling: &'static str,
    pub window: u64,
    /// An estimate of the start that all its requests share.
    pub fixed_tokens: u64,
    /// Such as "subagents 310, the prompt 95".
    pub largest_parts: String,
    /// The longest of its latest prompts.
    pub peak_tokens: Option<u64>,
    pub tools: Vec<String>,
    pub delegates: Vec<String>,
    pub skills: Vec<String>,
    /// The folders that it can search.
    pub documents: Vec<String>,
    pub servers: Vec<ServerReport>,
}

/// One MCP server.
pub struct ServerReport {
    /// Whose settings define it.
    pub owner: String,
    pub name: String,
    pub condition: Condition,
    pub tools: usize,
    /// It stays after the server has come back.
    pub last_failure: Option<(Timestamp, String)>,
}

impl Insight {
    /// The orchestrator comes first.
    pub async fn team(&self, page: usize) -> Result<Paged<AgentReport>, StoreError> {
        let registry = self.engine.registry();
        let services = self.engine.services.clone();
        let look = self.engine.store.look(move |db| {
            let agents = registry.config.agents().collect();
            Paged::of(agents, page, AGENTS_A_PAGE)
                .try_map(|agent| report(db, &services, &registry, agent))
        });
        look.await
    }

    /// Newest first. One that was taught in private comes without its words.
    pub async fn lessons(&self) -> Result<Vec<Lesson>, StoreError> {
        self.look(|db, config| {
            let mut lessons = db.lessons()?;
            for lesson in &mut lessons {
                lesson.words = config.secrets.mask(&lesson.words);
            }
            Ok(lessons)
        })
        .await
    }
}

fn report(
    db: &Db,
    services: &Services,
    registry: &AgentRegistry,
    agent: &Arc<Agent>,
) -> store::Result<AgentReport> {
    let config = &registry.config;
    let model = &agent.model;
    let host = services.hosts.of(model);
    let abilities = host.known_abilities(model);
    let window = TokenBudget {
        estimator: host.estimator(model),
        tokens: abilities
            .as_ref()
            .map_or(model.window, |abilities| abilities.window(model)),
    };
    let availability = ToolAvailability {
        in_channel: config.gateway.uses_discord,
        ..ToolAvailability::ALL
    };
    let toolset = Toolset::as_it_stands(registry, agent, availability);
    let size = PromptSize::of(&toolset, window);
    let resources = registry.resources(agent);
    let skills = resources.all_skills();
    let servers = resources.servers.iter();
    Ok(AgentReport {
        name: agent.name.clone(),
        description: config.secrets.mask(&agent.description),
        model: model.name.clone(),
        host: config.secrets.mask(&model.host_name()),
        mode: abilities.map(|abilities| abilities.call_mode(model)),
        tool_calling: model.tool_calling.as_str(),
        window: window.tokens as u64,
        fixed_tokens: size.tokens as u64,
        largest_parts: size.largest_parts,
        peak_tokens: peak_tokens(db, agent)?,
        documents: document_folders(config, &toolset),
        tools: toolset.tools().map(|it| it.spec.name.clone()).collect(),
        delegates: toolset
            .delegates()
            .iter()
            .map(|it| it.name.clone())
            .collect(),
        skills: skills.map(|skill| skill.name.clone()).collect(),
        servers: servers.map(|it| server_report(it, config)).collect(),
    })
}

fn document_folders(config: &Config, toolset: &Toolset) -> Vec<String> {
    let mut names = Vec::new();
    if toolset.tool(tool_names::SEARCH_DOCUMENTS).is_none() {
        return names;
    }
    let folders = config.document_folders(&toolset.agent).iter();
    for folder in folders.filter(|folder| folder.exists()) {
        let path = &folder.path;
        let short_path = path.strip_prefix(&config.home).unwrap_or(path).display();
        let mark = if folder.is_private { " (private)" } else { "" };
        names.push(config.secrets.mask(&format!("{short_path}{mark}")));
    }
    names
}

fn peak_tokens(db: &Db, agent: &Agent) -> store::Result<Option<u64>> {
    let latest = db.latest_model_requests(&agent.name, RECENT_REQUESTS)?;
    let requests = latest.into_iter().map(|stored| stored.request);
    let answered = requests.filter(|request| request.ending == Ending::Answered);
    Ok(answered.map(|request| request.usage.prompt_tokens).max())
}

pub(super) fn server_report(server: &Server, config: &Config) -> ServerReport {
    // It may quote the server's stderr, with a token that was issued since the settings were read.
    let mask = |why: &str| logging::masked(&config.secrets.mask(why));
    ServerReport {
        owner: server.settings.owner.clone(),
        name: server.settings.name.clone(),
        condition: server.condition(),
        tools: server.known_listing().tools.len(),
        last_failure: server.last_failure().map(|(at, why)| (at, mask(&why))),
    }
}
