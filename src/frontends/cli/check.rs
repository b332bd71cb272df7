//! `llamero check`

use std::{path::Path, process::ExitCode};

use anyhow::Result;

use super::screen;
use crate::{
    agent::{AgentRegistry, PromptSize, ToolAvailability, Toolset},
    config::{Config, SettingsError},
    engine::reports,
    mcp::Servers,
    model::TokenBudget,
};

pub fn run(file: &Path, strict: bool) -> Result<ExitCode> {
    let registry = AgentRegistry::new(Config::draft(file, Vec::new())?, &Servers::default());
    if registry.warnings.iter().any(|problem| problem.is_error) {
        return Err(SettingsError(registry.warnings).into());
    }
    let oversize = registry.config.agents().filter_map(|agent| {
        let toolset = Toolset::without_servers(&registry, agent, ToolAvailability::DISCORD);
        PromptSize::of(&toolset, TokenBudget::guessed(agent.model.window)).warning()
    });
    let warnings: Vec<String> = registry
        .warnings
        .iter()
        .map(ToString::to_string)
        .chain(oversize)
        .collect();
    for warning in &warnings {
        screen::complain(&format!("warning: {warning}"));
    }
    screen::print(&reports::agents(&registry));
    Ok(if strict && !warnings.is_empty() {
        super::BAD_SETUP.into()
    } else {
        ExitCode::SUCCESS
    })
}
