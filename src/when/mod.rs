//! Times as a model passes them on from a person, so that it needs no date arithmetic.
//!
//! A phrase is read whole or refused. `phrase` collects its parts, each of which has a file for its
//! words, and `once` or `repeating` works out what they come to. docs/memory.md states each
//! convention by which a phrase with two meanings gets one.

mod calendar;
mod clock;
mod dates;
mod exceptions;
mod intervals;
mod length;
mod mentions;
mod numbers;
mod once;
mod phrase;
mod repeating;
mod shifts;
#[cfg(test)]
mod tests;
mod time_of_day;
mod weekdays;
mod words;
mod zones;

use jiff::{Span, Timestamp, ZonedDateTime, tz::TimeZone};

pub use self::mentions::{Mention, mentions, moment_in, shifted_from};
use self::phrase::Phrase;
use crate::{domain::repeat::Repeat, util::time};

const MAX_CHARACTERS: usize = 200;

/// When a reminder or a job is due.
#[derive(Debug, PartialEq, Eq)]
pub struct When {
    pub first: Timestamp,
    pub again: Again,
    /// The zone whose wall clock the repeats follow.
    pub zone: TimeZone,
}

/// What follows the first time.
#[derive(Debug, PartialEq, Eq)]
pub enum Again {
    Never,
    Cron(String),
    Repeat(Repeat),
}

/// Why a phrase gives no time, in words that tell the model, or the person, what to do.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error(
        "The time was not understood from `{0}` on. Write it like 20m, tomorrow 9am, March 3 at \
         17:30, every monday 9am or a cron line."
    )]
    Unread(String),
    #[error(
        "That does not name one time or one repeat. Write it like 20m, tomorrow 9am, March 3 at \
         17:30, every monday 9am or a cron line."
    )]
    Unclear,
    #[error("That time has two meanings: {0}. Ask the person which.")]
    Ambiguous(&'static str),
    #[error("The calendar has no such day. Check the date and its weekday.")]
    NoSuchDay,
    #[error("That time is in the past. Give a later one.")]
    Past,
    #[error("Nothing can repeat more often than once a minute.")]
    TooOften,
    #[error("{0}")]
    BadCron(String),
}

/// Reads a time in the future, or a repeat.
pub fn parse(text: &str, now: &ZonedDateTime) -> Result<When, Refusal> {
    let text = text.trim();
    if text.chars().count() > MAX_CHARACTERS {
        return Err(Refusal::Unclear);
    }
    let when = if looks_like_cron(text) {
        When {
            first: time::next_cron(text, now).map_err(Refusal::BadCron)?,
            again: Again::Cron(text.to_owned()),
            zone: now.time_zone().clone(),
        }
    } else if let Some(first) = in_iso_8601(text, now) {
        When::once(first, now)
    } else {
        in_words(&Phrase::read(text)?, now)?
    };
    if when.first <= now.timestamp() {
        return Err(Refusal::Past);
    }
    Ok(when)
}

impl When {
    fn once(first: Timestamp, now: &ZonedDateTime) -> Self {
        Self {
            first,
            again: Again::Never,
            zone: now.time_zone().clone(),
        }
    }
}

/// Five fields, of which only the month and the weekday may be names.
fn looks_like_cron(text: &str) -> bool {
    let is_word_or_clock = |field: &&str| field.contains(|c: char| c.is_alphabetic() || c == ':');
    let fields: Vec<&str> = text.split_whitespace().collect();
    match fields[..] {
        [minute, hour, day, _, _] => ![minute, hour, day].iter().any(is_word_or_clock),
        _ => false,
    }
}

/// A moment with its offset, or a duration such as PT20M.
fn in_iso_8601(text: &str, now: &ZonedDateTime) -> Option<Timestamp> {
    if text.starts_with(['P', 'p']) {
        let span: Span = text.parse().ok()?;
        return Some(now.checked_add(span).ok()?.timestamp());
    }
    // With a space and no seconds, the end of "2030-01-31 09:00-11:00" is no offset.
    if text.contains(' ') && text.matches(':').count() < 3 {
        return None;
    }
    text.parse().ok()
}

fn in_words(phrase: &Phrase, now: &ZonedDateTime) -> Result<When, Refusal> {
    let zone = phrase.any_zone().unwrap_or(now.time_zone()).clone();
    let now_there = now.with_time_zone(zone.clone());
    if !phrase.is_repeat() {
        return Ok(When::once(once::moment(phrase, &now_there)?, now));
    }
    // A zone is stored by its name.
    if zone.iana_name().is_none() && zone != *now.time_zone() {
        return Err(Refusal::Unclear);
    }
    let repeat = repeating::repeat(phrase, &now_there)?;
    Ok(When {
        first: repeat.start,
        again: Again::Repeat(repeat),
        zone,
    })
}
