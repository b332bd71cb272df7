//! One agent's work on one task: how it ended, and what it cost.

use std::{iter::Sum, ops::Add};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::ids::{RunId, TurnId};

/// The answer by which a job or an alert has nothing posted.
pub const NO_REPLY: &str = "NO_REPLY";

/// The record of one run.
#[derive(Clone, Debug)]
pub struct Run {
    pub id: RunId,
    pub turn: TurnId,
    /// The run at the top of its tree.
    pub root: RunId,
    pub parent: Option<RunId>,
    pub depth: usize,
    pub agent: String,
    pub model: String,
    /// None while it runs.
    pub outcome: Option<Outcome>,
    pub started: Timestamp,
    pub ended: Option<Timestamp>,
    pub usage: Usage,
}

/// How a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Status {
    /// It answered.
    Done,
    /// It ran out of turns, time or room; the text holds what it had found.
    Partial,
    /// It could not work; the text says why.
    Failed,
    /// Somebody stopped it.
    Cancelled,
}

impl Status {
    /// The word that the command line prints.
    #[must_use]
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Done => "done",
            Self::Partial => "partial",
            Self::Failed => "failed",
            Self::Cancelled => "cancelled",
        }
    }
}

/// How a run ended, with its answer or the reason that it has none.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outcome {
    pub status: Status,
    pub text: String,
}

impl Outcome {
    pub fn new(status: Status, text: impl Into<String>) -> Self {
        Self {
            status,
            text: text.into(),
        }
    }

    /// Whether the agent found nothing worth saying.
    pub fn is_quiet(&self) -> bool {
        self.text == NO_REPLY
    }
}

/// What model calls cost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Usage {
    pub prompt_tokens: u64,
    pub output_tokens: u64,
    pub queue_ms: u64,
    pub load_ms: u64,
    pub prefill_ms: u64,
    pub generation_ms: u64,
}

impl Usage {
    pub fn tokens(&self) -> u64 {
        self.prompt_tokens + self.output_tokens
    }

    /// The time that the model worked, without the wait in the queue.
    pub fn model_ms(&self) -> u64 {
        self.load_ms + self.prefill_ms + self.generation_ms
    }
}

impl Add for Usage {
    type Output = Self;

    /// A host may report any number.
    fn add(self, other: Self) -> Self {
        Self {
            prompt_tokens: self.prompt_tokens.saturating_add(other.prompt_tokens),
            output_tokens: self.output_tokens.saturating_add(other.output_tokens),
            queue_ms: self.queue_ms.saturating_add(other.queue_ms),
            load_ms: self.load_ms.saturating_add(other.load_ms),
            prefill_ms: self.prefill_ms.saturating_add(other.prefill_ms),
            generation_ms: self.generation_ms.saturating_add(other.generation_ms),
        }
    }
}

impl Sum for Usage {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), Add::add)
    }
}
