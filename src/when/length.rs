//! Lengths of time: "20m", "an hour and a half", "2 weeks and 3 days".

use jiff::Span;

use super::{
    numbers::{self, Fraction},
    words::Words,
};

pub const DAY_SECONDS: i64 = 24 * 60 * 60;
const MAX_YEARS: i64 = 100;

const UNITS: [(&str, Length); 9] = [
    ("s|sec|secs|second|seconds", Length::seconds(1)),
    ("m|min|mins|minute|minutes", Length::seconds(60)),
    ("h|hr|hrs|hour|hours", Length::seconds(60 * 60)),
    ("d|day|days", Length::DAY),
    ("w|wk|wks|week|weeks", Length::WEEK),
    ("fortnight|fortnights", Length::days(14)),
    ("mo|mos|mth|mths|month|months", Length::MONTH),
    ("y|yr|yrs|year|years", Length::YEAR),
    ("decade|decades", Length::months(120)),
];

/// Months and days follow the calendar, so they keep the time of day when the clocks change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Length {
    pub months: i64,
    pub days: i64,
    pub seconds: i64,
}

impl Length {
    pub const DAY: Self = Self::days(1);
    pub const WEEK: Self = Self::days(7);
    pub const MONTH: Self = Self::months(1);
    pub const QUARTER: Self = Self::months(3);
    pub const YEAR: Self = Self::months(12);

    pub const fn new(months: i64, days: i64, seconds: i64) -> Self {
        Self {
            months,
            days,
            seconds,
        }
    }

    pub const fn seconds(count: i64) -> Self {
        Self::new(0, 0, count)
    }

    pub const fn days(count: i64) -> Self {
        Self::new(0, count, 0)
    }

    pub const fn months(count: i64) -> Self {
        Self::new(count, 0, 0)
    }

    pub fn times(self, count: i64) -> Self {
        Self::new(self.months * count, self.days * count, self.seconds * count)
    }

    /// None if it is over a century.
    pub fn span(self) -> Option<Span> {
        let days = self.months * 30 + self.days + self.seconds / DAY_SECONDS;
        if days.abs() > MAX_YEARS * 365 {
            return None;
        }
        let span = Span::new().try_months(self.months).ok()?;
        let span = span.try_days(self.days).ok()?;
        span.try_seconds(self.seconds).ok()
    }

    fn plus(self, other: Self) -> Self {
        Self::new(
            self.months + other.months,
            self.days + other.days,
            self.seconds + other.seconds,
        )
    }

    /// None for a part of a month, which has no fixed length.
    fn scaled(self, amount: Fraction) -> Option<Self> {
        let divisor = amount.denominator;
        let product = self.times(amount.numerator);
        if product.months % divisor != 0 {
            return None;
        }
        let seconds = product.days % divisor * DAY_SECONDS + product.seconds;
        Some(Self::new(
            product.months / divisor,
            product.days / divisor,
            seconds / divisor,
        ))
    }
}

/// One of a unit: "week".
pub fn unit(words: &mut Words) -> Option<Length> {
    words.look_up(&UNITS)
}

/// A day or more. Only here is a quarter that of a year.
pub fn calendar_unit(words: &mut Words) -> Option<Length> {
    let quarter = words.look_up(&[("quarter|quarters|qtr", Length::QUARTER)]);
    quarter.or_else(|| words.attempt(|words| unit(words).filter(|unit| unit.seconds == 0)))
}

/// One or more amounts, each with its unit.
pub fn length(words: &mut Words) -> Option<Length> {
    let mut total = words.attempt(term)?;
    let further_term = |words: &mut Words| {
        words.take(", and|,|and");
        term(words)
    };
    while let Some(more) = words.attempt(further_term) {
        total = total.plus(more);
    }
    Some(total)
}

fn term(words: &mut Words) -> Option<Length> {
    let amount = numbers::amount(words)?;
    words.take("more|-");
    let unit = unit(words)?;
    and_a_half(unit.scaled(amount)?, unit, words)
}

/// A unit without a number: "hour", "hour and a half".
pub fn one_unit(words: &mut Words) -> Option<Length> {
    let unit = unit(words)?;
    and_a_half(unit, unit, words)
}

fn and_a_half(length: Length, unit: Length, words: &mut Words) -> Option<Length> {
    if words.take("and a half") {
        return Some(length.plus(unit.scaled(Fraction::HALF)?));
    }
    Some(length)
}
