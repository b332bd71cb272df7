//! Which calls come next, if any.

use itertools::Itertools;
use serde_json::json;

use super::{
    forms,
    handlers::{self, Handler, Work},
    joined,
    last_exchange::{self, LastExchange},
    routing,
    worker::{self, Choice, Need, Worker},
};
use crate::{
    agent::{
        agent_run::AgentRun,
        calls::delegation_tools,
        decide::{attempt::Attempt, call_form::CallForm},
        error::RunError,
        moves,
        prompt::render::PromptPrefix,
        team::toolset::Toolset,
    },
    config::{GENERAL_PURPOSE, ORCHESTRATOR},
    domain::{
        message::ToolCall,
        step::{self, CallOutcome, Reply, Step},
        tool_names,
    },
};

/// The start of the requests that carry the run's whole history.
pub fn prefix(agent_run: &AgentRun, toolset: &Toolset) -> PromptPrefix {
    if routes(agent_run) {
        return toolset.chat_prefix();
    }
    let forms = forms::all(toolset);
    if forms.is_empty() {
        toolset.chat_prefix()
    } else {
        worker::prefix(toolset, forms)
    }
}

/// Routes a new message, or has a worker choose its first or further calls.
pub async fn next(attempt: &Attempt<'_>, steps: &[Step]) -> Result<Choice, RunError> {
    if !step::has_calls(steps) {
        first_choice(attempt, first_need(attempt, steps)).await
    } else if let Some(choice) = joined::calls(attempt, steps).await? {
        Ok(choice)
    } else if may_need_more(attempt, steps) {
        further_choice(attempt, steps).await
    } else {
        Ok(Choice::Answer)
    }
}

/// The calls that the request needs, for a model that claimed to have made them.
pub async fn calls_for_request(attempt: &Attempt<'_>) -> Result<Option<Reply>, RunError> {
    Ok(match first_choice(attempt, Need::Call).await? {
        Choice::Calls(reply) => Some(reply),
        Choice::Answer | Choice::Decline | Choice::Slip(_) => None,
    })
}

/// The calls for a part of the message that routing finds, and that the run has not seen to.
pub async fn forgotten_calls(attempt: &Attempt<'_>) -> Result<Option<Reply>, RunError> {
    if !routes(attempt.agent_run) {
        return Ok(None);
    }
    let Some(routed) = calls_for_request(attempt).await? else {
        return Ok(None);
    };
    let steps = attempt.journal.own_steps();
    let was_called = |call: &ToolCall| step::calls(&steps).any(|other| other.name == call.name);
    let (made, forgotten): (Vec<_>, Vec<_>) = routed.calls.into_iter().partition(was_called);
    // With none in common, the run has done the same work in another way.
    if made.is_empty() || forgotten.is_empty() {
        return Ok(None);
    }
    Ok(Some(Reply::calling(forgotten)))
}

/// Whether a subagent has made no call, although it has nothing else to go on.
pub fn owes_a_call(attempt: &Attempt) -> bool {
    let steps = attempt.journal.own_steps();
    !routes(attempt.agent_run)
        && !step::has_calls(&steps)
        && matches!(first_need(attempt, &steps), Need::Call)
}

/// Whether the agent's messages may be mere talk, so that each needs a handler.
pub fn routes(agent_run: &AgentRun) -> bool {
    agent_run.agent().name == ORCHESTRATOR || agent_run.conversation().is_some()
}

/// A worker with nothing at hand could only make something up. One that merely has the default
/// tools may be there to write or to think.
pub fn first_need(attempt: &Attempt, steps: &[Step]) -> Need<'static> {
    let agent = attempt.agent_run.agent();
    let is_meant_to_use_tools = agent.has_chosen_tools || agent.name == GENERAL_PURPOSE;
    if is_meant_to_use_tools && !has_text_at_hand(attempt, steps) {
        Need::Call
    } else {
        Need::CallOrNone
    }
}

pub fn has_text_at_hand(attempt: &Attempt, steps: &[Step]) -> bool {
    let task = attempt.task;
    step::read_sources(steps).next().is_some()
        || !task.images.is_empty()
        || !task.attached.is_empty()
        || !attempt.agent_run.request().files.is_empty()
}

pub async fn first_choice(attempt: &Attempt<'_>, need: Need<'_>) -> Result<Choice, RunError> {
    if routes(attempt.agent_run) {
        return route(attempt, LastExchange::of(attempt.agent_run).await?).await;
    }
    let forms = forms::all(attempt.toolset);
    if forms.is_empty() || has_all_it_could_use(attempt, &forms) {
        return Ok(Choice::Answer);
    }
    Worker::new(attempt, forms, None).choose(need).await
}

/// With its file before it, a small model that can only read files searches them at random.
fn has_all_it_could_use(attempt: &Attempt, forms: &[CallForm]) -> bool {
    let reading = [
        tool_names::READ,
        tool_names::GLOB,
        tool_names::GREP,
        tool_names::SEARCH_DOCUMENTS,
    ];
    let steps = attempt.journal.own_steps();
    attempt.connection.abilities.is_small()
        && forms.iter().all(|form| reading.contains(&&*form.tool))
        && step::read_sources(&steps).any(|source| reading.contains(&&*source.tool))
}

/// Picks the message's handlers, and makes each one's calls.
pub async fn route(
    attempt: &Attempt<'_>,
    last_exchange: Option<LastExchange>,
) -> Result<Choice, RunError> {
    let last_subagent = last_exchange
        .as_ref()
        .and_then(|last| last.subagent.as_deref());
    let handlers = handlers::for_message(attempt.toolset, &attempt.task.words, last_subagent);
    let shares = routing::share_out(attempt, &handlers, last_exchange.as_ref()).await?;
    let mut calls = Vec::new();
    let mut leaves_talk = false;
    for (handler, words) in &shares {
        match &handler.work {
            Work::Chat => leaves_talk = true,
            Work::Subagent(agent) => {
                let task = last_exchange::task(agent, last_exchange.as_ref(), words);
                calls.push(delegation_tools::call_to(agent, &task));
            }
            Work::Skill(name) => {
                let arguments = json!({"name": name});
                calls.push(ToolCall::new(tool_names::SKILL, arguments));
            }
            Work::Tools(forms) if has_been_searched(attempt, forms) => leaves_talk = true,
            Work::Tools(forms) => {
                let need = match shares.len() {
                    1 => Need::Call,
                    _ => Need::CallFor(words),
                };
                let worker = Worker::new(attempt, forms.clone(), last_exchange.as_ref());
                match worker.choose(need).await? {
                    Choice::Calls(reply) => calls.extend(reply.calls),
                    Choice::Decline if shares.len() == 1 => return Ok(Choice::Decline),
                    Choice::Answer | Choice::Decline => leaves_talk = true,
                    slip @ Choice::Slip(_) => return Ok(slip),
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
        leaves_talk,
        ..Reply::calling(calls)
    }))
}

/// Whether the forms could only search the documents, whose best passages came with the message.
fn has_been_searched(attempt: &Attempt, forms: &[CallForm]) -> bool {
    let is_search = |form: &CallForm| form.tool == tool_names::SEARCH_DOCUMENTS;
    let steps = attempt.journal.own_steps();
    forms.iter().all(is_search) && step::passages(&steps).next().is_some()
}

/// Asking costs a request, so it is spared where the answer is known.
fn may_need_more(attempt: &Attempt, steps: &[Step]) -> bool {
    let (_, latest) = moves::split_at_last_reply(steps);
    let results = || latest.iter().filter_map(Step::as_result);
    let was_denied = results().any(|result| result.outcome == CallOutcome::Denied);
    attempt.has_turns_for_a_call()
        && !keeps_failing(steps)
        && !has_looked_enough(attempt, steps)
        && !was_denied
        && !results().all(|result| result.confirmation.is_some())
}

/// Asked for more, a small model rewords its search for as long as it may. A tiny one does so even
/// with the answer before it.
fn has_looked_enough(attempt: &Attempt, steps: &[Step]) -> bool {
    let abilities = &attempt.connection.abilities;
    let found: Vec<_> = step::finished_calls(steps)
        .filter(|(call, result)| {
            call.name == tool_names::WEB_SEARCH && result.outcome == CallOutcome::Worked
        })
        .map(|(_, result)| &result.text)
        .collect();
    let only_searched = step::calls(steps).all(|call| call.name == tool_names::WEB_SEARCH);
    let has_enough = abilities.is_tiny() && !found.is_empty() || !found.iter().all_unique();
    abilities.is_small() && only_searched && has_enough
}

/// One reply may mend a failure. After two without any success, a small model only flails.
fn keeps_failing(steps: &[Step]) -> bool {
    let replies = steps.iter().filter_map(Step::as_reply).count();
    let mut results = steps.iter().filter_map(Step::as_result);
    replies >= 2 && results.all(|result| result.outcome.is_failure())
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
    let mut choice = worker.choose(Need::More).await?;
    if let Choice::Calls(reply) = &mut choice {
        // A message that joined and needed no call is still to be answered.
        reply.leaves_talk = !moves::unanswered_words(steps).is_empty();
    }
    Ok(choice)
}
