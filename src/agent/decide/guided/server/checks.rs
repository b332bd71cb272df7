//! Before a change: is its condition met, and is it what the person wants?

use serde_json::json;

use super::{
    Errand, Flow, Stop,
    action::Action,
    facts, subjects,
    which::{self, Match},
};
use crate::{
    agent::decide::{
        decision::{Classifier, Decision},
        guided::{joints, tool_fit},
    },
    tools::remote::naming,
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

/// Goes on only if the action is what the person wants. In doubt they are asked.
pub(super) async fn ask_unless_it_fits(
    errand: &Errand<'_>,
    action: &Action<'_>,
    words: &str,
) -> Flow<()> {
    let named = subjects::named_or_recent(errand, words);
    if is_named(errand, action, words, &named) {
        return Ok(());
    }
    if let Some(twin) = named.iter().find(|found| would_double(action, found)) {
        let label = &twin.thing.label;
        return errand.ask_whether(&format!(
            "There is “{label}” already. Shall I make another?"
        ));
    }
    if tool_fit::fits(errand.model(), words, &action.gist()).await? == Some(true) {
        return Ok(());
    }
    let mut taken = named
        .iter()
        .filter(|found| action.slots.iter().any(|slot| slot.takes(found.thing)));
    let thing = taken
        .next()
        .map(|found| format!(" “{}”", found.thing.label));
    errand.ask_whether(&format!(
        "I am not sure that I can do that. The nearest that I have is to {}{}. Shall I?",
        action.name,
        thing.unwrap_or_default()
    ))
}

/// Words that name a thing in full are mostly about that thing, and not a wish for one more.
fn would_double(action: &Action, found: &Match) -> bool {
    naming::sounds_like_making(action.name)
        && naming::noun(action.name) == found.thing.noun
        && found.has_whole_label()
}

/// Whether the words themselves say that it is this action, so that it needs no second look.
fn is_named(errand: &Errand, action: &Action, words: &str, named: &[Match]) -> bool {
    let stems = which::stems(words);
    let verb = terms::of_subject(words)
        .into_iter()
        .next()
        .unwrap_or_default();
    let nouns = named.iter().flat_map(|it| which::stems(&it.thing.noun));
    let nouns: which::Stems = nouns.chain(errand.sorts.clone()).collect();
    let has_its_words = !action.shared.is_subset(&nouns) || action.shared.contains(&verb);

    let mut last_calls = errand.recent.calls.iter();
    let only_names_things = stems
        .iter()
        .all(|word| named.iter().any(|found| found.shared.contains(word)));
    let carries_on = only_names_things && last_calls.any(|call| call.name == action.tool.spec.name);

    // The owner's description may have a verb that the server's lacks.
    let is_described = errand.field_of_work().contains(&verb)
        && !nouns.contains(&verb)
        && named.iter().any(|found| !found.telling.is_empty());

    let of_the_agent = which::stems(&errand.attempt.agent.name);
    let names_a_place = of_the_agent.len() > 1 && of_the_agent.is_subset(&stems)
        || named.iter().any(|found| errand.holds_others(found.thing));
    let puts_it_there = names_a_place && naming::sounds_like_making(action.name);

    has_its_words || carries_on || is_described || puts_it_there
}
