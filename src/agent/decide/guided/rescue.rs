//! A native model may guess a tool or a thing, fail, and give up. Where code knows the thing that
//! was meant, the task gets one guided try.

use std::sync::Arc;

use super::{
    advance,
    handlers::{self, Work},
    hints,
    server::which,
};
use crate::{
    agent::{context::known::Freshness, decide::attempt::Attempt, error::RunError},
    config::Agent,
    domain::{
        effect::Effect,
        message::ToolCall,
        step::{self, CallOutcome, CallResult, Step},
        thing::Thing,
    },
    tools::remote::content,
};

/// Whether a rescue has begun, so that guided mode sees it through.
pub fn is_under_way(steps: &[Step]) -> bool {
    let reading = steps
        .iter()
        .position(|it| matches!(it, Step::Reading { .. }));
    reading.is_some_and(|at| has_only_missed(&steps[..at]))
}

/// A change or a delegation in place of giving up. None if code knows no better.
pub async fn step(attempt: &Attempt<'_>) -> Result<Option<Step>, RunError> {
    let steps = attempt.journal.own_steps();
    if !has_only_missed(&steps) || !step::parts(&steps).is_empty() {
        return Ok(None);
    }
    if !has_guessed_at_a_known_thing(attempt, &steps).await? && !is_anothers(attempt).await? {
        return Ok(None);
    }
    let is_a_new_deed = |call: &ToolCall| {
        let tool = attempt.toolset.tool(&call.name);
        let only_reads = tool.is_some_and(|it| it.tool.seems_to_read());
        !only_reads && !step::calls(&steps).any(|made| made.same_as(call))
    };
    let next = advance(attempt).await?;
    Ok(next.filter(|it| {
        it.as_reply()
            .is_some_and(|reply| reply.calls.iter().any(is_a_new_deed))
    }))
}

/// Calls have failed, and it is certain that none has changed anything or was denied.
fn has_only_missed(steps: &[Step]) -> bool {
    let is_a_miss = |result: &CallResult| {
        let was_refused = result.sent.is_some()
            || result.effect.is_none_or(|it| {
                matches!(it, Effect::Converse) || !it.changes_something() && it != Effect::Delegate
            });
        result.outcome == CallOutcome::Failed && was_refused
    };
    let has_only_read = |result: &CallResult| {
        result.outcome == CallOutcome::Repeated
            || result.effect == Some(Effect::Remote { read_only: true })
    };
    let results = || steps.iter().filter_map(Step::as_result);
    results().any(is_a_miss) && results().all(|it| is_a_miss(it) || has_only_read(it))
}

/// The task names a thing of its own servers, and no failed call kept to that thing's values.
async fn has_guessed_at_a_known_thing(
    attempt: &Attempt<'_>,
    steps: &[Step],
) -> Result<bool, RunError> {
    let known = attempt
        .surroundings
        .known(attempt.agent, Freshness::AsItIs)
        .await?;
    let named = which::closest(which::candidates(&known, &attempt.task.words));
    let keeps_to = |call: &ToolCall, thing: &Thing| {
        let cells = content::row(&call.arguments);
        let mut values = cells.iter().map(|(_, value)| value);
        let names_it = |value: &String| thing.label == *value || thing.has_id(value);
        let is_its_own = |value: &String| thing.row.iter().any(|(_, own)| own == value);
        values.clone().any(names_it) && values.all(|value| names_it(value) || is_its_own(value))
    };
    let has_a_guess = |call: &ToolCall| !named.iter().any(|found| keeps_to(call, found.thing));
    let mut failed = step::finished_calls(steps).filter(|(_, it)| it.outcome.is_failure());
    Ok(!named.is_empty() && failed.all(|(call, _)| has_a_guess(call)))
}

/// Whether a subagent has a thing or a tool that the message names.
async fn is_anothers(attempt: &Attempt<'_>) -> Result<bool, RunError> {
    let Attempt { toolset, task, .. } = attempt;
    let has_servers = |agent: &Arc<Agent>| !agent.tools.servers.is_empty();
    if !attempt.routes() || !toolset.delegates().iter().any(has_servers) {
        return Ok(false);
    }
    let mut all = handlers::of(attempt.team, toolset).await;
    all.retain(|handler| !matches!(handler.work, Work::Server(_)));
    Ok(!hints::of(attempt, &all, [&task.words; 2]).await?.is_empty())
}
