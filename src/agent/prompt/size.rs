//! What an agent's fixed prompt costs, and what else an owner should hear about its tools.

use std::cmp::Reverse;

use itertools::Itertools;
use tracing::warn;

use crate::{
    agent::{
        calls::delegation_tools,
        team::{
            registry::AgentRegistry,
            toolset::{Section, Toolset},
        },
    },
    model::TokenBudget,
    util::text,
};

const MAX_NAMED_PARTS: usize = 4;
/// With more agents than this, one warning stands for the rest.
const MAX_ALIKE_WARNINGS: usize = 3;

/// The size of the start that all of an agent's requests share.
pub struct PromptSize {
    pub tokens: usize,
    /// Such as "subagents 310, the prompt 95".
    pub largest_parts: String,
    agent: String,
    window: usize,
}

impl PromptSize {
    pub fn of(toolset: &Toolset, window: TokenBudget) -> Self {
        let estimator = window.estimator;
        let mut parts = Vec::new();
        for (section, text) in &toolset.sections {
            parts.push((section_name(*section).to_owned(), estimator.text(text)));
        }
        for spec in delegation_tools::specs(&toolset.choices.agents) {
            parts.push(("subagents".to_owned(), estimator.tool(&spec)));
        }
        for tool in toolset.tools().filter(|tool| tool.is_listed) {
            let name = match &tool.server {
                Some(server) => format!("tools of the server {server}"),
                None => "built-in tools".to_owned(),
            };
            parts.push((name, estimator.tool(&tool.spec)));
        }
        let sums = parts.into_iter().into_grouping_map().sum();
        let largest_parts = sums
            .iter()
            .sorted_by_key(|(name, tokens)| (Reverse(**tokens), *name))
            .take(MAX_NAMED_PARTS)
            .map(|(name, tokens)| format!("{name} {tokens}"))
            .join(", ");
        Self {
            tokens: sums.values().sum(),
            largest_parts,
            agent: toolset.agent.name.clone(),
            window: window.tokens,
        }
    }

    pub fn fits(&self) -> bool {
        self.tokens < self.window
    }

    /// The warnings for a whole team: first for prompts that do not fit, then for crowded ones.
    pub fn warnings(sizes: impl Iterator<Item = Self>) -> Vec<String> {
        let (crowded, too_long): (Vec<_>, Vec<_>) = sizes
            .filter(|size| size.warning().is_some())
            .partition(Self::fits);
        let mut warnings = Vec::new();
        for alike in [too_long, crowded] {
            let mut each = alike.iter().filter_map(Self::warning);
            if alike.len() <= MAX_ALIKE_WARNINGS {
                warnings.extend(each);
            } else if let Some(first) = each.next() {
                let others = alike[1..].iter().map(|size| &size.agent).join(", ");
                warnings.push(format!("{first} The same goes for {others}."));
            }
        }
        warnings
    }

    /// A warning, if the fixed prompt leaves too little of the window.
    pub fn warning(&self) -> Option<String> {
        if self.tokens * 2 <= self.window {
            return None;
        }
        let verdict = if self.fits() {
            "takes over half of"
        } else {
            "does not fit"
        };
        Some(format!(
            "The fixed prompt of {}, about {} tokens, {verdict} its window of {}. Largest parts: \
             {}. Raise `context_window`, or trim them.",
            self.agent, self.tokens, self.window, self.largest_parts
        ))
    }
}

fn section_name(section: Section) -> &'static str {
    match section {
        Section::Persona | Section::HowToDelegate | Section::HowToReport => "the prompt",
        Section::ProjectInstructions => "project instructions",
        Section::SkillList => "the list of skills",
        Section::PreloadedSkills => "preloaded skills",
        Section::ServerInstructions => "the servers' instructions",
    }
}

/// Warnings that must wait until the agent's servers have started.
pub fn concerns(toolset: &Toolset, window: TokenBudget) -> Vec<String> {
    let agent = &toolset.agent;
    let mut concerns = Vec::from_iter(PromptSize::of(toolset, window).warning());
    for tool in agent.tools.allow.iter().map(|pattern| &pattern.tool) {
        let names_one_remote_tool = tool.starts_with("mcp__") && !tool.contains('*');
        if names_one_remote_tool && agent.tools.offers(tool) && toolset.tool(tool).is_none() {
            let remote = toolset.choices.tools.all.iter();
            let advice = text::suggest(tool, remote.map(|tool| &tool.spec.name));
            concerns.push(format!(
                "{} lists the tool {tool}, which no running server has. {advice}",
                agent.name
            ));
        }
    }
    concerns
}

/// Logs the [`concerns`], once for each reading of the settings.
pub fn log_concerns(registry: &AgentRegistry, toolset: &Toolset, window: TokenBudget) {
    if registry.is_first_review(&toolset.agent) {
        for concern in concerns(toolset, window) {
            warn!("{concern}");
        }
    }
}
