//! Tools are described in English and matched by their words, so a short message in another
//! language is put into English first. Values for a call still come from the person's own words.

use serde_json::json;

use crate::{
    agent::{
        decide::{
            connection::ModelConnection,
            decision::{self, Decision},
        },
        error::RunError,
    },
    util::text::search_words,
};

/// A longer message is no command, and would take long to write again.
const MAX_MESSAGE_BYTES: usize = 240;
const MAX_TOKENS: usize = 96;
const TRANSLATING: &str = "Put each message into English. Keep names as they are.";
const EXAMPLES: [(&str, &str); 3] = [
    ("Mach das Gartentor zu.", "Close the garden gate."),
    (
        "¿Cuánta agua queda en el tanque Norte?",
        "How much water is left in the tank Norte?",
    ),
    ("Ne nourris pas Rex ce soir.", "Do not feed Rex tonight."),
];

/// English words cost no request. They also stay as they are if the reply cannot be read.
pub async fn of(model: &ModelConnection<'_>, words: &str) -> Result<String, RunError> {
    if words.len() > MAX_MESSAGE_BYTES || search_words::seems_english(words) {
        return Ok(words.to_owned());
    }
    let examples = EXAMPLES.map(|(own, english)| (own.to_owned(), json!({"english": english})));
    let form = decision::form(&json!({"english": {"type": "string"}}));
    let decision = Decision::new("Putting it into English", TRANSLATING, examples);
    let filled = decision::decide(model, &decision.prompt(words, form, MAX_TOKENS)).await?;
    let english = filled["english"]
        .as_str()
        .filter(|it| !it.trim().is_empty());
    Ok(english.unwrap_or(words).to_owned())
}
