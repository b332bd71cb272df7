//! Finds the days and times that a message speaks of among its other words.

use std::fmt;

use jiff::{Timestamp, ZonedDateTime};

use super::{once, phrase::Phrase, shifts::Shift};

/// A long message says what it wants at its start.
const MAX_SEARCHED_WORDS: usize = 80;
const MAX_WORDS_OF_A_PHRASE: usize = 8;
/// By itself, a shorter word such as "may" is mostly no day.
const MIN_LETTERS_OF_A_LONE_WORD: usize = 5;

/// Some words of a message, and what they come to.
#[derive(Clone, Debug)]
pub struct Mention {
    pub words: String,
    /// It may be in the past.
    pub moment: ZonedDateTime,
    /// Without it, only the moment's date is meant.
    pub has_time: bool,
    /// Without it, only the moment's time of day is meant.
    pub has_day: bool,
}

/// In the message's order. Each is the longest phrase that starts where it does.
pub fn mentions(message: &str, now: &ZonedDateTime) -> Vec<Mention> {
    let words: Vec<&str> = message
        .split_whitespace()
        .take(MAX_SEARCHED_WORDS)
        .collect();
    let mut found = Vec::new();
    let mut rest = words.as_slice();
    while !rest.is_empty() {
        let lengths = (1..=rest.len().min(MAX_WORDS_OF_A_PHRASE)).rev();
        let mut readings = lengths.filter_map(|length| Some((length, read(&rest[..length], now)?)));
        let (length, mention) = readings.next().unzip();
        found.extend(mention);
        rest = &rest[length.unwrap_or(1)..];
    }
    found
}

/// The first moment in a text whose day and time may stand apart, as in "On Friday it is at 9:30".
pub fn moment_in(text: &str, now: &ZonedDateTime) -> Option<ZonedDateTime> {
    let all = mentions(text, now);
    let day = all.iter().find(|mention| mention.has_day)?;
    let time = all.iter().find(|mention| mention.has_time)?;
    let wall = day.moment.date().to_datetime(time.moment.time());
    now.time_zone().to_zoned_datetime(wall).ok()
}

/// The moment that words such as "an hour before" in the message mean, counted from this one.
pub fn shifted_from(moment: &ZonedDateTime, message: &str) -> Option<Timestamp> {
    let words: Vec<&str> = message
        .split_whitespace()
        .take(MAX_SEARCHED_WORDS)
        .collect();
    let lengths = (2..=MAX_WORDS_OF_A_PHRASE).rev();
    lengths
        .flat_map(|length| words.windows(length))
        .find_map(|window| {
            let text = window.join(" ");
            let text = text.trim_matches(|c: char| !c.is_alphanumeric());
            // Not "noon", before which some minutes are a time of day.
            let phrase = Phrase::read(&format!("{text} tomorrow")).ok()?;
            let Some(Shift::FromRest(length)) = phrase.shift else {
                return None;
            };
            once::after(moment, length).ok()
        })
}

fn read(words: &[&str], now: &ZonedDateTime) -> Option<Mention> {
    let text = words.join(" ");
    let text = text.trim_matches(|c: char| !c.is_alphanumeric());
    let phrase = Phrase::read(text).ok()?;
    let lower = text.to_lowercase();
    let is_from_now = matches!(phrase.shift, Some(Shift::FromNow(_)))
        && (lower.starts_with("in ") || lower.ends_with(" ago"));
    // A bare number is a clock too, but mostly an amount.
    let is_clock = phrase.clocks.is_some()
        && (lower.starts_with("at ") || lower.contains(':') || lower.ends_with('m'));
    let is_day = phrase.names_a_day()
        && (lower.contains("day") || phrase.weekdays.is_none() || is_clock)
        && (words.len() > 1 || text.len() >= MIN_LETTERS_OF_A_LONE_WORD)
        && (phrase.dates.is_none() || text.contains(|c: char| c.is_ascii_digit()));
    if !is_from_now && !is_clock && !is_day {
        return None;
    }
    let moment = once::moment(&phrase, now).ok()?;
    let is_hours_away = matches!(phrase.shift, Some(Shift::FromNow(length)) if length.seconds != 0);
    Some(Mention {
        words: text.to_owned(),
        moment: moment.to_zoned_datetime(now.time_zone().clone()),
        has_time: phrase.clocks.is_some() || is_hours_away,
        has_day: phrase.names_a_day() || phrase.shift.is_some(),
    })
}

/// Such as `"tomorrow at 3pm" is Saturday 2030-01-05T15:00:00+01:00`.
impl fmt::Display for Mention {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let format = if self.has_time {
            "%A %Y-%m-%dT%H:%M:%S%:z"
        } else {
            "%A %Y-%m-%d"
        };
        write!(f, "\"{}\" is {}", self.words, self.moment.strftime(format))
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    fn found(message: &str) -> String {
        let now = "2030-01-04T10:00[Asia/Kolkata]".parse().unwrap();
        let meanings = mentions(message, &now).into_iter().map(|it| it.to_string());
        meanings
            .map(|line| line.split_once("\" is ").unwrap().1.to_owned())
            .join("; ")
    }

    #[test]
    fn days_and_times_are_found_among_other_words() {
        let moved = found("Move the choir from Monday to 9 March at 6pm, please.");
        assert_eq!(
            moved,
            "Monday 2030-01-07; Saturday 2030-03-09T18:00:00+05:30"
        );
        assert_eq!(found("Who rang yesterday?"), "Thursday 2030-01-03");
    }

    #[test]
    fn a_shift_is_counted_from_the_moment() {
        let moment = "2030-01-04T10:00[UTC]".parse().unwrap();
        for (message, expected) in [
            ("Ping me 30 minutes before it.", "09:30"),
            ("ten minutes before, please", "09:50"),
            ("Ping me half an hour before.", "09:30"),
            ("Ping me 2 hours before", "08:00"),
            ("Ping me 20 minutes after that", "10:20"),
        ] {
            let shifted = shifted_from(&moment, message).map(|it| it.strftime("%H:%M").to_string());
            assert_eq!(shifted.as_deref(), Some(expected), "{message}");
        }
    }

    #[test]
    fn amounts_and_everyday_words_are_no_times() {
        for message in [
            "Set it to 21.",
            "May I sit in the sun for 5 minutes?",
            "Add 2 eggs now.",
        ] {
            assert_eq!(found(message), "", "{message}");
        }
    }
}
