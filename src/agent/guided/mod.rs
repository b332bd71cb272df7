//! Guided mode: code does what code can, and the model makes one small choice at a time.
//!
//! An agent that talks to people first picks a [handler](handlers) for the message. A subagent
//! with a task is a [worker] from the start. Either way the outcome is a reply like a native
//! model's, so the journal, the gate and recovery do not know the difference.

mod forms;
mod hand_over;
mod handlers;
mod router;
mod worker;

use itertools::Itertools;

use self::{
    hand_over::LastExchange,
    handlers::{Handler, Work},
    worker::{Choice, Need, Worker},
};
use super::{
    agent_run::AgentRun,
    attempt::{Attempt, Said, Slip},
    claims::{self, Deeds},
    delegation_tools,
    error::RunError,
    moves,
    prompt::PromptPrefix,
    toolset::Toolset,
};
use crate::{
    config::{GENERAL_PURPOSE, ORCHESTRATOR},
    domain::{
        message::{Prompt, ToolCall},
        step::{self, CallOutcome, Reply, Step},
        tool_names,
    },
};

const ANSWER_NOW: &str = "Now answer me briefly, in my language. Keep numbers exact.";
const NO_TOOL_FITS: &str = "I have no tool for that, so I did nothing.";
const ANSWER_AGAIN: &str = "Answer in plain words.";
const CHOOSE_AGAIN: &str = "Call one of your tools.";

/// The start of the requests that carry the run's whole history.
pub fn prefix(agent_run: &AgentRun, toolset: &Toolset) -> PromptPrefix {
    let forms = forms::all(toolset);
    if routes(agent_run) || forms.is_empty() {
        toolset.chat_prefix()
    } else {
        worker::prefix(toolset, forms)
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

pub async fn next_step(attempt: &Attempt<'_>) -> Result<Step, RunError> {
    let steps = attempt.journal.own_steps();
    let choice = if step::calls(&steps).next().is_none() {
        first_choice(attempt, first_need(attempt, &steps)).await?
    } else if may_need_more(attempt, &steps) {
        further_choice(attempt, &steps).await?
    } else {
        Choice::Answer
    };
    match choice {
        Choice::Calls(reply) => Ok(Step::Reply(reply)),
        Choice::Answer => answer(attempt, &steps).await,
        Choice::Decline => Ok(Step::Reply(Reply::answer(NO_TOOL_FITS))),
        Choice::Nothing => Ok(attempt.correction(&Slip::NoChoice, CHOOSE_AGAIN)),
    }
}

/// The calls that the request needs, for a model that claimed to have made them.
pub async fn calls_for_request(attempt: &Attempt<'_>) -> Result<Option<Reply>, RunError> {
    Ok(match first_choice(attempt, Need::Call).await? {
        Choice::Calls(reply) => Some(reply),
        Choice::Answer | Choice::Decline | Choice::Nothing => None,
    })
}

/// Whether the agent's messages may be mere talk, so that each needs a handler.
fn routes(agent_run: &AgentRun) -> bool {
    agent_run.agent().name == ORCHESTRATOR || agent_run.conversation().is_some()
}

/// A worker with nothing at hand could only make something up. One that merely has the default
/// tools may be there to write or to think.
fn first_need(attempt: &Attempt, steps: &[Step]) -> Need<'static> {
    let agent = attempt.agent_run.agent();
    let is_meant_to_use_tools = agent.has_chosen_tools || agent.name == GENERAL_PURPOSE;
    if is_meant_to_use_tools && !has_text_at_hand(attempt, steps) {
        Need::Call
    } else {
        Need::CallOrNone
    }
}

fn has_text_at_hand(attempt: &Attempt, steps: &[Step]) -> bool {
    let task = attempt.task;
    step::sources(steps).any(|source| source.failure.is_none())
        || !task.attached.is_empty()
        || !task.images.is_empty()
        || !attempt.agent_run.request().files.is_empty()
}

async fn first_choice(attempt: &Attempt<'_>, need: Need<'_>) -> Result<Choice, RunError> {
    if routes(attempt.agent_run) {
        return route(attempt).await;
    }
    let forms = forms::all(attempt.toolset);
    if forms.is_empty() {
        return Ok(Choice::Answer);
    }
    Worker::new(attempt, forms, None).choose(need).await
}

/// Picks the message's handlers, and makes each one's calls.
async fn route(attempt: &Attempt<'_>) -> Result<Choice, RunError> {
    let handlers = handlers::of(attempt.toolset);
    let last_exchange = LastExchange::of(attempt.agent_run).await?;
    let shares = router::share_out(attempt, &handlers, last_exchange.as_ref()).await?;
    let mut calls = Vec::new();
    for (handler, words) in &shares {
        match &handler.work {
            Work::Chat => {}
            Work::Subagent(agent) => {
                let task = hand_over::task(last_exchange.as_ref(), words);
                calls.push(delegation_tools::call_to(agent, &task));
            }
            Work::Skill(name) => {
                let arguments = serde_json::json!({"name": name});
                calls.push(ToolCall::new(tool_names::SKILL, arguments));
            }
            Work::Tools(forms) => {
                let need = match shares.len() {
                    1 => Need::Call,
                    _ => Need::CallFor(words),
                };
                let worker = Worker::new(attempt, forms.clone(), last_exchange.as_ref());
                match worker.choose(need).await? {
                    Choice::Calls(reply) => calls.extend(reply.calls),
                    Choice::Answer | Choice::Decline => {}
                    Choice::Nothing => return Ok(Choice::Nothing),
                }
            }
        }
    }
    if calls.is_empty() {
        return Ok(Choice::Answer);
    }
    let is_subagent = |handler: &Handler| matches!(handler.work, Work::Subagent(_));
    Ok(Choice::Calls(Reply {
        hands_over: shares.iter().all(|(handler, _)| is_subagent(handler)),
        ..Reply::calling(calls)
    }))
}

/// Asking costs a request, so it is spared where the answer is known.
fn may_need_more(attempt: &Attempt, steps: &[Step]) -> bool {
    let (_, latest) = moves::split_at_last_reply(steps);
    let results = || latest.iter().filter_map(Step::as_result);
    let is_last_turn = moves::turns_used(steps) + 1 >= attempt.agent_run.agent().max_turns;
    let was_denied = results().any(|result| result.outcome == CallOutcome::Denied);
    !is_last_turn && !was_denied && !results().all(|result| result.confirmation.is_some())
}

async fn further_choice(attempt: &Attempt<'_>, steps: &[Step]) -> Result<Choice, RunError> {
    let forms = if routes(attempt.agent_run) {
        handlers::forms_to_go_on_with(attempt.toolset, steps)
    } else {
        forms::all(attempt.toolset)
    };
    if forms.is_empty() {
        return Ok(Choice::Answer);
    }
    let last_exchange = LastExchange::of(attempt.agent_run).await?;
    let worker = Worker::new(attempt, forms, last_exchange.as_ref());
    worker.choose(Need::More).await
}

/// Has the model answer in plain words. Whatever went wrong is told by code.
async fn answer(attempt: &Attempt<'_>, steps: &[Step]) -> Result<Step, RunError> {
    let deeds = Deeds::of(attempt.agent_run).await?;
    if deeds.has_failures() && !deeds.has_changed_something() {
        return Ok(Step::Reply(Reply::answer(deeds.corrected(""))));
    }
    if !deeds.has_failures()
        && let Some(confirmations) = confirmations(steps)
    {
        return Ok(Step::Reply(Reply::answer(confirmations)));
    }
    if let Some(report) = report_if_all_failed(attempt, steps) {
        return Ok(Step::Reply(Reply::answer(report)));
    }

    let prefix = prefix(attempt.agent_run, attempt.toolset);
    let mut prompt = attempt.prompt(&prefix);
    let has_called = step::calls(steps).next().is_some();
    if has_called || prefix.asks_for_calls() {
        prompt = prompt.followed_by(ANSWER_NOW);
    }
    let mut reply = match attempt.reply_to(&prompt).await? {
        Said::Reply(reply) if reply.calls.is_empty() && !worker::is_a_choice(&reply.text) => reply,
        Said::Reply(_) => return Ok(attempt.correction(&Slip::MalformedCall, ANSWER_AGAIN)),
        Said::Slip(slip) => return Ok(attempt.correction(&slip, ANSWER_AGAIN)),
    };

    if deeds.has_failures() {
        reply.text = deeds.corrected(&reply.text);
    } else if claims::disprove(attempt, &reply.text).await?.is_some() {
        reply = instead_of_false_claim(attempt, &deeds).await?;
    } else if !has_called {
        // Nothing else has been done about them, and the model may have made up what they say.
        for failure in step::sources(steps).filter_map(|source| source.failure.as_ref()) {
            reply.text = format!("{}\n\n({failure})", reply.text);
        }
    }
    Ok(Step::Reply(reply))
}

/// The tools' own words, if every call that worked has some. A model would only garble them.
fn confirmations(steps: &[Step]) -> Option<String> {
    let results = steps.iter().filter_map(Step::as_result);
    let worked = results.filter(|result| !result.outcome.is_failure());
    let sentences = worked.map(|result| result.confirmation.as_deref());
    let sentences: Vec<&str> = sentences.collect::<Option<_>>()?;
    if sentences.is_empty() {
        return None;
    }
    Some(sentences.join("\n"))
}

/// With no result to go on, an answer could only be made up.
fn report_if_all_failed(attempt: &Attempt, steps: &[Step]) -> Option<String> {
    let finished: Vec<_> = step::finished_calls(steps).collect();
    let all_failed = finished
        .iter()
        .all(|(_, result)| result.outcome.is_failure());
    if finished.is_empty() || !all_failed || has_text_at_hand(attempt, steps) {
        return None;
    }
    let failures = finished
        .iter()
        .map(|(call, result)| Deeds::failure(call, result));
    Some(format!(
        "I could not find that out.\n{}",
        failures.unique().join("\n")
    ))
}

/// A worker that chose no call gets one more chance to. Routing would only come out the same.
async fn instead_of_false_claim(attempt: &Attempt<'_>, deeds: &Deeds) -> Result<Reply, RunError> {
    let turns_used = moves::turns_used(&attempt.journal.own_steps());
    if !routes(attempt.agent_run)
        && turns_used + 1 < attempt.agent_run.agent().max_turns
        && let Some(calls) = calls_for_request(attempt).await?
    {
        return Ok(calls);
    }
    Ok(Reply::answer(deeds.corrected("")))
}
