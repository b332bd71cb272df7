//! Cuts a message into its separate requests. The model can only pick among the person's own words.

use serde_json::json;

use super::{joints, reading::own_words, routing::Router};
use crate::{
    agent::{
        decide::{
            connection::ModelConnection,
            decision::{Classifier, Decision},
        },
        error::RunError,
    },
    domain::reading::Kind,
    util::text,
};

const MAX_PARTS: usize = 5;
/// A longer message is a text with one request about it.
const MAX_CUT_BYTES: usize = 400;

const CUTTING: &str = "A message may ask for several separate things. Copy its first request. If \
    all of it belongs to one request, copy all of it.";
/// A message, and its first request.
const CUTS: [(&str, &str); 8] = [
    ("Feed the cat and call the plumber.", "Feed the cat"),
    (
        "Pack socks and shirts for the trip.",
        "Pack socks and shirts for the trip.",
    ),
    (
        "The soup is ready, take it off the stove.",
        "The soup is ready, take it off the stove.",
    ),
    ("Wash the car. Is it going to rain?", "Wash the car."),
    (
        "When the paint is dry, hang the picture.",
        "When the paint is dry, hang the picture.",
    ),
    (
        "Look up the train times, then tell Ann.",
        "Look up the train times",
    ),
    ("Invite Ann. No, I mean Bo.", "Invite Ann. No, I mean Bo."),
    (
        "Cancel the taxi and the hotel bookings.",
        "Cancel the taxi and the hotel bookings.",
    ),
];

const ANOTHER_TASK: &str = "task";
const SECONDS: Classifier = Classifier {
    name: "Relating two parts",
    subject: "second",
    labels: &[
        (
            ANOTHER_TASK,
            "it asks for another thing to be done or found out",
        ),
        ("detail", "it continues or explains the first"),
    ],
    examples: &[
        (
            "First: Feed the cat\nSecond: call the plumber.",
            ANOTHER_TASK,
        ),
        ("First: Pack socks\nSecond: shirts for the trip.", "detail"),
        (
            "First: Empty the bin\nSecond: order a new liner for it",
            ANOTHER_TASK,
        ),
        (
            "First: Cancel the taxi\nSecond: the hotel bookings.",
            "detail",
        ),
    ],
};

pub async fn requests<'a>(router: &Router<'_>, message: &'a str) -> Result<Vec<&'a str>, RunError> {
    let has_text_in_it =
        message.len() > MAX_CUT_BYTES || message.contains("```") || own_words(message) != message;
    if has_text_in_it || router.taught_for(message).is_some() {
        return Ok(vec![message]);
    }
    let mut parts = Vec::new();
    let mut rest = message.trim();
    while parts.len() + 1 < MAX_PARTS {
        let picked = picked_cut(&router.attempt.connection, rest).await?;
        let mut cut = picked.or_else(|| joints::between_orders(rest));
        if cut.is_none() {
            cut = cut_between_handlers(router, rest).await?;
        }
        let Some((first, after)) = cut else {
            break;
        };
        parts.push(first);
        rest = after;
    }
    parts.push(rest);
    Ok(parts)
}

async fn picked_cut<'a>(
    model: &ModelConnection<'_>,
    words: &'a str,
) -> Result<Option<(&'a str, &'a str)>, RunError> {
    let cuts = joints::cuts(words);
    let whole = text::one_line(words);
    let firsts = cuts.iter().map(|(first, _)| text::one_line(first));
    let choices: Vec<_> = firsts.chain([whole.clone()]).collect();
    let examples = CUTS.map(|(message, first)| (message.to_owned(), json!({"first": first})));
    let decision = Decision::new("Cutting the message", CUTTING, examples);
    let picked = decision.pick(model, &whole, "first", &choices).await?;
    Ok(picked.and_then(|position| cuts.get(position).copied()))
}

/// A small model that copies tends to copy all. So the last "and" gets a second look, and is a cut
/// where its two sides are for different handlers.
async fn cut_between_handlers<'a>(
    router: &Router<'_>,
    words: &'a str,
) -> Result<Option<(&'a str, &'a str)>, RunError> {
    let handlers = &router.handlers;
    let Some((first, second)) = joints::last_conjunction(words).filter(|_| handlers.len() > 2)
    else {
        return Ok(None);
    };
    let sides = format!("First: {first}\nSecond: {second}");
    if SECONDS.label(&router.attempt.connection, &sides).await? != Some(ANOTHER_TASK) {
        return Ok(None);
    }
    let mut names = Vec::new();
    for side in [first, second] {
        let (handler, kind) = router.route(side, None).await?;
        if handler.name == handlers[0].name || !matches!(kind, Kind::Question | Kind::Request) {
            return Ok(None);
        }
        names.push(&handler.name);
    }
    Ok((names[0] != names[1]).then_some((first, second)))
}
