//! The things that a part of a message is about.

use itertools::Itertools;

use super::{
    Errand, Flow, Stop,
    action::{Action, narrow},
    search::Search,
    slots::Slot,
    which::{self, Match, Stems},
};
use crate::{
    agent::{decide::guided::joints, team::toolset::OfferedTool},
    domain::thing::Thing,
    tools::remote::{lookup::MAX_HOLDERS, naming},
};

/// The things that the words name. Failing that, those of the rest of the message, or of the last
/// exchange if the words name no sort either.
pub(super) fn named_or_recent<'a>(errand: &Errand<'a>, words: &str) -> Vec<Match<'a>> {
    let named = which::closest(which::candidates(errand.known, words));
    if !named.is_empty() {
        return named;
    }
    let referred = referred_to(errand, words, |_| true);
    referred
        .into_iter()
        .map(|thing| Match::of(thing, &Stems::new()))
        .collect()
}

/// What "it" or "that" stands for.
pub(super) fn referred_to<'a>(
    errand: &Errand<'a>,
    words: &str,
    fits: impl Fn(&Thing) -> bool,
) -> Vec<&'a Thing> {
    let named_in = |text: &str| {
        let mut found = which::candidates(errand.known, text);
        found.retain(|it| !it.telling.is_empty() && fits(it.thing));
        which::closest(found)
            .into_iter()
            .map(|it| it.thing)
            .collect_vec()
    };
    let message = errand.whole_message();
    let before = message.find(words).map_or("", |start| &message[..start]);
    let mut touched = errand.recent.touched(errand.known);
    touched.retain(|thing| fits(thing));
    // A listing has touched them all.
    let spoken_of = named_in(&errand.recent.message);
    if touched.len() > 1 && !spoken_of.is_empty() && errand.has_only_read_last() {
        touched.clear();
    }
    let sources = [
        named_in(before),
        touched,
        spoken_of,
        named_in(&errand.recent.answer),
    ];
    sources
        .into_iter()
        .find(|things| !things.is_empty())
        .unwrap_or_default()
}

/// The things that the action is to be about. None if it takes none, or the words are to name one
/// that is not known.
pub(super) async fn of<'a>(
    errand: &Errand<'a>,
    action: &Action<'a>,
    words: &str,
) -> Flow<Vec<&'a Thing>> {
    let Some(slot) = action.slots.first() else {
        return Ok(Vec::new());
    };
    let only_reads = action.tool.tool.seems_to_read();
    let fitting: Vec<_> = errand
        .known
        .things()
        .filter(|thing| slot.takes(thing))
        .collect();
    if fitting.is_empty() {
        return list_first(errand, slot, words).await.map(|()| Vec::new());
    }
    let own_sort = which::stems(&naming::noun(action.name));
    if only_reads && slot.is_required && errand.holds_others(fitting[0]) && own_sort != slot.sorts {
        return Ok(to_look_into(errand, fitting, words));
    }
    let items = joints::items(words);
    let mut subjects = Vec::<&Thing>::new();
    for item in &items {
        // "The hall and porch lamps" says only once what they are.
        let sort = &which::stems(words) & &errand.sorts;
        let item = format!("{item} {}", sort.iter().join(" "));
        let search = Search {
            errand,
            action,
            slot,
            words: if items.len() > 1 { &item } else { words },
            fitting: &fitting,
        };
        let mut found = search.named();
        if only_reads && !slot.is_required {
            found.retain(|it| !it.telling.is_empty());
            subjects.extend(
                which::closest(found)
                    .into_iter()
                    .exactly_one()
                    .ok()
                    .map(|it| it.thing)
                    .filter(|_| items.len() == 1),
            );
        } else if items.len() == 1
            || found.iter().any(|it| !it.telling.is_empty())
            || !action.takes_free_text()
        {
            subjects.extend(search.settle(found, words).await?);
        }
    }
    if subjects.is_empty() && items.len() > 1 && !only_reads {
        let search = Search {
            errand,
            action,
            slot,
            words,
            fitting: &fitting,
        };
        subjects = search.settle(search.named(), words).await?;
    }
    Ok(subjects
        .into_iter()
        .unique_by(|thing| std::ptr::from_ref(*thing))
        .collect())
}

/// The calendars or the like that the words name. If they name none, each is looked into.
fn to_look_into<'a>(errand: &Errand<'a>, holders: Vec<&'a Thing>, words: &str) -> Vec<&'a Thing> {
    let stems = which::stems(words);
    let mut holders = holders.into_iter().unique_by(|it| &it.id).collect_vec();
    narrow(&mut holders, |it| !Match::of(it, &stems).telling.is_empty());
    errand.prefer_own_holders(&mut holders);
    holders.truncate(MAX_HOLDERS);
    holders
}

/// An id cannot be filled in from words, so its things are listed first where a tool can do that.
async fn list_first(errand: &Errand<'_>, slot: &Slot, words: &str) -> Flow<()> {
    let lists_them = |tool: &&&OfferedTool| {
        let noun = which::stems(&naming::noun(&tool.spec.name));
        tool.tool.seems_to_read()
            && naming::sounds_like_listing(&tool.spec.name)
            && !noun.is_disjoint(&slot.sorts)
    };
    let Some(tool) = errand
        .tools
        .iter()
        .find(lists_them)
        .filter(|_| slot.wants_id && slot.is_required)
    else {
        return Ok(());
    };
    let listing = Action::of(errand, tool);
    if listing
        .slots
        .first()
        .is_some_and(|own| own.sorts == slot.sorts)
    {
        return Ok(());
    }
    // The day that the words give may be where the thing is to go.
    let calls = Box::pin(errand.calls_for(&listing, "")).await?;
    errand.results_of(calls)?;
    if words.contains(|c: char| c.is_ascii_digit()) {
        return Ok(());
    }
    Err(Stop::saying(format!(
        "I found no {}, so I did nothing.",
        naming::noun(&tool.spec.name)
    )))
}
