//! Before a change: is it what the person wants, and do they want it now?

use itertools::Itertools;

use super::{
    Errand, Flow,
    action::Action,
    facts, form, states, subjects, times,
    which::{self, Match},
};
use crate::{
    agent::decide::guided::{joints, tool_fit},
    domain::message::ToolCall,
    tools::remote::naming,
    util::text::terms,
    when::{self, Mention},
};

/// The action, or its twin where the thing has had it already and the person wants it done anew:
/// "restart" for "start".
pub(super) async fn or_anew<'a>(
    errand: &Errand<'a>,
    action: Action<'a>,
    words: &str,
) -> Flow<Action<'a>> {
    let twin_name = format!("re{}", action.name);
    // "Remove" is no second "move", nor "reset" a second "set".
    let takes_more = form::fields(&action)
        .filter(|(.., is_required)| *is_required)
        .count()
        > 1;
    if takes_more || naming::sounds_like_removing(&twin_name) {
        return Ok(action);
    }
    let remote = &errand.attempt.toolset.choices.tools;
    let mut tools = errand.tools.iter();
    let Some(twin) = tools.find(|it| remote.action_of(&it.spec.name) == Some(&twin_name)) else {
        return Ok(action);
    };
    let named = subjects::named_or_recent(errand, words);
    let verb = action.name.split(' ').next().unwrap_or_default();
    let [Match { thing, .. }] = named[..] else {
        return Ok(action);
    };
    if states::is_in(errand, thing, &format!("{verb}ed")).await? != Some(true) {
        return Ok(action);
    }
    let state = states::of(thing).unwrap_or_default();
    errand.ask_whether(&format!(
        "“{}” is {state} already. Shall I re{verb} it?",
        thing.label
    ))?;
    Ok(Action::of(errand, twin))
}

/// A call takes effect at once. So a later time that it has no use for is asked about.
pub(super) fn ask_if_meant_for_later(
    errand: &Errand,
    action: &Action,
    words: &str,
    calls: &[ToolCall],
) -> Flow<()> {
    if !times::fields(action).is_empty() || action.takes_free_text() {
        return Ok(());
    }
    let named = subjects::named_or_recent(errand, words);
    let wording = errand.wording(calls);
    let used = which::stems(&wording);
    // "Lock up for tonight" is for now.
    let is_later = |it: &Mention| {
        it.moment > errand.now
            && it.words.to_lowercase() != "today"
            && !words.contains(&format!("for {}", it.words))
    };
    let is_unused = |it: &Mention| {
        let picks_a_thing =
            |found: &Match| facts::is_on(found.thing, it.moment.date(), &errand.now);
        which::stems(&it.words).is_disjoint(&used) && !named.iter().any(picks_a_thing)
    };
    // In "it is cold tonight, shut the vent", the time is the reason's.
    let is_the_orders = |clause: &&str| {
        let others = &which::stems(clause) - &times::stems_in(errand, clause);
        others.is_empty() || !others.is_disjoint(&used)
    };
    let clauses = joints::clauses(words).filter(is_the_orders);
    let mut mentions = clauses.flat_map(|clause| when::mentions(clause, &errand.now));
    match mentions.find(|it| is_later(it) && is_unused(it)) {
        Some(later) => errand.ask_whether(&format!(
            "You said “{}”, but I can only {wording} now. Shall I?",
            later.words
        )),
        None => Ok(()),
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
    if let Some((label, state)) = named.iter().find_map(|found| as_it_is_wanted(found, words)) {
        return errand.ask_whether(&format!(
            "“{label}” is {state} already. Shall I {} all the same?",
            action.name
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

/// The thing's label and state, if the words want it in that state: "have the pump running".
fn as_it_is_wanted<'a>(found: &Match<'a>, words: &str) -> Option<(&'a str, &'a str)> {
    let state = states::of(found.thing)?;
    let is_the_thing = |stem: &String| found.shared.contains(stem) || which::refers_back(stem);
    let mut pairs = terms::of_text(words).into_iter().tuple_windows();
    pairs
        .any(|(before, word)| is_the_thing(&before) && [word] == terms::of_text(state)[..])
        .then_some((&found.thing.label, state))
}

/// Whether the words are only a thing and a number, which the action takes: "the fan to 3".
fn only_gives_a_level(action: &Action, words: &str, named: &[Match]) -> bool {
    let [found] = named else {
        return false;
    };
    let mut others = Vec::from_iter(&which::stems(words) - &found.shared);
    others.retain(|word| {
        !naming::is_verb(word) && naming::verbs_for(std::slice::from_ref(word)).is_empty()
    });
    let is_a_number = matches!(&others[..], [only] if only.parse::<u32>().is_ok());
    is_a_number
        && action.numbers().count() == 1
        && (found.has_whole_label() || found.shared.is_empty())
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
    let says_to_add = naming::verbs_for(std::slice::from_ref(&verb)).contains(&"add")
        && stems.intersection(&errand.field_of_work()).count() > 1;
    let puts_it_there = (names_a_place || says_to_add) && naming::sounds_like_making(action.name);

    has_its_words
        || carries_on
        || is_described
        || puts_it_there
        || only_gives_a_level(action, words, named)
}
