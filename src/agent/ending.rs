//! How a run ends when its model has not written the answer, and how every end is recorded.

use itertools::Itertools;

use super::{agent_run::AgentRun, journal::Journal};
use crate::{
    domain::{
        ids::RunId,
        run::{Outcome, Status},
        step::{CallOutcome, CallResult, Reply, Step},
    },
    store::{self, Db, StoreError},
    util::text,
};

const IMAGES_SET_ASIDE: &str =
    "\nIn case an image was the cause, I have set this conversation's images aside.";
const MAX_LAST_RESULT_CHARACTERS: usize = 500;

/// What the subagents behind these results answered, as this run's own outcome.
pub async fn relay(agent_run: &AgentRun, results: Vec<CallResult>) -> Result<Outcome, StoreError> {
    let parent = agent_run.run.id;
    let read = agent_run.store().read(move |db| {
        let outcomes = results
            .into_iter()
            .map(|result| relayed(db, parent, result));
        outcomes.collect::<store::Result<Vec<_>>>()
    });
    let mut outcomes = read.await?;
    if outcomes.iter().all(Outcome::is_quiet) {
        outcomes.truncate(1);
    } else {
        outcomes.retain(|outcome| !outcome.is_quiet());
    }
    let statuses = outcomes.iter().map(|outcome| outcome.status);
    let status = statuses.dedup().exactly_one().unwrap_or(Status::Partial);
    let text = outcomes.iter().map(|outcome| &outcome.text).join("\n\n");
    Ok(Outcome::new(status, text))
}

fn relayed(db: &Db, parent: RunId, result: CallResult) -> store::Result<Outcome> {
    // The result's own text may have been shortened to fit the window.
    let subagents_own = db
        .run_for_call(parent, &result.call)?
        .and_then(|run| run.outcome);
    Ok(match (result.outcome, subagents_own) {
        // It works in the background and posts its own answer, or it has put a question.
        (CallOutcome::Worked, _) | (CallOutcome::Unanswered, None) => {
            Outcome::new(Status::Done, result.text)
        }
        (CallOutcome::Denied, _) => {
            Outcome::new(Status::Done, format!("I did not do that. {}", result.text))
        }
        (_, Some(outcome)) => outcome,
        (_, None) => Outcome::new(Status::Failed, result.text),
    })
}

/// The outcome of a run that must stop before it has answered: what it has found so far, marked
/// as such.
pub async fn stop_early(agent_run: &AgentRun, why: &str) -> Result<Outcome, StoreError> {
    let run = agent_run.run.id;
    let findings = agent_run.store().read(move |db| findings(db, run)).await?;
    let findings = findings.iter().unique().join("\n\n");
    let text = format!("[Partial: the agent {why} before it finished.]\n{findings}");
    Ok(Outcome::new(Status::Partial, text.trim_end()))
}

/// What the run and its subagents have said. Failing that, its last result.
fn findings(db: &Db, run: RunId) -> store::Result<Vec<String>> {
    let steps = db.steps_of(run)?;
    let mut found = Vec::new();
    for step in &steps {
        match step {
            Step::Reply(reply) if !reply.text.is_empty() => found.push(reply.text.clone()),
            Step::Finished(result) if result.outcome == CallOutcome::Answered => {
                found.push(result.text.clone());
            }
            Step::Finished(result) if result.outcome == CallOutcome::Partial => {
                if let Some(subagent) = db.run_for_call(run, &result.call)? {
                    found.extend(findings(db, subagent.id)?);
                }
            }
            _ => {}
        }
    }
    let results = || steps.iter().filter_map(Step::as_result);
    let last_result = results()
        .rfind(|result| result.outcome == CallOutcome::Worked)
        .or_else(|| results().rfind(|result| result.outcome.is_failure()));
    if found.is_empty()
        && let Some(result) = last_result
    {
        let start = text::clip(&result.text, MAX_LAST_RESULT_CHARACTERS);
        found.push(format!("Its last result: {start}"));
    }
    Ok(found)
}

/// Records the end, and leaves the conversation fit for its next turn.
pub async fn record(
    agent_run: &AgentRun,
    journal: &Journal,
    mut outcome: Outcome,
) -> Result<Outcome, StoreError> {
    let run = agent_run.run.clone();
    let conversation = agent_run.conversation();
    let closing_reply = closing_reply(agent_run, journal, &outcome).await;
    let end = agent_run.store().write(move |db| {
        if let Some(reply) = closing_reply {
            db.append(run.id, conversation, &Step::Reply(reply))?;
        }
        // An image that the host cannot read would fail every later turn too.
        if outcome.status == Status::Failed
            && let Some(conversation) = conversation
            && db.drop_images(conversation)?
        {
            outcome.text.push_str(IMAGES_SET_ASIDE);
        }
        db.end_run(&run, &outcome)?;
        Ok(outcome)
    });
    end.await
}

/// An answer that the model did not write is stored as its reply, so that its history has what
/// the person saw.
async fn closing_reply(
    agent_run: &AgentRun,
    journal: &Journal,
    outcome: &Outcome,
) -> Option<Reply> {
    agent_run.conversation()?;
    let steps = journal.own_steps();
    let last_reply = steps.last().and_then(Step::as_reply);
    let has_answered = last_reply.is_some_and(|reply| reply.calls.is_empty());
    if has_answered || outcome.status == Status::Failed || outcome.text.is_empty() {
        return None;
    }
    let text = agent_run.fit("answer.txt", outcome.text.clone()).await;
    Some(Reply::answer(text))
}
