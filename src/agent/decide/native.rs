//! Native mode: the model is offered its tools, and calls them or answers as it likes.

use futures_util::FutureExt;

use super::{
    attempt::{Attempt, Said},
    guided,
};
use crate::{
    agent::{
        answer::{self, Verdict},
        error::RunError,
        prompt::render::PromptPrefix,
        team::toolset::Toolset,
    },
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
    let prompt = attempt.prompt(&prefix);
    match attempt.reply_to(&prompt).await? {
        Said::Usable(reply) if reply.calls.is_empty() => reviewed(attempt, reply).await,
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

/// A model that reports a change without its call is guided to the call, and so is one that gives
/// up after a wrong guess.
async fn reviewed(attempt: &Attempt<'_>, draft: Reply) -> Result<Step, RunError> {
    let may_call = attempt.connection.abilities.tools && attempt.has_turns_for_a_call();
    if may_call
        && attempt.connection.abilities.follows_schemas()
        && let Some(step) = guided::rescue::step(attempt).boxed().await?
    {
        attempt.withdraw_shown_text();
        return Ok(step);
    }
    match answer::review(attempt, draft).await? {
        Verdict::Untried(instead) if may_call => Ok(guided::step_without_talk(attempt)
            .await?
            .unwrap_or(Step::Reply(instead))),
        Verdict::Answer(reply) | Verdict::Untried(reply) => Ok(Step::Reply(reply)),
    }
}
