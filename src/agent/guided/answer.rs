//! The answer in plain words, from the model or from code.

use itertools::Itertools;

use super::{
    choose::{calls_for_request, has_text_at_hand, prefix, routes},
    worker::{self, ANSWER_NOW},
};
use crate::{
    agent::{
        attempt::{Attempt, Said, Slip},
        claims::{self, Deeds},
        error::RunError,
    },
    domain::step::{self, Reply, Step},
};

const ANSWER_AGAIN: &str = "Answer in plain words.";

/// Has the model answer in plain words. Whatever went wrong is told by code.
pub async fn answer(attempt: &Attempt<'_>, steps: &[Step]) -> Result<Step, RunError> {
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
        Said::Reply(reply) if reply.calls.is_empty() && !worker::is_like_a_call(&reply.text) => {
            reply
        }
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
            if !reply.text.contains(failure) {
                reply.text = format!("{}\n\n({failure})", reply.text);
            }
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
    if !routes(attempt.agent_run)
        && attempt.has_turns_for_a_call()
        && let Some(calls) = calls_for_request(attempt).await?
    {
        return Ok(calls);
    }
    Ok(Reply::answer(deeds.corrected("")))
}
