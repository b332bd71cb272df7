//! The answer in plain words, from the model or from code.

use super::{
    answer_prompt,
    choose::{calls_for_request, has_text_at_hand, routes},
    worker,
};
use crate::{
    agent::{
        answer::{self, Verdict, changes::Changes},
        decide::attempt::{Attempt, Said, Slip},
        error::RunError,
        moves,
    },
    domain::{
        effect::Effect,
        step::{self, CallOutcome, CallResult, Reply, Step},
    },
};

const ANSWER_AGAIN: &str = "Answer in plain words.";

/// Has the model answer, unless code can say it all. Whatever went wrong is told by code.
pub async fn answer(attempt: &Attempt<'_>, steps: &[Step]) -> Result<Step, RunError> {
    let deeds = Changes::in_steps(steps);
    if let Some(report) = report_by_code(attempt, steps, &deeds) {
        return Ok(Step::Reply(Reply::answer(report)));
    }
    match attempt.reply_to(&answer_prompt::of(attempt, steps)).await? {
        Said::Usable(reply) if reply.calls.is_empty() && !worker::is_like_a_call(&reply.text) => {
            Ok(Step::Reply(truthful(attempt, reply).await?))
        }
        Said::Usable(_) => Ok(attempt.correction(&Slip::MalformedCall, ANSWER_AGAIN)),
        Said::Slip(slip) => Ok(attempt.correction(&slip, ANSWER_AGAIN)),
    }
}

/// The whole answer, where a model could only garble it or make one up.
fn report_by_code(attempt: &Attempt, steps: &[Step], deeds: &Changes) -> Option<String> {
    let finished: Vec<_> = step::finished_calls(steps).collect();
    if finished.is_empty() || !moves::unanswered_words(steps).is_empty() {
        return None;
    }
    if finished.iter().any(|(_, result)| has_output(result)) {
        return if deeds.has_failures() {
            None
        } else {
            confirmations(steps)
        };
    }
    let mut effects = finished.iter().filter_map(|(_, result)| result.effect);
    if !effects.any(Effect::changes_something) && has_text_at_hand(attempt, steps) {
        return None;
    }
    Some(deeds.account()).filter(|account| !account.is_empty())
}

/// What a failed command printed may be just what was asked for.
fn has_output(result: &CallResult) -> bool {
    let is_failed_command =
        result.outcome == CallOutcome::Failed && result.effect == Some(Effect::Shell);
    !result.outcome.is_failure() || is_failed_command
}

/// The tools' own words, if they cover the whole message.
fn confirmations(steps: &[Step]) -> Option<String> {
    if steps
        .iter()
        .filter_map(Step::as_reply)
        .any(|reply| reply.leaves_talk)
    {
        return None;
    }
    let results = steps.iter().filter_map(Step::as_result);
    let sentences = results
        .filter(|result| has_output(result))
        .map(|result| result.confirmation.as_deref());
    Some(sentences.collect::<Option<Vec<_>>>()?.join("\n"))
}

/// A worker that tried no change gets one more chance to. Routing would only come out the same.
async fn truthful(attempt: &Attempt<'_>, answer: Reply) -> Result<Reply, RunError> {
    match answer::review(attempt, answer).await? {
        Verdict::Untried(instead)
            if !routes(attempt.agent_run) && attempt.has_turns_for_a_call() =>
        {
            Ok(calls_for_request(attempt).await?.unwrap_or(instead))
        }
        Verdict::Answer(reply) | Verdict::Untried(reply) => Ok(reply),
    }
}
