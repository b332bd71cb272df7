//! Separates a streaming reply into text for people, reasoning, and calls written as text.
//!
//! Whatever could begin a call or a reasoning block is held back until it is clear.

use std::mem;

use super::{
    forms::OPENERS,
    header::Line,
    held::{Held, Reading, is_at_line_start},
    opening::Opening,
};

/// The tags that open and close a block of reasoning.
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
/// The characters at which plain text may stop being plain.
const SIGNIFICANT: [char; 4] = ['`', '<', '[', '\n'];
const FENCE_BACKTICKS: usize = 3;
/// A longer row of backticks is read as several, so that its end is not waited for.
const MAX_BACKTICKS: usize = 64;
/// Judging markup may read the whole reply. One that has only mentioned calls this often is about
/// them, and the rest of it is text.
const MAX_JUDGEMENTS: usize = 16;

/// The text that one more chunk has made safe to show.
#[derive(Default)]
pub struct Shown {
    pub text: String,
    /// What was shown before has turned out to be reasoning.
    pub start_over: bool,
}

#[derive(Clone, Copy, Default)]
enum State {
    #[default]
    Text,
    /// Inside backticks, where everything is quoted.
    Code { backticks: usize },
    /// Inside a block that began at `start` in the raw reply.
    Reasoning {
        start: usize,
        closing_tag: &'static str,
    },
    /// The rest may be a call.
    Held,
}

/// Whether the parser can go on with the input that it has.
#[derive(PartialEq)]
enum Progress {
    Made,
    Stalled,
}

/// Reads one reply: `push` each chunk, then `finish`.
#[derive(Default)]
pub struct ReplyParser {
    raw: String,
    /// How much of `raw` is sorted.
    position: usize,
    /// No more chunks will come.
    has_ended: bool,
    state: State,
    /// What is for people.
    text: String,
    /// How much of `text` has been handed out.
    handed_out: usize,
    start_over: bool,
    /// The closing tags that the rest of an ended reply is known to lack.
    absent_tags: Vec<&'static str>,
}

impl ReplyParser {
    pub fn push(&mut self, chunk: &str) -> Shown {
        self.raw.push_str(chunk);
        self.advance_until_stalled();
        let text = self.text[self.handed_out..].to_owned();
        self.handed_out = self.text.len();
        Shown {
            text,
            start_over: mem::take(&mut self.start_over),
        }
    }

    /// `is_tool` says which names are on offer, and `was_sent` whether markup came from a person
    /// or a tool.
    pub fn finish(
        mut self,
        is_tool: impl Fn(&str) -> bool,
        was_sent: impl Fn(&str) -> bool,
    ) -> Reading {
        self.has_ended = true;
        let mut judgements = 0;
        loop {
            self.advance_until_stalled();
            match self.state {
                State::Held if judgements == MAX_JUDGEMENTS => {}
                State::Held => {
                    judgements += 1;
                    let held = Held {
                        shown: &self.text,
                        markup: self.rest().trim_end(),
                    };
                    if let Some(reading) = held.judge(&is_tool, &was_sent) {
                        return reading;
                    }
                }
                // Within a line and never closed, the tag was only mentioned.
                State::Reasoning { start, .. } if !is_at_line_start(&self.text) => {
                    self.position = start;
                }
                _ => return Reading::Text(self.text.trim_end().to_owned()),
            }
            self.resume_as_text();
        }
    }

    /// The text of a reply that should have been nothing else.
    pub fn into_text(self) -> Option<String> {
        match self.finish(|_| true, |_| false) {
            Reading::Text(text) if !text.is_empty() => Some(text),
            _ => None,
        }
    }

    /// Steps past the start of what looked like markup, so that it is not held again.
    fn resume_as_text(&mut self) {
        self.state = State::Text;
        if self.rest().starts_with('`') {
            self.read_backticks();
        } else {
            self.show(1);
        }
    }

    fn advance_until_stalled(&mut self) {
        while self.advance() == Progress::Made {}
    }

    /// Sorts one more piece.
    fn advance(&mut self) -> Progress {
        if self.rest().is_empty() {
            return Progress::Stalled;
        }
        match self.state {
            State::Held => Progress::Stalled,
            State::Reasoning { closing_tag, .. } => self.skip_reasoning(closing_tag),
            State::Text if self.text.is_empty() => self.read_opening(),
            State::Text => self.read_text(),
            State::Code { backticks } => self.read_code(backticks),
        }
    }

    fn skip_reasoning(&mut self, closing_tag: &'static str) -> Progress {
        if self.absent_tags.contains(&closing_tag) {
            return Progress::Stalled;
        }
        let rest = self.rest();
        let Some(length) = rest.find(closing_tag) else {
            // The last bytes may be the start of the tag.
            let certain = rest.len().saturating_sub(closing_tag.len());
            self.position += rest.floor_char_boundary(certain);
            if self.has_ended {
                self.absent_tags.push(closing_tag);
            }
            return Progress::Stalled;
        };
        self.position += length + closing_tag.len();
        self.state = State::Text;
        Progress::Made
    }

    fn read_opening(&mut self) -> Progress {
        let rest = self.rest();
        let whitespace = rest.len() - rest.trim_start().len();
        if whitespace > 0 {
            self.position += whitespace;
            return Progress::Made;
        }
        match Opening::of(rest, self.has_ended) {
            Opening::Unclear => return Progress::Stalled,
            Opening::Text => return self.read_text(),
            Opening::Json => self.state = State::Held,
        }
        Progress::Made
    }

    fn read_text(&mut self) -> Progress {
        if self.rest().starts_with('`') {
            return self.read_backticks();
        }
        let starts_a_line = self.text.is_empty() || self.text.ends_with('\n');
        if starts_a_line && self.rest().starts_with('[') {
            return self.read_bracketed_line();
        }
        if self.rest().starts_with(['<', '[']) {
            return self.read_tag();
        }
        self.show_plain_run();
        Progress::Made
    }

    fn read_bracketed_line(&mut self) -> Progress {
        match Line::first_of(self.rest(), self.has_ended) {
            Line::Unclear => Progress::Stalled,
            Line::Header { length } => {
                self.position += length;
                Progress::Made
            }
            Line::Other => self.read_tag(),
        }
    }

    fn read_code(&mut self, backticks: usize) -> Progress {
        if self.rest().starts_with('`') {
            return self.read_backticks();
        }
        // Unlike a fence, an unclosed backtick ends with its line.
        if backticks < FENCE_BACKTICKS && self.rest().starts_with('\n') {
            self.state = State::Text;
        } else {
            self.show_plain_run();
        }
        Progress::Made
    }

    fn read_backticks(&mut self) -> Progress {
        let ahead = self.rest().bytes().take(MAX_BACKTICKS);
        let count = ahead.take_while(|byte| *byte == b'`').count();
        let may_go_on = count == self.rest().len() && count < MAX_BACKTICKS;
        if may_go_on && !self.has_ended {
            return Progress::Stalled;
        }
        if let State::Code { backticks } = self.state {
            let is_fence = backticks >= FENCE_BACKTICKS;
            if count == backticks || (is_fence && count > backticks) {
                self.state = State::Text;
            }
        } else {
            self.state = State::Code { backticks: count };
        }
        self.show(count);
        Progress::Made
    }

    fn read_tag(&mut self) -> Progress {
        let rest = self.rest();
        if !self.has_ended && could_become_tag(rest) {
            return Progress::Stalled;
        }
        let dropped = DROPPED.into_iter().find(|tag| rest.starts_with(tag));
        let opened = REASONING.iter().find(|(open, _)| rest.starts_with(open));
        let closed = REASONING.iter().find(|(_, close)| rest.starts_with(close));
        if let Some(tag) = dropped {
            self.position += tag.len();
        } else if let Some((_, closing_tag)) = opened {
            let start = self.position;
            self.state = State::Reasoning { start, closing_tag };
        } else if let Some((_, closing_tag)) = closed {
            // The template wrote the opening tag, so everything so far was reasoning.
            self.position += closing_tag.len();
            self.text.clear();
            self.handed_out = 0;
            self.start_over = true;
        } else if OPENERS.iter().any(|tag| rest.starts_with(tag)) {
            self.state = State::Held;
        } else {
            self.show(1);
        }
        Progress::Made
    }

    /// Shows the next character, and those after it up to a significant one.
    fn show_plain_run(&mut self) {
        let rest = self.rest();
        let first = rest.ceil_char_boundary(1);
        let length = match rest[first..].find(SIGNIFICANT) {
            Some(plain) => first + plain,
            None => rest.len(),
        };
        self.show(length);
    }

    fn show(&mut self, length: usize) {
        let end = self.position + length;
        self.text.push_str(&self.raw[self.position..end]);
        self.position = end;
    }

    /// What is not sorted yet.
    fn rest(&self) -> &str {
        &self.raw[self.position..]
    }
}

/// Whether more input could make a known tag of this text.
fn could_become_tag(text: &str) -> bool {
    let reasoning_tags = REASONING.into_iter().flat_map(<[&str; 2]>::from);
    let mut tags = reasoning_tags.chain(DROPPED).chain(OPENERS);
    tags.any(|tag| tag.len() > text.len() && tag.starts_with(text))
}
