//! The steps of a run, as its journal holds them.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{
    ids::{RunId, StepId},
    message::ToolCall,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Step {
    /// Notes that the model had not seen: the lines, and how they were shown.
    Notes {
        lines: Vec<String>,
        text: String,
    },
    /// The request or task.
    Input {
        text: String,
        images: Vec<PathBuf>,
    },
    /// What the model said. Its calls count as requested.
    Reply {
        text: String,
        calls: Vec<ToolCall>,
        cut_off: bool,
    },
    /// The model's reply was unusable, and this is what it was told.
    Correction {
        text: String,
    },
    /// The model was told to get on with the answer.
    Nudge {
        text: String,
    },
    Approved {
        call: String,
    },
    Started {
        call: String,
    },
    Finished {
        call: String,
        text: String,
        end: CallOutcome,
    },
    /// Stands in for every step up to and including `through`.
    Summary {
        text: String,
        through: StepId,
    },
}

/// How a call ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CallOutcome {
    Worked,
    Failed,
    /// A subagent answered.
    Answered,
    /// A subagent answered, and that is the caller's answer too.
    Direct,
    /// It was not run, because it would bring nothing new.
    Repeated,
    /// A subagent stopped early, and the text holds what it had found.
    Partial,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub id: StepId,
    pub run: RunId,
    pub step: Step,
}
