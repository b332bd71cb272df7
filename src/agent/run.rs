//! The loop.

use tracing::{Instrument, info_span};

use super::{
    agent_run::AgentRun,
    answer,
    calls::{direct_request, gate},
    context::opening,
    decide, ending,
    error::RunError,
    journal::Journal,
    moves::{self, Move},
    steering::{Parent, Steering},
    task::Task,
};
use crate::{
    domain::{
        event::EventKind,
        run::{Outcome, Status},
        step::Step,
    },
    store::StoreError,
    util::time,
};

/// Runs a turn's own run to its end. Dropping the future stops the whole tree, and leaves it
/// resumable.
pub async fn run_turn(agent_run: &AgentRun) -> Result<Outcome, StoreError> {
    agent_run.check_lateness();
    if let Some(refused) = direct_request::refusal(agent_run).await? {
        return Ok(refused);
    }
    work(agent_run, &Task::of_request(agent_run.request()), None).await
}

/// Summarises the conversation's older part if it is nearing the window, so that the next person
/// need not wait.
pub async fn tidy(agent_run: AgentRun) -> Result<(), RunError> {
    let agent_run = agent_run.into_idle();
    let toolset = agent_run.toolset().await;
    let journal = agent_run.journal().await?;
    decide::compact_early(&agent_run, &toolset, &journal).await
}

/// Takes up a run where its journal ends, and records its outcome.
pub(super) async fn work(
    agent_run: &AgentRun,
    task: &Task,
    parent: Option<Parent<'_>>,
) -> Result<Outcome, StoreError> {
    if let Some(outcome) = &agent_run.run.outcome {
        return Ok(outcome.clone());
    }
    let agent = agent_run.agent().name.clone();
    let span = info_span!("run", id = %agent_run.run.id, %agent);
    agent_run.emit(EventKind::Started { agent });

    let journal = agent_run.journal().await?;
    let outcome = match within_time_limit(agent_run, task, &journal, parent)
        .instrument(span)
        .await
    {
        Ok(outcome) => outcome,
        Err(RunError::Store(error)) => return Err(error),
        Err(error) => Outcome::new(Status::Failed, agent_run.mask(&error.to_string())),
    };
    let outcome = answer::with_remarks(agent_run, task, outcome).await?;
    let outcome = ending::record(agent_run, &journal, outcome).await?;
    agent_run.emit(EventKind::Ended(outcome.status));
    Ok(outcome)
}

async fn within_time_limit(
    agent_run: &AgentRun,
    task: &Task,
    journal: &Journal,
    parent: Option<Parent<'_>>,
) -> Result<Outcome, RunError> {
    let Some(limit) = agent_run.agent().timeout else {
        return make_moves(agent_run, task, journal, parent).await;
    };
    tokio::select! {
        outcome = make_moves(agent_run, task, journal, parent) => outcome,
        () = agent_run.clock.runs_out(limit) => {
            let why = format!("ran out of its time of {}", time::short(limit));
            Ok(ending::stop_early(agent_run, &why).await?)
        }
    }
}

async fn make_moves(
    agent_run: &AgentRun,
    task: &Task,
    journal: &Journal,
    parent: Option<Parent<'_>>,
) -> Result<Outcome, RunError> {
    let toolset = agent_run.toolset().await;
    let mut steering = Steering::new(agent_run, &toolset, journal, parent);
    loop {
        let next = moves::next(&journal.own_steps(), agent_run.agent().max_turns);
        if matches!(next, Move::Ask | Move::Nudge(_)) && steering.take_in().await? {
            continue;
        }
        let agent_run = &steering.agent_run();
        let task = &steering.task(task);
        match next {
            Move::Begin => opening::begin(agent_run, &toolset, task, journal).await?,
            Move::Ask => {
                let (step, mode) = decide::next_step(agent_run, &toolset, journal, task).await?;
                if !steering.overtakes(&step, mode).await? {
                    journal.append(step).await?;
                }
            }
            Move::Call(_) if agent_run.limits().route_only => {
                return Ok(Outcome::new(Status::Partial, ""));
            }
            Move::Call(reply) => gate::run_open_calls(agent_run, &toolset, journal, &reply).await?,
            Move::Nudge(text) => {
                let text = text.to_owned();
                journal.append(Step::Nudge { text }).await?;
            }
            Move::Relay(results) => return Ok(ending::relay(agent_run, results).await?),
            Move::StopEarly(why) => return Ok(ending::stop_early(agent_run, &why).await?),
            Move::End(outcome) => return Ok(outcome),
        }
    }
}
