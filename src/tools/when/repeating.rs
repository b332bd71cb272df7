//! Repetitions, turned into cron lines.

use std::time::Duration;

use super::words::{time_of_day, weekday};
use crate::util::time;

const MINUTE: u64 = 60;
const HOUR: u64 = 60 * MINUTE;
const DAY: u64 = 24 * HOUR;

/// Five fields, of which only the month and the weekday may be names.
pub fn looks_like_cron(text: &str) -> bool {
    let is_word_or_clock = |field: &&str| field.contains(|c: char| c.is_alphabetic() || c == ':');
    let fields: Vec<&str> = text.split_whitespace().collect();
    match fields[..] {
        [minute, hour, day, _, _] => ![minute, hour, day].iter().any(is_word_or_clock),
        _ => false,
    }
}

/// "every day 9", "weekdays 7:30", "every monday thursday 5pm", "every 15 minutes".
pub fn cron_line(words: &[&str]) -> Option<String> {
    if !words.iter().any(|word| implies_repetition(word)) {
        return None;
    }
    let words: Vec<&str> = words
        .iter()
        .copied()
        .filter(|word| !matches!(*word, "every" | "each" | "daily" | "day"))
        .collect();
    match interval(&words) {
        Some(interval) => at_intervals(interval),
        None => on_days(&words),
    }
}

fn implies_repetition(word: &str) -> bool {
    match word {
        "every" | "each" | "daily" | "hourly" | "weekends" => true,
        "days" => false,
        _ => word.ends_with("days"),
    }
}

fn interval(words: &[&str]) -> Option<Duration> {
    let text = match words {
        ["hour" | "hourly"] => "1 hour".to_owned(),
        ["minute"] => "1 minute".to_owned(),
        _ => words.join(" "),
    };
    // Without a unit, a number is a time of day.
    if !text.contains(char::is_alphabetic) {
        return None;
    }
    time::duration(&text).ok()
}

/// Cron starts counting afresh each hour or day, so only an interval that divides it will do.
fn at_intervals(interval: Duration) -> Option<String> {
    let seconds = interval.as_secs();
    match seconds {
        MINUTE..HOUR if seconds.is_multiple_of(MINUTE) && HOUR.is_multiple_of(seconds) => {
            Some(format!("*/{} * * * *", seconds / MINUTE))
        }
        HOUR..DAY if seconds.is_multiple_of(HOUR) && DAY.is_multiple_of(seconds) => {
            Some(format!("0 */{} * * *", seconds / HOUR))
        }
        _ => None,
    }
}

/// A time of day, on the named weekdays or else on all.
fn on_days(words: &[&str]) -> Option<String> {
    let mut days = Vec::new();
    let mut time_words = Vec::new();
    for word in words {
        match cron_days(word) {
            Some(day) => days.push(day),
            None => time_words.push(*word),
        }
    }
    let time = time_of_day(&time_words)?;
    let days = if days.is_empty() {
        "*".to_owned()
    } else {
        days.join(",")
    };
    Some(format!("{} {} * * {days}", time.minute(), time.hour()))
}

fn cron_days(word: &str) -> Option<String> {
    match word.trim_end_matches('s') {
        "weekday" => Some("1-5".to_owned()),
        "weekend" => Some("0,6".to_owned()),
        name => Some(weekday(name)?.to_sunday_zero_offset().to_string()),
    }
}
