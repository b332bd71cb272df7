//! Lets a job or an alert end with nothing posted.
//!
//! A small model seldom gives the agreed word alone. It wraps it in markup, explains it, or adds it
//! to a real report. An answer that means to be quiet is stored as the bare word.

use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;
use serde_json::json;
use tracing::debug;

use crate::{
    agent::{
        decide::{
            attempt::{Attempt, Said},
            repair,
        },
        error::RunError,
    },
    domain::{
        message::{Message, Prompt},
        run::NO_REPLY,
        step::Step,
    },
};

/// What the model is told after its task.
pub const OFFER: &str = "If there is nothing to report, answer only NO_REPLY.";

/// More words than this beside the agreed one are a report.
const MAX_EXPLANATION_CHARACTERS: usize = 300;
const MAX_VERDICT_TOKENS: usize = 24;
const QUESTION: &str = "Label each report.
news: it tells of a problem, a change or something that was found
nothing: it only says that all is well, that nothing is new, or that no reply is needed";
const NOTHING: &str = "nothing";
const NEWS: &str = "news";
const EXAMPLES: [(&str, &str); 5] = [
    (
        "I checked the page and it has not changed. NO_REPLY",
        NOTHING,
    ),
    (
        "The freezer is at 4 degrees, which is too warm. NO_REPLY",
        NEWS,
    ),
    (
        "Alles läuft normal, daher antworte ich mit NO_REPLY.",
        NOTHING,
    ),
    ("NO_REPLY does not apply: two new flats are listed.", NEWS),
    ("Answer: NO_REPLY", NOTHING),
];

/// The whole answer, once all but its letters are gone.
const BARE_FORMS: [&str; 4] = [
    "noreply",
    "noreplyneeded",
    "noreplynecessary",
    "noreplyrequired",
];
static ANYWHERE: LazyLock<Regex> = LazyLock::new(|| regex(r"(?i)NO\\?_REPLY($|[^@])"));
/// With the marks around it, and set off from the other words.
static AT_AN_END: LazyLock<Regex> = LazyLock::new(|| {
    let word = r#"[*_`"'“(\[<]*NO\\?_REPLY[*_`"'”)\]>]*"#;
    regex(&format!(r"(?i)^{word}[ ]*[\n.!:,(–—-]|{word}[.!。]*$"))
});

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

#[derive(Deserialize)]
struct Verdict {
    report: String,
}

/// Makes an answer that means to be quiet the bare word, and takes the word off a real report.
pub async fn settle(attempt: &Attempt<'_>, step: Step) -> Result<Step, RunError> {
    let Step::Reply(mut reply) = step else {
        return Ok(step);
    };
    if attempt.agent_run.may_stay_quiet() && reply.calls.is_empty() && !reply.cut_off {
        reply.text = if means_to_be_quiet(attempt, &reply.text).await? {
            NO_REPLY.to_owned()
        } else {
            AT_AN_END.replace_all(&reply.text, "").trim().to_owned()
        };
    }
    Ok(Step::Reply(reply))
}

async fn means_to_be_quiet(attempt: &Attempt<'_>, answer: &str) -> Result<bool, RunError> {
    let letters = answer.replace(|c: char| !c.is_alphanumeric(), "");
    if BARE_FORMS.contains(&letters.to_lowercase().as_str()) {
        return Ok(true);
    }
    if !ANYWHERE.is_match(answer) || answer.chars().count() > MAX_EXPLANATION_CHARACTERS {
        return Ok(false);
    }
    let verdict = says_nothing(attempt, answer).await?;
    Ok(verdict.unwrap_or_else(|| AT_AN_END.is_match(answer)))
}

/// The model's second look at the words around the agreed one. None if it cannot be read.
async fn says_nothing(attempt: &Attempt<'_>, answer: &str) -> Result<Option<bool>, RunError> {
    let mut messages = vec![Message::System(QUESTION.to_owned())];
    for (report, label) in EXAMPLES {
        messages.push(Message::user(report));
        messages.push(Message::Assistant(json!({"report": label}).to_string()));
    }
    let schema = json!({
        "type": "object",
        "properties": {"report": {"enum": [NEWS, NOTHING]}},
        "required": ["report"],
    });
    let prompt = Prompt::plain(messages)
        .followed_by(repair::defuse(answer))
        .held_to(schema)
        .limited_to(MAX_VERDICT_TOKENS);
    match attempt.ask_for_json::<Verdict>(&prompt).await {
        Ok(Said::Usable(verdict)) => Ok(Some(verdict.report == NOTHING)),
        Ok(Said::Slip(_)) => Ok(None),
        Err(RunError::Model(error)) => {
            debug!("An answer goes without its second look: {error}");
            Ok(None)
        }
        Err(error) => Err(error),
    }
}
