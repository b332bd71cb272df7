//! Which tools an agent has, and which calls people may make.

use std::sync::Arc;

use super::{
    file::PermissionsFile,
    problem::KeyLocation,
    read::List,
    servers::{Server, Servers},
};
use crate::{
    domain::{
        tool_names::{self, AGENT},
        tool_pattern::Pattern,
    },
    util::text,
};

/// An agent's tools, as patterns: what its servers offer is not known until they run.
#[derive(Clone, Debug, Default)]
pub struct ToolList {
    pub allow: Vec<Pattern>,
    pub deny: Vec<Pattern>,
    pub servers: Vec<Arc<Server>>,
}

impl ToolList {
    pub fn offers(&self, tool: &str) -> bool {
        self.allow.iter().any(|pattern| pattern.concerns(tool))
            && !self
                .deny
                .iter()
                .any(|pattern| pattern.subject.is_none() && pattern.concerns(tool))
    }

    /// Whether the tool is offered by its own name, and not only by a wildcard.
    pub fn names(&self, tool: &str) -> bool {
        self.offers(tool) && self.allow.iter().any(|pattern| pattern.tool == tool)
    }

    pub fn admits(&self, tool: &str, subject: &str) -> bool {
        self.allow
            .iter()
            .any(|pattern| pattern.permits(tool, subject))
            && !self
                .deny
                .iter()
                .any(|pattern| pattern.catches(tool, subject))
    }

    /// Delegation must be named: `*` does not grant it.
    pub fn delegates_to(&self, agent: &str) -> bool {
        let agent = tool_names::spelled(agent);
        self.allow
            .iter()
            .any(|pattern| pattern.tool == AGENT && pattern.permits(AGENT, &agent))
            && self.admits(AGENT, &agent)
    }

    pub(super) fn grant(&mut self, tool: &str) {
        self.allow.extend(Pattern::parse(tool));
    }

    /// Adds a server with all its tools, unless the list already names some of them.
    pub(super) fn grant_server(&mut self, server: &Arc<Server>) {
        let prefix = tool_names::mcp_tool(&server.name, "");
        if !self
            .allow
            .iter()
            .any(|pattern| pattern.tool.starts_with(&prefix))
        {
            self.grant(&format!("{prefix}*"));
        }
        self.servers.push(server.clone());
    }

    /// Adds a server if the list could match any of its tools.
    pub(super) fn share_server(&mut self, server: &Arc<Server>) {
        let taken = self.servers.iter().any(|own| own.name == server.name);
        if !taken
            && self
                .allow
                .iter()
                .any(|pattern| could_match(pattern, &server.name))
        {
            self.servers.push(server.clone());
        }
    }
}

fn could_match(pattern: &Pattern, server: &str) -> bool {
    let prefix = tool_names::mcp_tool(server, "");
    pattern.tool.starts_with(&prefix)
        || pattern
            .tool
            .split_once('*')
            .is_some_and(|(head, _)| prefix.starts_with(head))
}

/// The names that a list may use.
pub struct KnownTools<'a> {
    pub agents: &'a [String],
    pub servers: Vec<&'a str>,
}

impl<'a> KnownTools<'a> {
    pub fn new(agents: &'a [String], servers: impl IntoIterator<Item = &'a Servers>) -> Self {
        Self {
            agents,
            servers: servers
                .into_iter()
                .flatten()
                .map(|(name, _)| name.as_str())
                .collect(),
        }
    }

    /// The list's patterns, with a warning for each that can match nothing.
    pub fn patterns(&self, list: &List, at: &KeyLocation) -> Vec<Pattern> {
        let mut patterns = Vec::new();
        for entry in list.names() {
            for pattern in Pattern::parse(entry) {
                if let Some(fix) = self.mistake(entry, &pattern) {
                    at.warn(format!("`{entry}` matches no tool. {fix}"));
                }
                patterns.push(pattern);
            }
        }
        patterns
    }

    fn mistake(&self, entry: &str, pattern: &Pattern) -> Option<String> {
        if let (AGENT, Some(agent)) = (pattern.tool.as_str(), &pattern.subject) {
            let exists = self
                .agents
                .iter()
                .any(|name| pattern.permits(AGENT, &tool_names::spelled(name)));
            return (!exists).then(|| text::suggest(agent, self.agents));
        }
        let built_ins = || tool_names::built_ins().chain([AGENT]);
        if built_ins().any(|tool| pattern.concerns(tool))
            || self
                .servers
                .iter()
                .any(|server| could_match(pattern, server))
        {
            return None;
        }
        let Some(rest) = entry
            .strip_prefix("mcp_")
            .map(|rest| rest.trim_start_matches('_'))
        else {
            return Some(text::suggest(entry, built_ins()));
        };
        let mended = self.servers.iter().map(|server| {
            let tool = rest
                .split_once("__")
                .map(|(_, tool)| tool)
                .or_else(|| rest.strip_prefix(server))
                .unwrap_or("*");
            format!("mcp__{server}__{}", tool.trim_start_matches('_'))
        });
        Some(if self.servers.is_empty() {
            "No MCP server is within reach here.".to_owned()
        } else {
            text::suggest(entry, mended)
        })
    }
}

#[derive(Clone, Debug, Default)]
pub struct Permissions {
    pub deny: Vec<Pattern>,
    pub ask: Vec<Pattern>,
    pub owners_allow: Vec<Pattern>,
    pub members_allow: Vec<Pattern>,
    pub members_deny: Vec<Pattern>,
}

impl Permissions {
    pub(super) fn resolve(file: &PermissionsFile, known: &KnownTools, at: &KeyLocation) -> Self {
        Self {
            deny: known.patterns(&file.deny, &at.key("deny")),
            ask: known.patterns(&file.ask, &at.key("ask")),
            owners_allow: known.patterns(&file.owners.allow, &at.key("owners").key("allow")),
            members_allow: known.patterns(&file.members.allow, &at.key("members").key("allow")),
            members_deny: known.patterns(&file.members.deny, &at.key("members").key("deny")),
        }
    }
}
