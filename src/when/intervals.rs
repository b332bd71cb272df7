//! The words for how often: "every", "every other week", "daily".

use super::{
    clock,
    length::{self, Length},
    numbers, weekdays,
    words::Words,
};

const ADVERBS: [(&str, Length); 7] = [
    ("hourly", Length::seconds(60 * 60)),
    ("daily|everyday", Length::DAY),
    ("weekly", Length::WEEK),
    ("fortnightly", Length::days(14)),
    ("monthly", Length::MONTH),
    ("quarterly", Length::QUARTER),
    ("yearly|annually", Length::YEAR),
];

/// "daily", "once a week", "every 90 minutes", and the "every other" of "every other Friday".
pub fn interval(words: &mut Words) -> Option<Length> {
    if let Some(interval) = words.look_up(&ADVERBS) {
        return Some(interval);
    }
    if words.take("once a|once an|once per") {
        return length::unit(words);
    }
    every(words)?;
    // The "second" of "every second Tuesday" is no unit.
    let second_weekday = |words: &mut Words| {
        words.expect("second")?;
        weekdays::weekday(words)
    };
    if words.begins_with(second_weekday) {
        return None;
    }
    let readers = [
        length::length,
        counted,
        length::one_unit,
        length::calendar_unit,
    ];
    readers.into_iter().find_map(|read| words.attempt(read))
}

/// The word alone, which leaves the interval to what follows.
pub fn every(words: &mut Words) -> Option<()> {
    words.take("of|once");
    words.expect("every|each")
}

/// "other week", "third day", and the number of "3 Fridays".
fn counted(words: &mut Words) -> Option<Length> {
    if let Some(count) = numbers::ordinal(words) {
        let unit = length::unit(words)?;
        // "every 3rd day of the month" is a date.
        let is_date = words.comes_next("of");
        return (!is_date).then(|| unit.times(count.into()));
    }
    let is_other = words.take("other");
    let count = if is_other { 2 } else { numbers::whole(words)? };
    if let Some(unit) = length::unit(words) {
        return Some(unit.times(count));
    }
    if words.begins_with(weekdays::in_weeks) {
        return Some(Length::WEEK.times(count));
    }
    let is_daily = is_other && words.begins_with(clock::part_of_day);
    is_daily.then(|| Length::DAY.times(count))
}
