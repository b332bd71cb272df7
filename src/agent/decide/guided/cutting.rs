//! Cuts a message into its separate requests. Grammar settles most joints. For the rest, the model
//! can only pick among the person's own words.

use serde_json::json;

use super::{
    clauses::{self, Vocabulary},
    joints::{self, Joint},
    reading::own_words,
    routing::Router,
    server::which,
};
use crate::{
    agent::{
        decide::{connection::ModelConnection, decision::Decision},
        error::RunError,
    },
    domain::reading::Kind,
    util::text::{self, search_words},
};

const MAX_PARTS: usize = 5;
/// A longer message is a text with one request about it.
const MAX_CUT_BYTES: usize = 400;

const CUTTING: &str = "A message may ask for several separate things. Copy its first request. If \
    all of it belongs to one request, copy all of it.";
/// A message, and its first request.
const CUTS: [(&str, &str); 6] = [
    ("Feed the cat and call the plumber.", "Feed the cat"),
    (
        "Pack socks and shirts for the trip.",
        "Pack socks and shirts for the trip.",
    ),
    (
        "We are out of salt. Is it going to rain?",
        "We are out of salt.",
    ),
    (
        "The soup is ready. Take it off the stove.",
        "The soup is ready. Take it off the stove.",
    ),
    (
        "Look up the train times, then tell Ann.",
        "Look up the train times",
    ),
    ("Invite Ann. No, I mean Bo.", "Invite Ann. No, I mean Bo."),
];

/// What grammar says of a joint.
#[derive(Debug, PartialEq, Eq)]
enum Seam {
    /// It is inside one request.
    None,
    /// What follows may be a request, or more of this one.
    Possible,
    /// What follows reads like a request, which may yet belong to this one.
    Likely,
    Certain,
}

pub async fn requests(router: &Router<'_>, message: &str) -> Result<Vec<String>, RunError> {
    let has_text_in_it =
        message.len() > MAX_CUT_BYTES || message.contains("```") || own_words(message) != message;
    if has_text_in_it || router.taught_for(message).is_some() {
        return Ok(vec![message.to_owned()]);
    }
    let mut parts = vec![message.trim().to_owned()];
    let mut position = 0;
    while position < parts.len() && parts.len() < MAX_PARTS {
        match cut(router, &parts[position]).await?.map(sides) {
            Some(sides) => drop(parts.splice(position..=position, sides)),
            None => position += 1,
        }
    }
    Ok(parts)
}

/// A condition that opens a sentence holds for all of its requests.
fn sides(joint: Joint) -> [String; 2] {
    let condition = clauses::condition(joint.first).map(|(condition, _)| condition);
    let second = match condition.filter(|it| joint.first.starts_with(it)) {
        Some(condition) if !joint.ends_a_sentence() => format!("{condition}, {}", joint.second),
        _ => joint.second.to_owned(),
    };
    [joint.first.to_owned(), second]
}

async fn cut<'a>(router: &Router<'_>, words: &'a str) -> Result<Option<Joint<'a>>, RunError> {
    let joints = joints::of(words);
    if joints.is_empty() || has_a_foreign_condition(router, words).await? {
        return Ok(None);
    }
    let vocabulary = vocabulary(router);
    let (seams, joints): (Vec<_>, Vec<_>) = joints
        .into_iter()
        .map(|joint| (seam(&joint, &vocabulary), joint))
        .filter(|(seam, _)| *seam != Seam::None)
        .unzip();
    let last_with = |wanted| Some(joints[seams.iter().rposition(|it| *it == wanted)?]);
    if let Some(certain) = last_with(Seam::Certain) {
        return Ok(Some(certain));
    }
    if let Some(likely) = last_with(Seam::Likely)
        && is_routed_apart(router, &likely).await?
    {
        return Ok(Some(likely));
    }
    picked(&router.attempt.connection, words, &joints).await
}

/// Only in English does grammar show where a condition ends.
async fn has_a_foreign_condition(router: &Router<'_>, words: &str) -> Result<bool, RunError> {
    let english = router.in_english(words).await?;
    Ok(english != words && clauses::condition(&english).is_some())
}

fn vocabulary(router: &Router) -> Vocabulary {
    let handlers = router.handlers.iter();
    let with_servers = handlers.clone().filter(|it| it.has_servers);
    Vocabulary {
        verbs: handlers.flat_map(|it| it.verbs.clone()).collect(),
        described: with_servers
            .flat_map(|it| which::stems(&it.line()))
            .collect(),
    }
}

fn seam(joint: &Joint, vocabulary: &Vocabulary) -> Seam {
    let before = joint.clause_before();
    if joint.is_unmarked() && vocabulary.ends_in_an_errand(before) {
        return Seam::Possible;
    }
    // Cut from its condition, a request would be carried out in any case.
    let is_next_order = vocabulary.is_order(before) && vocabulary.is_order(joint.second);
    if clauses::ends_in_a_condition(before) && !joint.ends_a_sentence() && !is_next_order {
        return Seam::None;
    }
    if joint.is_between_like_orders() {
        return Seam::Certain;
    }
    let is_comma = !joint.ends_a_sentence() && !joint.has_conjunction();
    if !search_words::seems_english(&format!("{} {}", joint.first, joint.second)) {
        return if is_comma {
            Seam::Possible
        } else {
            Seam::Likely
        };
    }

    let after_a_question = joint.first.ends_with('?');
    let after_a_request = after_a_question || vocabulary.is_order(before);
    let is_order = if is_comma {
        vocabulary.has_a_known_verb(joint.second)
    } else {
        vocabulary.is_order(joint.second)
    };
    let is_question = joint.second.ends_with('?') && !clauses::is_an_object(joint.second);
    // "Write a verse and make it rhyme" is one request.
    let carries_on = which::refers_back(joint.clause_after()) && !joint.says_then();
    let is_own_order = is_order && (!carries_on || after_a_question);
    // "Halve the recipe. How much flour?" is one request.
    let stands_apart = if after_a_question {
        !carries_on
    } else {
        vocabulary.has_a_known_verb(before)
    };
    let is_own_question = is_question && joint.ends_a_sentence() && stands_apart;
    if after_a_request && (is_own_order || is_own_question) {
        Seam::Certain
    } else if is_comma || joint.has_conjunction() && clauses::is_an_object(joint.second) {
        Seam::None
    } else if is_order && (after_a_request || joint.has_conjunction())
        || is_question && after_a_request
    {
        Seam::Likely
    } else {
        Seam::Possible
    }
}

/// Whether the sides are for different handlers, or are a change and a question for one server.
/// A small model that copies tends to copy all, but it routes well.
async fn is_routed_apart(router: &Router<'_>, joint: &Joint<'_>) -> Result<bool, RunError> {
    let handlers = &router.handlers;
    if !handlers.iter().any(|handler| handler.has_servers) && handlers.len() <= 2 {
        return Ok(false);
    }
    let mut sides = Vec::new();
    for side in [joint.first, joint.second] {
        let (handler, kind) = router.route(side, None).await?;
        let is_a_fallback = handler.name == handlers[0].name || handler.is_catch_all();
        if is_a_fallback || !matches!(kind, Kind::Question | Kind::Request) {
            return Ok(false);
        }
        sides.push((&handler.name, handler.has_servers.then_some(kind)));
    }
    Ok(sides[0] != sides[1])
}

async fn picked<'a>(
    model: &ModelConnection<'_>,
    words: &str,
    joints: &[Joint<'a>],
) -> Result<Option<Joint<'a>>, RunError> {
    let whole = text::one_line(words);
    let firsts = joints.iter().map(|joint| text::one_line(joint.first));
    let choices: Vec<_> = firsts.chain([whole.clone()]).collect();
    let examples = CUTS.map(|(message, first)| (message.to_owned(), json!({"first": first})));
    let decision = Decision::new("Cutting the message", CUTTING, examples);
    let picked = decision.pick(model, &whole, "first", &choices).await?;
    Ok(picked.and_then(|position| joints.get(position).copied()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn grammar_settles_plain_joints_and_leaves_the_rest() {
        let vocabulary = Vocabulary {
            verbs: which::stems("water switch"),
            described: which::stems("seeds"),
        };
        for (message, expected) in [
            ("Water peas and cover the kale", Seam::Certain),
            (
                "Could you water peas, and put kale on the list?",
                Seam::Certain,
            ),
            ("Lock the shed, switch on the pump", Seam::Certain),
            ("Add kale to seeds and water the peas", Seam::Certain),
            ("Set the lamp to red and water the peas", Seam::Certain),
            ("Water the peas, then cover them", Seam::Certain),
            ("Water the peas.\nIs it warm?", Seam::Certain),
            (
                "When is the fair? Remind me a day before it.",
                Seam::Certain,
            ),
            ("pump on and the fan off", Seam::Certain),
            ("Water the peas and make a note of that", Seam::Likely),
            ("Halve the recipe. How much flour?", Seam::Likely),
            ("Gieß die Erbsen und schließ das Tor", Seam::Likely),
            ("Remind me to feed Rex and water the peas", Seam::Possible),
            (
                "Remind me to switch heat on and the fan off",
                Seam::Possible,
            ),
            ("Sow peas and kale today", Seam::Possible),
            ("The peas are dry. Water them.", Seam::Possible),
            (
                "If the pump is on and the fan is off, water peas",
                Seam::None,
            ),
            ("If it is dry then water the peas", Seam::None),
            ("Water the peas if it is dry and staying warm", Seam::None),
            (
                "Water the peas if it is dry and shut the vent",
                Seam::Certain,
            ),
            ("Water the peas and the kale", Seam::None),
            ("Water the peas, behind the shed", Seam::None),
            ("Water the peas, I like them", Seam::None),
            ("The peas are dry, water them", Seam::None),
            ("Water the peas, they look dry", Seam::None),
        ] {
            let joint = joints::of(message)[0];
            assert_eq!(seam(&joint, &vocabulary), expected, "{message}");
        }
    }

    #[test]
    fn a_condition_holds_for_each_request_of_its_sentence() {
        let last_sides = |message| sides(*joints::of(message).last().unwrap());
        assert_eq!(
            last_sides("If it is dry, water peas and shut the vent")[1],
            "If it is dry, shut the vent"
        );
        assert_eq!(
            last_sides("If it is dry, water peas. Shut the vent")[1],
            "Shut the vent"
        );
    }
}
