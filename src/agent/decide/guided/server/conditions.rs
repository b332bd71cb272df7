//! Before a change that has a condition: which words are the condition, and is it met?

use itertools::Itertools;
use serde_json::json;

use super::{Errand, Flow, Stop, facts, states, subjects, which};
use crate::{
    agent::decide::{
        decision::{Classifier, Decision},
        guided::{clauses, joints},
    },
    util::text::{self, search_words, terms},
};

const MAX_SHOWN_FACTS_CHARACTERS: usize = 400;

const HOLDS: &str = "true";
const FAILS: &str = "false";
const CONDITIONS: Classifier = Classifier {
    name: "Checking the condition",
    subject: "condition",
    labels: &[
        (HOLDS, "the facts say that it is so"),
        (FAILS, "the facts say otherwise"),
        ("unknown", "the facts do not say"),
    ],
    examples: &[
        (
            "Facts: tank “North”: level 12%\nCondition: if the north tank is nearly empty",
            HOLDS,
        ),
        (
            "Facts: gate “Yard”: state closed\nCondition: if the yard gate is open",
            FAILS,
        ),
        (
            "Facts: printer “Office”: state idle\nCondition: if it is raining",
            "unknown",
        ),
        (
            "Facts: pump “Well”: state halted\nCondition: if the well pump is off",
            HOLDS,
        ),
        (
            "Facts: oven “Main”: state heating\nCondition: if the oven is off",
            FAILS,
        ),
    ],
};

const CUTTING: &str = "Copy the condition of each message.";
const CUTS: [(&str, &str); 2] = [
    ("If the soil is dry, water the beans.", "If the soil is dry"),
    ("Close the vent when it gets cold", "when it gets cold"),
];

/// The words of the condition, and those of what is to be done.
pub(super) async fn and_request<'w>(
    errand: &Errand<'_>,
    words: &'w str,
) -> Flow<(&'w str, &'w str)> {
    if let Some(found) = clauses::condition(words) {
        return Ok(found);
    }
    let mut cuts = joints::of(words)
        .iter()
        .map(|it| (it.first, it.second))
        .collect_vec();
    if cuts.is_empty() {
        cuts = words
            .match_indices(' ')
            .map(|(at, _)| (&words[..at], &words[at + 1..]))
            .collect();
    }
    let both_ways = cuts
        .into_iter()
        .flat_map(|(first, second)| [(first, second), (second, first)]);
    let both_ways: Vec<_> = both_ways.collect();
    let conditions: Vec<_> = both_ways.iter().map(|(condition, _)| condition).collect();
    let examples =
        CUTS.map(|(message, condition)| (message.to_owned(), json!({"condition": condition})));
    let decision = Decision::new("Finding the condition", CUTTING, examples);
    let picked = decision
        .pick(errand.model(), words, "condition", &conditions)
        .await?;
    Ok(picked.map_or((words, words), |position| both_ways[position]))
}

/// Goes on only if it does. Where the facts do not say, the person is asked.
pub(super) async fn holds(errand: &Errand<'_>, condition: &str, request: &str) -> Flow<()> {
    let english = &errand.in_english(condition).await?;
    let (verdict, facts) = match by_its_state(errand, english, request).await? {
        Some((is_met, facts)) => (Some(if is_met { HOLDS } else { FAILS }), facts),
        None => by_the_facts(errand, condition).await?,
    };
    let shown = text::clip(&facts, MAX_SHOWN_FACTS_CHARACTERS);
    match verdict {
        Some(HOLDS) => Ok(()),
        Some(FAILS) => Err(Stop::saying(format!(
            "That is not so, and I did nothing. I found:\n{shown}"
        ))),
        _ => errand.ask_whether(&format!(
            "I cannot tell whether that is so. Shall I go ahead anyway: {request}"
        )),
    }
}

/// Whether the condition is met, and what shows that. None unless it only says how one thing stands.
async fn by_its_state(
    errand: &Errand<'_>,
    condition: &str,
    request: &str,
) -> Flow<Option<(bool, String)>> {
    let names_a_thing = !which::candidates(errand.known, condition).is_empty();
    let naming = if names_a_thing || !which::refers_back(condition) {
        condition
    } else {
        request
    };
    let named = subjects::named_or_recent(errand, naming);
    let [found] = &named[..] else {
        return Ok(None);
    };
    let Some(word) = search_words::of_text(condition).pop() else {
        return Ok(None);
    };
    let mut others = terms::of_subject(condition)
        .into_iter()
        .filter(|stem| *stem != "unless");
    let says_no_more =
        others.all(|stem| stem == terms::stem(&word) || found.shared.contains(&stem));
    let is_its_subject = !found.telling.is_empty() && !found.shared.contains(&terms::stem(&word));
    let Some(rows) = errand
        .known
        .lookup_of(found.thing)
        .filter(|_| says_no_more && is_its_subject)
    else {
        return Ok(None);
    };
    let is_so = states::is_in(errand, found.thing, &word).await?;
    let facts = facts::line(errand, found.thing, rows);
    Ok(is_so.map(|is_so| (is_so != clauses::is_negated(condition), facts)))
}

/// The model's verdict, and the facts that it went by.
async fn by_the_facts(
    errand: &Errand<'_>,
    condition: &str,
) -> Flow<(Option<&'static str>, String)> {
    let asked = |facts: &str| format!("Facts: {facts}\nCondition: {condition}");
    let mut facts = facts::looked_up(errand, condition);
    let mut verdict = None;
    if !facts.is_empty() {
        verdict = CONDITIONS.label(errand.model(), &asked(&facts)).await?;
    }
    if !matches!(verdict, Some(HOLDS | FAILS)) {
        facts = errand.look(condition).await?;
        verdict = CONDITIONS.label(errand.model(), &asked(&facts)).await?;
    }
    Ok((verdict, facts))
}
