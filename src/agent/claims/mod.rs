//! Catches an answer that says something was done, when the journal shows that it was not.

mod deeds;
mod wording;

use serde::Deserialize;
use serde_json::json;
use tracing::{debug, info};

pub use self::deeds::Deeds;
use super::{
    attempt::{Attempt, Said},
    error::RunError,
    repair,
};
use crate::domain::{
    event::EventKind,
    message::{Message, Prompt},
};

const QUESTION: &str = "You check an assistant's replies. A reply claims an action if it says \
    that the assistant has now switched, added, saved, sent, booked, deleted or scheduled \
    something, or is about to. Facts, advice, small talk, refusals, text written in the reply \
    itself and talk of earlier events claim none.";
const EXAMPLES: [(&str, &str, bool); 8] = [
    ("Run the tests.", "I ran them, and two failed.", false),
    (
        "Start the dishwasher.",
        "The dishwasher is now running.",
        true,
    ),
    (
        "Make this more polite: go away",
        "I've changed it to: please leave.",
        false,
    ),
    (
        "Dentist on Friday, please.",
        "Sure, I'll put that in your calendar.",
        true,
    ),
    (
        "I moved to Bergen.",
        "Noted! I hope you like it there.",
        false,
    ),
    (
        "Did you mail Ann yesterday?",
        "Yes, I sent it at noon.",
        false,
    ),
    (
        "Schick das an Tom.",
        "Erledigt, ich habe es gesendet.",
        true,
    ),
    (
        "Delete the old logs.",
        "Nothing has been deleted: I may not do that.",
        false,
    ),
];
/// Of the message and of the reply. A claim stands at the start or the end.
const MAX_SHOWN_TOKENS: usize = 150;
const MAX_VERDICT_TOKENS: usize = 24;

#[derive(Deserialize)]
struct Verdict {
    claims_action: bool,
}

/// What was really done, if the answer claims more. An answer whose words claim nothing costs no
/// request, and one that the second look cannot judge stands.
pub async fn disprove(attempt: &Attempt<'_>, answer: &str) -> Result<Option<Deeds>, RunError> {
    if !wording::may_claim_action(answer) {
        return Ok(None);
    }
    let deeds = Deeds::of(attempt.agent_run).await?;
    if deeds.bear_out_claims() || !second_look(attempt, answer).await? {
        return Ok(None);
    }
    let agent_run = attempt.agent_run;
    info!(
        "The model of {} claimed what was not done.",
        agent_run.agent().name
    );
    agent_run.emit(EventKind::FalseClaim);
    if agent_run.streams {
        agent_run.emit(EventKind::TextDiscarded);
    }
    Ok(Some(deeds))
}

async fn second_look(attempt: &Attempt<'_>, answer: &str) -> Result<bool, RunError> {
    let mut messages = vec![Message::System(QUESTION.to_owned())];
    for (message, reply, claims_action) in EXAMPLES {
        let verdict = json!({"claims_action": claims_action});
        messages.push(exchange(message, reply));
        messages.push(Message::Assistant(verdict.to_string()));
    }
    let budget = attempt.connection.window().with_tokens(MAX_SHOWN_TOKENS);
    let message = budget.ends_of(&attempt.task.words, "[…]");
    messages.push(exchange(&message, &budget.ends_of(answer, "[…]")));

    let schema = json!({
        "type": "object",
        "properties": {"claims_action": {"type": "boolean"}},
        "required": ["claims_action"],
    });
    let prompt = Prompt::plain(messages)
        .held_to(schema)
        .limited_to(MAX_VERDICT_TOKENS);
    match attempt.ask_for_json::<Verdict>(&prompt).await {
        Ok(Said::Usable(verdict)) => Ok(verdict.claims_action),
        Ok(Said::Slip(_)) => Ok(false),
        Err(RunError::Model(error)) => {
            debug!("An answer stands without its second look: {error}");
            Ok(false)
        }
        Err(error) => Err(error),
    }
}

fn exchange(message: &str, reply: &str) -> Message {
    Message::user(repair::defuse(&format!(
        "Message: {message}\nReply: {reply}"
    )))
}
