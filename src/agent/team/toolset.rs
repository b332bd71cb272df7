//! An agent's tools and standing instructions. Nothing here may depend on who speaks, or when.

use std::sync::Arc;

use futures_util::future::join_all;
use itertools::Itertools;

use super::{
    registry::{AgentRegistry, AgentResources},
    remote_tools::RemoteTools,
    roster::Roster,
    shortlist::{self, Choices, FindHelp},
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
    skills::Skill,
    tools::{self, Tool, asking::AskUserQuestion, remote},
};

const DELEGATING: &str = "When a request fits a helper, call its tool with the whole task: it \
    cannot see this conversation. Answer small talk yourself.";
const AS_SUBAGENT: &str = "Use your tools if the task needs them. Then give a brief, complete \
    answer: nothing else is passed on.";

/// What about a run decides which tools could work.
#[derive(Clone, Copy, Debug)]
pub struct ToolAvailability {
    pub in_channel: bool,
    /// A job has the tool only to list reminders.
    pub can_schedule: bool,
    pub can_send_files: bool,
}

impl ToolAvailability {
    /// As for a person's message in a channel.
    pub const ALL: Self = Self {
        in_channel: true,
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
    /// The fixed prompt describes it. Any other can be called all the same.
    pub is_listed: bool,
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
    pub built_ins: Vec<OfferedTool>,
    /// The subagents that it may call, the skills that it can load, and its servers' tools.
    pub choices: Arc<Choices>,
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
        let resources = registry.resources(agent);
        let remote = RemoteTools::of(agent, resources);
        let mut toolset = Self::with(registry, agent, availability, remote.clone());
        for server in &resources.servers {
            let name = &server.settings.name;
            let instructions = &server.known_listing().instructions;
            let has_any = || {
                remote
                    .all
                    .iter()
                    .any(|tool| tool.server.as_ref() == Some(name))
            };
            if !instructions.is_empty() && has_any() {
                let text = format!("The server {name} says: {instructions}");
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
        Self::with(registry, agent, availability, Arc::default())
    }

    fn with(
        registry: &AgentRegistry,
        agent: &Arc<Agent>,
        availability: ToolAvailability,
        remote: Arc<RemoteTools>,
    ) -> Self {
        let config = &registry.config;
        let resources = registry.resources(agent);
        let window = agent.model.window;
        let choices = Arc::new(Choices {
            agents: Roster::new(registry.delegates(agent), window),
            skills: Roster::new(resources.skills_to_load().cloned().collect(), window),
            tools: remote,
        });
        let mut toolset = Self {
            agent: agent.clone(),
            built_ins: Vec::new(),
            choices: choices.clone(),
            sections: Vec::new(),
            can_search: config.searxng_url.is_some(),
        };
        let all_skills = resources.all_skills().cloned().collect();
        let mut built_ins = tools::built_ins(
            config,
            agent,
            &resources.skills,
            all_skills,
            availability.in_channel,
        );
        if choices.has_unlisted() {
            built_ins.push(Arc::new(FindHelp(choices.clone())));
        }
        if !resources.servers.is_empty() && !agent.tools.offers(tool_names::READ) {
            built_ins.push(Arc::new(remote::ShowMore));
        }
        for tool in built_ins {
            let spec = tool.spec();
            if agent.tools.offers(&spec.name) && availability.allows(&spec.name) {
                toolset.built_ins.push(OfferedTool {
                    is_listed: !tool_names::ON_DEMAND.contains(&spec.name.as_str()),
                    spec,
                    tool,
                    server: None,
                });
            }
        }

        if agent.tools.offers(tool_names::ASK_USER_QUESTION) {
            toolset.built_ins.push(OfferedTool {
                spec: AskUserQuestion.spec(),
                tool: Arc::new(AskUserQuestion),
                server: None,
                is_listed: toolset.acts_on_things() && !agent.tools.is_spelled_out,
            });
        }

        toolset.add_section(registry, Section::Persona, &agent.prompt);
        if !toolset.delegates().is_empty() {
            toolset.add_section(registry, Section::HowToDelegate, DELEGATING);
        }
        if agent.name != ORCHESTRATOR {
            toolset.add_section(registry, Section::HowToReport, AS_SUBAGENT);
        }
        toolset.add_section(registry, Section::ProjectInstructions, &config.instructions);
        toolset.add_section(registry, Section::SkillList, &skill_list(&choices.skills));
        toolset.add_section(
            registry,
            Section::PreloadedSkills,
            &preloaded_skills(resources),
        );
        toolset
    }

    /// Whether it could change the wrong thing. The orchestrator can ask about a file in its answer.
    fn acts_on_things(&self) -> bool {
        let changing = [tool_names::WRITE, tool_names::EDIT, tool_names::BASH];
        let changes_files = changing.iter().any(|name| self.tool(name).is_some());
        let mut remote = self.choices.tools.all.iter();
        changes_files && self.agent.name != ORCHESTRATOR
            || remote.any(|it| !it.tool.seems_to_read())
    }

    fn add_section(&mut self, registry: &AgentRegistry, section: Section, text: &str) {
        if !text.is_empty() {
            let text = registry.config.secrets.mask(text);
            self.sections.push((section, text));
        }
    }

    /// The subagents that it may call.
    pub fn delegates(&self) -> &[Arc<Agent>] {
        &self.choices.agents.all
    }

    /// The built-in ones, and then those of its servers.
    pub fn tools(&self) -> impl Iterator<Item = &OfferedTool> {
        self.built_ins.iter().chain(&self.choices.tools.all)
    }

    pub fn tool(&self, name: &str) -> Option<&OfferedTool> {
        let built_in = self.built_ins.iter().find(|tool| tool.spec.name == name);
        built_in.or_else(|| self.choices.tools.named(name))
    }

    /// The name of the tool that a model means by this one.
    pub fn real_name<'a>(&'a self, name: &'a str) -> &'a str {
        if self.tool(name).is_some() || delegation_tools::is_delegation(name, self.delegates()) {
            return name;
        }
        self.choices
            .tools
            .ending_in(name)
            .map_or(name, |tool| &tool.spec.name)
    }

    /// Whether a call of this name would be understood.
    pub fn knows(&self, name: &str) -> bool {
        self.tool(name).is_some() || delegation_tools::is_delegation(name, self.delegates())
    }

    /// Everything that a model is offered in native mode.
    pub fn specs(&self) -> Vec<ToolSpec> {
        let mut specs = delegation_tools::specs(&self.choices.agents);
        let listed = self.tools().filter(|tool| tool.is_listed);
        specs.extend(listed.map(|tool| tool.spec.clone()));
        if self.choices.tools.has_unlisted() {
            specs.push(shortlist::use_tool_spec(&self.choices.tools));
        }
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
        PromptPrefix::new(start, CallStyle::Native)
    }

    /// For a model that is only to talk, and so hears nothing of tools.
    pub fn chat_prefix(&self) -> PromptPrefix {
        let system = self.system_message(Section::applies_without_tools, "");
        PromptPrefix::new(Prompt::plain(vec![system]), CallStyle::ResultsOnly)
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
