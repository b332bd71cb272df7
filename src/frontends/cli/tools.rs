//! `llamero tools`

use std::process::ExitCode;

use anyhow::{Error, Result};
use futures_util::future::join_all;
use itertools::Itertools;

use super::screen;
use crate::{
    agent::{AgentRegistry, ToolAvailability, Toolset},
    config::Config,
    engine::insight::tool_tables,
    mcp::Servers,
};

/// Starts the servers of the agents that it lists, and fails if one does not work.
pub async fn run(config: Config, wanted: Option<&str>) -> Result<ExitCode> {
    let servers = Servers::default();
    let registry = AgentRegistry::new(config, &servers);
    let config = &registry.config;
    let agents = match wanted {
        Some(name) => vec![config.agent(name).map_err(Error::msg)?],
        None => config.agents().collect(),
    };
    for skipped in registry.warnings.iter().filter(|problem| problem.skips) {
        screen::complain(&format!("warning: {skipped}"));
    }
    let gather = |agent| Toolset::gather(&registry, agent, ToolAvailability::ALL);
    let toolsets = join_all(agents.into_iter().map(gather)).await;
    let mut sections = toolsets
        .iter()
        .map(|it| tool_tables::of_agent(&registry, it));
    screen::print(&config.secrets.mask(&sections.join("\n\n")));

    let mut all_work = true;
    for server in registry.servers() {
        if let Some(why) = server.failure() {
            let name = &server.settings.name;
            screen::complain(&format!("error: The MCP server {name} failed: {why}"));
            all_work = false;
        }
    }
    servers.stop().await;
    Ok(super::exit_code(all_work))
}
