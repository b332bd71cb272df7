//! Guided mode: code does what code can, and the model makes one small choice at a time.
//!
//! An agent that talks to people first picks a [handler](handlers) for the message. A subagent
//! with a task is a [worker] from the start. Either way the outcome is a reply like a native
//! model's, for the same journal, gate and recovery. Only a reply that hands over is special: its
//! calls run in order, and their answers end the run.

mod answer;
mod answer_prompt;
mod choose;
mod ellipsis;
mod forms;
mod handlers;
mod joined;
mod last_exchange;
mod parts;
mod question;
mod routing;
mod worker;

use self::worker::Choice;
pub use self::{
    choose::{calls_for_request, forgotten_calls, owes_a_call, prefix},
    joined::goes_to,
};
use super::attempt::Attempt;
use crate::{
    agent::{error::RunError, team::toolset::Toolset},
    domain::{
        message::Prompt,
        step::{Reply, Step},
    },
};

const NO_TOOL_FITS: &str = "I have no tool for that, so I did nothing.";
const CHOOSE_AGAIN: &str = "Call one of your tools.";

/// The next calls, or else the answer.
pub async fn next_step(attempt: &Attempt<'_>) -> Result<Step, RunError> {
    let steps = attempt.journal.own_steps();
    match choose::next(attempt, &steps).await? {
        Choice::Calls(reply) => Ok(Step::Reply(reply)),
        Choice::Answer => answer::answer(attempt, &steps).await,
        Choice::Decline => Ok(Step::Reply(Reply::answer(NO_TOOL_FITS))),
        Choice::Slip(slip) => Ok(attempt.correction(&slip, CHOOSE_AGAIN)),
    }
}

/// How the orchestrator's chat and routing requests start.
pub fn first_requests(toolset: &Toolset) -> Vec<Prompt> {
    let mut requests = vec![toolset.chat_prefix().start];
    let handlers = handlers::of(toolset);
    if handlers.len() > 1 {
        requests.push(routing::start(toolset, &handlers));
    }
    requests
}
