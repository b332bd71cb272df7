//! A single moment, given by how long until then or by its day and time.

use itertools::Itertools;
use jiff::{
    Span, Timestamp, ZonedDateTime,
    civil::{Date, DateTime, Time},
};

use super::words::{time_of_day, weekday};

const DATE_LENGTH: usize = "2030-01-31".len();

/// The moment that the words name, which may be in the past.
pub fn moment(words: &[&str], now: &ZonedDateTime) -> Option<Timestamp> {
    after_span(words, now).or_else(|| on_a_day(words, now))
}

/// "20m", "an hour", "2 days", "5 minutes ago".
fn after_span(words: &[&str], now: &ZonedDateTime) -> Option<Timestamp> {
    let text = words
        .iter()
        .map(|word| match *word {
            "a" | "an" | "one" => "1",
            other => other,
        })
        .join(" ");
    // "17:30:00" parses as a span too, but means a time of day.
    if text.contains(':') {
        return None;
    }
    // A span, unlike a duration, keeps "2 days" at the same hour across a clock change.
    let span: Span = text.replace("half 1 hour", "30m").parse().ok()?;
    let then = now.checked_add(span).ok()?;
    Some(then.timestamp())
}

/// "tomorrow 9", "5pm friday", "2030-01-31 9:00", "17:30".
fn on_a_day(words: &[&str], now: &ZonedDateTime) -> Option<Timestamp> {
    // A date alone parses as its midnight, but means its morning.
    if let Ok(exact) = words.join(" ").parse::<DateTime>()
        && exact.time() != Time::MIN
    {
        return in_zone_of(now, exact);
    }
    let (dates, time) = dates_and_time(words, now.date())?;
    let candidates: Vec<Timestamp> = dates
        .iter()
        .filter_map(|date| in_zone_of(now, date.to_datetime(time)))
        .collect();
    let upcoming = candidates.iter().find(|moment| **moment > now.timestamp());
    upcoming.or(candidates.last()).copied()
}

/// The dates that the words may mean, in order, and the time of day.
fn dates_and_time(words: &[&str], today: Date) -> Option<(Vec<Date>, Time)> {
    let (day_words, mut time_words): (Vec<&str>, Vec<&str>) = words
        .iter()
        .partition(|word| possible_dates(word, today).is_some());
    match day_words[..] {
        [] if time_words.is_empty() => None,
        [] => {
            let tomorrow = today.tomorrow().ok()?;
            Some((vec![today, tomorrow], time_of_day(&time_words)?))
        }
        [day] => {
            if day == "tonight" {
                time_words.push("evening");
            }
            let time = if day.ends_with("t00:00") || day.ends_with("t00:00:00") {
                Time::MIN
            } else {
                time_of_day(&time_words)?
            };
            Some((possible_dates(day, today)?, time))
        }
        _ => None,
    }
}

/// The dates that one word may mean, in order. None if it names no day.
fn possible_dates(word: &str, today: Date) -> Option<Vec<Date>> {
    if let Some(weekday) = weekday(word) {
        let from_today = today.yesterday().ok()?.nth_weekday(1, weekday).ok()?;
        let after_today = today.nth_weekday(1, weekday).ok()?;
        return Some(vec![from_today, after_today]);
    }
    let date = match word {
        "today" | "tonight" => today,
        "tomorrow" => today.tomorrow().ok()?,
        "yesterday" => today.yesterday().ok()?,
        _ => word.get(..DATE_LENGTH)?.parse().ok()?,
    };
    Some(vec![date])
}

fn in_zone_of(now: &ZonedDateTime, local: DateTime) -> Option<Timestamp> {
    let zoned = local.to_zoned_datetime(now.time_zone().clone()).ok()?;
    Some(zoned.timestamp())
}
