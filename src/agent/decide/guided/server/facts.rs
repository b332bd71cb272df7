//! What a model is shown of a read: the rows that matter, as short lines, with times in words.

use itertools::Itertools;
use jiff::{
    Timestamp, ZonedDateTime,
    civil::{Date, DateTime},
};

use super::{
    Errand, states, subjects,
    which::{self, Match},
};
use crate::{
    agent::decide::{guided::compose, repair},
    domain::{
        message::{Prompt, ToolCall},
        step::CallResult,
        thing::Thing,
    },
    tools::remote::{
        Things,
        content::{self, Content},
        naming,
    },
    when,
};

const MAX_ROWS: usize = 30;
const MAX_LOOKED_UP: usize = 3;

/// The results' rows that the words name, or all of them. A result without rows stays as it is.
pub(super) fn that_matter(
    errand: &Errand,
    words: &str,
    results: &[(&ToolCall, &CallResult)],
) -> String {
    let mut facts = results.iter().map(|(call, result)| {
        let mut content = Content::default();
        let sent = result.sent.as_deref().unwrap_or(&result.text);
        match content::as_json(sent) {
            Some(value) => content.add_json(value),
            None => content.add_text(sent),
        }
        let things = Things::of(&content, &naming::noun(&call.name)).all;
        let is_all_rows =
            things.len() == content.rows().count() + usize::from(content.record.is_some());
        if things.is_empty() || !is_all_rows || result.outcome.is_failure() {
            return format!(
                "{}: {}",
                result.wording.as_deref().unwrap_or_default(),
                result.text
            );
        }
        lines(errand, words, &things)
    });
    facts.join("\n")
}

/// What this moment's lookups say of the few things that the words name.
pub(super) fn looked_up(errand: &Errand, words: &str) -> String {
    let mut named = which::closest(which::candidates(errand.known, words));
    named.retain(|found| !found.telling.is_empty());
    let fresh = named.iter().filter_map(|found| {
        Some(line(
            errand,
            found.thing,
            errand.known.lookup_of(found.thing)?,
        ))
    });
    let lines: Vec<_> = fresh.collect();
    if lines.len() > MAX_LOOKED_UP {
        String::new()
    } else {
        lines.join("\n")
    }
}

fn lines(errand: &Errand, words: &str, all: &[Thing]) -> String {
    let stems = which::stems(words);
    let mut matches: Vec<_> = all.iter().map(|thing| Match::of(thing, &stems)).collect();
    let days: Vec<_> = when::mentions(words, &errand.now)
        .into_iter()
        .filter(|it| it.has_day)
        .collect();
    let first_day = days.iter().map(|it| it.moment.date()).min();
    let last_day = days.iter().map(|it| it.moment.date()).max();
    let is_on_those_days = |found: &Match| {
        days_of(found.thing, &errand.now).any(|day| Some(day) >= first_day && Some(day) <= last_day)
    };
    super::action::narrow(&mut matches, is_on_those_days);
    if matches.iter().any(|found| !found.shared.is_empty()) {
        let is_list = matches
            .iter()
            .any(|found| found.telling.is_empty() || which::means_several(words, found));
        let has_trait = matches.iter().any(Match::has_whole_trait);
        matches.retain(|found| !found.shared.is_empty());
        matches = if is_list && !has_trait {
            which::best(matches)
        } else {
            which::closest(matches)
        };
    } else if stems.len() <= 2 {
        let referred = subjects::named_or_recent(errand, words);
        super::action::narrow(&mut matches, |found| {
            referred
                .iter()
                .any(|it| it.thing.label == found.thing.label)
        });
    }

    let rows = matches
        .iter()
        .take(MAX_ROWS)
        .map(|found| line(errand, found.thing, all));
    let shown = rows.chain(states_in_words(&matches)).join("\n");
    match matches.len().saturating_sub(MAX_ROWS) {
        0 => shown,
        more => format!("{shown}\n({more} more are left out.)"),
    }
}

/// A small model overlooks a state among a row's other fields, and the one row whose state is not
/// like the others'.
fn states_in_words(matches: &[Match]) -> Option<String> {
    let state = |found: &Match<'_>| states::of(found.thing).map(str::to_owned);
    if let [only] = matches {
        return Some(format!("“{}” is {}.", only.thing.label, state(only)?));
    }
    let counts = matches.iter().map(state).counts();
    let (usual, count) = counts.into_iter().max_by_key(|(_, count)| *count)?;
    let usual = usual.filter(|_| count < matches.len() && 3 * count > 2 * matches.len())?;
    let odd = matches
        .iter()
        .filter(|found| state(found).as_ref() != Some(&usual));
    let mut odd = odd.take(MAX_LOOKED_UP).map(|found| {
        let state = state(found).unwrap_or_default();
        format!("“{}”, which is {state}", found.thing.label)
    });
    Some(format!(
        "{count} of {} are {usual}. The exception is {}.",
        matches.len(),
        odd.join(", and ")
    ))
}

/// Without ids, and without what all rows share, unless that says how they stand.
pub(super) fn line(errand: &Errand, thing: &Thing, all: &[Thing]) -> String {
    let is_noise = |cell: &(String, String)| {
        let is_shared = all.len() > 2 && all.iter().all(|other| other.row.contains(cell));
        let is_state = ["state", "status"].contains(&cell.0.to_lowercase().as_str())
            || cell.1.parse::<bool>().is_ok();
        naming::is_identifying(&cell.0)
            || !naming::sort_in(&cell.0).is_empty()
            || cell.1.trim_start_matches('/') == thing.label
            || cell.1 == thing.noun
            || is_shared && !is_state
    };
    let cells = thing
        .row
        .iter()
        .filter(|cell| !is_noise(cell))
        .map(|(name, value)| {
            let name = name.rsplit('.').next().unwrap_or(name).to_lowercase();
            format!(
                "{name} {}",
                moment(value, &errand.now)
                    .map_or_else(|| value.clone(), |it| in_words(errand, &it))
            )
        });
    format!("{} “{}”: {}", thing.noun, thing.label, cells.format(", "))
        .trim_start()
        .to_owned()
}

/// Whether one of the thing's times is on this day.
pub fn is_on(thing: &Thing, day: Date, now: &ZonedDateTime) -> bool {
    days_of(thing, now).any(|own| own == day)
}

fn days_of(thing: &Thing, now: &ZonedDateTime) -> impl Iterator<Item = Date> {
    thing
        .row
        .iter()
        .filter_map(|(_, value)| Some(moment(value, now)?.date()))
}

fn moment(value: &str, now: &ZonedDateTime) -> Option<ZonedDateTime> {
    let zone = now.time_zone();
    match value.parse::<Timestamp>() {
        Ok(moment) => Some(moment.to_zoned_datetime(zone.clone())),
        Err(_) if value.contains('-') => {
            zone.to_zoned_datetime(value.parse::<DateTime>().ok()?).ok()
        }
        Err(_) => None,
    }
}

/// Such as "tomorrow, Saturday 2 January at 16:30".
fn in_words(errand: &Errand, moment: &ZonedDateTime) -> String {
    let today = errand.now.date();
    let near = match (moment.date() - today).get_days() {
        -1 => "yesterday, ",
        0 => "today, ",
        1 => "tomorrow, ",
        _ => "",
    };
    let year = if moment.year() == today.year() {
        ""
    } else {
        " %Y"
    };
    let time = if moment.time() == jiff::civil::Time::MIN {
        ""
    } else {
        " at %H:%M"
    };
    moment
        .strftime(&format!("{near}%A %-d %B{year}{time}"))
        .to_string()
}

/// The request for an answer from these facts alone.
pub(super) fn prompt(errand: &Errand, question: &str, facts: &str) -> Prompt {
    let attempt = errand.attempt;
    let is_follow_up = which::stems(question).len() <= 1 && !errand.recent.message.is_empty();
    let question = if is_follow_up {
        asked_again(errand, question)
    } else {
        question.to_owned()
    };
    let text = format!(
        "{facts}\n\nAnswer in one or two short sentences, only from those facts: {question}"
    );
    let text = compose::with_leave_to_be_quiet(attempt, text);
    attempt
        .toolset
        .chat_prefix()
        .start
        .followed_by(repair::defuse(&text))
}

/// The last question, with what these words name in place of what it named.
fn asked_again(errand: &Errand, words: &str) -> String {
    let last = &errand.recent.message;
    let label = |words: &str| {
        let candidates = which::candidates(errand.known, words);
        which::plainly_named(candidates, words).map(|thing| thing.label.to_lowercase())
    };
    match label(last).zip(label(words)) {
        Some((old, new)) if last.to_lowercase().contains(&old) => {
            last.to_lowercase().replace(&old, &new)
        }
        _ => format!("(Before, I asked: {last}) {words}"),
    }
}
