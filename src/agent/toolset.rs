//! An agent's tools and the fixed start of its every request. Nothing here may depend on who speaks, or when.

use std::sync::Arc;

use futures_util::future::join_all;

use super::{AgentRegistry, delegate, examples, registry::AgentResources};
use crate::{
    config::{Agent, ORCHESTRATOR},
    domain::{
        message::{Message, Prompt, ToolSpec},
        tool_names,
    },
    model::{TokenBudget, TokenEstimator},
    tools::{self, Remote, Tool},
    util::text,
};

const DELEGATING: &str = "When a request fits a helper, call its tool with the whole task: it cannot see this \
    conversation. Answer small talk yourself.";
const AS_SUBAGENT: &str = "Use your tools if the task needs them. Then give a brief, complete answer: nothing else is passed on.";

/// What about a run decides which tools could work.
#[derive(Clone, Copy, Debug)]
pub struct ToolAvailability {
    pub in_discord: bool,
    pub scheduled: bool,
}

impl ToolAvailability {
    pub const DISCORD: Self = Self {
        in_discord: true,
        scheduled: false,
    };
}

pub struct Toolset {
    pub tools: Vec<(ToolSpec, Arc<dyn Tool>)>,
    pub delegates: Vec<Arc<Agent>>,
    /// The system message's parts, each with a name for reports on size.
    sections: Vec<(&'static str, String)>,
}

impl Toolset {
    /// Starts the agent's servers if need be, and waits for them.
    pub async fn gather(
        registry: &AgentRegistry,
        agent: &Agent,
        availability: ToolAvailability,
    ) -> Self {
        let servers = &registry.resources(agent).servers;
        let listings = join_all(servers.iter().map(|server| server.tools())).await;
        let mut toolset = Self::without_servers(registry, agent, availability);
        for (server, listing) in servers.iter().zip(listings) {
            for tool in listing
                .iter()
                .filter(|tool| agent.tools.offers(&tool.spec.name))
            {
                if toolset.tool(&tool.spec.name).is_some() {
                    tracing::warn!(
                        "A second tool called {} is dropped. Rename the server {}.",
                        tool.spec.name,
                        server.settings.name
                    );
                } else {
                    toolset.tools.push((
                        tool.spec.clone(),
                        Arc::new(Remote {
                            server: server.clone(),
                            tool: tool.clone(),
                        }),
                    ));
                }
            }
        }
        toolset
    }

    pub fn without_servers(
        registry: &AgentRegistry,
        agent: &Agent,
        availability: ToolAvailability,
    ) -> Self {
        let (resources, delegates) = (registry.resources(agent), registry.delegates(agent));
        let built_ins =
            tools::built_ins(&registry.config, &resources.skills, availability.in_discord)
                .into_iter()
                .map(|tool| (tool.spec(), tool));
        let offered = |name: &str| {
            agent.tools.offers(name) && !(availability.scheduled && name == tool_names::SCHEDULE)
        };
        let sections = [
            ("the prompt", agent.prompt.clone()),
            (
                "the prompt",
                if delegates.is_empty() { "" } else { DELEGATING }.to_owned(),
            ),
            (
                "the prompt",
                if agent.name == ORCHESTRATOR {
                    ""
                } else {
                    AS_SUBAGENT
                }
                .to_owned(),
            ),
            ("project instructions", registry.config.instructions.clone()),
            ("the list of skills", skill_index(resources)),
            (
                "preloaded skills",
                resources
                    .preloaded
                    .iter()
                    .map(|skill| format!("# Skill: {}\n{}", skill.name, skill.body))
                    .collect::<Vec<_>>()
                    .join("\n\n"),
            ),
        ];
        let sections = sections
            .into_iter()
            .filter(|(_, text)| !text.is_empty())
            .map(|(name, text)| (name, registry.config.secrets.mask(&text)));
        Self {
            tools: built_ins.filter(|(spec, _)| offered(&spec.name)).collect(),
            delegates,
            sections: sections.collect(),
        }
    }

    pub fn tool(&self, name: &str) -> Option<&(ToolSpec, Arc<dyn Tool>)> {
        self.tools.iter().find(|(spec, _)| spec.name == name)
    }

    /// Whether a call of this name would be understood.
    pub fn knows(&self, name: &str) -> bool {
        self.tool(name).is_some() || delegate::is_delegation(name, &self.delegates)
    }

    pub fn specs(&self) -> Vec<ToolSpec> {
        delegate::specs(&self.delegates)
            .into_iter()
            .chain(self.tools.iter().map(|(spec, _)| spec.clone()))
            .collect()
    }

    /// For corrections.
    pub fn valid_tools(&self) -> String {
        match self
            .specs()
            .into_iter()
            .map(|spec| spec.name)
            .collect::<Vec<_>>()
        {
            names if names.is_empty() => "You have no tools.".to_owned(),
            names => format!("Your tools are: {}.", names.join(", ")),
        }
    }

    pub fn fixed(&self, with_tools: bool) -> Prompt {
        let sections = self
            .sections
            .iter()
            .filter(|(_, text)| with_tools || text != DELEGATING);
        let system = Message::System(super::repair::defuse(
            &sections
                .map(|(_, text)| text.as_str())
                .collect::<Vec<_>>()
                .join("\n\n"),
        ));
        if with_tools {
            Prompt {
                messages: [vec![system], examples::turns(&self.delegates)].concat(),
                tools: self.specs(),
            }
        } else {
            Prompt {
                messages: vec![system],
                tools: Vec::new(),
            }
        }
    }

    /// The fixed prompt's tokens, and its largest parts in words.
    pub fn cost(&self, estimator: TokenEstimator) -> (usize, String) {
        let tool_part = |spec: &ToolSpec| match spec
            .name
            .strip_prefix("mcp__")
            .and_then(|rest| rest.split_once("__"))
        {
            Some((server, _)) => format!("tools of the server {server}"),
            None if self.tool(&spec.name).is_some() => "built-in tools".to_owned(),
            None => "subagents".to_owned(),
        };
        let sections = self
            .sections
            .iter()
            .map(|(name, text)| ((*name).to_owned(), estimator.text(text)));
        let examples = examples::turns(&self.delegates)
            .into_iter()
            .map(|message| ("examples".to_owned(), estimator.message(&message)));
        let mut parts: Vec<(String, usize)> = Vec::new();
        for (name, tokens) in sections.chain(examples).chain(
            self.specs()
                .iter()
                .map(|spec| (tool_part(spec), estimator.tool(spec))),
        ) {
            match parts.iter_mut().find(|(known, _)| *known == name) {
                Some((_, sum)) => *sum += tokens,
                None => parts.push((name, tokens)),
            }
        }
        parts.sort_by_key(|(_, tokens)| std::cmp::Reverse(*tokens));
        let largest: Vec<_> = parts
            .iter()
            .take(4)
            .map(|(name, tokens)| format!("{name} {tokens}"))
            .collect();
        (
            parts.iter().map(|(_, tokens)| tokens).sum(),
            largest.join(", "),
        )
    }

    /// A warning, if the fixed prompt leaves too little of the window.
    pub fn oversize(&self, agent: &Agent, window: TokenBudget) -> Option<String> {
        let ((tokens, parts), name, window) =
            (self.cost(window.estimator), &agent.name, window.tokens);
        let verdict = if tokens >= window {
            "does not fit"
        } else {
            "takes over half of"
        };
        (tokens * 2 > window).then(|| {
            format!(
                "The fixed prompt of {name}, about {tokens} tokens, {verdict} its window of {window}. Largest \
                parts: {parts}. Raise `context_window`, or trim them."
            )
        })
    }

    /// Warnings that must wait until the agent's servers have started.
    pub fn concerns(&self, agent: &Agent, window: TokenBudget) -> Vec<String> {
        let remote = || {
            self.tools
                .iter()
                .map(|(spec, _)| &spec.name)
                .filter(|name| name.starts_with("mcp__"))
        };
        let exact = agent
            .tools
            .allow
            .iter()
            .map(|pattern| &pattern.tool)
            .filter(|tool| tool.starts_with("mcp__") && !tool.contains('*'));
        let absent = exact.filter(|tool| agent.tools.offers(tool) && self.tool(tool).is_none());
        let absent = absent.map(|tool| {
            format!(
                "{} lists the tool {tool}, which no running server has. {}",
                agent.name,
                text::suggest(tool, remote())
            )
        });
        self.oversize(agent, window)
            .into_iter()
            .chain(absent)
            .collect()
    }
}

fn skill_index(resources: &AgentResources) -> String {
    let listed = resources
        .skills
        .iter()
        .filter(|skill| !resources.preloaded.contains(skill));
    match listed
        .map(|skill| format!("- {}: {}", skill.name, skill.description))
        .collect::<Vec<_>>()
    {
        lines if lines.is_empty() => String::new(),
        lines => format!(
            "Load a skill with the Skill tool when it fits the task:\n{}",
            lines.join("\n")
        ),
    }
}
