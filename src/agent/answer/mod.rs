//! Where an answer is reviewed, before anybody reads it.
//!
//! [`review`] holds a model's draft against the conversation's evidence. [`with_remarks`] then adds
//! what code knows to whatever a run ends with, whoever wrote it. An answer that code writes,
//! such as the "Done: …" of [`changes`], needs no review.

pub mod changes;
mod citations;
mod claim_words;
mod claims;
mod currency;
mod figures;
mod markup;
pub mod no_reply;
pub mod parts_read;

use itertools::Itertools;

use self::changes::Changes;
pub use self::claim_words::may_claim_action;
use super::{agent_run::AgentRun, decide::attempt::Attempt, error::RunError, task::Task};
use crate::{
    domain::{
        run::{NO_REPLY, Outcome, Status},
        step::{self, CallOutcome, Reply, Step},
        tool_names,
    },
    store::StoreError,
};

/// What is to become of a draft.
pub enum Verdict {
    /// The draft, or what takes its place.
    Answer(Reply),
    /// It reports a change that was asked for and never tried. The call may yet be made. Failing
    /// that, this is the answer.
    Untried(Reply),
}

/// Takes out what is not for people, withdraws a false claim, and marks figures from nowhere.
pub async fn review(attempt: &Attempt<'_>, mut draft: Reply) -> Result<Verdict, RunError> {
    draft.text = markup::without_echoes(&draft.text);
    if attempt.may_stay_quiet() && !draft.cut_off {
        draft.text = no_reply::settle(&attempt.connection, &draft.text).await?;
    }
    let could_be_wrong = claims::is_suspect(attempt, &draft.text) || figures::has_any(&draft.text);
    if draft.text == NO_REPLY || !could_be_wrong {
        return Ok(Verdict::Answer(draft));
    }

    let evidence = attempt.surroundings.evidence().await?;
    if let Some(verdict) = claims::disprove(attempt, &draft.text, &evidence).await? {
        return Ok(verdict);
    }
    let seen = || evidence.texts(attempt.toolset).chain(evidence.headings());
    if evidence.has_looked() || !attempt.task.attached.is_empty() {
        draft.text = currency::as_in_evidence(&draft.text, seen());
    }
    if evidence.has_looked()
        && let Some(remark) = figures::unchecked(&draft.text, seen())
    {
        draft.text = format!("{}\n\n{remark}", draft.text);
    }
    Ok(Verdict::Answer(draft))
}

/// The outcome, followed by each thing that the person must hear and that it does not say already.
pub async fn with_remarks(
    agent_run: &AgentRun,
    task: &Task,
    mut outcome: Outcome,
) -> Result<Outcome, StoreError> {
    let run = agent_run.run.id;
    let steps = agent_run
        .store()
        .read(move |db| db.steps_from_run_down(run))
        .await?;
    // A run that has ended early has not put its finished parts together.
    let mut remarks: Vec<_> = step::said_of_parts(&steps)
        .flatten()
        .map(str::to_owned)
        .collect();
    let was_left_open = steps
        .iter()
        .filter_map(Step::as_result)
        .any(|it| it.outcome == CallOutcome::Unanswered);
    remarks.retain(|_| outcome.status != Status::Done || was_left_open);
    remarks.extend(Changes::in_steps(&steps).untold_failures(&outcome.text));
    remarks.extend(servers_down(&steps));
    if outcome.is_quiet() {
        // A job that could not look has not found that all is well.
        if remarks.is_empty() {
            return Ok(outcome);
        }
        outcome.text.clear();
    }
    if !step::has_calls(&steps) {
        // Nothing else has been done about them, and the model may have made up what they say.
        remarks.extend(step::sources(&steps).filter_map(|source| source.failure.clone()));
    }
    remarks.extend(fine_print(&steps));
    if outcome.status == Status::Done {
        if agent_run.is_top() {
            remarks.extend(parts_read::remarks(&steps));
        }
        remarks.extend(citations::line(&task.words, &outcome.text, &steps));
    }

    let untold = remarks
        .iter()
        .unique()
        .filter(|remark| !outcome.text.contains(*remark))
        .join("\n");
    if !untold.is_empty() {
        let gap = if outcome.text.is_empty() { "" } else { "\n\n" };
        outcome.text = format!("{}{gap}{untold}", outcome.text);
    }
    Ok(outcome)
}

/// Unless the work was done by other means.
fn servers_down(steps: &[Step]) -> Vec<String> {
    let mut remarks = Vec::new();
    for (position, step) in steps.iter().enumerate() {
        let Step::Briefing { down, .. } = step else {
            continue;
        };
        let mut later = steps[position..].iter().filter_map(Step::as_result);
        let is_handed_on = later.any(|result| result.outcome == CallOutcome::Direct);
        if !is_handed_on {
            remarks.extend(down.iter().map(|server| {
                format!("The server `{server}` is down, so this answer is without it.")
            }));
        }
    }
    remarks
}

/// What tools have to say of their own work, where a model's words cannot be trusted: the time of
/// a reminder, and the replacing of a file that was never read.
fn fine_print(steps: &[Step]) -> impl Iterator<Item = String> {
    let was_read = |path: &str| {
        let is_it = |other: &str| other.ends_with(path) || path.ends_with(other);
        let mut reads = step::finished_calls(steps).filter(|(call, result)| {
            call.name == tool_names::READ && result.outcome == CallOutcome::Worked
        });
        step::read_sources(steps).any(|source| is_it(&source.name))
            || reads.any(|(call, _)| call.arguments["path"].as_str().is_some_and(is_it))
    };
    step::finished_calls(steps).filter_map(move |(call, result)| {
        let must_be_said = match call.name.as_str() {
            tool_names::SCHEDULE => !call.arguments["when"].is_null(),
            tool_names::WRITE => !was_read(call.arguments["path"].as_str()?),
            _ => false,
        };
        result.confirmation.clone().filter(|_| must_be_said)
    })
}
