//! Lets a job or an alert end with nothing posted.
//!
//! A small model seldom gives the agreed word alone. It wraps it in markup, explains it, or adds it
//! to a real report. An answer that means to be quiet is stored as the bare word.

use std::sync::LazyLock;

use regex::Regex;

use crate::{
    agent::{
        decide::{connection::ModelConnection, decision::Classifier},
        error::RunError,
    },
    domain::run::NO_REPLY,
};

/// What the model is told after its task.
pub const OFFER: &str = "If there is nothing to report, answer only NO_REPLY.";

/// More words than this beside the agreed one are a report.
const MAX_EXPLANATION_CHARACTERS: usize = 300;
const NOTHING: &str = "nothing";
const NEWS: &str = "news";
const REPORTS: Classifier = Classifier {
    name: "Whether to stay quiet",
    subject: "report",
    labels: &[
        (
            NEWS,
            "it tells of a problem, a change or something that was found",
        ),
        (
            NOTHING,
            "it only says that all is well, that nothing is new, or that no reply is needed",
        ),
    ],
    examples: &[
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
    ],
};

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

/// Makes an answer that means to be quiet the bare word, and takes the word off a real report.
pub async fn settle(model: &ModelConnection<'_>, answer: &str) -> Result<String, RunError> {
    Ok(if means_to_be_quiet(model, answer).await? {
        NO_REPLY.to_owned()
    } else {
        AT_AN_END.replace_all(answer, "").trim().to_owned()
    })
}

async fn means_to_be_quiet(model: &ModelConnection<'_>, answer: &str) -> Result<bool, RunError> {
    let letters = answer.replace(|c: char| !c.is_alphanumeric(), "");
    if BARE_FORMS.contains(&letters.to_lowercase().as_str()) {
        return Ok(true);
    }
    if !ANYWHERE.is_match(answer) || answer.chars().count() > MAX_EXPLANATION_CHARACTERS {
        return Ok(false);
    }
    Ok(match REPORTS.label(model, answer).await? {
        Some(label) => label == NOTHING,
        None => AT_AN_END.is_match(answer),
    })
}
