//! Progress, on its way up to whoever shows it. Nothing depends on an event being seen.

use super::{
    identity::Address,
    ids::{RunId, TurnId},
    run::Status,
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
    /// The named tool ended.
    ToolEnded(String),
    /// The agent's plan, one line a step.
    Plan(Vec<String>),
    /// The model slipped, and its call was recovered from text or it was asked again.
    Repaired,
    /// The model called a tool that it does not have, or with wrong arguments.
    InvalidCall,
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
    pub fn emit(&self, kind: EventKind) {
        self.listeners.tell(&Event {
            turn: self.turn,
            run: self.run,
            parent: self.parent,
            kind,
            address: self.address,
        });
    }
}
