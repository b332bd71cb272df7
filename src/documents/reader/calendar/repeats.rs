//! The days on which an RRULE repeats. The crates for this bring a second time zone database, which
//! would take two megabytes of the idle bot's memory.

use std::iter;

use itertools::Itertools;
use jiff::{
    ToSpan,
    civil::{Date, Weekday},
};

use super::zones::Moment;
use crate::util::time;

const WEEKDAYS: [&str; 7] = ["MO", "TU", "WE", "TH", "FR", "SA", "SU"];

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Period {
    #[default]
    Day,
    Week,
    Month,
    Year,
}

/// A rule that repeats at most once a day. In its lists, a negative number counts from the end.
#[derive(Default)]
pub struct Rule {
    period: Period,
    interval: i16,
    count: Option<usize>,
    /// As it is written. The caller applies it, since that takes the event's zone.
    pub until: Option<String>,
    months: Vec<i16>,
    month_days: Vec<i16>,
    year_days: Vec<i16>,
    /// Each with its place in the month or year, if only that one is meant.
    weekdays: Vec<(Option<i16>, Weekday)>,
    /// Which of a period's days are kept.
    positions: Vec<i16>,
    week_start: Option<Weekday>,
}

impl Rule {
    /// None if it has a part that is not worked out here.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.to_uppercase().replace(' ', "");
        let mut rule = Self {
            interval: 1,
            ..Self::default()
        };
        for part in text.split(';').filter(|part| !part.is_empty()) {
            let (key, value) = part.split_once('=')?;
            let numbers = || {
                value
                    .split(',')
                    .map(|it| it.parse().ok())
                    .collect::<Option<_>>()
            };
            match (key, value) {
                ("FREQ", "DAILY") => rule.period = Period::Day,
                ("FREQ", "WEEKLY") => rule.period = Period::Week,
                ("FREQ", "MONTHLY") => rule.period = Period::Month,
                ("FREQ", "YEARLY") => rule.period = Period::Year,
                ("INTERVAL", _) => rule.interval = value.parse().ok().filter(|it| *it > 0)?,
                ("COUNT", _) => rule.count = value.parse().ok().filter(|it| *it > 0),
                ("UNTIL", _) => {
                    rule.until = Some(Moment::parse(value, None).and(Some(value))?.to_owned());
                }
                ("BYMONTH", _) => rule.months = numbers()?,
                ("BYMONTHDAY", _) => rule.month_days = numbers()?,
                ("BYYEARDAY", _) => rule.year_days = numbers()?,
                ("BYSETPOS", _) => rule.positions = numbers()?,
                ("BYDAY", _) => {
                    rule.weekdays = value.split(',').map(weekday).collect::<Option<_>>()?;
                }
                ("WKST", _) => rule.week_start = Some(weekday(value)?.1),
                _ => return None,
            }
        }
        (text.matches("FREQ=").count() == 1).then_some(rule)
    }

    /// Its days from `first`, which always counts, to about `last`.
    pub fn days(&self, first: Date, last: Date) -> impl Iterator<Item = Date> {
        let (start, step) = match self.period {
            Period::Day => (first, self.interval.days()),
            Period::Week => {
                let past = first
                    .weekday()
                    .since(self.week_start.unwrap_or(Weekday::Monday));
                (first.saturating_sub(past.days()), self.interval.weeks())
            }
            Period::Month => (first.first_of_month(), self.interval.months()),
            Period::Year => (first.first_of_year(), self.interval.min(9999).years()),
        };
        let periods = iter::successors(Some(start), move |start| start.checked_add(step).ok());
        let periods = periods.take_while(move |start| *start <= last);
        let days = periods.flat_map(move |start| self.days_of_period(start, first));
        let days = iter::once(first).chain(days.filter(move |day| *day > first));
        days.take(self.count.unwrap_or(usize::MAX))
    }

    fn days_of_period(&self, start: Date, first: Date) -> Vec<Date> {
        let length = match self.period {
            Period::Day => 1,
            Period::Week => 7,
            Period::Month => start.days_in_month().into(),
            Period::Year => start.days_in_year(),
        };
        let days = time::dates_from(start).take(length.unsigned_abs().into());
        let days = days.filter(|day| self.admits(*day, first)).collect_vec();
        let count = i16::try_from(days.len()).unwrap_or_default();
        let kept = (1..)
            .zip(days)
            .filter(|(at, _)| allows(&self.positions, *at, count));
        kept.map(|(_, day)| day).collect()
    }

    fn admits(&self, day: Date, first: Date) -> bool {
        let in_month = (i16::from(day.day()), i16::from(day.days_in_month()));
        let in_year = (day.day_of_year(), day.days_in_year());
        let counts_in_year = self.period == Period::Year && self.months.is_empty();
        let (at, length) = if counts_in_year { in_year } else { in_month };
        let places = [(at + 6) / 7, -((length - at) / 7 + 1)];
        let is_it = |(place, weekday): &(Option<i16>, Weekday)| {
            *weekday == day.weekday() && place.is_none_or(|place| places.contains(&place))
        };
        // What the rule leaves open is as on the first day.
        let names_days =
            !(self.weekdays.is_empty() && self.month_days.is_empty() && self.year_days.is_empty());
        let is_like_first = match self.period {
            Period::Day => true,
            Period::Week => day.weekday() == first.weekday(),
            _ if counts_in_year => (day.month(), day.day()) == (first.month(), first.day()),
            Period::Month | Period::Year => day.day() == first.day(),
        };
        (names_days || is_like_first)
            && allows(&self.months, day.month().into(), 12)
            && allows(&self.month_days, in_month.0, in_month.1)
            && allows(&self.year_days, in_year.0, in_year.1)
            && (self.weekdays.is_empty() || self.weekdays.iter().any(is_it))
    }
}

/// Whether a list is empty, or names this place among `count`.
fn allows(list: &[i16], place: i16, count: i16) -> bool {
    list.is_empty() || list.contains(&place) || list.contains(&(place - count - 1))
}

/// Such as TU or -1SU.
fn weekday(text: &str) -> Option<(Option<i16>, Weekday)> {
    let (place, name) = text.split_at_checked(text.len().checked_sub(2)?)?;
    let mut days = WEEKDAYS.iter().zip(Weekday::Monday.cycle_forward());
    let (_, day) = days.find(|(known, _)| **known == name)?;
    Some((place.parse().ok(), day))
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;

    use super::*;

    #[test]
    fn rules_give_their_days() {
        // From Thursday 2030-01-31.
        for (rule, wanted) in [
            ("FREQ=DAILY;INTERVAL=10;COUNT=2", "30-02-10"),
            ("FREQ=WEEKLY;INTERVAL=2;BYDAY=MO,TH", "30-02-11 30-02-14"),
            ("FREQ=MONTHLY", "30-03-31 30-05-31"),
            ("FREQ=MONTHLY;BYDAY=-1TH", "30-02-28 30-03-28"),
            (
                "FREQ=MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=-1",
                "30-02-28 30-03-29",
            ),
            ("FREQ=YEARLY", "31-01-31 32-01-31"),
            ("FREQ=YEARLY;BYMONTH=5;BYDAY=2SU", "30-05-12 31-05-11"),
        ] {
            let rule = Rule::parse(rule).unwrap();
            let days = rule
                .days(date(2030, 1, 31), date(2040, 1, 1))
                .skip(1)
                .take(2);
            assert_eq!(days.map(|day| day.strftime("%y-%m-%d")).join(" "), wanted);
        }
        assert!(Rule::parse("FREQ=HOURLY").is_none());
    }
}
