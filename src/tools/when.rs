//! Times as a model passes them on from a person, so that it needs no date arithmetic.

use std::sync::LazyLock;

use jiff::{
    Span, Timestamp, ZonedDateTime,
    civil::{Date, Time, Weekday},
};
use regex::Regex;

use crate::util::time;

const DAYS: [&str; 7] = [
    "sunday",
    "monday",
    "tuesday",
    "wednesday",
    "thursday",
    "friday",
    "saturday",
];
const FILLER: [&str; 9] = [
    "in", "at", "on", "next", "this", "the", "and", "from", "now",
];

#[derive(Debug, PartialEq, Eq)]
pub struct When {
    pub first: Timestamp,
    /// Set if it repeats.
    pub cron: Option<String>,
}

pub fn parse(text: &str, now: &ZonedDateTime) -> Result<When, String> {
    let clock = time::local(now.timestamp(), now.time_zone());
    let lower = text.trim().to_lowercase();
    let words: Vec<&str> = lower
        .split([' ', ','])
        .filter(|word| !word.is_empty() && !FILLER.contains(word))
        .collect();
    let looks_like_cron = lower.split_whitespace().count() == 5
        && lower
            .split_whitespace()
            .take(3)
            .all(|field| !field.contains(|c: char| c.is_alphabetic() || c == ':'));
    if let Some(cron) = if looks_like_cron {
        Some(text.trim().to_owned())
    } else {
        repeating(&words)
    } {
        return Ok(When {
            first: time::next_cron(&cron, now)?,
            cron: Some(cron),
        });
    }
    match text
        .trim()
        .parse()
        .ok()
        .or_else(|| after(&words, now))
        .or_else(|| on_a_day(&words, now))
    {
        Some(first) if first > now.timestamp() => Ok(When { first, cron: None }),
        Some(_) => Err(format!(
            "That time is in the past: it is now {clock}. Give a later one."
        )),
        None => Err(format!(
            "`when` was not understood. Write it like 20m, tomorrow 9:00, 2030-01-31 9:00, every monday 9:00 or a \
             cron line. It is now {clock}."
        )),
    }
}

/// "20m", "an hour", "2 days", "5 minutes ago".
fn after(words: &[&str], now: &ZonedDateTime) -> Option<Timestamp> {
    let text = words
        .iter()
        .map(|word| {
            if ["a", "an", "one"].contains(word) {
                "1"
            } else {
                word
            }
        })
        .collect::<Vec<_>>()
        .join(" ");
    // A span, unlike a duration, keeps "2 days" at the same hour across a clock change.
    let span: Span = text.replace("half 1 hour", "30m").parse().ok()?;
    // "17:30:00" parses as a span too, but means a time of day.
    if text.contains(':') {
        return None;
    }
    Some(now.checked_add(span).ok()?.timestamp())
}

/// "tomorrow 9", "5pm friday", "2030-01-31 9:00", "17:30".
fn on_a_day(words: &[&str], now: &ZonedDateTime) -> Option<Timestamp> {
    if let Ok(exact) = words
        .join(" ")
        .parse::<jiff::civil::DateTime>()
        .map_err(drop)
        .and_then(|t| {
            if t.time() == Time::MIN {
                Err(())
            } else {
                Ok(t)
            }
        })
    {
        return Some(
            exact
                .to_zoned_datetime(now.time_zone().clone())
                .ok()?
                .timestamp(),
        );
    }
    let today = now.date();
    // The dates that a word may mean, in order.
    let dates = |word: &str| match word {
        "today" | "tonight" => Some(vec![today]),
        "tomorrow" => Some(vec![today.tomorrow().ok()?]),
        "yesterday" => Some(vec![today.yesterday().ok()?]),
        _ => match weekday(word)
            .map(|day| Weekday::from_sunday_zero_offset(day.try_into().ok()?).ok())
        {
            Some(day) => Some(vec![
                today.yesterday().ok()?.nth_weekday(1, day?).ok()?,
                today.nth_weekday(1, day?).ok()?,
            ]),
            None => word
                .get(..10)
                .and_then(|date| date.parse::<Date>().ok())
                .map(|date| vec![date]),
        },
    };
    let (day, rest): (Vec<&str>, Vec<&str>) = words.iter().partition(|word| dates(word).is_some());
    let rest = if day == ["tonight"] {
        [&rest[..], &["evening"]].concat()
    } else {
        rest
    };
    let (dates, time) = match day[..] {
        [] if rest.is_empty() => return None,
        [] => (vec![today, today.tomorrow().ok()?], clock(&rest)?),
        [word] if word.ends_with("t00:00") || word.ends_with("t00:00:00") => {
            (dates(word)?, Time::MIN)
        }
        [word] => (dates(word)?, clock(&rest)?),
        _ => return None,
    };
    let times: Vec<_> = dates
        .iter()
        .filter_map(|date| {
            Some(
                date.to_datetime(time)
                    .to_zoned_datetime(now.time_zone().clone())
                    .ok()?
                    .timestamp(),
            )
        })
        .collect();
    times
        .iter()
        .find(|time| **time > now.timestamp())
        .or(times.last())
        .copied()
}

/// "every day 9", "weekdays 7:30", "every monday thursday 5pm", "every 15 minutes", as a cron line.
fn repeating(words: &[&str]) -> Option<String> {
    let repeats = |word: &&str| {
        ["every", "each", "daily", "hourly"].contains(word)
            || word.ends_with("days") && *word != "days"
            || *word == "weekends"
    };
    if !words.iter().any(repeats) {
        return None;
    }
    let words: Vec<&str> = words
        .iter()
        .copied()
        .filter(|word| !["every", "each", "daily", "day"].contains(word))
        .collect();
    let interval = if let ["hour" | "hourly" | "minute"] = words[..] {
        format!("1 {}", words[0].trim_end_matches("ly"))
    } else {
        words.join(" ")
    };
    if let Some(length) = time::duration(&interval)
        .ok()
        .filter(|_| interval.contains(char::is_alphabetic))
    {
        return match length.as_secs() {
            s @ 60..3600 if s % 60 == 0 && 3600 % s == 0 => Some(format!("*/{} * * * *", s / 60)),
            s @ 3600..86_400 if s % 3600 == 0 && 86_400 % s == 0 => {
                Some(format!("0 */{} * * *", s / 3600))
            }
            _ => None,
        };
    }
    let days = |word: &str| match word.trim_end_matches('s') {
        "weekday" => Some("1-5".to_owned()),
        "weekend" => Some("0,6".to_owned()),
        word => weekday(word).map(|day| day.to_string()),
    };
    let time = clock(
        &words
            .iter()
            .copied()
            .filter(|word| days(word).is_none())
            .collect::<Vec<_>>(),
    )?;
    let days: Vec<String> = words.iter().filter_map(|word| days(word)).collect();
    Some(format!(
        "{} {} * * {}",
        time.minute(),
        time.hour(),
        if days.is_empty() {
            "*".to_owned()
        } else {
            days.join(",")
        }
    ))
}

fn weekday(word: &str) -> Option<usize> {
    DAYS.iter()
        .position(|day| word.len() >= 3 && day.starts_with(word))
}

/// "9", "9:30", "5 pm", "noon", "evening". No words mean the morning.
fn clock(words: &[&str]) -> Option<Time> {
    static CLOCK: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^(morning|afternoon|evening)?([0-9]{1,2})?(?:[:.]([0-9]{2})(?::00)?)?(?:o'clock)?(am|pm)?(morning|noon|afternoon|evening|night|midnight)?$").expect("valid")
    });
    let text = words.concat().replace(".m.", "m");
    let found = CLOCK.captures(&text)?;
    let number = |group: usize| {
        found
            .get(group)
            .and_then(|digits| digits.as_str().parse::<i8>().ok())
    };
    let hour = match (
        number(2),
        [4, 5, 1]
            .into_iter()
            .find_map(|group| found.get(group))
            .map_or("", |part| part.as_str()),
    ) {
        (Some(12), "am") | (None | Some(12), "midnight") => 0,
        (Some(hour @ ..12), "pm" | "afternoon" | "evening" | "night") => hour + 12,
        (Some(hour), _) => hour,
        (None, "noon") => 12,
        (None, "afternoon") => 15,
        (None, "evening" | "night") => 19,
        (None, _) => 9,
    };
    Time::new(hour, number(3).unwrap_or(0), 0, 0).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The evening before Oslo's clocks go forward.
    fn read(text: &str) -> Result<String, String> {
        let now: ZonedDateTime = "2027-03-27T18:00[Europe/Oslo]".parse().unwrap();
        parse(text, &now).map(|when| {
            when.cron
                .unwrap_or_else(|| time::local(when.first, now.time_zone()))
        })
    }

    #[test]
    fn times_are_read_as_people_say_them() {
        for (text, wanted) in [
            ("20m", "Sat 2027-03-27 18:20"),
            ("in 20 minutes", "Sat 2027-03-27 18:20"),
            ("in half an hour", "Sat 2027-03-27 18:30"),
            ("in 2 days", "Mon 2027-03-29 18:00"),
            ("Tomorrow at 9", "Sun 2027-03-28 09:00"),
            ("tomorrow 9:00", "Sun 2027-03-28 09:00"),
            ("tomorrow 2:30", "Sun 2027-03-28 03:30"),
            ("5 p.m. on Friday", "Fri 2027-04-02 17:00"),
            ("saturday noon", "Sat 2027-04-03 12:00"),
            ("tonight at 8", "Sat 2027-03-27 20:00"),
            ("17:30", "Sun 2027-03-28 17:30"),
            ("17:30:00", "Sun 2027-03-28 17:30"),
            ("19:30", "Sat 2027-03-27 19:30"),
            ("2027-05-01", "Sat 2027-05-01 09:00"),
            ("2027-05-01 7:15", "Sat 2027-05-01 07:15"),
            ("2027-05-01T07:15", "Sat 2027-05-01 07:15"),
            ("2027-05-01T07:15:00Z", "Sat 2027-05-01 09:15"),
            ("every day at 7", "0 7 * * *"),
            ("weekdays 7:30am", "30 7 * * 1-5"),
            ("every Monday and thursday at 5pm", "0 17 * * 1,4"),
            ("every 15 minutes", "*/15 * * * *"),
            ("0 9 * * MON", "0 9 * * MON"),
        ] {
            assert_eq!(read(text).as_deref(), Ok(wanted), "{text}");
        }
    }

    #[test]
    fn the_past_and_nonsense_are_refused_with_the_local_time() {
        for text in [
            "today 9:00",
            "2020-01-01 9:00",
            "5 minutes ago",
            "soon",
            "",
            "25:00",
            "every 7 minutes",
            "日本語のテキストです",
        ] {
            assert!(
                read(text).unwrap_err().contains("Sat 2027-03-27 18:00"),
                "{text}"
            );
        }
    }
}
