//! What goes to a model and comes back, in no provider's wire format.

use std::{iter::Sum, ops::Add};

use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Debug, PartialEq)]
pub enum Message {
    System(String),
    User {
        text: String,
        images: Vec<std::path::PathBuf>,
    },
    Assistant {
        text: String,
        calls: Vec<ToolCall>,
    },
    Tool {
        call_id: String,
        name: String,
        text: String,
    },
}

impl Message {
    pub fn user(text: impl Into<String>) -> Self {
        Self::User {
            text: text.into(),
            images: Vec::new(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    pub arguments: Value,
}

impl ToolCall {
    /// The id is ours, since servers omit or reuse theirs. Mistral's templates need nine letters or digits.
    pub fn new(name: impl Into<String>, arguments: Value) -> Self {
        Self {
            id: (0..9).map(|_| fastrand::alphanumeric()).collect(),
            name: name.into(),
            arguments,
        }
    }

    pub fn same_as(&self, other: &Self) -> bool {
        self.name == other.name && self.arguments == other.arguments
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ToolSpec {
    pub name: String,
    pub description: String,
    pub parameters: Value,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Prompt {
    pub messages: Vec<Message>,
    pub tools: Vec<ToolSpec>,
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

    pub fn model_ms(&self) -> u64 {
        self.load_ms + self.prefill_ms + self.generation_ms
    }
}

impl Add for Usage {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            prompt_tokens: self.prompt_tokens + other.prompt_tokens,
            output_tokens: self.output_tokens + other.output_tokens,
            queue_ms: self.queue_ms + other.queue_ms,
            load_ms: self.load_ms + other.load_ms,
            prefill_ms: self.prefill_ms + other.prefill_ms,
            generation_ms: self.generation_ms + other.generation_ms,
        }
    }
}

impl Sum for Usage {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), Add::add)
    }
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
}
