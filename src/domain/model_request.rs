//! The record of one request to a model: where its time went, and how much the host had cached.

use jiff::Timestamp;

use super::{ids::RunId, run::Usage, sent_prompt::Overlap};

/// A host takes a moment to find even a model that is in memory.
const MIN_LOAD_MS: u64 = 1000;

/// One request to a model.
#[derive(Clone, Debug)]
pub struct ModelRequest {
    /// None for a warm-up.
    pub run: Option<RunId>,
    pub host: String,
    pub model: String,
    pub window: u64,
    /// When it left the queue.
    pub sent: Timestamp,
    pub ended: Timestamp,
    pub usage: Usage,
    /// How many of the prompt's tokens were cached, if the host says.
    pub cached_tokens: Option<u64>,
    pub ending: Ending,
    /// With the request before it to the same model and host, if both prompts were kept.
    pub overlap: Option<Overlap>,
}

/// How a request to a model ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    Answered,
    /// Its turn was stopped first.
    Stopped,
    Failed(String),
}

/// How much of a prompt did not have to be read again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cached {
    /// This many tokens, as the host counted them.
    Counted(u64),
    /// As many tokens as the prompt shared with the one before it.
    Estimated(u64),
    /// Nothing, because the model had to be loaded.
    LostByLoading,
    Unknown,
}

impl ModelRequest {
    pub fn cached(&self) -> Cached {
        let prompt_tokens = self.usage.prompt_tokens;
        if self.ending != Ending::Answered {
            Cached::Unknown
        } else if let Some(tokens) = self.cached_tokens {
            Cached::Counted(tokens.min(prompt_tokens))
        } else if self.usage.load_ms >= MIN_LOAD_MS {
            Cached::LostByLoading
        } else if let Some(overlap) = &self.overlap {
            Cached::Estimated(prompt_tokens * overlap.percent / 100)
        } else {
            Cached::Unknown
        }
    }
}

impl Cached {
    /// None if it is unknown.
    pub fn tokens(self) -> Option<u64> {
        match self {
            Self::Counted(tokens) | Self::Estimated(tokens) => Some(tokens),
            Self::LostByLoading => Some(0),
            Self::Unknown => None,
        }
    }
}
