//! `llamero tools`

use std::process::ExitCode;

use anyhow::{Error, Result};
use futures_util::future::join_all;
use itertools::Itertools;

use super::screen;
use crate::{
    agent::{AgentRegistry, ToolAvailability, Toolset},
    config::Config,
    domain::{message::ToolSpec, tool_names},
    mcp::{Listing, RemoteTool, Servers},
    tools::remote::{self, naming},
    util::text,
};

const MAX_DESCRIPTION_CHARS: usize = 70;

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
    let gather = |agent| Toolset::gather(&registry, agent, ToolAvailability::DISCORD);
    let toolsets = join_all(agents.into_iter().map(gather)).await;
    let mut sections = toolsets.iter().map(|it| of_agent(&registry, it));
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

/// A table of a server's tools, under their own names.
pub fn of_listing(listing: &Listing) -> String {
    let row = |tool: &RemoteTool| row(&tool.name, effect_of_remote(tool, listing), &tool.spec);
    text::columns(&listing.tools.iter().map(row).collect_vec())
}

fn of_agent(registry: &AgentRegistry, toolset: &Toolset) -> String {
    let servers = registry.resources(&toolset.agent).servers.iter();
    let listings = servers.map(|server| server.known_listing()).collect_vec();
    let effect = |name: &str| {
        let of_remote = listings.iter().find_map(|listing| {
            let tool = listing.tools.iter().find(|tool| tool.spec.name == name)?;
            Some(effect_of_remote(tool, listing))
        });
        of_remote.unwrap_or_else(|| effect_of_built_in(name))
    };
    let specs = toolset.tools().map(|tool| &tool.spec);
    let mut rows = specs
        .map(|it| row(&it.name, effect(&it.name), it))
        .collect_vec();
    rows.extend(toolset.delegates().iter().map(|agent| {
        let name = tool_names::ask_tool(&agent.name);
        [
            format!("  {name}"),
            "delegates".to_owned(),
            brief(&agent.description),
        ]
    }));
    let name = &toolset.agent.name;
    if rows.is_empty() {
        return format!("{name} has no tools.");
    }
    format!("{name}\n{}", text::columns(&rows))
}

fn row(name: &str, effect: &str, spec: &ToolSpec) -> [String; 3] {
    [
        format!("  {name}"),
        effect.to_owned(),
        brief(&spec.description),
    ]
}

fn brief(description: &str) -> String {
    text::clip(&text::one_line(description), MAX_DESCRIPTION_CHARS)
}

fn effect_of_remote(tool: &RemoteTool, listing: &Listing) -> &'static str {
    if tool.read_only {
        "reads"
    } else if naming::sounds_like_removing(&tool.name) {
        "removes"
    } else if remote::seems_to_read(tool, listing) {
        "seems to read"
    } else {
        "changes"
    }
}

fn effect_of_built_in(name: &str) -> &'static str {
    match name {
        tool_names::BASH => "runs commands",
        tool_names::WRITE | tool_names::EDIT | tool_names::REMEMBER | tool_names::SCHEDULE => {
            "changes"
        }
        tool_names::SEND_FILE | tool_names::ASK_USER_QUESTION | tool_names::TODO_WRITE => "posts",
        _ => "reads",
    }
}
