//! How a reminder or a job repeats, where a person has said it in words.

use std::fmt;

use itertools::Itertools;
use jiff::{
    SignedDuration, Timestamp, ZonedDateTime,
    civil::{Date, DateTime, Time, Weekday},
    tz::TimeZone,
};
use serde::{Deserialize, Serialize};

use super::exception::Exception;
use crate::util::time;

const MINUTE: i64 = 60;
const HOUR: i64 = 60 * MINUTE;
/// No interval is longer than a century.
const MAX_DAYS_AHEAD: usize = 101 * 366;
/// Enough for some years of days. A repeat with more in a row has ended.
const MAX_SKIPPED: usize = 3000;

/// The times of a schedule, on the wall clock of its zone.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Repeat {
    /// The intervals are counted from here, and nothing is due earlier.
    pub start: Timestamp,
    pub every: Interval,
    /// The days of the week or month. An interval of seconds or days has none.
    pub days: Vec<Day>,
    /// The times of each such day. An interval of seconds has none.
    pub times: Vec<Time>,
    /// Nothing is due later.
    pub end: Option<Timestamp>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub except: Vec<Exception>,
}

/// How far apart the repeats are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Interval {
    Seconds(i64),
    Days(i64),
    /// A week begins on Monday.
    Weeks(i64),
    Months(i64),
}

/// Some of the days of a week or a month. Weekdays are numbered from Monday, which is 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Day {
    Weekday(i8),
    /// In a month that is too short, its last day.
    OfMonth(i8),
    /// Counted back from the end of the month, whose last day is 1.
    FromEnd(i8),
    /// Such as the second Tuesday. The last is number -1.
    NthWeekday {
        nth: i8,
        weekday: i8,
    },
}

impl Repeat {
    /// None once it has ended.
    pub fn next_after(&self, mut after: Timestamp, zone: &TimeZone) -> Option<Timestamp> {
        for _ in 0..MAX_SKIPPED {
            let next = self.next_without_exceptions(after, zone)?;
            let wall = zone.to_datetime(next);
            after = match self.except.iter().find(|it| it.covers(wall)) {
                None => return Some(next),
                Some(Exception { time: Some(_), .. }) => next,
                Some(_) => time::on_wall_clock(wall.date().to_datetime(Time::MAX), zone)?,
            };
        }
        None
    }

    /// Whether the exception covers any of the first few thousand times.
    pub fn is_touched_by(&self, exception: &Exception, zone: &TimeZone) -> bool {
        let next = |last: &Timestamp| self.next_without_exceptions(*last, zone);
        let mut times = std::iter::successors(Some(self.start), next).take(MAX_SKIPPED);
        times.any(|time| exception.covers(zone.to_datetime(time)))
    }

    fn next_without_exceptions(&self, after: Timestamp, zone: &TimeZone) -> Option<Timestamp> {
        let start = self.start.to_zoned_datetime(zone.clone());
        let next = match self.every {
            Interval::Seconds(_) if after < self.start => self.start,
            // On the wall clock, a short interval would rest for the hour that autumn repeats.
            Interval::Seconds(step) if step <= HOUR => {
                let steps = after.duration_since(self.start).as_secs() / step + 1;
                let elapsed = SignedDuration::from_secs(steps * step);
                self.start.checked_add(elapsed).ok()?
            }
            Interval::Seconds(step) => next_on_wall_clock(&start, step, after)?,
            _ => self.next_in_calendar(&start, after)?,
        };
        let has_ended = self.end.is_some_and(|end| next > end);
        (!has_ended).then_some(next)
    }

    fn next_in_calendar(&self, start: &ZonedDateTime, after: Timestamp) -> Option<Timestamp> {
        let zone = start.time_zone();
        let first_date = zone.to_datetime(after.max(self.start)).date();
        let dates = time::dates_from(first_date).take(MAX_DAYS_AHEAD);
        for date in dates.filter(|date| self.is_due_on(*date, start.date())) {
            let walls = self.times.iter().map(|time| date.to_datetime(*time));
            let moments = walls.filter_map(|wall| time::on_wall_clock(wall, zone));
            let upcoming = moments.filter(|moment| *moment > after && *moment >= self.start);
            if let Some(next) = upcoming.min() {
                return Some(next);
            }
        }
        None
    }

    fn is_due_on(&self, date: Date, start: Date) -> bool {
        let days_passed = date.duration_since(start).as_hours() / 24;
        let (passed, count) = match self.every {
            Interval::Seconds(_) => return false,
            Interval::Days(count) => return days_passed % count == 0,
            Interval::Weeks(count) => {
                let days_from_monday = i64::from(start.weekday().to_monday_zero_offset());
                ((days_passed + days_from_monday) / 7, count)
            }
            Interval::Months(count) => (month_number(date) - month_number(start), count),
        };
        passed % count == 0 && self.days.iter().any(|day| day.includes(date))
    }
}

fn next_on_wall_clock(start: &ZonedDateTime, step: i64, after: Timestamp) -> Option<Timestamp> {
    let zone = start.time_zone();
    let elapsed = zone.to_datetime(after).duration_since(start.datetime());
    // From the step before, which a clock change may have moved to after `after`.
    let mut steps = elapsed.as_secs() / step;
    loop {
        let length = SignedDuration::from_secs(steps * step);
        let wall: DateTime = start.datetime().checked_add(length).ok()?;
        let moment = time::on_wall_clock(wall, zone)?;
        if moment > after {
            return Some(moment);
        }
        steps += 1;
    }
}

fn month_number(date: Date) -> i64 {
    i64::from(date.year()) * 12 + i64::from(date.month())
}

impl Day {
    pub fn of_week(weekday: Weekday) -> Self {
        Self::Weekday(weekday.to_monday_one_offset())
    }

    pub fn includes(self, date: Date) -> bool {
        let last = date.days_in_month();
        match self {
            Self::Weekday(_) => self == Self::of_week(date.weekday()),
            Self::OfMonth(day) => date.day() == day.min(last),
            Self::FromEnd(nth) => date.day() == last + 1 - nth,
            Self::NthWeekday { nth, weekday } => {
                let found = date.nth_weekday_of_month(nth, date.weekday());
                Self::Weekday(weekday).includes(date) && found.is_ok_and(|found| found == date)
            }
        }
    }
}

impl Repeat {
    /// Such as "every 2 weeks on Monday and Thursday at 09:00".
    pub fn in_words(&self, zone: &TimeZone) -> String {
        let mut parts = vec![self.every.to_string()];
        if !self.days.is_empty() {
            parts.push(format!("on {}", listed(self.days.iter())));
        }
        // Only the start says which month a yearly repeat is in.
        if matches!(self.every, Interval::Months(count) if count % 12 == 0) {
            parts.push(format!(
                "of {}",
                zone.to_datetime(self.start).strftime("%B")
            ));
        }
        if !self.times.is_empty() {
            let times = self.times.iter().map(|time| time.strftime("%H:%M"));
            parts.push(format!("at {}", listed(times)));
        }
        if !self.except.is_empty() {
            parts.push(format!("except {}", listed(self.except.iter())));
        }
        if let Some(end) = self.end {
            parts.push(format!("until {}", time::local(end, zone)));
        }
        parts.join(" ")
    }
}

fn listed(items: impl Iterator<Item = impl fmt::Display>) -> String {
    let items: Vec<String> = items.map(|item| item.to_string()).collect();
    match items.split_last() {
        Some((last, others @ [_, ..])) => format!("{} and {last}", others.iter().join(", ")),
        _ => items.concat(),
    }
}

impl fmt::Display for Interval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (count, unit) = match *self {
            Self::Seconds(count) if count % HOUR == 0 => (count / HOUR, "hour"),
            Self::Seconds(count) if count % MINUTE == 0 => (count / MINUTE, "minute"),
            Self::Seconds(count) => (count, "second"),
            Self::Days(count) => (count, "day"),
            Self::Weeks(count) => (count, "week"),
            Self::Months(count) if count % 12 == 0 => (count / 12, "year"),
            Self::Months(count) => (count, "month"),
        };
        match count {
            1 => write!(f, "every {unit}"),
            _ => write!(f, "every {count} {unit}s"),
        }
    }
}

impl fmt::Display for Day {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Weekday(number) => {
                let weekday = Weekday::from_monday_one_offset(number).map_err(|_| fmt::Error)?;
                write!(f, "{weekday:?}")
            }
            Self::OfMonth(day) => write!(f, "the {}", ordinal(day)),
            Self::FromEnd(nth) => write!(f, "the {} day", ordinal(-nth)),
            Self::NthWeekday { nth, weekday } => {
                write!(f, "the {} {}", ordinal(nth), Self::Weekday(weekday))
            }
        }
    }
}

fn ordinal(number: i8) -> String {
    match number {
        -1 => "last".to_owned(),
        ..-1 => format!("{} to last", ordinal(-number)),
        1 | 21 | 31 => format!("{number}st"),
        2 | 22 => format!("{number}nd"),
        3 | 23 => format!("{number}rd"),
        _ => format!("{number}th"),
    }
}
