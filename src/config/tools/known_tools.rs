//! Reads lists of tools, and warns of entries that can match nothing.

use std::sync::Arc;

use super::{path_rules::PathRules, servers::Servers, tool_lists};
use crate::{
    config::{problem::KeyLocation, syntax::read::List},
    domain::{
        tool_names::{
            self, AGENT, BASH, EDIT, GLOB, GREP, QUERY_TABLE, READ, SCHEDULE, SEND_FILE, SKILL,
            SUMMARIZE, WEB_FETCH, WRITE,
        },
        tool_pattern::Pattern,
        url_pattern::UrlPattern,
    },
    util::text,
};

/// The tools whose rules take a path.
const SCHEDULE_ACTIONS: [&str; 5] = ["remind", "job", "list", "change", "cancel"];
const FILE_TOOLS: [&str; 8] = [
    READ,
    QUERY_TABLE,
    SUMMARIZE,
    GLOB,
    GREP,
    WRITE,
    EDIT,
    SEND_FILE,
];

/// What a list may name besides the built-in tools.
pub struct KnownTools<'a> {
    agents: &'a [String],
    servers: Vec<&'a str>,
    paths: PathRules<'a>,
}

impl<'a> KnownTools<'a> {
    pub fn new(
        agents: &'a [String],
        servers: impl IntoIterator<Item = &'a Servers>,
        paths: PathRules<'a>,
    ) -> Self {
        Self {
            agents,
            servers: servers.into_iter().flat_map(Servers::names).collect(),
            paths,
        }
    }

    /// The list's patterns, with a warning for each that can match nothing.
    pub fn patterns(&self, list: &List, at: &KeyLocation) -> Vec<Pattern> {
        let mut patterns = Vec::new();
        for entry in list.names() {
            for mut pattern in Pattern::parse(entry) {
                self.read_subject(&mut pattern);
                if !self.could_match(&pattern) {
                    let suggestion = self.suggest(entry, &pattern);
                    at.warn(format!("`{entry}` matches no tool. {suggestion}"));
                } else if let Err(why) = self.check_subject(&pattern) {
                    at.warn(format!("`{entry}` cannot bind: {why}"));
                }
                patterns.push(pattern);
            }
        }
        patterns
    }

    /// Reads what is in the brackets as a path or an address, if the tool takes one.
    fn read_subject(&self, pattern: &mut Pattern) {
        let subject = pattern.subject.as_deref().unwrap_or_default();
        if subject.is_empty() {
            return;
        }
        if FILE_TOOLS.iter().any(|tool| pattern.concerns(tool)) {
            pattern.paths = Some(Arc::new(self.paths.pattern(subject)));
        }
        if pattern.concerns(WEB_FETCH) {
            pattern.urls = Some(UrlPattern::parse(subject));
        }
    }

    /// Says why no call could match what is in the brackets.
    fn check_subject(&self, pattern: &Pattern) -> Result<(), String> {
        let Some(subject) = &pattern.subject else {
            return Ok(());
        };
        let tool = &pattern.tool;
        if subject.is_empty() {
            return Err(format!(
                "its brackets are empty. For every call, write `{tool}`."
            ));
        }
        let takes_a_name = [AGENT, BASH, SKILL].iter().any(|it| pattern.concerns(it));
        if takes_a_name || text::wildcard(subject, "") {
            return Ok(());
        }
        if pattern.paths.is_some() {
            return self.paths.check(subject);
        }
        if let Some(urls) = &pattern.urls {
            if urls.is_possible() {
                return Ok(());
            }
            return Err("write `domain:example.com`, or a URL with `*` in it.".to_owned());
        }
        if !pattern.concerns(SCHEDULE) {
            return Err(format!(
                "this tool takes nothing in brackets. Write `{tool}`."
            ));
        }
        let is_meant = |action: &&str| text::wildcard(subject, action);
        if SCHEDULE_ACTIONS.iter().any(is_meant) {
            return Ok(());
        }
        let suggestion = text::suggest(subject, SCHEDULE_ACTIONS);
        Err(format!("there is no such action. {suggestion}"))
    }

    fn could_match(&self, pattern: &Pattern) -> bool {
        if named_agent(pattern).is_some() {
            let is_meant =
                |agent: &String| pattern.permits(AGENT, &tool_names::spelled(agent).into());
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
