//! Separates a streaming reply into text for people, reasoning, and calls written as text.
//!
//! Whatever could begin a call or a reasoning block is held back until it is clear.

use super::forms::{self, OPENERS};
use crate::domain::message::ToolCall;

const REASONING: [(&str, &str); 5] = [
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("[THINK]", "[/THINK]"),
    ("<|channel>", "<channel|>"),
    ("<|channel|>analysis<|message|>", "<|end|>"),
];
/// Template leftovers that mean nothing to a reader.
const DROPPED: [&str; 7] = [
    "<|start|>assistant",
    "<|channel|>final<|message|>",
    "<|return|>",
    "<|end|>",
    "<|im_end|>",
    "<|eot_id|>",
    "<end_of_turn>",
];
const SENTENCE_ENDS: [char; 6] = ['.', '!', '?', '…', '。', '！'];

#[derive(Debug, PartialEq)]
pub enum Reading {
    Text(String),
    /// The text before the calls, and the calls.
    Calls(String, Vec<ToolCall>),
    /// The text before a call that is cut off, names no known tool or may be only a quotation.
    Broken(String),
}

#[derive(Default)]
pub struct Shown {
    pub text: String,
    /// What was shown before has turned out to be reasoning.
    pub start_over: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    Text,
    /// Inside this many backticks, where everything is quoted.
    Code(usize),
    /// Since this position, until this tag.
    Reasoning(usize, &'static str),
    /// The rest may be a call.
    Held,
}

#[derive(Default)]
pub struct ReplyParser {
    raw: String,
    /// How much of `raw` is sorted.
    at: usize,
    state: State,
    text: String,
    /// How much of `text` has been handed out.
    given: usize,
    start_over: bool,
}

impl ReplyParser {
    pub fn push(&mut self, chunk: &str) -> Shown {
        self.raw.push_str(chunk);
        while self.advance(false) {}
        let given = std::mem::replace(&mut self.given, self.text.len());
        Shown {
            text: self.text[given..].to_owned(),
            start_over: std::mem::take(&mut self.start_over),
        }
    }

    /// `is_tool` says which names are on offer, and `was_sent` whether markup came from a person or a tool.
    pub fn finish(
        mut self,
        is_tool: impl Fn(&str) -> bool,
        was_sent: impl Fn(&str) -> bool,
    ) -> Reading {
        loop {
            while self.advance(true) {}
            match self.state {
                State::Held => {
                    if let Some(reading) = self.judge(&is_tool, &was_sent) {
                        return reading;
                    }
                }
                // Within a line and never closed, the tag was only mentioned.
                State::Reasoning(since, _) if !self.at_line_start() => self.at = since,
                _ => return Reading::Text(self.text.trim_end().to_owned()),
            }
            self.state = State::Text;
            if self.raw[self.at..].starts_with('`') {
                self.backticks(true);
            } else {
                self.show(1);
            }
        }
    }

    /// The text of a reply that should have been nothing else.
    pub fn into_text(self) -> Option<String> {
        match self.finish(|_| true, |_| false) {
            Reading::Text(text) if !text.is_empty() => Some(text),
            _ => None,
        }
    }

    /// What the held markup is, or None if it is text after all.
    fn judge(
        &self,
        is_tool: impl Fn(&str) -> bool,
        was_sent: impl Fn(&str) -> bool,
    ) -> Option<Reading> {
        let (markup, before) = (
            self.raw[self.at..].trim_end(),
            self.text.trim_end().to_owned(),
        );
        let tag = OPENERS.iter().find(|tag| markup.starts_with(**tag));
        let Some((calls, after)) = forms::parse(markup) else {
            let begun = match tag {
                Some(tag) => {
                    self.at_line_start() || markup[tag.len()..].starts_with(['{', '[', '\n'])
                }
                // Bare JSON that does not parse is a cut-off call only if it got as far as a tool's name.
                None => {
                    matches!(markup.splitn(5, '"').collect::<Vec<_>>()[..], [_, "name", _, name, _] if is_tool(name))
                }
            };
            return begun.then_some(Reading::Broken(before));
        };
        let in_a_sentence = match (before.is_empty(), after.is_empty()) {
            (true, _) => tag.is_none() && !after.is_empty(),
            (false, true) => !self.at_line_start() && !before.ends_with(SENTENCE_ENDS),
            (false, false) => !self.at_line_start() || !before.ends_with(SENTENCE_ENDS),
        };
        let in_a_quote = self.line().trim_start().starts_with('>');
        if in_a_sentence || in_a_quote || was_sent(markup[..markup.len() - after.len()].trim_end())
        {
            None
        } else if !before.is_empty() && !after.is_empty() {
            // Between two sentences it could be either, so it is neither run nor shown.
            Some(Reading::Broken(before))
        } else if calls.iter().all(|call| is_tool(&call.name)) {
            Some(Reading::Calls(before, calls))
        } else {
            // `{"name": "Oslo"}` is data, but a name with arguments was meant as a call.
            (tag.is_some()
                || ["\"arguments\"", "\"parameters\""]
                    .iter()
                    .any(|key| markup.contains(key)))
            .then_some(Reading::Broken(before))
        }
    }

    /// Sorts one more piece. Returns false if that needs more input, or none is left.
    fn advance(&mut self, ended: bool) -> bool {
        let rest = &self.raw[self.at..];
        let opening = if self.text.is_empty() && self.state == State::Text {
            opens_with_json(rest, ended)
        } else {
            Some(false)
        };
        match self.state {
            _ if rest.is_empty() => return false,
            State::Held => return false,
            State::Reasoning(_, close) => {
                let Some(found) = rest.find(close) else {
                    self.at += rest.floor_char_boundary(rest.len().saturating_sub(close.len()));
                    return false;
                };
                (self.at, self.state) = (self.at + found + close.len(), State::Text);
            }
            State::Text if self.text.is_empty() && rest.starts_with(char::is_whitespace) => {
                self.at += rest.len() - rest.trim_start().len();
            }
            State::Text if opening.is_none() => return false,
            State::Text
                if self.text.is_empty() && rest.starts_with('[') && opening == Some(false) =>
            {
                match header(rest, ended) {
                    None => return false,
                    Some(0) => return self.tag(ended),
                    Some(length) => self.at += length,
                }
            }
            State::Text if opening == Some(true) => self.state = State::Held,
            _ if rest.starts_with('`') => return self.backticks(ended),
            State::Text if rest.starts_with(['<', '[']) => return self.tag(ended),
            // Unlike a fence, an unclosed backtick ends with its line.
            State::Code(..3) if rest.starts_with('\n') => self.state = State::Text,
            State::Text | State::Code(_) => {
                let first = rest.chars().next().map_or(0, char::len_utf8);
                self.show(
                    rest[first..]
                        .find(['`', '<', '[', '\n'])
                        .map_or(rest.len(), |next| first + next),
                );
            }
        }
        true
    }

    fn backticks(&mut self, ended: bool) -> bool {
        let rest = &self.raw[self.at..];
        let Some(run) = rest.find(|c| c != '`').or(ended.then_some(rest.len())) else {
            return false;
        };
        self.state = match self.state {
            State::Code(open) if run == open || open >= 3 && run > open => State::Text,
            State::Code(open) => State::Code(open),
            _ => State::Code(run),
        };
        self.show(run);
        true
    }

    fn tag(&mut self, ended: bool) -> bool {
        let rest = &self.raw[self.at..];
        let mut all = REASONING
            .iter()
            .flat_map(|(open, close)| [open, close])
            .chain(&DROPPED)
            .chain(&OPENERS);
        if !ended && all.any(|tag| tag.len() > rest.len() && tag.starts_with(rest)) {
            return false;
        }
        if let Some(tag) = DROPPED.iter().find(|tag| rest.starts_with(**tag)) {
            self.at += tag.len();
        } else if let Some((_, close)) = REASONING.iter().find(|(open, _)| rest.starts_with(open)) {
            self.state = State::Reasoning(self.at, close);
        } else if let Some((_, close)) = REASONING.iter().find(|(_, close)| rest.starts_with(close))
        {
            // The template wrote the opening tag, so everything so far was reasoning.
            (self.at, self.given, self.start_over) = (self.at + close.len(), 0, true);
            self.text.clear();
        } else if OPENERS.iter().any(|tag| rest.starts_with(tag)) {
            self.state = State::Held;
        } else {
            self.show(1);
        }
        true
    }

    fn show(&mut self, length: usize) {
        self.text.push_str(&self.raw[self.at..self.at + length]);
        self.at += length;
    }

    fn line(&self) -> &str {
        self.text.rsplit('\n').next().unwrap_or_default()
    }

    fn at_line_start(&self) -> bool {
        self.line().trim().is_empty()
    }
}

/// Whether a reply opens with a JSON object, bare, in a list or in a fence. None if it is too early to say.
fn opens_with_json(text: &str, ended: bool) -> Option<bool> {
    let inner = text
        .strip_prefix("```json")
        .or_else(|| text.strip_prefix("```"))
        .unwrap_or(text)
        .trim_start();
    let inner = inner.strip_prefix('[').unwrap_or(inner).trim_start();
    (ended || !inner.is_empty() && !"```json".starts_with(text)).then(|| inner.starts_with('{'))
}

/// The length of the line of time and speaker that a model has copied from a request. None if it is too early to say.
fn header(text: &str, ended: bool) -> Option<usize> {
    const SHAPE: &str = "[aaa 0000-00-00 00:00";
    const MAX_HEADER_BYTES: usize = 160;
    let fits = |(found, wanted): (char, char)| match wanted {
        'a' => found.is_ascii_alphabetic(),
        '0' => found.is_ascii_digit(),
        _ => found == wanted,
    };
    match text
        .bytes()
        .take(MAX_HEADER_BYTES)
        .position(|byte| byte == b'\n')
    {
        _ if !text.chars().zip(SHAPE.chars()).all(fits) => Some(0),
        Some(end) => Some(if text[..end].find(']') == Some(end - 1) {
            end
        } else {
            0
        }),
        None => (ended || text.len() >= MAX_HEADER_BYTES).then_some(0),
    }
}
