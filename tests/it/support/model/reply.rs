//! What the scripted model answers.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use serde_json::{Value, json};
use tokio::sync::watch;

use crate::support::check::Yaml;

#[derive(Clone)]
pub(super) enum Part {
    Text(String),
    Thinking(String),
    Call(String, Value),
    Wait(Gate),
    Pause(Duration),
}

#[derive(Clone, Default)]
pub(super) enum End {
    #[default]
    Stop,
    Length,
    Missing,
    Error(String),
    HangUp,
}

/// A reply, part by part. The default is an empty one, which is also how Ollama reports a call to
/// an unknown tool.
#[derive(Clone, Default)]
pub struct Reply {
    pub(super) parts: Vec<Part>,
    pub(super) end: End,
    pub(super) refusal: Option<(u16, String)>,
    pub(super) bytewise: bool,
}

pub fn say(text: &str) -> Reply {
    Reply::default().say(text)
}

/// A structured call. It is delivered even if the tool was not offered, so that enforcement can be
/// tested.
pub fn call(tool: &str, arguments: impl Yaml) -> Reply {
    Reply::default().call(tool, arguments)
}

pub fn delegate(agent: &str, prompt: &str) -> Reply {
    Reply::default().delegate(agent, prompt)
}

/// Sends nothing, not even headers, until the gate opens.
pub fn wait(gate: &Gate) -> Reply {
    Reply::default().wait(gate)
}

pub fn refuse(status: u16, error: &str) -> Reply {
    Reply {
        refusal: Some((status, error.into())),
        ..Reply::default()
    }
}

impl Reply {
    pub fn say(self, text: &str) -> Self {
        self.then(Part::Text(text.into()))
    }

    /// Streams `text` in tokens of `size` characters, with a pause before each.
    pub fn trickle(self, text: &str, size: usize, pause: Duration) -> Self {
        let characters: Vec<char> = text.chars().collect();
        characters.chunks(size).fold(self, |reply, token| {
            reply
                .then(Part::Pause(pause))
                .say(&String::from_iter(token))
        })
    }

    pub fn think(self, text: &str) -> Self {
        self.then(Part::Thinking(text.into()))
    }

    pub fn call(self, tool: &str, arguments: impl Yaml) -> Self {
        self.then(Part::Call(tool.into(), arguments.value()))
    }

    pub fn delegate(self, agent: &str, prompt: &str) -> Self {
        self.call(
            &format!("ask_{}", agent.replace('-', "_")),
            json!({"prompt": prompt}),
        )
    }

    pub fn wait(self, gate: &Gate) -> Self {
        self.then(Part::Wait(gate.clone()))
    }

    /// Writes one byte at a time, which splits lines and characters.
    pub fn bytewise(self) -> Self {
        Self {
            bytewise: true,
            ..self
        }
    }

    /// Ends because the window is full.
    pub fn cut_by_length(self) -> Self {
        Self {
            end: End::Length,
            ..self
        }
    }

    /// Ends cleanly, but without the line that says so.
    pub fn unfinished(self) -> Self {
        Self {
            end: End::Missing,
            ..self
        }
    }

    /// Ends with an error line, after the 200.
    pub fn then_error(self, error: &str) -> Self {
        Self {
            end: End::Error(error.into()),
            ..self
        }
    }

    pub fn then_hang_up(self) -> Self {
        Self {
            end: End::HangUp,
            ..self
        }
    }

    fn then(mut self, part: Part) -> Self {
        self.parts.push(part);
        self
    }
}

/// Holds replies at a known point until the test opens it.
#[derive(Clone, Default)]
pub struct Gate {
    open: watch::Sender<bool>,
    arrivals: Arc<AtomicUsize>,
}

impl Gate {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn open(&self) {
        self.open.send_replace(true);
    }

    /// Waits until `count` replies have come this far.
    #[track_caller]
    pub fn reached(&self, count: usize) {
        crate::support::check::until("the model to reach the gate", || self.arrivals() >= count);
    }

    pub fn arrivals(&self) -> usize {
        self.arrivals.load(Ordering::SeqCst)
    }

    pub(super) async fn pass(&self) {
        self.arrivals.fetch_add(1, Ordering::SeqCst);
        let _ = self.open.subscribe().wait_for(|open| *open).await;
    }
}
