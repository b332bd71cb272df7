//! A message that joins a run which has already made calls. Before that it is simply part of the
//! task.

use itertools::Itertools;

use super::{
    choose::{self, routes},
    handlers::{self, Work},
    last_exchange::LastExchange,
    routing,
    worker::Choice,
};
use crate::{
    agent::{agent_run::AgentRun, decide::attempt::Attempt, error::RunError, moves, task::Task},
    domain::step::{Reply, Step},
};

/// The calls for the messages that have joined since the last reply. None if they need none.
pub async fn calls(attempt: &Attempt<'_>, steps: &[Step]) -> Result<Option<Choice>, RunError> {
    let messages = moves::unanswered_words(steps);
    if messages.is_empty() || !attempt.has_turns_for_a_call() {
        return Ok(None);
    }
    let choice = if routes(attempt.agent_run) {
        route(attempt, steps, messages.join("\n")).await?
    } else {
        choose::first_choice(attempt, choose::first_need(attempt, steps)).await?
    };
    Ok(match choice {
        // The answer must also tell what the earlier calls brought.
        Choice::Calls(reply) => Some(Choice::Calls(Reply {
            hands_over: false,
            ..reply
        })),
        Choice::Slip(_) => Some(choice),
        Choice::Answer | Choice::Decline => None,
    })
}

/// Routes the words alone, as a follow-up to what the run has done so far.
async fn route(attempt: &Attempt<'_>, steps: &[Step], words: String) -> Result<Choice, RunError> {
    let all_words = &attempt.task.words;
    let mut results = steps
        .iter()
        .filter_map(Step::as_result)
        .map(|result| &result.text);
    let so_far = LastExchange {
        message: all_words
            .strip_suffix(&words)
            .unwrap_or(all_words)
            .to_owned(),
        answer: results.join("\n"),
        subagent: None,
    };
    let task = Task {
        words,
        ..attempt.task.clone()
    };
    let for_these_words = Attempt {
        task: &task,
        connection: attempt.connection.clone(),
        ..*attempt
    };
    choose::route(&for_these_words, Some(so_far)).await
}

/// Whether all of the attempt's task is for the subagent that is working on the message before it.
pub async fn goes_to(attempt: &Attempt<'_>, subagent: &AgentRun) -> Result<bool, RunError> {
    let name = &subagent.agent().name;
    let under_way = LastExchange {
        message: subagent.request().text.clone(),
        answer: String::new(),
        subagent: Some(name.clone()),
    };
    let handlers = handlers::for_message(attempt.toolset, &attempt.task.words, Some(name));
    let shares = routing::share_out(attempt, &handlers, Some(&under_way)).await?;
    let is_it = |work: &Work| matches!(work, Work::Subagent(agent) if agent.name == *name);
    Ok(shares.iter().all(|(handler, _)| is_it(&handler.work)))
}
