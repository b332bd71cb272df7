//! Times as a model passes them on from a person, so that it needs no date arithmetic.

mod once;
mod repeating;
#[cfg(test)]
mod tests;
mod words;

use jiff::{Timestamp, ZonedDateTime};

use crate::util::time;

const FILLER: [&str; 9] = [
    "in", "at", "on", "next", "this", "the", "and", "from", "now",
];

/// When a reminder or a job is due.
#[derive(Debug, PartialEq, Eq)]
pub struct When {
    pub first: Timestamp,
    /// Set if it repeats.
    pub cron: Option<String>,
}

/// Reads a time in the future or a repetition. The error tells the model what to write instead.
pub fn parse(text: &str, now: &ZonedDateTime) -> Result<When, String> {
    let text = text.trim();
    let lowercase = text.to_lowercase();
    let words: Vec<&str> = lowercase
        .split([' ', ','])
        .filter(|word| !word.is_empty() && !FILLER.contains(word))
        .collect();

    let cron = if repeating::looks_like_cron(text) {
        Some(text.to_owned())
    } else {
        repeating::cron_line(&words)
    };
    if let Some(cron) = cron {
        return Ok(When {
            first: time::next_cron(&cron, now)?,
            cron: Some(cron),
        });
    }

    let moment = match text.parse::<Timestamp>() {
        Ok(exact) => Some(exact),
        Err(_) => once::moment(&words, now),
    };
    let local_now = time::local(now.timestamp(), now.time_zone());
    match moment {
        Some(first) if first > now.timestamp() => Ok(When { first, cron: None }),
        Some(_) => Err(format!(
            "That time is in the past: it is now {local_now}. Give a later one."
        )),
        None => Err(format!(
            "`when` was not understood. Write it like 20m, tomorrow 9:00, 2030-01-31 9:00, every \
             monday 9:00 or a cron line. It is now {local_now}."
        )),
    }
}
