//! An agent's tools and standing instructions. Nothing here may depend on who speaks, or when.

use std::sync::Arc;

use futures_util::future::join_all;
use itertools::Itertools;
use tracing::warn;

use super::{
    registry::{AgentRegistry, AgentResources},
    roster::Roster,
    shortlist::{FindHelp, Help},
};
use crate::{
    agent::{
        calls::delegation_tools,
        decide::repair,
        prompt::render::{CallStyle, PromptPrefix},
    },
    config::{Agent, ORCHESTRATOR},
    domain::{
        message::{Message, Prompt, ToolSpec},
        tool_names,
    },
    mcp::{Listing, Server},
    skills::Skill,
    tools::{self, Tool, remote},
};

const DELEGATING: &str = "When a request fits a helper, call its tool with the whole task: it \
    cannot see this conversation. Answer small talk yourself.";
const AS_SUBAGENT: &str = "Use your tools if the task needs them. Then give a brief, complete \
    answer: nothing else is passed on.";

/// What about a run decides which tools could work.
#[derive(Clone, Copy, Debug)]
pub struct ToolAvailability {
    pub in_discord: bool,
    /// A job cannot, or jobs could multiply.
    pub can_schedule: bool,
    pub can_send_files: bool,
}

impl ToolAvailability {
    /// As for a person's message in Discord.
    pub const DISCORD: Self = Self {
        in_discord: true,
        can_schedule: true,
        can_send_files: true,
    };

    fn allows(self, tool: &str) -> bool {
        match tool {
            tool_names::SCHEDULE => self.can_schedule,
            tool_names::SEND_FILE => self.can_send_files,
            _ => true,
        }
    }
}

/// A tool that an agent has.
pub struct OfferedTool {
    pub spec: ToolSpec,
    pub tool: Arc<dyn Tool>,
    /// The name of the MCP server that it belongs to.
    pub server: Option<String>,
}

/// A part of a system message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Section {
    /// The agent's own prompt.
    Persona,
    HowToDelegate,
    HowToReport,
    ProjectInstructions,
    SkillList,
    PreloadedSkills,
    ServerInstructions,
}

/// What one agent has to work with, for one run.
pub struct Toolset {
    pub agent: Arc<Agent>,
    pub tools: Vec<OfferedTool>,
    /// The subagents that it may call, and the skills that it can load.
    pub help: Arc<Help>,
    pub sections: Vec<(Section, String)>,
    /// Whether there is a web search at all, for this agent or another.
    pub can_search: bool,
}

impl Toolset {
    /// Starts the agent's servers if need be, and waits for them.
    pub async fn gather(
        registry: &AgentRegistry,
        agent: &Arc<Agent>,
        availability: ToolAvailability,
    ) -> Self {
        let servers = &registry.resources(agent).servers;
        join_all(servers.iter().map(|server| server.listing())).await;
        Self::as_it_stands(registry, agent, availability)
    }

    /// With the tools that its servers have listed so far.
    pub fn as_it_stands(
        registry: &AgentRegistry,
        agent: &Arc<Agent>,
        availability: ToolAvailability,
    ) -> Self {
        let mut toolset = Self::without_servers(registry, agent, availability);
        for server in &registry.resources(agent).servers {
            let listing = server.known_listing();
            if toolset.add_server(server, &listing) && !listing.instructions.is_empty() {
                let name = &server.settings.name;
                let text = format!("The server {name} says: {}", listing.instructions);
                toolset.add_section(registry, Section::ServerInstructions, &text);
            }
        }
        toolset
    }

    pub fn without_servers(
        registry: &AgentRegistry,
        agent: &Arc<Agent>,
        availability: ToolAvailability,
    ) -> Self {
        let config = &registry.config;
        let resources = registry.resources(agent);
        let window = agent.model.window;
        let help = Arc::new(Help {
            agents: Roster::new(registry.delegates(agent), window),
            skills: Roster::new(resources.skills_to_load().cloned().collect(), window),
        });
        let mut toolset = Self {
            agent: agent.clone(),
            tools: Vec::new(),
            help: help.clone(),
            sections: Vec::new(),
            can_search: config.searxng_url.is_some(),
        };
        let all_skills = resources.all_skills().cloned().collect();
        let mut built_ins = tools::built_ins(
            config,
            agent,
            &resources.skills,
            all_skills,
            availability.in_discord,
        );
        if help.has_unlisted() {
            built_ins.push(Arc::new(FindHelp(help.clone())));
        }
        if !resources.servers.is_empty() && !agent.tools.offers(tool_names::READ) {
            built_ins.push(Arc::new(remote::ShowMore));
        }
        for tool in built_ins {
            let spec = tool.spec();
            if agent.tools.offers(&spec.name) && availability.allows(&spec.name) {
                let server = None;
                toolset.tools.push(OfferedTool { spec, tool, server });
            }
        }

        toolset.add_section(registry, Section::Persona, &agent.prompt);
        if !toolset.delegates().is_empty() {
            toolset.add_section(registry, Section::HowToDelegate, DELEGATING);
        }
        if agent.name != ORCHESTRATOR {
            toolset.add_section(registry, Section::HowToReport, AS_SUBAGENT);
        }
        toolset.add_section(registry, Section::ProjectInstructions, &config.instructions);
        toolset.add_section(registry, Section::SkillList, &skill_list(&help.skills));
        toolset.add_section(
            registry,
            Section::PreloadedSkills,
            &preloaded_skills(resources),
        );
        toolset
    }

    /// Returns whether the agent has any of the server's tools.
    fn add_server(&mut self, server: &Arc<Server>, listing: &Listing) -> bool {
        let name = &server.settings.name;
        let count_before = self.tools.len();
        for tool in remote::of_server(server, listing) {
            let spec = tool.spec();
            if self.tool(&spec.name).is_some() {
                let clash = &spec.name;
                warn!("A second tool called {clash} is dropped. Rename the server {name}.");
            } else if self.agent.tools.offers(&spec.name) {
                let server = Some(name.clone());
                self.tools.push(OfferedTool { spec, tool, server });
            }
        }
        self.tools.len() > count_before
    }

    fn add_section(&mut self, registry: &AgentRegistry, section: Section, text: &str) {
        if !text.is_empty() {
            let text = registry.config.secrets.mask(text);
            self.sections.push((section, text));
        }
    }

    /// The subagents that it may call.
    pub fn delegates(&self) -> &[Arc<Agent>] {
        &self.help.agents.all
    }

    pub fn tool(&self, name: &str) -> Option<&OfferedTool> {
        self.tools.iter().find(|tool| tool.spec.name == name)
    }

    /// Whether a call of this name would be understood.
    pub fn knows(&self, name: &str) -> bool {
        self.tool(name).is_some() || delegation_tools::is_delegation(name, self.delegates())
    }

    /// Everything that a model is offered in native mode.
    pub fn specs(&self) -> Vec<ToolSpec> {
        let mut specs = delegation_tools::specs(&self.help.agents);
        specs.extend(self.tools.iter().map(|tool| tool.spec.clone()));
        specs
    }

    /// A sentence for corrections.
    pub fn valid_tools(&self) -> String {
        let names = self.specs().into_iter().map(|spec| spec.name).join(", ");
        if names.is_empty() {
            "You have no tools.".to_owned()
        } else {
            format!("Your tools are: {names}.")
        }
    }

    /// A system message of the chosen sections, and then `ending`.
    pub fn system_message(&self, is_chosen: impl Fn(Section) -> bool, ending: &str) -> Message {
        let chosen = self
            .sections
            .iter()
            .filter(|(section, _)| is_chosen(*section));
        let parts = chosen.map(|(_, text)| text.as_str()).chain([ending]);
        let text = parts.filter(|part| !part.is_empty()).join("\n\n");
        Message::System(repair::defuse(&text))
    }

    /// For a model that makes its own calls.
    pub fn native_prefix(&self) -> PromptPrefix {
        let start = Prompt {
            tools: self.specs(),
            ..Prompt::plain(vec![self.system_message(|_| true, "")])
        };
        PromptPrefix {
            start,
            calls: CallStyle::Native,
        }
    }

    /// For a model that is only to talk, and so hears nothing of tools.
    pub fn chat_prefix(&self) -> PromptPrefix {
        let system = self.system_message(Section::applies_without_tools, "");
        PromptPrefix {
            start: Prompt::plain(vec![system]),
            calls: CallStyle::ResultsOnly,
        }
    }
}

impl Section {
    pub fn applies_without_tools(self) -> bool {
        matches!(
            self,
            Self::Persona | Self::ProjectInstructions | Self::PreloadedSkills
        )
    }
}

fn skill_list(skills: &Roster<Skill>) -> String {
    let line = |skill: &Arc<Skill>| format!("- {}: {}", skill.name, skill.description);
    let lines = skills.listed().map(line).join("\n");
    if lines.is_empty() {
        return lines;
    }
    format!("Load a skill with the Skill tool when it fits the task:\n{lines}")
}

fn preloaded_skills(resources: &AgentResources) -> String {
    let whole = |skill: &Arc<Skill>| format!("# Skill: {}\n{}", skill.name, skill.instructions());
    resources.preloaded.iter().map(whole).join("\n\n")
}
