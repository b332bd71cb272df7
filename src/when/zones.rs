//! The words for a time zone: "UTC", "EST", "+02:00", "Europe/Oslo", "Tokyo time".

use jiff::tz::{Offset, TimeZone};

use super::{numbers::digits, words::Words};
use crate::util::time;

/// People write the winter's name all year, so each stands for its region's clocks.
const REGIONS: [(&str, &str); 9] = [
    ("et|est|edt|eastern", "America/New_York"),
    ("ct|cst|cdt|central", "America/Chicago"),
    ("mt|mst|mdt|mountain", "America/Denver"),
    ("pt|pst|pdt|pacific", "America/Los_Angeles"),
    ("bst|uk", "Europe/London"),
    ("cet|cest", "Europe/Berlin"),
    ("eet|eest", "Europe/Helsinki"),
    ("jst", "Asia/Tokyo"),
    ("aest|aedt", "Australia/Sydney"),
];
const MAX_WORDS_OF_CITY: usize = 3;

/// A zone by its name, which may be in brackets.
pub fn zone(words: &mut Words) -> Option<TimeZone> {
    let is_in_brackets = words.take("(");
    words.take("in");
    let readers = [universal, region, by_name, by_city];
    let zone = readers.into_iter().find_map(|read| words.attempt(read))?;
    if is_in_brackets {
        words.expect(")")?;
    }
    Some(zone)
}

/// An offset without "UTC" before it. That of "9:00-11:00" is none.
pub fn bare_offset(words: &mut Words) -> Option<TimeZone> {
    let is_offset = match words.0 {
        [sign, amount, ..] if amount.contains(':') => sign == "+",
        [_, amount, ..] => amount.len() == 4,
        _ => false,
    };
    is_offset.then(|| offset(words))?
}

fn universal(words: &mut Words) -> Option<TimeZone> {
    words.expect("utc|gmt|z")?;
    Some(words.attempt(offset).unwrap_or(TimeZone::UTC))
}

/// "+2", "-05:00", "+0530".
fn offset(words: &mut Words) -> Option<TimeZone> {
    let sign = words.look_up(&[("+", 1), ("-", -1)])?;
    let amount = words.word()?.replace(':', "");
    let number: i32 = digits(&amount)?;
    let (hours, minutes) = match amount.len() {
        ..=2 => (number, 0),
        _ => (number / 100, number % 100),
    };
    if hours > 14 || minutes >= 60 {
        return None;
    }
    // A repeat needs a zone with a name. These names have the opposite sign.
    if minutes == 0
        && let Ok(named) = TimeZone::get(&format!("Etc/GMT{:+}", -sign * hours))
    {
        return Some(named);
    }
    let offset = Offset::from_seconds(sign * (hours * 60 + minutes) * 60).ok()?;
    Some(TimeZone::fixed(offset))
}

fn region(words: &mut Words) -> Option<TimeZone> {
    let name = words.look_up(&REGIONS)?;
    words.take("standard time|daylight time|time");
    TimeZone::get(name).ok()
}

fn by_name(words: &mut Words) -> Option<TimeZone> {
    let name = words.word().filter(|name| name.contains('/'))?;
    TimeZone::get(name).ok()
}

fn by_city(words: &mut Words) -> Option<TimeZone> {
    let mut city = String::new();
    for _ in 0..MAX_WORDS_OF_CITY {
        city.push_str(words.word()?);
        if words.take("time") {
            return TimeZone::get(&time::zone_of_city(&city)?).ok();
        }
    }
    None
}
