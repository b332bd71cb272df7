//! The words for a distance in time: "in 2 days", "an hour before", "next week".

use jiff::civil::Weekday;

use super::{
    dates,
    length::{self, Length},
    numbers, weekdays,
    words::Words,
};

const NEXT: &str = "this coming|next|following|coming|upcoming";

/// A distance in time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shift {
    /// "in 2 days"
    FromNow(Length),
    /// "2 days before", which counts from what the rest of the phrase names.
    FromRest(Length),
    /// "next week", which is one week on. "this week" is none.
    Period { unit: Length, count: i64 },
    /// "the Monday after", which counts from the date that follows. Before it, `nth` is negative.
    ToWeekday { nth: i32, weekday: Weekday },
}

/// "next week", "of this month", "the week after next".
pub fn period(words: &mut Words) -> Option<Shift> {
    words.take("of|in|by");
    words.take("the");
    let count = words.look_up(&[(NEXT, 1), ("last|previous", -1), ("this|current", 0)]);
    let unit = length::calendar_unit(words)?;
    let count = count.or_else(|| words.look_up(&[("after next", 2)]))?;
    // "the last day of May" is a date.
    if unit == Length::DAY && count < 1 {
        return None;
    }
    Some(Shift::Period { unit, count })
}

/// "the second Friday before", where a date follows.
pub fn to_weekday(words: &mut Words) -> Option<Shift> {
    words.take("on");
    words.take("the");
    let count = numbers::ordinal(words).unwrap_or(1);
    let weekday = weekdays::weekday(words)?;
    let nth = i32::from(count) * words.look_up(&[("after", 1), ("before", -1)])?;
    let shift = Shift::ToWeekday { nth, weekday };
    words.begins_with(dates::dates).then_some(shift)
}

/// Any distance that is counted. "+2 days" counts from the base, if one was named before it.
pub fn distance(words: &mut Words, has_base: bool) -> Option<Shift> {
    if words.take("+|plus") {
        let shift = if has_base {
            Shift::FromRest
        } else {
            Shift::FromNow
        };
        return length::length(words).map(shift);
    }
    let readers = [coming_units, by_length, in_minutes];
    readers.into_iter().find_map(|read| words.attempt(read))
}

/// "in 2 days", "an hour before", "the day after", "5 minutes ago".
fn by_length(words: &mut Words) -> Option<Shift> {
    let is_announced = words.take("in|after|within");
    words.take("about|around|roughly|approximately|exactly|another|just");
    words.take("~");
    let counted = length::length(words);
    let length = counted.or_else(|| {
        words.take("the");
        length::unit(words)
    })?;
    words.take("time");
    if counted.is_some() && words.take("from now") {
        return Some(Shift::FromNow(length));
    }
    if words.take("before") {
        return Some(Shift::FromRest(length.times(-1)));
    }
    if words.take("after") || (counted.is_some() && words.take("from")) {
        return Some(Shift::FromRest(length));
    }
    counted?;
    if !is_announced && words.take("ago") {
        return Some(Shift::FromNow(length.times(-1)));
    }
    words.take("later|hence|out");
    Some(Shift::FromNow(length))
}

/// "the next hour", "next 2 weeks", "2 coming days": the end of them.
fn coming_units(words: &mut Words) -> Option<Shift> {
    words.take("in|within");
    words.take("the");
    let count_before = numbers::whole(words);
    words.expect(NEXT)?;
    if count_before.is_none()
        && let Some(length) = length::length(words)
    {
        return Some(Shift::FromNow(length));
    }
    let count = count_before.or_else(|| numbers::whole(words));
    let unit = length::unit(words).or_else(|| length::calendar_unit(words))?;
    Some(Shift::FromNow(unit.times(count.unwrap_or(1))))
}

/// "in 15", with nothing after it.
fn in_minutes(words: &mut Words) -> Option<Shift> {
    words.expect("in")?;
    let minutes = numbers::whole(words).filter(|minutes| (5..=90).contains(minutes))?;
    let shift = Shift::FromNow(Length::seconds(minutes * 60));
    words.is_empty().then_some(shift)
}
