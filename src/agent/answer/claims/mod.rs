//! Catches an answer that says something was done, when the journal shows that it was not.

mod deeds;
mod wording;

use serde::Deserialize;
use serde_json::json;
use tracing::{debug, info};

pub use self::{deeds::Deeds, wording::may_claim_action};
use crate::{
    agent::{
        decide::{
            attempt::{Attempt, Said},
            repair,
        },
        error::RunError,
    },
    domain::{
        event::EventKind,
        message::{Message, Prompt},
    },
};

/// A small model picks the right label far more often than it answers yes or no rightly.
const QUESTION: &str = "Label each reply of an assistant.
reports_action: it says that it has switched, added, saved, sent, booked, deleted or scheduled \
something, or will
informs: it gives facts, advice or a text
declines: it says that something was not done
chats: small talk";
const CLAIM: &str = "reports_action";
const LABELS: [&str; 4] = [CLAIM, "informs", "declines", "chats"];
/// A message, a reply, and its label.
const EXAMPLES: [(&str, &str, &str); 7] = [
    (
        "Start the dishwasher.",
        "The dishwasher is now running.",
        CLAIM,
    ),
    (
        "Make this more polite: go away",
        "I've changed it to: please leave.",
        "informs",
    ),
    (
        "Dentist on Friday, please.",
        "Sure, I'll put that in your calendar.",
        CLAIM,
    ),
    (
        "I moved to Bergen.",
        "Noted! I hope you like it there.",
        "chats",
    ),
    (
        "Delete the old logs.",
        "Nothing has been deleted.",
        "declines",
    ),
    (
        "Schick das an Tom.",
        "Erledigt, ich habe es gesendet.",
        CLAIM,
    ),
    ("Who runs the club?", "It is now run by Ann.", "informs"),
];
/// Of the message and of the reply. A claim stands at the start or the end.
const MAX_SHOWN_TOKENS: usize = 150;
const MAX_VERDICT_TOKENS: usize = 24;

#[derive(Deserialize)]
struct Verdict {
    reply: String,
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
    for (message, reply, label) in EXAMPLES {
        let verdict = json!({"reply": label});
        messages.push(exchange(message, reply));
        messages.push(Message::Assistant(verdict.to_string()));
    }
    let budget = attempt.connection.window().with_tokens(MAX_SHOWN_TOKENS);
    let message = budget.ends_of(&attempt.task.words, "[…]");
    messages.push(exchange(&message, &budget.ends_of(answer, "[…]")));

    let schema = json!({
        "type": "object",
        "properties": {"reply": {"enum": LABELS}},
        "required": ["reply"],
    });
    let prompt = Prompt::plain(messages)
        .held_to(schema)
        .limited_to(MAX_VERDICT_TOKENS);
    match attempt.ask_for_json::<Verdict>(&prompt).await {
        Ok(Said::Usable(verdict)) => Ok(verdict.reply == CLAIM),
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
