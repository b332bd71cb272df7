//! The patterns with which settings pick tools and calls.

use itertools::Itertools;

use super::tool_names::{
    AGENT, BASH, EDIT, READ, SEND_FILE, WRITE, asked_by, is_agent_tool, spelled,
};

/// The characters with which a shell line chains, substitutes or redirects.
const SHELL_SYNTAX: [char; 11] = [';', '&', '|', '<', '>', '`', '$', '(', ')', '\n', '\r'];

/// `Read`, `mcp__time__*` or `Bash(git status*)`: a tool name, and optionally what it acts on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pattern {
    pub tool: String,
    pub subject: Option<String>,
}

impl Pattern {
    fn new(tool: &str, subject: Option<&str>) -> Self {
        Self {
            tool: tool.to_owned(),
            subject: subject.map(str::to_owned),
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
        let Some(subject) = subject else {
            return Self::new(tool, None);
        };
        if tool != BASH {
            // Paths are matched as seen from the workspace.
            return Self::new(tool, Some(subject.trim_start_matches("./")));
        }
        // Claude Code writes a prefix as `git:*`.
        match subject.strip_suffix(":*") {
            Some(prefix) => Self::new(BASH, Some(&format!("{prefix}*"))),
            None => Self::new(BASH, Some(subject)),
        }
    }

    /// Whether it says anything about this tool.
    pub fn concerns(&self, tool: &str) -> bool {
        wildcard(&self.tool, tool)
    }

    /// Whether it covers this call as a whole. No subject covers a shell line that chains,
    /// substitutes or redirects.
    pub fn permits(&self, tool: &str, subject: &str) -> bool {
        if !self.concerns(tool) {
            return false;
        }
        let Some(wanted) = &self.subject else {
            return true;
        };
        if tool == BASH && subject.contains(SHELL_SYNTAX) {
            return false;
        }
        wildcard(wanted, subject.trim())
    }

    /// Whether it covers this call, or any command within a shell line.
    pub fn catches(&self, tool: &str, subject: &str) -> bool {
        let Some(wanted) = &self.subject else {
            return self.concerns(tool);
        };
        // A rule about a path also binds the other tools that would do the same to it.
        let does_the_same = matches!(
            (self.tool.as_str(), tool),
            (READ, SEND_FILE) | (WRITE, EDIT) | (EDIT, WRITE)
        );
        if !self.concerns(tool) && !does_the_same {
            return false;
        }
        if wildcard(wanted, subject) {
            return true;
        }
        tool == BASH && commands_in(subject).any(|command| wildcard(wanted, &command))
    }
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

/// `*` matches any run of characters. Nothing else is special, since shell lines are full of `?`
/// and `[`.
fn wildcard(pattern: &str, text: &str) -> bool {
    let Some((head, after_head)) = pattern.split_once('*') else {
        return pattern == text;
    };
    let (middle, tail) = after_head.rsplit_once('*').unwrap_or(("", after_head));
    let Some(text) = text.strip_prefix(head) else {
        return false;
    };
    let Some(mut text) = text.strip_suffix(tail) else {
        return false;
    };
    for part in middle.split('*') {
        match text.split_once(part) {
            Some((_, after_part)) => text = after_part,
            None => return false,
        }
    }
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pattern(entry: &str) -> Pattern {
        Pattern::parse(entry).remove(0)
    }

    #[test]
    fn stars_match_any_run() {
        for (pattern, text, matches) in [
            ("a*", "a", true),
            ("a*a", "a", false),
            ("*b*d", "abcd", true),
            ("*c*b*", "abcd", false),
            ("a?", "ab", false),
        ] {
            assert_eq!(wildcard(pattern, text), matches, "{pattern} on {text}");
        }
    }

    #[test]
    fn an_allowed_prefix_covers_only_plain_lines() {
        let allowed = pattern("Bash(git status*)");
        assert!(allowed.permits(BASH, "git status --short"));
        for tail in [
            "; x", " && x", " | x", " > x", " < x", " `x`", " $(x)", "\nx", " &",
        ] {
            let line = format!("git status{tail}");
            assert!(!allowed.permits(BASH, &line), "{line}");
        }
    }

    #[test]
    fn a_denied_command_is_found_inside_a_chain() {
        let denied = pattern("Bash(rm *)");
        assert!(denied.catches(BASH, "true &&  rm  -r x"));
        assert!(denied.catches(BASH, "echo $(rm x)"));
        assert!(!denied.catches(BASH, "echo rm x"));
    }

    #[test]
    fn delegation_has_one_spelling() {
        assert_eq!(
            Pattern::parse("Task(a-b, c)"),
            [pattern("ask_a_b"), pattern("Agent(c)")]
        );
        assert_eq!(pattern("mcp__db"), pattern("mcp__db__*"));
    }
}
