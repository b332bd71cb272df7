//! `llamero check`

use std::{path::Path, process::ExitCode};

use anyhow::Result;

use super::{BAD_SETUP, screen};
use crate::{
    agent::{AgentRegistry, PromptSize, ToolAvailability, Toolset},
    config::{Config, SettingsError},
    domain::tool_names::BASH,
    engine::{insight::tables, records},
    frontends::markdown,
    mcp::Servers,
    model::TokenBudget,
};

const MEMBERS_HAVE_BASH: &str = "Members may run Bash without asking. A command can read and \
    change the whole workspace, whatever the file rules say.";

pub fn run(file: &Path, strict: bool) -> Result<ExitCode> {
    let config = Config::draft(file, Vec::new())?;
    let registry = AgentRegistry::new(config, &Servers::default());
    if registry.warnings.iter().any(|problem| problem.is_error) {
        return Err(SettingsError(registry.warnings).into());
    }

    let warnings = warnings(&registry);
    for warning in &warnings {
        screen::complain(&format!("warning: {warning}"));
    }
    screen::print(&tables::agents(&registry));
    print_lessons(&registry.config);
    if registry.config.anyone_has(BASH) && registry.config.permissions.spares_members(BASH) {
        screen::print(MEMBERS_HAVE_BASH);
    }
    if registry.config.searxng_url.is_none() {
        screen::print("No agent has WebSearch. Set `web.searxng_url` to turn web search on.");
    }
    if strict && !warnings.is_empty() {
        return Ok(ExitCode::from(BAD_SETUP));
    }
    Ok(ExitCode::SUCCESS)
}

fn print_lessons(config: &Config) {
    let lessons = records::lessons(config);
    if !lessons.is_empty() {
        screen::print("Taught with /teach. To forget one, use /lessons forget NUMBER.");
    }
    for lesson in &lessons {
        screen::print(&config.secrets.mask(&markdown::lesson_line(lesson)));
    }
}

/// Those about the files, then those about prompts that crowd their windows.
fn warnings(registry: &AgentRegistry) -> Vec<String> {
    let mut warnings: Vec<String> = registry.warnings.iter().map(ToString::to_string).collect();
    let sizes = registry.config.agents().map(|agent| {
        let toolset = Toolset::without_servers(registry, agent, ToolAvailability::ALL);
        PromptSize::of(&toolset, TokenBudget::guessed(agent.model.window))
    });
    warnings.extend(PromptSize::warnings(sizes));
    warnings
}
