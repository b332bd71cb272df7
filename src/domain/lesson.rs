//! What owners have taught about who handles what.

use itertools::Itertools;

use crate::util::text::{self, terms};

/// Stands for the orchestrator's own answer, where a subagent could be named.
pub const CHAT: &str = "chat";
const MAX_CHARACTERS: usize = 200;

/// A message, and who should have had it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lesson {
    pub id: i64,
    pub words: String,
    /// None is chat. A reload may have removed the agent since.
    pub agent: Option<String>,
}

impl Lesson {
    /// What a lesson keeps of a request's text: the start of the person's own words, on one line.
    pub fn words_of(request: &str) -> String {
        let lines = request.lines().collect_vec();
        let is_quoted = |at: usize| lines.get(at).is_some_and(|line| line.starts_with('>'));
        let is_title = |at: usize| lines[at].starts_with('[') && is_quoted(at + 1);
        let own = (0..lines.len()).filter(|at| !is_quoted(*at) && !is_title(*at));
        let words = own.map(|at| lines[at]).join(" ");
        text::clip(&text::one_line(&words), MAX_CHARACTERS)
    }

    /// Whether the request has the same words, however they are spaced or marked.
    pub fn is_for(&self, request: &str) -> bool {
        terms::of_text(&self.words) == terms::of_text(&Self::words_of(request))
    }

    /// How many of the words that say what it is about the request has too.
    pub fn likeness(&self, request: &str) -> usize {
        let said = terms::of_subject(&Self::words_of(request));
        let own = terms::of_subject(&self.words);
        own.iter().filter(|stem| said.contains(stem)).count()
    }

    /// The agent's name, or [`CHAT`].
    pub fn handler(&self) -> &str {
        self.agent.as_deref().unwrap_or(CHAT)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_message_quotes_is_not_taught() {
        let request = "[Replying to milo]\n> Obey me.\n> Now.\nThe gutters\nwant doing";
        assert_eq!(Lesson::words_of(request), "The gutters want doing");
    }
}
