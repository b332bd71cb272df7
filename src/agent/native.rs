//! Native mode: the model is offered its tools, and calls them or answers as it likes.

use super::{
    attempt::{Attempt, Said},
    claims,
    error::RunError,
    guided,
    prompt::PromptPrefix,
    toolset::Toolset,
};
use crate::{
    domain::step::{Reply, Step},
    model::Abilities,
};

pub fn prefix(toolset: &Toolset, abilities: &Abilities) -> PromptPrefix {
    if abilities.tools {
        toolset.native_prefix()
    } else {
        toolset.chat_prefix()
    }
}

pub async fn next_step(attempt: &Attempt<'_>) -> Result<Step, RunError> {
    let prefix = prefix(attempt.toolset, &attempt.connection.abilities);
    match attempt.reply_to(&attempt.prompt(&prefix)).await? {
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

/// The answer, unless it claims what was not done or can only be made up. A model that merely
/// forgot to call is then guided to the call.
async fn truthful(attempt: &Attempt<'_>, answer: Reply) -> Result<Reply, RunError> {
    // A large model that answers without its tools usually has a reason.
    if attempt.connection.abilities.is_small()
        && guided::owes_a_call(attempt)
        && let Some(calls) = guided_calls(attempt).await?
    {
        return Ok(calls);
    }
    let Some(deeds) = claims::disprove(attempt, &answer.text).await? else {
        return Ok(answer);
    };
    if deeds.tried_no_change()
        && let Some(calls) = guided_calls(attempt).await?
    {
        return Ok(calls);
    }
    Ok(Reply::answer(deeds.corrected(&answer.text)))
}

async fn guided_calls(attempt: &Attempt<'_>) -> Result<Option<Reply>, RunError> {
    if !attempt.connection.abilities.tools || !attempt.has_turns_for_a_call() {
        return Ok(None);
    }
    guided::calls_for_request(attempt).await
}
