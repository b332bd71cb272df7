//! A reply as it streams in, from any kind of host.

use std::{
    ops::ControlFlow,
    time::{Duration, Instant},
};

use serde::de::IgnoredAny;

use crate::{
    domain::{message::ToolCall, run::Usage},
    util::time,
};

/// Is given each piece of a reply's text as it comes.
pub type OnText<'a> = &'a mut (dyn FnMut(&str) + Send);

/// A whole reply.
#[derive(Debug, Default)]
pub struct Completion {
    /// As the model wrote it, markup and all.
    pub text: String,
    pub thinking: String,
    pub calls: Vec<ToolCall>,
    /// The length limit or the window ended it.
    pub cut_off: bool,
    pub usage: Usage,
    /// How many of the prompt's tokens the host had cached, if it says.
    pub cached_tokens: Option<u64>,
}

/// Collects a reply, passes its text on, and times it.
pub struct ReplyStream<'a> {
    on_text: OnText<'a>,
    /// The reply is one JSON value, so nothing after that is worth waiting for.
    is_json: bool,
    braces: Braces,
    text: String,
    thinking: String,
    pieces: u64,
    began: Instant,
    until_first_piece: Option<Duration>,
}

impl<'a> ReplyStream<'a> {
    pub fn new(on_text: OnText<'a>, is_json: bool) -> Self {
        Self {
            on_text,
            is_json,
            braces: Braces::default(),
            text: String::new(),
            thinking: String::new(),
            pieces: 0,
            began: Instant::now(),
            until_first_piece: None,
        }
    }

    /// Breaks when the model goes on after its JSON, as some do for seconds. It does not break
    /// at the closing brace itself, since the host's own counts usually come next.
    pub fn add(&mut self, text: &str, thinking: &str) -> ControlFlow<()> {
        if self.until_first_piece.is_none() {
            self.until_first_piece = Some(self.began.elapsed());
        }
        if !text.is_empty() && self.has_whole_json() {
            return ControlFlow::Break(());
        }
        self.pieces += 1;
        self.text.push_str(text);
        self.braces.follow(text);
        self.thinking.push_str(thinking);
        (self.on_text)(text);
        ControlFlow::Continue(())
    }

    /// Whether the reply is meant to be JSON, and all of that has come.
    pub fn has_whole_json(&self) -> bool {
        self.is_json
            && self.braces.have_closed
            && serde_json::from_str::<IgnoredAny>(&self.text).is_ok()
    }

    /// The reply without calls, and its cost by our own clock.
    pub fn finish(self) -> Completion {
        let prefill = self.until_first_piece.unwrap_or_default();
        let generation = self.began.elapsed().saturating_sub(prefill);
        Completion {
            text: self.text,
            thinking: self.thinking,
            usage: Usage {
                output_tokens: self.pieces,
                prefill_ms: time::millis(prefill),
                generation_ms: time::millis(generation),
                ..Usage::default()
            },
            ..Completion::default()
        }
    }
}

/// Follows JSON as it comes, so that it need not be parsed again at every brace in its strings.
#[derive(Default)]
struct Braces {
    open: usize,
    in_string: bool,
    is_escaped: bool,
    /// The last thing so far, but for whitespace, is the brace that closes the first.
    have_closed: bool,
}

impl Braces {
    fn follow(&mut self, text: &str) {
        for byte in text.bytes() {
            match byte {
                _ if self.is_escaped => self.is_escaped = false,
                b'\\' => self.is_escaped = true,
                b'"' => self.in_string = !self.in_string,
                b'{' if !self.in_string => self.open += 1,
                b'}' if !self.in_string => self.open = self.open.saturating_sub(1),
                _ => {}
            }
            if !byte.is_ascii_whitespace() {
                self.have_closed = byte == b'}' && self.open == 0;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_follows_whole_json_is_not_waited_for() {
        let breaks = |is_json: bool| {
            let mut ignore = |_: &str| {};
            let mut reply = ReplyStream::new(&mut ignore, is_json);
            [r#"{"a":"\"{}}"#, r#"" "#, "}", "", "\n"].map(|piece| reply.add(piece, "").is_break())
        };
        assert_eq!(breaks(true), [false, false, false, false, true]);
        assert_eq!(breaks(false), [false; 5]);
    }
}
