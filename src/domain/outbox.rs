//! What must reach people.

use std::{path::PathBuf, time::Duration};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{
    approval::{Question, Verdict},
    asking::{OpenQuestion, Resolution},
    ids::{ApprovalId, FiringId, MessageId, QuestionId, RunId, TurnId, UserId},
    run::Status,
};

/// Something to deliver, which is stored until it has been.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum OutboxItem {
    /// Every turn ends with exactly one.
    Answer {
        turn: TurnId,
        run: RunId,
        status: Status,
        text: String,
        footer: Option<String>,
        reply_to: Option<MessageId>,
    },
    /// Words of the bot's own, not of a model.
    Notice {
        text: String,
        reply_to: Option<MessageId>,
    },
    File {
        path: PathBuf,
        name: String,
    },
    /// Sent once as a question, and again with its verdict.
    Approval {
        id: ApprovalId,
        question: Box<Question>,
        verdict: Option<Verdict>,
    },
    /// Sent once while it is open, and again with its resolution.
    Question {
        id: QuestionId,
        question: OpenQuestion,
        resolution: Option<Resolution>,
    },
    Reminder {
        user: Option<UserId>,
        text: String,
        /// The id of the schedule that it comes from.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        schedule: Option<i64>,
        /// What its buttons act on.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        firing: Option<FiringId>,
    },
}

/// What a notice that must not repeat is about.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Topic {
    Pause,
    Outage,
    Flood,
    Alerts,
    /// Two bots may be answering each other.
    Circle,
    Undeliverable,
}

impl Topic {
    /// How long after a notice the same person may be told again.
    pub fn news_again_after(self) -> Duration {
        match self {
            Self::Flood => Duration::from_mins(5),
            Self::Alerts => Duration::from_hours(1),
            Self::Undeliverable => Duration::from_hours(24),
            Self::Pause | Self::Outage | Self::Circle => Duration::MAX,
        }
    }
}

/// One Discord message of a post.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SentPiece {
    pub nonce: String,
    /// None until Discord has confirmed it.
    pub message: Option<MessageId>,
    /// The first text, by which an unconfirmed message is recognised.
    pub text: String,
    pub at: Timestamp,
}
