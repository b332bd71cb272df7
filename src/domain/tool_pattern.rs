//! The patterns with which settings pick tools and calls.

use super::tool_names::{
    AGENT, BASH, EDIT, READ, SEND_FILE, WRITE, asked_by, is_agent_tool, spelled,
};

/// `Read`, `mcp__time__*` or `Bash(git status*)`: a tool name, and optionally what it acts on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pattern {
    pub tool: String,
    pub subject: Option<String>,
}

impl Pattern {
    /// Reads one entry of a list. Every spelling of delegation becomes `Agent` or `Agent(name)`.
    pub fn parse(entry: &str) -> Vec<Self> {
        let (tool, subject) = match entry.trim().split_once('(') {
            Some((tool, rest)) if rest.ends_with(')') => {
                (tool.trim(), Some(rest[..rest.len() - 1].trim()))
            }
            _ => (entry.trim(), None),
        };
        let new = |tool: &str, subject: Option<String>| Self {
            tool: tool.to_owned(),
            subject,
        };
        match (tool, subject) {
            (_, None) if is_agent_tool(tool) => vec![new(AGENT, None)],
            (_, Some(all)) if is_agent_tool(tool) => all
                .split(',')
                .map(|name| new(AGENT, Some(spelled(name.trim()))))
                .collect(),
            _ if let Some(agent) = asked_by(tool) => vec![new(AGENT, Some(agent))],
            // Claude Code writes a whole server as `mcp__db`, and a prefix as `git:*`.
            _ if tool
                .strip_prefix("mcp__")
                .is_some_and(|rest| !rest.contains("__") && !rest.contains('*')) =>
            {
                vec![new(&format!("{tool}__*"), None)]
            }
            (BASH, Some(line)) => {
                vec![new(
                    BASH,
                    Some(
                        line.strip_suffix(":*")
                            .map_or(line.to_owned(), |start| format!("{start}*")),
                    ),
                )]
            }
            // Paths are matched as seen from the workspace.
            _ => vec![new(
                tool,
                subject.map(|path| path.trim_start_matches("./").to_owned()),
            )],
        }
    }

    /// Whether it says anything about this tool.
    pub fn concerns(&self, tool: &str) -> bool {
        wildcard(&self.tool, tool)
    }

    /// Whether it covers this call as a whole. A shell line that chains, substitutes or redirects is never covered.
    pub fn permits(&self, tool: &str, subject: &str) -> bool {
        let plain = || tool != BASH || !subject.contains(SHELL_SYNTAX);
        self.concerns(tool)
            && self
                .subject
                .as_ref()
                .is_none_or(|wanted| plain() && wildcard(wanted, subject.trim()))
    }

    /// Whether it covers this call, or any command within a shell line.
    pub fn catches(&self, tool: &str, subject: &str) -> bool {
        let within = |wanted: &str| {
            let mut commands = subject
                .split(SHELL_SYNTAX)
                .map(|part| part.split_whitespace().collect::<Vec<_>>());
            tool == BASH && commands.any(|words| wildcard(wanted, &words.join(" ")))
        };
        // A rule about a path also binds the other tools that would do the same to it.
        let alike = matches!(
            (self.tool.as_str(), tool),
            (READ, SEND_FILE) | (WRITE, EDIT) | (EDIT, WRITE)
        );
        match &self.subject {
            Some(wanted) => {
                (self.concerns(tool) || alike) && (wildcard(wanted, subject) || within(wanted))
            }
            None => self.concerns(tool),
        }
    }
}

const SHELL_SYNTAX: [char; 11] = [';', '&', '|', '<', '>', '`', '$', '(', ')', '\n', '\r'];

/// `*` matches any run of characters. Nothing else is special, since shell lines are full of `?` and `[`.
fn wildcard(pattern: &str, text: &str) -> bool {
    let Some((head, rest)) = pattern.split_once('*') else {
        return pattern == text;
    };
    let (middle, tail) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = text
        .strip_prefix(head)
        .and_then(|text| text.strip_suffix(tail));
    inner.is_some_and(|inner| {
        middle
            .split('*')
            .try_fold(inner, |left, part| Some(left.split_once(part)?.1))
            .is_some()
    })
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
            assert!(
                !allowed.permits(BASH, &format!("git status{tail}")),
                "{tail}"
            );
        }
    }

    #[test]
    fn a_denied_command_is_found_inside_a_chain() {
        let denied = pattern("Bash(rm *)");
        assert!(denied.catches(BASH, "true &&  rm  -r x") && denied.catches(BASH, "echo $(rm x)"));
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
