//! Guided mode: code does what code can, and the model makes one small choice at a time.
//!
//! An agent that talks to people first picks a [handler](handlers) for the message. A subagent
//! with a task is a [worker] from the start. Either way the outcome is a reply like a native
//! model's, so the journal, the gate and recovery do not know the difference.

mod answer;
mod choose;
mod forms;
mod hand_over;
mod handlers;
mod router;
mod worker;

pub use self::choose::{calls_for_request, prefix};
use self::worker::Choice;
use super::{
    attempt::{Attempt, Slip},
    error::RunError,
    toolset::Toolset,
};
use crate::domain::{
    message::Prompt,
    step::{Reply, Step},
};

const NO_TOOL_FITS: &str = "I have no tool for that, so I did nothing.";
const CHOOSE_AGAIN: &str = "Call one of your tools.";

pub async fn next_step(attempt: &Attempt<'_>) -> Result<Step, RunError> {
    let steps = attempt.journal.own_steps();
    match choose::next(attempt, &steps).await? {
        Choice::Calls(reply) => Ok(Step::Reply(reply)),
        Choice::Answer => answer::answer(attempt, &steps).await,
        Choice::Decline => Ok(Step::Reply(Reply::answer(NO_TOOL_FITS))),
        Choice::Nothing => Ok(attempt.correction(&Slip::NoChoice, CHOOSE_AGAIN)),
    }
}

/// How the orchestrator's chat and routing requests start.
pub fn first_requests(toolset: &Toolset) -> Vec<Prompt> {
    let mut requests = vec![toolset.chat_prefix().start];
    let handlers = handlers::of(toolset);
    if handlers.len() > 1 {
        requests.push(router::start(toolset, &handlers));
    }
    requests
}
