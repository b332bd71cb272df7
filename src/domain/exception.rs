//! The times that a repeat leaves out.

use std::fmt;

use itertools::Itertools;
use jiff::civil::{Date, DateTime, Time};
use serde::{Deserialize, Serialize};

use super::repeat::Day;

/// It covers each time on the wall clock that has all of the parts that are set.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Exception {
    pub year: Option<i16>,
    pub month: Option<i8>,
    pub day: Option<Day>,
    pub time: Option<Time>,
}

impl Exception {
    /// That one day.
    pub fn on(date: Date) -> Self {
        Self {
            year: Some(date.year()),
            month: Some(date.month()),
            day: Some(Day::OfMonth(date.day())),
            time: None,
        }
    }

    pub fn covers(&self, wall: DateTime) -> bool {
        let is_its_minute =
            |time: Time| (time.hour(), time.minute()) == (wall.hour(), wall.minute());
        self.year.is_none_or(|year| year == wall.year())
            && self.month.is_none_or(|month| month == wall.month())
            && self.day.is_none_or(|day| day.includes(wall.date()))
            && self.time.is_none_or(is_its_minute)
    }
}

/// Such as "on Sunday", "in May" or "on the 3rd of May 2030 at 08:00".
impl fmt::Display for Exception {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let before_month = if self.day.is_some() { "of" } else { "in" };
        let month = self.month.and_then(|month| Date::new(2000, month, 1).ok());
        let parts = [
            self.day.map(|day| format!("on {day}")),
            month.map(|month| format!("{before_month} {}", month.strftime("%B"))),
            self.year.map(|year| year.to_string()),
            self.time
                .map(|time| format!("at {}", time.strftime("%H:%M"))),
        ];
        write!(f, "{}", parts.iter().flatten().format(" "))
    }
}
