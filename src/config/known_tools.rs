//! Reads lists of tools, and warns of entries that can match nothing.

use super::{problem::KeyLocation, read::List, servers::Servers, tool_lists};
use crate::{
    domain::{
        tool_names::{self, AGENT},
        tool_pattern::Pattern,
    },
    util::text,
};

/// The names that a list may use besides those of the built-in tools.
pub struct KnownTools<'a> {
    agents: &'a [String],
    servers: Vec<&'a str>,
}

impl<'a> KnownTools<'a> {
    pub fn new(agents: &'a [String], servers: impl IntoIterator<Item = &'a Servers>) -> Self {
        Self {
            agents,
            servers: servers.into_iter().flat_map(Servers::names).collect(),
        }
    }

    /// The list's patterns, with a warning for each that can match nothing.
    pub fn patterns(&self, list: &List, at: &KeyLocation) -> Vec<Pattern> {
        let mut patterns = Vec::new();
        for entry in list.names() {
            for pattern in Pattern::parse(entry) {
                if !self.could_match(&pattern) {
                    let suggestion = self.suggest(entry, &pattern);
                    at.warn(format!("`{entry}` matches no tool. {suggestion}"));
                }
                patterns.push(pattern);
            }
        }
        patterns
    }

    fn could_match(&self, pattern: &Pattern) -> bool {
        if named_agent(pattern).is_some() {
            let is_meant = |agent: &String| pattern.permits(AGENT, &tool_names::spelled(agent));
            return self.agents.iter().any(is_meant);
        }
        let is_meant = |server: &&str| tool_lists::could_match(pattern, server);
        built_ins().any(|tool| pattern.concerns(tool)) || self.servers.iter().any(is_meant)
    }

    fn suggest(&self, entry: &str, pattern: &Pattern) -> String {
        if let Some(agent) = named_agent(pattern) {
            return text::suggest(agent, self.agents);
        }
        let Some(rest) = entry.strip_prefix("mcp_") else {
            return text::suggest(entry, built_ins());
        };
        if self.servers.is_empty() {
            return "No MCP server is within reach here.".to_owned();
        }
        let rest = rest.trim_start_matches('_');
        let mended = self.servers.iter().map(|server| as_tool_of(server, rest));
        text::suggest(entry, mended)
    }
}

fn built_ins() -> impl Iterator<Item = &'static str> {
    tool_names::built_ins().chain([AGENT])
}

/// The `name` of `Agent(name)`.
fn named_agent(pattern: &Pattern) -> Option<&str> {
    if pattern.tool == AGENT {
        pattern.subject.as_deref()
    } else {
        None
    }
}

/// What was written after `mcp_`, spelled as a tool of this server.
fn as_tool_of(server: &str, written: &str) -> String {
    let tool = match written.split_once("__") {
        Some((_server, tool)) => tool,
        None => written.strip_prefix(server).unwrap_or("*"),
    };
    format!("mcp__{server}__{}", tool.trim_start_matches('_'))
}
