//! Native mode: the model is offered its tools, and calls them or answers as it likes.

use super::{
    attempt::{Attempt, Said},
    guided, repair,
};
use crate::{
    agent::{
        answer::{self, Verdict},
        calls::delegation_tools::asked_agent,
        error::RunError,
        prompt::render::PromptPrefix,
        team::toolset::Toolset,
    },
    domain::{
        message::{Prompt, ToolCall},
        step::{self, Reply, Step},
        tool_names,
    },
    model::Abilities,
    util::text,
};

const GO_ON: &str = "Ignore results that are beside the point. Use the earlier text, or what you \
    know, and give the exact facts. My message was:";
const MAX_QUESTION_CHARACTERS: usize = 300;

pub fn prefix(toolset: &Toolset, abilities: &Abilities) -> PromptPrefix {
    if abilities.tools {
        toolset.native_prefix()
    } else {
        toolset.chat_prefix()
    }
}

pub async fn next_step(attempt: &Attempt<'_>) -> Result<Step, RunError> {
    let prefix = prefix(attempt.toolset, &attempt.connection.abilities);
    let prompt = with_the_question_again(attempt, attempt.prompt(&prefix));
    match attempt.reply_to(&prompt).await? {
        Said::Usable(reply) if reply.calls.is_empty() => {
            Ok(Step::Reply(truthful(attempt, reply).await?))
        }
        Said::Usable(reply) => Ok(Step::Reply(reply)),
        Said::Slip(slip) => {
            // Told to "call one or answer", a small model always calls.
            let advice = format!(
                "{} If you have enough, now give me the answer in your own words.",
                attempt.toolset.valid_tools()
            );
            Ok(attempt.correction(&slip, &advice))
        }
    }
}

/// After a search that found something else, a small model talks about that, and forgets both the
/// question and the text that came with it.
fn with_the_question_again(attempt: &Attempt, prompt: Prompt) -> Prompt {
    let steps = attempt.journal.own_steps();
    let searches = [tool_names::WEB_SEARCH, tool_names::SEARCH_DOCUMENTS];
    let is_search = |call: &ToolCall| searches.contains(&call.name.as_str());
    let has_only_searched = step::calls(&steps).all(is_search)
        && steps.last().is_some_and(|step| step.as_result().is_some());
    if !attempt.connection.abilities.is_small() || !has_only_searched {
        return prompt;
    }
    let words = text::clip(
        &text::one_line(&attempt.task.words),
        MAX_QUESTION_CHARACTERS,
    );
    prompt.followed_by(repair::defuse(&format!("{GO_ON} {words}")))
}

/// The answer, unless it claims what was not done or can only be made up. A model that merely
/// forgot to call is then guided to the call.
async fn truthful(attempt: &Attempt<'_>, answer: Reply) -> Result<Reply, RunError> {
    if attempt.connection.abilities.is_small()
        && let Some(calls) = calls_that_a_small_model_skipped(attempt, &answer).await?
    {
        return Ok(calls);
    }
    match answer::review(attempt, answer).await? {
        Verdict::Untried(instead) if may_call(attempt) => {
            Ok(guided::calls_for_request(attempt).await?.unwrap_or(instead))
        }
        Verdict::Answer(reply) | Verdict::Untried(reply) => Ok(reply),
    }
}

/// A small model answers without looking, and reports a whole message as done after half of it. A
/// large one is spared these requests.
async fn calls_that_a_small_model_skipped(
    attempt: &Attempt<'_>,
    answer: &Reply,
) -> Result<Option<Reply>, RunError> {
    if !may_call(attempt) {
        return Ok(None);
    }
    if guided::owes_a_call(attempt) {
        return guided::calls_for_request(attempt).await;
    }
    let has_delegated =
        step::calls(&attempt.journal.own_steps()).any(|call| asked_agent(call).is_some());
    if has_delegated && answer::may_claim_action(&answer.text) {
        return guided::forgotten_calls(attempt).await;
    }
    Ok(None)
}

fn may_call(attempt: &Attempt) -> bool {
    attempt.connection.abilities.tools && attempt.has_turns_for_a_call()
}
