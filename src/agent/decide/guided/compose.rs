//! The answer: what code has to say of each part, and the model's own words where they are needed.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::{Next, Progress, prefix};
use crate::{
    agent::{
        answer::{self, Verdict, changes::Changes, no_reply},
        decide::{
            attempt::{Attempt, Said, Slip},
            repair,
        },
        error::RunError,
    },
    domain::{
        effect::Effect,
        message::Prompt,
        step::{self, CallOutcome, CallResult, Reply, Step},
        tool_names,
    },
    util::text,
};

const ANSWER_AGAIN: &str = "Answer in plain words.";
const ANSWER_ALL: &str = "Now answer all that I asked briefly, with exact numbers. Where I \
    corrected myself, go by the correction.";
const ANSWER_THIS: &str = "Now answer only this, briefly and from the text above:";
/// A passage is only the best that was found, and a model would fill its gaps.
const ANSWER_FROM_PASSAGES: &str =
    "Now answer only this, briefly and from the text above, or say that it is not there:";
/// Reading more than this a second time takes too long on a CPU.
const MAX_REREAD_TOKENS: usize = 500;
const MAX_QUESTION_CHARACTERS: usize = 300;

/// What a worker's calls come to. Changes and failures are told by code.
pub(super) fn of_calls(progress: Progress) -> Next {
    let results: Vec<_> = progress.steps.iter().filter_map(Step::as_result).collect();
    // What a command printed may be just what was asked for, even if it failed.
    let has_news = |result: &&CallResult| match result.effect {
        Some(Effect::Shell) => result.outcome != CallOutcome::Denied,
        Some(effect) => !effect.changes_something() && !result.outcome.is_failure(),
        None => false,
    };
    let changes = Changes::in_steps(progress.steps);
    let ends_in_a_confirmation = results
        .last()
        .is_some_and(|last| last.confirmation.is_some());
    if results.is_empty() || results.iter().any(has_news) && !ends_in_a_confirmation {
        return Next::Talk;
    }
    if changes.0.is_empty() {
        let reasons = results
            .iter()
            .map(|result| result.text.trim_start_matches("Error: "));
        return Next::Said(format!(
            "I could not find that out. {}",
            reasons.unique().join(" ")
        ));
    }
    Next::Said(changes.account())
}

/// The whole answer, if no part needs the model's words.
pub fn by_code(steps: &[Step]) -> Option<Reply> {
    let said: Option<Vec<_>> = step::said_of_parts(steps).collect();
    said.filter(|said| !said.is_empty())
        .map(|said| Reply::answer(said.join("\n")))
}

pub async fn of_parts(attempt: &Attempt<'_>) -> Result<Step, RunError> {
    let steps = attempt.journal.own_steps();
    if let Some(reply) = by_code(&steps) {
        return Ok(Step::Reply(reply));
    }
    Ok(match in_words(attempt, &prompt(attempt, &steps)).await? {
        Ok(mut reply) => {
            let said = step::said_of_parts(&steps).flatten();
            let whole = said.chain([reply.text.as_str()]).join("\n");
            reply.text = whole;
            Step::Reply(reply)
        }
        Err(correction) => correction,
    })
}

/// The model's words once they are reviewed, or the correction that they earned.
pub async fn in_words(
    attempt: &Attempt<'_>,
    prompt: &Prompt,
) -> Result<Result<Reply, Step>, RunError> {
    static CALL: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"^\{\s*"(calls|tool|result)"\s*:"#).expect("the pattern is valid")
    });
    Ok(match attempt.reply_to(prompt).await? {
        Said::Usable(draft) if draft.calls.is_empty() && !CALL.is_match(&draft.text) => {
            let (Verdict::Answer(reply) | Verdict::Untried(reply)) =
                answer::review(attempt, draft).await?;
            Ok(reply)
        }
        Said::Usable(_) => Err(attempt.correction(&Slip::MalformedCall, ANSWER_AGAIN)),
        Said::Slip(slip) => Err(attempt.correction(&slip, ANSWER_AGAIN)),
    })
}

/// A worker answers best away from its tools and its example, which it would copy. But a long
/// text is in the host's cache after those, and stays there.
fn prompt(attempt: &Attempt, steps: &[Step]) -> Prompt {
    let prefix = prefix(attempt.toolset, attempt.routes());
    let chat = attempt.prompt(&attempt.toolset.chat_prefix());
    let tokens = attempt.connection.window().estimator.prompt(&chat);
    let is_plain_talk = !step::has_calls(steps) && step::said_of_parts(steps).count() <= 1;
    let prompt = if prefix.asks_for_calls() && tokens > MAX_REREAD_TOKENS {
        attempt.prompt(&prefix)
    } else if is_plain_talk && step::read_sources(steps).next().is_none() {
        return chat;
    } else if attempt.routes() {
        chat
    } else {
        let mut bare = attempt.toolset.chat_prefix();
        bare.hides_headings = true;
        attempt.prompt(&bare)
    };
    prompt.followed_by(repair::defuse(&instruction(attempt, steps)))
}

/// The words are said again, or the model would report all that its results hold.
fn instruction(attempt: &Attempt, steps: &[Step]) -> String {
    let said: Vec<_> = step::said_of_parts(steps).collect();
    let parts = step::parts(steps).iter().rev().zip(said.iter().rev());
    let unanswered = parts
        .filter(|(_, said)| said.is_none())
        .map(|(part, _)| part.words.as_str());
    let words = text::one_line(&unanswered.collect_vec().into_iter().rev().join(" "));
    let instruction = if step::has_joined(steps) || words.is_empty() {
        ANSWER_ALL.to_owned()
    } else {
        let opening = if has_searched_documents(steps) {
            ANSWER_FROM_PASSAGES
        } else {
            ANSWER_THIS
        };
        format!("{opening} {}", text::clip(&words, MAX_QUESTION_CHARACTERS))
    };
    with_leave_to_be_quiet(attempt, instruction)
}

fn has_searched_documents(steps: &[Step]) -> bool {
    let prefetched = step::read_sources(steps).map(|source| &source.tool);
    let mut tools = prefetched.chain(step::calls(steps).map(|call| &call.name));
    tools.any(|tool| tool == tool_names::SEARCH_DOCUMENTS)
}

/// A small model follows only its latest instruction.
pub fn with_leave_to_be_quiet(attempt: &Attempt, instruction: String) -> String {
    if attempt.may_stay_quiet() {
        format!("{instruction} {}", no_reply::OFFER)
    } else {
        instruction
    }
}
