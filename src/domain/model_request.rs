//! The record of one request to a model: where its time went, and how much the host had cached.

use jiff::Timestamp;

use super::{ids::RunId, run::Usage, sent_prompt::Overlap};

/// A host takes a moment to find even a model that is in memory.
const MIN_LOAD_MS: u64 = 1000;
/// Text and tokens do not match closely enough to judge a cache by a smaller overlap.
const MIN_TELLING_PERCENT: u64 = 25;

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
    /// With the closest earlier prompt to the same model and host, if both were kept.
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
    /// As many tokens as the prompt shared with the closest earlier one.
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

    /// Whether the host counted less than half of what it could have kept from an earlier prompt.
    pub fn has_lost_cache(&self) -> bool {
        let (Cached::Counted(tokens), Some(overlap)) = (self.cached(), &self.overlap) else {
            return false;
        };
        let shared = self.usage.prompt_tokens.saturating_mul(overlap.percent) / 100;
        overlap.percent >= MIN_TELLING_PERCENT && tokens < shared / 2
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
