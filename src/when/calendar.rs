//! The dates that a phrase may mean.

use jiff::{
    Span,
    civil::{Date, Weekday},
};

use super::{
    Refusal,
    dates::Dates,
    length::Length,
    phrase::Phrase,
    shifts::Shift,
    weekdays::{Weekdays, Which},
};
use crate::{domain::repeat::Day, util::time};

pub const AMBIGUOUS_DATE: Refusal = Refusal::Ambiguous("the day first, or the month first");
/// The longest wait for a 29 February.
const MAX_DAYS_TO_A_DATE: usize = 8 * 366;

/// The dates in order, of which the first with its time still to come is meant. There is at least
/// one. A distance from the rest of the phrase is left to the caller.
pub fn candidates(phrase: &Phrase, today: Date) -> Result<Vec<Date>, Refusal> {
    let dates = phrase.dates.as_ref();
    let found = of_reading(phrase, dates, today);
    let Some(other_reading) = dates.and_then(|dates| dates.or_else.as_deref()) else {
        return found;
    };
    // A weekday may rule out one of the two.
    match (found, of_reading(phrase, Some(other_reading), today)) {
        (Ok(_), Ok(_)) => Err(AMBIGUOUS_DATE),
        (found, other) => found.or(other),
    }
}

fn of_reading(phrase: &Phrase, dates: Option<&Dates>, today: Date) -> Result<Vec<Date>, Refusal> {
    let period = match phrase.shift {
        Some(Shift::FromNow(length)) => Some((length, shifted(today, length)?)),
        Some(Shift::Period { unit, count }) => Some((unit, shifted(today, unit.times(count))?)),
        Some(Shift::FromRest(_) | Shift::ToWeekday { .. }) | None => None,
    };
    let weekdays = phrase.weekdays.as_ref();
    let mut dates = match (phrase.days_from_today, dates, weekdays, period) {
        (Some(days), None, _, None) => vec![shifted(today, Length::days(days))?],
        (Some(days), Some(dates), _, None) => {
            let date = shifted(today, Length::days(days))?;
            of_dates(dates, date, Some(date))?
        }
        (Some(_), _, _, Some(_)) => return Err(Refusal::Unclear),
        (None, Some(dates), _, None) => upcoming(dates, today, phrase.clocks.is_some())?,
        (None, Some(dates), _, Some((unit, date))) => in_period(dates, unit, date)?,
        (None, None, Some(weekdays), None) => of_weekdays(weekdays, today)?,
        (None, None, Some(weekdays), Some((unit, date))) => in_week(weekdays, unit, date)?,
        (None, None, None, Some((_, date))) => vec![date],
        (None, None, None, None) => vec![today, shifted(today, Length::DAY)?],
    };
    if let Some(weekdays) = weekdays {
        dates.retain(|date| weekdays.days.contains(&date.weekday()));
    }
    if dates.is_empty() {
        return Err(Refusal::NoSuchDay);
    }
    Ok(dates)
}

/// A date some months and days on.
pub fn shifted(date: Date, length: Length) -> Result<Date, Refusal> {
    let span = length.span().filter(|_| length.seconds == 0);
    let date = span.and_then(|span| date.checked_add(span).ok());
    date.ok_or(Refusal::Unclear)
}

/// A date whose year or month is missing is the next such. Today's with a time that has passed is
/// more likely a mistake than meant for next year.
fn upcoming(dates: &Dates, today: Date, has_clock: bool) -> Result<Vec<Date>, Refusal> {
    if let Some(year) = dates.year {
        let new_year = Date::new(year, 1, 1).map_err(|_| Refusal::NoSuchDay)?;
        return of_dates(dates, new_year, Some(new_year.last_of_year()));
    }
    let mut found = of_dates(dates, today, None)?;
    if dates.is_after_next {
        return Ok(found.into_iter().skip(1).collect());
    }
    let goes_on = found.first() == Some(&today) && !(has_clock && dates.month.is_some());
    found.truncate(if goes_on { 2 } else { 1 });
    Ok(found)
}

/// "the 5th of next month", "March 3 next year".
fn in_period(dates: &Dates, unit: Length, date: Date) -> Result<Vec<Date>, Refusal> {
    match dates.month {
        _ if unit.days != 0 || dates.year.is_some() || dates.is_after_next => Err(Refusal::Unclear),
        Some(_) if unit.months % 12 == 0 => {
            of_dates(dates, date.first_of_year(), Some(date.last_of_year()))
        }
        None if unit.months % 12 != 0 => {
            of_dates(dates, date.first_of_month(), Some(date.last_of_month()))
        }
        _ => Err(Refusal::Unclear),
    }
}

/// The first two dates between `first` and `last` that fit. A month alone is its first day.
fn of_dates(dates: &Dates, first: Date, last: Option<Date>) -> Result<Vec<Date>, Refusal> {
    let day = match dates.days[..] {
        [] => Day::OfMonth(1),
        [day] => day,
        _ => return Err(Refusal::Unclear),
    };
    let fits = |date: &Date| {
        let is_the_day = match day {
            // Only a repeat makes do with the last day of a short month.
            Day::OfMonth(number) => date.day() == number,
            _ => day.includes(*date),
        };
        is_the_day
            && dates.month.is_none_or(|month| month == date.month())
            && dates.year.is_none_or(|year| year == date.year())
    };
    let all = time::dates_from(first).take(MAX_DAYS_TO_A_DATE);
    let within = all.take_while(|date| last.is_none_or(|last| *date <= last));
    Ok(within.filter(fits).take(2).collect())
}

/// One weekday, a weekend, or any working day.
fn of_weekdays(weekdays: &Weekdays, today: Date) -> Result<Vec<Date>, Refusal> {
    let Some(&weekday) = weekdays.days.first() else {
        return Err(Refusal::Unclear);
    };
    let is_named = |date: &Date| weekdays.days.contains(&date.weekday());
    let from_today = time::dates_from(today).filter(is_named);
    Ok(match weekdays.which {
        Which::Upcoming => from_today.take(2).collect(),
        Which::This => {
            let in_a_row = time::dates_from(today).skip_while(|date| !is_named(date));
            in_a_row.take_while(is_named).collect()
        }
        Which::OfNextWeek => {
            let from_tomorrow = time::dates_from(today).skip(1);
            let from_monday = from_tomorrow.skip_while(|date| date.weekday() != Weekday::Monday);
            from_monday.filter(is_named).take(1).collect()
        }
        // A weekend is counted by its Saturday.
        Which::Nth(nth) if weekdays.days.len() <= 2 => {
            let date = today.nth_weekday(nth, weekday);
            vec![date.map_err(|_| Refusal::Unclear)?]
        }
        Which::Nth(_) => from_today.filter(|date| *date > today).take(1).collect(),
    })
}

/// "Friday next week", "in 2 weeks on Friday". A week begins on Monday.
fn in_week(weekdays: &Weekdays, unit: Length, date: Date) -> Result<Vec<Date>, Refusal> {
    if unit.months != 0 || unit.days % 7 != 0 || weekdays.which != Which::Upcoming {
        return Err(Refusal::Unclear);
    }
    let since_monday = Span::new().days(date.weekday().since(Weekday::Monday));
    let monday = date.saturating_sub(since_monday);
    Ok(time::dates_from(monday).take(7).collect())
}
