//! The words for weekdays and for times of day.

use std::sync::LazyLock;

use jiff::civil::{Time, Weekday};
use regex::Regex;

const WEEKDAYS: [(&str, Weekday); 7] = [
    ("sunday", Weekday::Sunday),
    ("monday", Weekday::Monday),
    ("tuesday", Weekday::Tuesday),
    ("wednesday", Weekday::Wednesday),
    ("thursday", Weekday::Thursday),
    ("friday", Weekday::Friday),
    ("saturday", Weekday::Saturday),
];
const MIN_ABBREVIATION: usize = "mon".len();

/// Matches the words of a time of day once they are run together.
static TIME_OF_DAY: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x) ^
        (?<part_before> morning | afternoon | evening )?
        (?<hour> [0-9]{1,2} )?
        (?: [:.] (?<minute> [0-9]{2} ) (?: :00 )? )?
        (?: o'clock )?
        (?<half> am | pm )?
        (?<part_after> morning | noon | afternoon | evening | night | midnight )?
        $";
    Regex::new(pattern).expect("valid")
});

/// "monday", "tues", "wed".
pub fn weekday(word: &str) -> Option<Weekday> {
    if word.len() < MIN_ABBREVIATION {
        return None;
    }
    let (_, weekday) = WEEKDAYS.iter().find(|(name, _)| name.starts_with(word))?;
    Some(*weekday)
}

/// "9", "9:30", "5 pm", "noon", "evening". No words mean the morning.
pub fn time_of_day(words: &[&str]) -> Option<Time> {
    let text = words.concat().replace(".m.", "m");
    let captures = TIME_OF_DAY.captures(&text)?;
    let group = |name: &str| captures.name(name).map(|found| found.as_str());
    let number = |name: &str| group(name)?.parse::<i8>().ok();

    let part_of_day = group("half")
        .or(group("part_after"))
        .or(group("part_before"))
        .unwrap_or_default();
    let hour = match (number("hour"), part_of_day) {
        (Some(12), "am") | (None | Some(12), "midnight") => 0,
        (Some(hour @ ..12), "pm" | "afternoon" | "evening" | "night") => hour + 12,
        (Some(hour), _) => hour,
        (None, "noon") => 12,
        (None, "afternoon") => 15,
        (None, "evening" | "night") => 19,
        (None, _) => 9,
    };
    let minute = number("minute").unwrap_or(0);
    Time::new(hour, minute, 0, 0).ok()
}
