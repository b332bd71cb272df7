//! The repeat that a phrase names.

use std::iter;

use itertools::Itertools;
use jiff::{
    SignedDuration, Timestamp, ZonedDateTime,
    civil::{Date, Time},
};

use super::{
    Refusal, calendar,
    dates::Form,
    exceptions,
    length::{DAY_SECONDS, Length},
    once,
    phrase::{Lasting, Phrase},
    time_of_day,
    weekdays::{Weekdays, Which},
};
use crate::{
    domain::{
        exception::Exception,
        repeat::{Day, Interval, Repeat},
    },
    util::time,
};

const MIN_SECONDS: i64 = 60;
const MAX_TIMES: u16 = 100;
const INSTANT: SignedDuration = SignedDuration::from_millis(1);
const WHOLE_DAY: SignedDuration = SignedDuration::from_hours(24);
/// Every day of a month comes up within this, even a fifth Monday in February.
const MAX_DAYS_TO_FIRST: usize = 40 * 366;

/// Its start is its first time.
pub fn repeat(phrase: &Phrase, now: &ZonedDateTime) -> Result<Repeat, Refusal> {
    if phrase.shift.is_some() || phrase.days_from_today.is_some() {
        return Err(Refusal::Unclear);
    }
    let every = interval(phrase)?;
    // "every hour from 9 to 5" may be meant for each day.
    let is_time_alone = |limit: &Phrase| !limit.names_a_day() && limit.names_a_time();
    let is_from_now = phrase.start.is_none() && matches!(every, Interval::Seconds(_));
    if phrase.end.as_deref().is_some_and(is_time_alone) && !is_from_now {
        return Err(Refusal::Ambiguous("these hours on one day, or on each"));
    }
    let repeat = match every {
        Interval::Seconds(step) => by_the_clock(phrase, step, now)?,
        every => by_the_calendar(phrase, every, now)?,
    };
    // At 15:20, "hourly except at noon" would leave out nothing.
    let mut at_times = repeat.except.iter().filter(|it| it.time.is_some());
    if !at_times.all(|exception| repeat.is_touched_by(exception, now.time_zone())) {
        return Err(Refusal::Unclear);
    }
    let mut repeat = from_its_first_time(repeat, now)?;
    repeat.end = end(phrase, &repeat, now)?;
    if repeat.end.is_some_and(|end| end < repeat.start) {
        return Err(Refusal::Past);
    }
    Ok(repeat)
}

/// The interval that is named, or else the one that the days imply.
fn interval(phrase: &Phrase) -> Result<Interval, Refusal> {
    let names_weekdays = phrase.weekdays.is_some();
    let is_bare_number = phrase.clocks.iter().flatten().any(|clock| clock.is_bare);
    let length = match (phrase.interval, &phrase.dates) {
        (Some(Length::DAY) | None, None) if names_weekdays => Length::WEEK,
        (Some(length), _) => length,
        (None, Some(dates)) if dates.month.is_some() => Length::YEAR,
        (None, Some(dates)) if dates.form == Form::CountedWeekday => {
            return Err(Refusal::Ambiguous("once a month, or with weeks between"));
        }
        (None, Some(_)) => Length::MONTH,
        (None, None) if phrase.part_of_day.is_some() => Length::DAY,
        (None, None) if phrase.clocks.is_some() && !is_bare_number => Length::DAY,
        (None, None) => return Err(Refusal::Unclear),
    };
    length.span().ok_or(Refusal::Unclear)?;
    let seconds = length.days * DAY_SECONDS + length.seconds;
    let is_in_days = length.seconds == 0 || (seconds % DAY_SECONDS == 0 && phrase.names_a_time());
    match (length.months, seconds / DAY_SECONDS) {
        (0, _) if seconds < MIN_SECONDS => Err(Refusal::TooOften),
        (0, _) if !is_in_days => Ok(Interval::Seconds(seconds)),
        (0, days) if days % 7 == 0 => Ok(Interval::Weeks(days / 7)),
        (0, days) => Ok(Interval::Days(days)),
        (months, _) if seconds == 0 => Ok(Interval::Months(months)),
        _ => Err(Refusal::Unclear),
    }
}

/// "every 90 minutes", "every 4 hours from 8am".
fn by_the_clock(phrase: &Phrase, step: i64, now: &ZonedDateTime) -> Result<Repeat, Refusal> {
    if phrase.names_a_day() || phrase.names_a_time() {
        return Err(Refusal::Unclear);
    }
    let start = match (&phrase.start, phrase.on_the_hour) {
        (Some(start), false) => once::moment(start, now)?,
        (None, false) => now.timestamp(),
        (None, true) if step % 3600 == 0 => {
            let next_hour = SignedDuration::from_hours(i64::from(now.hour()) + 1);
            once::on_date(now.date(), next_hour, now)?
        }
        _ => return Err(Refusal::Unclear),
    };
    Ok(Repeat {
        start,
        every: Interval::Seconds(step),
        days: Vec::new(),
        times: Vec::new(),
        end: None,
        except: exceptions::of(phrase, now.date())?,
    })
}

/// "every 3 days", "every other Friday at 5", "on the 1st of each month".
fn by_the_calendar(
    phrase: &Phrase,
    every: Interval,
    now: &ZonedDateTime,
) -> Result<Repeat, Refusal> {
    if phrase.on_the_hour {
        return Err(Refusal::Unclear);
    }
    let from = match &phrase.start {
        Some(start) => date_of(start, now)?,
        None => now.date(),
    };
    let mut days = days(phrase, every, from)?;
    let times = times(phrase, every, now)?;
    let mut except = exceptions::of(phrase, now.date())?;

    // Monday's midnight is Tuesday's 00:00.
    let spills_over = times.iter().all(|time| *time >= WHOLE_DAY);
    let is_daily = every == Interval::Days(1) && except.is_empty();
    if !is_daily && !spills_over && times.iter().any(|time| *time >= WHOLE_DAY) {
        return Err(Refusal::Unclear);
    }
    let mut first_date = from;
    if phrase.names_a_day() {
        let month = phrase.dates.as_ref().and_then(|dates| dates.month);
        let last_time = times.iter().max().copied().unwrap_or_default();
        let is_first = |date: &Date| {
            days.iter().any(|day| day.includes(*date))
                && month.is_none_or(|month| month == date.month())
                && once::on_date(*date, last_time, now).is_ok_and(|last| last > now.timestamp())
        };
        let mut dates = time::dates_from(from).take(MAX_DAYS_TO_FIRST);
        first_date = dates.find(is_first).ok_or(Refusal::NoSuchDay)?;
    }
    if spills_over && !is_daily {
        first_date = calendar::shifted(first_date, Length::DAY)?;
        days = days.into_iter().map(day_after).try_collect()?;
        except = except.into_iter().map(a_day_later).try_collect()?;
    }

    let on_the_clock = times.iter().map(|time| Time::MIN.wrapping_add(*time));
    Ok(Repeat {
        start: once::on_date(first_date, SignedDuration::ZERO, now)?,
        every,
        days,
        times: on_the_clock.sorted().dedup().collect(),
        end: None,
        except,
    })
}

/// The days of the week or month. Where none are named, that of the date which it counts from.
fn days(phrase: &Phrase, every: Interval, from: Date) -> Result<Vec<Day>, Refusal> {
    let weekdays = phrase.weekdays.as_ref();
    match (every, &phrase.dates) {
        (Interval::Weeks(_), None) => match weekdays {
            Some(named) if named.which == Which::Upcoming => Ok(named
                .days
                .iter()
                .copied()
                .unique()
                .map(Day::of_week)
                .collect()),
            Some(_) => Err(Refusal::Unclear),
            None => Ok(vec![Day::of_week(from.weekday())]),
        },
        _ if weekdays.is_some() => Err(Refusal::Unclear),
        (Interval::Days(_), None) => Ok(Vec::new()),
        (Interval::Months(_), None) => Ok(vec![Day::OfMonth(from.day())]),
        (Interval::Months(count), Some(dates)) => {
            if dates.or_else.is_some() {
                return Err(calendar::AMBIGUOUS_DATE);
            }
            let names_one_year = dates.year.is_some() || dates.is_after_next;
            if names_one_year || dates.month.is_some() != (count % 12 == 0) {
                return Err(Refusal::Unclear);
            }
            // 2000 was a leap year.
            let is_in_no_year = |day: &Day| match (*day, dates.month) {
                (Day::OfMonth(day), Some(month)) => Date::new(2000, month, day).is_err(),
                _ => false,
            };
            match dates.days[..] {
                [] => Ok(vec![Day::OfMonth(1)]),
                _ if dates.days.iter().any(is_in_no_year) => Err(Refusal::NoSuchDay),
                _ => Ok(dates.days.clone()),
            }
        }
        _ => Err(Refusal::Unclear),
    }
}

/// The times of day, which may also follow the start or the end: "starting Monday at 8".
fn times(
    phrase: &Phrase,
    every: Interval,
    now: &ZonedDateTime,
) -> Result<Vec<SignedDuration>, Refusal> {
    let Some(source) = phrase.with_limits().find(|part| part.names_a_time()) else {
        let starts_on_a_day = phrase.start.as_deref().is_some_and(Phrase::names_a_day);
        let names_its_days = phrase.names_a_day() || starts_on_a_day;
        let time = if phrase.keeps_time || (!names_its_days && every != Interval::Days(1)) {
            SignedDuration::from_mins(i64::from(now.hour()) * 60 + i64::from(now.minute()))
        } else {
            time_of_day::since_midnight(None, None)?
        };
        return Ok(vec![time]);
    };
    let clocks = match &source.clocks {
        Some(clocks) => clocks.iter().copied().map(Some).collect(),
        None => vec![None],
    };
    let since_midnight = |clock| time_of_day::since_midnight(clock, source.part_of_day);
    let times: Vec<_> = clocks.into_iter().map(since_midnight).try_collect()?;
    if times.iter().any(SignedDuration::is_negative) {
        return Err(Refusal::Unclear);
    }
    Ok(times)
}

fn day_after(day: Day) -> Result<Day, Refusal> {
    match day {
        Day::Weekday(number) => Ok(Day::Weekday(number % 7 + 1)),
        Day::OfMonth(number @ ..28) => Ok(Day::OfMonth(number + 1)),
        Day::FromEnd(1) => Ok(Day::OfMonth(1)),
        _ => Err(Refusal::Unclear),
    }
}

fn a_day_later(exception: Exception) -> Result<Exception, Refusal> {
    match exception.day {
        Some(day @ Day::Weekday(_)) => Ok(Exception {
            day: Some(day_after(day)?),
            ..exception
        }),
        _ => Err(Refusal::Unclear),
    }
}

/// Moves the start on to the first time that is still to come, which changes none of the times.
fn from_its_first_time(mut repeat: Repeat, now: &ZonedDateTime) -> Result<Repeat, Refusal> {
    let first = repeat.next_after(now.timestamp(), now.time_zone());
    repeat.start = first.ok_or(Refusal::NoSuchDay)?;
    Ok(repeat)
}

/// The day of a start or an end.
fn date_of(limit: &Phrase, now: &ZonedDateTime) -> Result<Date, Refusal> {
    let moment = once::moment(limit, now)?;
    Ok(now.time_zone().to_datetime(moment).date())
}

/// In "from November until June", June is the one after that November. "next Friday" and
/// "tomorrow" still count from now.
fn base_of_end(
    start: Option<&Phrase>,
    end: &Phrase,
    now: &ZonedDateTime,
) -> Result<ZonedDateTime, Refusal> {
    let is_upcoming = |days: &Weekdays| days.which == Which::Upcoming;
    let is_by_name = end.shift.is_none()
        && end.days_from_today.is_none()
        && end.weekdays.as_ref().is_none_or(is_upcoming);
    let Some(start) = start.filter(|_| is_by_name) else {
        return Ok(now.clone());
    };
    let midnight = once::on_date(date_of(start, now)?, SignedDuration::ZERO, now)?;
    let base = midnight.max(now.timestamp());
    Ok(base.to_zoned_datetime(now.time_zone().clone()))
}

/// "until Friday" includes all of Friday, and "for a week" counts from the first time.
fn end(
    phrase: &Phrase,
    repeat: &Repeat,
    now: &ZonedDateTime,
) -> Result<Option<Timestamp>, Refusal> {
    let zone = now.time_zone();
    let just_after = match (&phrase.end, phrase.lasts) {
        (None, None) => return Ok(None),
        (Some(end), None) => {
            let base = base_of_end(phrase.start.as_deref(), end, now)?;
            if end.names_a_time() {
                return once::moment(end, &base).map(Some);
            }
            once::on_date(date_of(end, &base)?, WHOLE_DAY, now)?
        }
        (None, Some(Lasting::For(length))) => {
            once::after(&repeat.start.to_zoned_datetime(zone.clone()), length)?
        }
        (None, Some(Lasting::Times(count @ 1..=MAX_TIMES))) => {
            let times = iter::successors(Some(repeat.start), |last| repeat.next_after(*last, zone));
            return Ok(times.take(count.into()).last());
        }
        _ => return Err(Refusal::Unclear),
    };
    Ok(Some(just_after - INSTANT))
}
