//! `llamero check`

use std::{path::Path, process::ExitCode};

use anyhow::Result;

use super::screen;
use crate::{
    agent::{Outfit, Team, Venue},
    config::{Config, SettingsError},
    mcp::Servers,
    model::{Meter, Room},
    runtime::reports,
};

pub fn run(file: &Path, strict: bool) -> Result<ExitCode> {
    let team = Team::new(Config::draft(file, Vec::new())?, &Servers::default());
    if team.warnings.iter().any(|problem| problem.is_error) {
        return Err(SettingsError(team.warnings).into());
    }
    let oversize = team.config.agents().filter_map(|agent| {
        Outfit::without_servers(&team, agent, Venue::DISCORD).oversize(
            agent,
            Room {
                meter: Meter::default(),
                tokens: agent.model.window,
            },
        )
    });
    let warnings: Vec<String> = team
        .warnings
        .iter()
        .map(ToString::to_string)
        .chain(oversize)
        .collect();
    for warning in &warnings {
        screen::complain(&format!("warning: {warning}"));
    }
    screen::print(&reports::agents(&team));
    Ok(if strict && !warnings.is_empty() {
        super::BAD_SETUP.into()
    } else {
        ExitCode::SUCCESS
    })
}
