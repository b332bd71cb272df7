//! Before a change: is its condition met, and is it what the person wants?

use itertools::Itertools;
use serde_json::json;

use super::{Errand, Flow, Stop, action::Action, facts, subjects, which};
use crate::{
    agent::decide::{
        decision::{Classifier, Decision},
        guided::{joints, tool_fit},
    },
    util::text::{self, terms},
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
pub(super) async fn condition_and_request<'w>(
    errand: &Errand<'_>,
    words: &'w str,
) -> Flow<(&'w str, &'w str)> {
    let mut cuts = joints::cuts(words);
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
pub(super) async fn condition_holds(
    errand: &Errand<'_>,
    condition: &str,
    request: &str,
) -> Flow<()> {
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

/// An action whose own verb the person has used needs no second look.
pub(super) async fn ask_unless_it_fits(
    errand: &Errand<'_>,
    action: &Action<'_>,
    words: &str,
) -> Flow<()> {
    let named = subjects::named_or_recent(errand, words);
    let nouns = named
        .iter()
        .flat_map(|found| which::stems(&found.thing.noun));
    let nouns: which::Stems = nouns.chain(errand.sorts.clone()).collect();
    let verb = terms::of_subject(words)
        .into_iter()
        .next()
        .unwrap_or_default();
    let is_named = !action.shared.is_subset(&nouns) || action.shared.contains(&verb);
    let carries_on = errand
        .recent
        .calls
        .iter()
        .any(|call| call.name == action.tool.spec.name)
        && which::stems(words)
            .iter()
            .all(|word| named.iter().any(|found| found.shared.contains(word)));
    if is_named || carries_on {
        return Ok(());
    }
    if tool_fit::fits(errand.model(), words, &action.gist()).await? == Some(true) {
        return Ok(());
    }
    let things = named
        .iter()
        .filter(|found| action.slots.iter().any(|slot| slot.takes(found.thing)))
        .take(1)
        .map(|found| format!(" “{}”", found.thing.label))
        .join("");
    errand.ask_whether(&format!(
        "I am not sure that I can do that. The nearest that I have is to {}{things}. Shall I?",
        action.name
    ))
}
