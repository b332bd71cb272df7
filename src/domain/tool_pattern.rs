//! The patterns with which settings pick tools and calls.

use std::sync::Arc;

use itertools::Itertools;

use super::{
    path_pattern::PathPattern,
    target::Target,
    tool_names::{
        AGENT, BASH, EDIT, QUERY_TABLE, READ, SKILL, SUMMARIZE, WRITE, asked_by, is_agent_tool,
        spelled,
    },
    url_pattern::UrlPattern,
};
use crate::util::text::wildcard;

/// The characters with which a shell line chains, substitutes or redirects.
const SHELL_SYNTAX: [char; 11] = [';', '&', '|', '<', '>', '`', '$', '(', ')', '\n', '\r'];

/// `Read`, `mcp__time__*` or `Bash(git status*)`: a tool name, and optionally what it acts on.
#[derive(Clone, Debug)]
pub struct Pattern {
    pub tool: String,
    /// What stands in the brackets.
    pub subject: Option<String>,
    /// The subject as a path. The settings fill this in, as they know where paths start.
    pub paths: Option<Arc<PathPattern>>,
    /// The subject as an address, which the settings fill in too.
    pub urls: Option<UrlPattern>,
}

impl Pattern {
    fn new(tool: &str, subject: Option<&str>) -> Self {
        Self {
            tool: tool.to_owned(),
            subject: subject.map(str::to_owned),
            paths: None,
            urls: None,
        }
    }

    /// Reads one entry of a list. Every spelling of delegation becomes `Agent` or `Agent(name)`.
    pub fn parse(entry: &str) -> Vec<Self> {
        let (tool, subject) = split_entry(entry.trim());
        if is_agent_tool(tool) {
            return Self::for_agents(subject);
        }
        vec![Self::for_tool(tool, subject)]
    }

    /// `names` has commas between them. None is every agent.
    fn for_agents(names: Option<&str>) -> Vec<Self> {
        let Some(names) = names else {
            return vec![Self::new(AGENT, None)];
        };
        let agents = names.split(',').map(|name| spelled(name.trim()));
        agents.map(|agent| Self::new(AGENT, Some(&agent))).collect()
    }

    fn for_tool(tool: &str, subject: Option<&str>) -> Self {
        if let Some(agent) = asked_by(tool) {
            return Self::new(AGENT, Some(&agent));
        }
        if is_whole_server(tool) {
            return Self::new(&format!("{tool}__*"), None);
        }
        // Claude Code writes a prefix as `git:*`.
        if [BASH, SKILL].contains(&tool)
            && let Some(prefix) = subject.and_then(|subject| subject.strip_suffix(":*"))
        {
            return Self::new(tool, Some(&format!("{prefix}*")));
        }
        Self::new(tool, subject)
    }

    /// Whether it says anything about this tool. What holds for `Read` holds for the other tools
    /// that read one file.
    pub fn concerns(&self, tool: &str) -> bool {
        wildcard(&self.tool, tool)
            || ([QUERY_TABLE, SUMMARIZE].contains(&tool) && wildcard(&self.tool, READ))
    }

    /// For a list that allows: whether it covers this call as a whole. No subject covers a shell
    /// line that chains, substitutes or redirects.
    pub fn permits(&self, tool: &str, target: &Target) -> bool {
        if !self.concerns(tool) {
            return false;
        }
        let Some(wanted) = &self.subject else {
            return true;
        };
        match target {
            Target::File(file) => self.paths.as_ref().is_some_and(|paths| paths.permits(file)),
            Target::Url(url) => self.urls.as_ref().is_some_and(|urls| urls.permits(url)),
            Target::Text(line) if tool == BASH && line.contains(SHELL_SYNTAX) => false,
            Target::Text(text) => covers(wanted, text.trim()),
        }
    }

    /// For a list that denies or asks: whether it covers this call, or any command within a shell
    /// line.
    pub fn catches(&self, tool: &str, target: &Target) -> bool {
        let Some(wanted) = &self.subject else {
            return self.concerns(tool);
        };
        match target {
            Target::File(file) => {
                let is_bound = self.concerns(tool) || self.does_the_same_as(tool);
                is_bound && self.paths.as_ref().is_some_and(|paths| paths.catches(file))
            }
            _ if !self.concerns(tool) => false,
            Target::Url(url) => self.urls.as_ref().is_some_and(|urls| urls.catches(url)),
            Target::Text(text) => {
                let is_caught = |command: String| covers(wanted, &command);
                covers(wanted, text) || tool == BASH && commands_in(text).any(is_caught)
            }
        }
    }

    /// A rule about a path also binds the other tools that would read it, or change it.
    fn does_the_same_as(&self, tool: &str) -> bool {
        match self.tool.as_str() {
            READ => tool != WRITE,
            WRITE | EDIT => [WRITE, EDIT].contains(&tool),
            _ => false,
        }
    }
}

/// `ls *` also covers `ls` alone.
fn covers(wanted: &str, text: &str) -> bool {
    let without_arguments = wanted.strip_suffix(" *");
    wildcard(wanted, text) || without_arguments.is_some_and(|bare| wildcard(bare, text))
}

/// `Tool(subject)` as its two parts.
fn split_entry(entry: &str) -> (&str, Option<&str>) {
    if let Some((tool, rest)) = entry.split_once('(')
        && let Some(subject) = rest.strip_suffix(')')
    {
        return (tool.trim(), Some(subject.trim()));
    }
    (entry, None)
}

/// Claude Code writes all of a server's tools as `mcp__db`.
fn is_whole_server(tool: &str) -> bool {
    let server = tool.strip_prefix("mcp__");
    server.is_some_and(|server| !server.contains("__") && !server.contains('*'))
}

/// The commands of a shell line, each with single spaces between its words.
fn commands_in(line: &str) -> impl Iterator<Item = String> {
    line.split(SHELL_SYNTAX)
        .map(|command| command.split_whitespace().join(" "))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pattern(entry: &str) -> Pattern {
        Pattern::parse(entry).remove(0)
    }

    #[test]
    fn an_allowed_prefix_covers_only_plain_lines() {
        let allowed = pattern("Bash(git status*)");
        assert!(allowed.permits(BASH, &"git status --short".into()));
        for tail in [
            "; x", " && x", " | x", " > x", " < x", " `x`", " $(x)", "\nx", " &",
        ] {
            let line = format!("git status{tail}");
            assert!(!allowed.permits(BASH, &line.as_str().into()), "{line}");
        }
    }

    #[test]
    fn a_denied_command_is_found_inside_a_chain() {
        let denied = pattern("Bash(rm *)");
        assert!(denied.catches(BASH, &"true &&  rm  -r x".into()));
        assert!(denied.catches(BASH, &"echo $(rm x)".into()));
        assert!(denied.catches(BASH, &"ls | rm".into()));
        assert!(!denied.catches(BASH, &"echo rm x".into()));
    }

    #[test]
    fn delegation_has_one_spelling() {
        let parts = |pattern: Pattern| (pattern.tool, pattern.subject);
        let both = Pattern::parse("Task(a-b, c)").into_iter().map(parts);
        assert!(both.eq(["ask_a_b", "Agent(c)"].map(pattern).map(parts)));
        assert_eq!(parts(pattern("mcp__db")), parts(pattern("mcp__db__*")));
    }
}
