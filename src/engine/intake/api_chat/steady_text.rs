//! An answer as it is written, for a caller that cannot take any of it back.
//!
//! A reply may turn out to be the words before a call, or a false claim. Both are short, so the
//! start of each reply is held back for a moment. If one was sent all the same, the real answer
//! follows it as a new paragraph.

use std::{convert::Infallible, future::pending, time::Duration};

use tokio::{
    sync::mpsc::{UnboundedReceiver, UnboundedSender},
    time::{Instant, sleep_until},
};

use super::ChatUpdate;
use crate::{
    agent,
    domain::{
        event::{Event, EventKind},
        ids::TurnId,
    },
};

const HOLD: Duration = Duration::from_millis(500);
/// Up to this length, a reply that may be a claim waits until it has been checked.
const MAX_CLAIM_BYTES: usize = 300;

/// Sends a turn's text on to the caller.
pub struct SteadyText {
    caller: UnboundedSender<ChatUpdate>,
    /// The reply that is being written.
    reply: String,
    /// How many of its bytes the caller has.
    sent: usize,
    /// When its hold ends. None before its first word, and after that time.
    held_until: Option<Instant>,
    /// The caller has text that was not the answer.
    needs_paragraph: bool,
}

impl SteadyText {
    pub fn new(caller: UnboundedSender<ChatUpdate>) -> Self {
        Self {
            caller,
            reply: String::new(),
            sent: 0,
            held_until: None,
            needs_paragraph: false,
        }
    }

    /// Sends what the turn's events bring, until the future is dropped.
    pub async fn follow(
        &mut self,
        turn: TurnId,
        mut events: UnboundedReceiver<Event>,
    ) -> Infallible {
        loop {
            tokio::select! {
                biased;
                Some(event) = events.recv() => {
                    if event.turn == turn {
                        self.apply(&event.kind);
                    }
                }
                () = wait_until(self.held_until) => self.held_until = None,
            }
            if self.is_steady() {
                self.send_more();
            }
        }
    }

    /// Sends whatever of the answer the caller does not have yet.
    pub fn finish(mut self, answer: &str) {
        if let Some(rest) = answer.strip_prefix(&self.reply[..self.sent]) {
            self.send(rest);
        } else {
            self.start_over();
            self.send(answer);
        }
    }

    fn apply(&mut self, event: &EventKind) {
        match event {
            EventKind::Text(text) if self.reply.is_empty() => {
                self.reply.push_str(text.trim_start());
                self.held_until = Some(Instant::now() + HOLD);
            }
            EventKind::Text(text) => self.reply.push_str(text),
            EventKind::TextDiscarded | EventKind::CallRequested { .. } => self.start_over(),
            _ => {}
        }
    }

    fn start_over(&mut self) {
        self.needs_paragraph |= self.sent > 0;
        self.reply.clear();
        self.sent = 0;
        self.held_until = None;
    }

    fn is_steady(&self) -> bool {
        if self.reply.is_empty() || self.held_until.is_some() {
            return false;
        }
        self.sent > 0 || self.reply.len() > MAX_CLAIM_BYTES || !agent::may_claim_action(&self.reply)
    }

    /// Space at the end waits for more words, because a finished answer has none there.
    fn send_more(&mut self) {
        let more = self.reply[self.sent..].trim_end().to_owned();
        self.sent += more.len();
        self.send(&more);
    }

    fn send(&mut self, text: &str) {
        if text.is_empty() {
            return;
        }
        let gap = if self.needs_paragraph { "\n\n" } else { "" };
        self.needs_paragraph = false;
        let _ = self.caller.send(ChatUpdate::Text(format!("{gap}{text}")));
    }
}

async fn wait_until(time: Option<Instant>) {
    match time {
        Some(time) => sleep_until(time).await,
        None => pending().await,
    }
}
