//! Progress, on its way up to whoever shows it. Nothing depends on an event being seen.

use std::fmt;

use serde_json::Value;

use super::{
    identity::Address,
    ids::{RunId, TurnId},
    run::Status,
    step::CallOutcome,
};
use crate::util::listeners::Listeners;

/// Something that happened in one run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Event {
    /// The request that the run serves.
    pub turn: TurnId,
    /// The run.
    pub run: RunId,
    /// The run that delegated to it, if that is part of the same turn.
    pub parent: Option<RunId>,
    /// What happened.
    pub kind: EventKind,
    pub(crate) address: Address,
    /// What an [`EventKind::Waiting`] waits for.
    pub(crate) wait: Option<Wait>,
}

/// What holds a run up.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Wait {
    /// The host is downloading this model.
    Download(String),
    /// The request has this place in the host's queue, counted from 1.
    Queue(usize),
    /// The host is loading the model into memory.
    ModelLoad,
    /// The history is being summarised.
    Summary,
    /// An owner has been asked about a call.
    Approval,
    /// The person has been asked something.
    Answer,
}

impl fmt::Display for Wait {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Download(model) => write!(f, "fetching {model}"),
            Self::Queue(place) => write!(f, "number {place} in the queue"),
            Self::ModelLoad => f.write_str("loading model"),
            Self::Summary => f.write_str("summarising"),
            Self::Approval => f.write_str("waiting for approval"),
            Self::Answer => f.write_str("waiting for an answer"),
        }
    }
}

/// What a run is doing.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum EventKind {
    /// The run began, or resumed.
    #[non_exhaustive]
    Started {
        /// The agent's name.
        agent: String,
    },
    /// It waits for something outside it, such as its place in the queue. The text is for people.
    Waiting(String),
    /// The bot is paused or the model host is down, and the person has been told.
    Held,
    /// The model is working.
    Thinking,
    /// More of the answer, with secrets masked and markup removed.
    Text(String),
    /// The text so far was not the answer after all.
    TextDiscarded,
    /// The named tool began.
    ToolStarted(String),
    /// A tool that has begun says how far it has come.
    #[non_exhaustive]
    ToolProgress {
        /// The tool's name.
        tool: String,
        /// A few words for people, with secrets masked. Empty when there is nothing to say.
        text: String,
    },
    /// The named tool ended.
    ToolEnded(String),
    /// A call came to the gate, where it may yet be refused. Delegations are calls too.
    #[non_exhaustive]
    CallRequested {
        /// Tells this call from others of the same tool.
        id: String,
        /// The tool's name.
        tool: String,
        /// The arguments, with secrets masked.
        arguments: Value,
    },
    /// A call has its result, whether or not it ran.
    #[non_exhaustive]
    CallFinished {
        /// The id that it was requested with.
        id: String,
        /// How it ended.
        outcome: CallOutcome,
        /// The result as the model is shown it.
        text: String,
    },
    /// The agent's plan, one line a step.
    Plan(Vec<String>),
    /// The model slipped, and its call was recovered from text or it was asked again.
    Repaired,
    /// The model called a tool that it does not have, or with wrong arguments.
    InvalidCall,
    /// The model claimed to have done what was not done, and its reply was withheld.
    FalseClaim,
    /// The run ended.
    Ended(Status),
}

/// Sends one run's events.
#[derive(Clone)]
pub struct EventReporter {
    pub listeners: Listeners<Event>,
    pub address: Address,
    pub turn: TurnId,
    pub run: RunId,
    pub parent: Option<RunId>,
}

impl EventReporter {
    /// Tells every listener what has happened.
    pub fn emit(&self, kind: EventKind) {
        self.send(kind, None);
    }

    /// Tells every listener that the run is waiting.
    pub fn emit_wait(&self, wait: Wait) {
        self.send(EventKind::Waiting(wait.to_string()), Some(wait));
    }

    fn send(&self, kind: EventKind, wait: Option<Wait>) {
        self.listeners.tell(&Event {
            turn: self.turn,
            run: self.run,
            parent: self.parent,
            kind,
            address: self.address,
            wait,
        });
    }
}
