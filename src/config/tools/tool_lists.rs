//! Which tools an agent has.

use std::sync::Arc;

use super::servers::Server;
use crate::domain::{
    target::Target,
    tool_names::{self, AGENT},
    tool_pattern::Pattern,
};

/// An agent's tools, as patterns: what its servers offer is not known until they run.
#[derive(Clone, Debug, Default)]
pub struct ToolList {
    pub allow: Vec<Pattern>,
    /// Wins over `allow`.
    pub deny: Vec<Pattern>,
    /// The servers that it may draw tools from, its own and shared ones.
    pub servers: Vec<Arc<Server>>,
    /// The owner has named each tool of this subagent, so its model is shown no others.
    pub is_spelled_out: bool,
}

impl ToolList {
    /// Whether any call of the tool could be admitted.
    pub fn offers(&self, tool: &str) -> bool {
        let allows = |pattern: &Pattern| pattern.concerns(tool);
        self.allow.iter().any(allows) && !self.denies(tool)
    }

    /// Whether `deny` has every call of the tool.
    pub fn denies(&self, tool: &str) -> bool {
        let denies_all = |pattern: &Pattern| pattern.subject.is_none() && pattern.concerns(tool);
        self.deny.iter().any(denies_all)
    }

    /// Whether the tool is offered by its own name, and not only by a wildcard.
    pub fn names(&self, tool: &str) -> bool {
        self.offers(tool) && self.lists(tool)
    }

    /// Whether the tool may be called on the skill or subagent of this name.
    pub fn admits(&self, tool: &str, name: &str) -> bool {
        self.admits_call(tool, &name.into())
    }

    /// Whether the tool may be called on this, such as a path or a command.
    pub fn admits_call(&self, tool: &str, target: &Target) -> bool {
        let allows = |pattern: &Pattern| pattern.permits(tool, target);
        let denies = |pattern: &Pattern| pattern.catches(tool, target);
        self.allow.iter().any(allows) && !self.deny.iter().any(denies)
    }

    /// Whether `allow` has the tool only for some paths or addresses.
    pub fn confines(&self, tool: &str) -> bool {
        let mut patterns = self.allow.iter().filter(|pattern| pattern.concerns(tool));
        self.offers(tool) && patterns.all(|pattern| pattern.subject.is_some())
    }

    /// Delegation must be named: `*` does not grant it.
    pub fn delegates_to(&self, agent: &str) -> bool {
        let agent = Target::from(tool_names::spelled(agent));
        let grants = |pattern: &Pattern| pattern.tool == AGENT && pattern.permits(AGENT, &agent);
        self.allow.iter().any(grants) && self.admits_call(AGENT, &agent)
    }

    /// Whether `allow` has the tool by its own name, whatever `deny` says.
    pub(in crate::config) fn lists(&self, tool: &str) -> bool {
        self.allow.iter().any(|pattern| pattern.tool == tool)
    }

    pub(in crate::config) fn grant(&mut self, tool: &str) {
        self.allow.extend(Pattern::parse(tool));
    }

    pub(in crate::config) fn grant_companions(&mut self) {
        for tool in tool_names::COMPANIONS {
            self.grant(tool);
        }
        // It touches nothing.
        self.grant(tool_names::CALCULATE);
    }

    /// Adds a server with all its tools, unless the list already names some of them.
    pub(in crate::config) fn grant_server(&mut self, server: &Arc<Server>) {
        let prefix = tool_names::mcp_tool(&server.name, "");
        let is_of_server = |pattern: &Pattern| pattern.tool.starts_with(&prefix);
        if !self.allow.iter().any(is_of_server) {
            self.grant(&format!("{prefix}*"));
        }
        self.servers.push(server.clone());
    }

    /// Adds a server if the list could match any of its tools.
    pub(in crate::config) fn share_server(&mut self, server: &Arc<Server>) {
        let is_name_taken = self.servers.iter().any(|own| own.name == server.name);
        let wants_server = |pattern: &Pattern| could_match(pattern, &server.name);
        if !is_name_taken && self.allow.iter().any(wants_server) {
            self.servers.push(server.clone());
        }
    }
}

/// Whether the pattern could match a tool of the server, whatever its tools turn out to be.
pub fn could_match(pattern: &Pattern, server: &str) -> bool {
    let prefix = tool_names::mcp_tool(server, "");
    if pattern.tool.starts_with(&prefix) {
        return true;
    }
    match pattern.tool.split_once('*') {
        Some((before_wildcard, _)) => prefix.starts_with(before_wildcard),
        None => false,
    }
}
