//! What the words after "except" leave out of a repeat.

use jiff::civil::{Date, Time};

use super::{Refusal, calendar, phrase::Phrase, time_of_day, weekdays::Which};
use crate::domain::{exception::Exception, repeat::Day};

/// A weekday is left out every week, and a date or a month every year, unless the words say which.
pub fn of(repeat: &Phrase, today: Date) -> Result<Vec<Exception>, Refusal> {
    let mut all = Vec::new();
    for phrase in &repeat.except {
        all.extend(days_and_times(phrase, today)?);
    }
    Ok(all)
}

fn days_and_times(phrase: &Phrase, today: Date) -> Result<Vec<Exception>, Refusal> {
    let days = days(phrase, today)?;
    let Some(clocks) = &phrase.clocks else {
        return Ok(days);
    };
    let mut exceptions = Vec::new();
    for clock in clocks {
        let since_midnight = time_of_day::since_midnight(Some(*clock), None)?;
        // Whose midnight it is would be a guess.
        if phrase.names_a_day() && Time::MIN.checked_add(since_midnight).is_err() {
            return Err(Refusal::Unclear);
        }
        let time = Some(Time::MIN.wrapping_add(since_midnight));
        exceptions.extend(days.iter().map(|day| Exception { time, ..*day }));
    }
    Ok(exceptions)
}

fn days(phrase: &Phrase, today: Date) -> Result<Vec<Exception>, Refusal> {
    let each = |days: &[Day], rest: Exception| {
        let on = |day: &Day| Exception {
            day: Some(*day),
            ..rest
        };
        days.iter().map(on).collect()
    };
    if phrase.part_of_day.is_some() {
        return Err(Refusal::Unclear);
    }
    match (&phrase.dates, &phrase.weekdays) {
        (Some(dates), _) if dates.or_else.is_some() => Err(calendar::AMBIGUOUS_DATE),
        (Some(dates), _) if !dates.is_plain() => Err(Refusal::Unclear),
        (Some(dates), _) => {
            let month = Exception {
                year: dates.year,
                month: dates.month,
                ..Exception::default()
            };
            if dates.days.is_empty() {
                return Ok(vec![month]);
            }
            Ok(each(&dates.days, month))
        }
        (None, Some(weekdays)) if weekdays.which == Which::Upcoming => {
            let days: Vec<_> = weekdays.days.iter().copied().map(Day::of_week).collect();
            Ok(each(&days, Exception::default()))
        }
        _ if !phrase.names_a_day() => Ok(vec![Exception::default()]),
        (None, weekdays) => {
            let dates = calendar::candidates(phrase, today)?;
            if dates.len() != weekdays.as_ref().map_or(1, |it| it.days.len()) {
                return Err(Refusal::Unclear);
            }
            Ok(dates.into_iter().map(Exception::on).collect())
        }
    }
}
