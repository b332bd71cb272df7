//! Judges markup that was held back: a call, a broken one, or only text about calls.

use super::forms::{self, OPENERS};
use crate::domain::message::ToolCall;

const SENTENCE_ENDS: [char; 6] = ['.', '!', '?', '…', '。', '！'];
const ARGUMENT_KEYS: [&str; 2] = ["\"arguments\"", "\"parameters\""];

/// What a whole reply turned out to be.
#[derive(Debug, PartialEq)]
pub enum Reading {
    Text(String),
    /// The text before the calls, and the calls.
    Calls(String, Vec<ToolCall>),
    /// The text before a call that is cut off, names no known tool or may be only a quotation.
    Broken(String),
}

/// The end of a reply, from where it began to look like a call.
pub struct Held<'a> {
    /// The text for people that came before.
    pub shown: &'a str,
    pub markup: &'a str,
}

impl Held<'_> {
    /// What the reply is, or None if the markup is text after all.
    pub fn judge(
        &self,
        is_tool: impl Fn(&str) -> bool,
        was_sent: impl Fn(&str) -> bool,
    ) -> Option<Reading> {
        let before = self.before().to_owned();
        let Some((calls, after)) = forms::parse(self.markup) else {
            if self.is_begun_call(is_tool) {
                return Some(Reading::Broken(before));
            }
            return None;
        };

        let calls_as_written = self.markup[..self.markup.len() - after.len()].trim_end();
        if self.is_in_a_sentence(after) || self.is_in_a_quote() || was_sent(calls_as_written) {
            return None;
        }
        if !before.is_empty() && !after.is_empty() {
            // Between two sentences it could be either, so it is neither run nor shown.
            return Some(Reading::Broken(before));
        }
        if calls.iter().all(|call| is_tool(&call.name)) {
            return Some(Reading::Calls(before, calls));
        }
        // `{"name": "Oslo"}` is data, but a name with arguments was meant as a call.
        let has_arguments = ARGUMENT_KEYS.iter().any(|key| self.markup.contains(key));
        if self.after_opener().is_some() || has_arguments {
            return Some(Reading::Broken(before));
        }
        None
    }

    /// Whether markup that does not parse was meant as a call.
    fn is_begun_call(&self, is_tool: impl Fn(&str) -> bool) -> bool {
        if let Some(rest) = self.after_opener() {
            return is_at_line_start(self.shown) || rest.starts_with(['{', '[', '\n']);
        }
        // Bare JSON is a cut-off call only if it got as far as a tool's name.
        let between_quotes: Vec<&str> = self.markup.splitn(5, '"').collect();
        matches!(between_quotes[..], [_, "name", _, name, _] if is_tool(name))
    }

    /// `after` is the text that follows the calls.
    fn is_in_a_sentence(&self, after: &str) -> bool {
        if self.before().is_empty() {
            return self.after_opener().is_none() && !after.is_empty();
        }
        let starts_a_line = is_at_line_start(self.shown);
        let follows_a_sentence = self.before().ends_with(SENTENCE_ENDS);
        let stands_apart = if after.is_empty() {
            starts_a_line || follows_a_sentence
        } else {
            starts_a_line && follows_a_sentence
        };
        !stands_apart
    }

    fn is_in_a_quote(&self) -> bool {
        last_line(self.shown).trim_start().starts_with('>')
    }

    fn before(&self) -> &str {
        self.shown.trim_end()
    }

    /// What follows the opening tag. None for bare JSON.
    fn after_opener(&self) -> Option<&str> {
        OPENERS.iter().find_map(|tag| self.markup.strip_prefix(tag))
    }
}

/// Whether what follows this text would be the first thing on its line.
pub fn is_at_line_start(text: &str) -> bool {
    let before_blanks = text.trim_end_matches(|c: char| c != '\n' && c.is_whitespace());
    before_blanks.is_empty() || before_blanks.ends_with('\n')
}

fn last_line(text: &str) -> &str {
    text.rsplit('\n').next().unwrap_or_default()
}
