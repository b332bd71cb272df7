//! `llamero check`

use std::process::ExitCode;

use super::screen;
use crate::{
    agent::{Outfit, Team, Venue},
    config::Config,
    mcp::Servers,
    model::{Meter, Room},
    runtime::reports,
};

pub fn run(config: Config, strict: bool) -> ExitCode {
    let team = Team::new(config, &Servers::default());
    let oversize = team.config.agents().filter_map(|agent| {
        Outfit::without_servers(&team, agent, Venue::DISCORD)
            .oversize(agent, Room { meter: Meter::default(), tokens: agent.model.window })
    });
    let warnings: Vec<String> = team.warnings.iter().map(ToString::to_string).chain(oversize).collect();
    for warning in &warnings {
        screen::complain(&format!("warning: {warning}"));
    }
    screen::print(&reports::agents(&team));
    if strict && !warnings.is_empty() { super::BAD_SETUP.into() } else { ExitCode::SUCCESS }
}
