//! Running sums of the runs, by the hour and its quarters. Triggers keep them, so a chart costs the
//! same however many turns it covers.

use std::{iter::Sum, ops::Add};

use jiff::Timestamp;

use super::{Db, Result, sql::Time};
use crate::domain::identity::PersonId;

/// What tallies are told apart by.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Split {
    #[default]
    Agent,
    Person,
}

/// What some runs came to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    /// The runs among them that were a turn's own.
    pub turns: u64,
    pub runs: u64,
    pub failures: u64,
    pub slips: u64,
    pub model_ms: u64,
    pub tokens: u64,
}

impl Db<'_> {
    /// Each agent's or person's tally of the runs that began in this time. Hours are fewer to add
    /// up, but in some time zones midnight falls on a quarter.
    pub fn tallies(
        &self,
        split: Split,
        from: Timestamp,
        until: Timestamp,
    ) -> Result<Vec<(String, Tally)>> {
        let sql = "
            SELECT name, sum(turns), sum(runs), sum(failures), sum(slips), sum(model_ms),
                sum(tokens)
            FROM tallies
            WHERE split = ?1 AND start >= ?2 AND start < ?3
                AND span = iif(?2 % 3600000 = 0 AND ?3 % 3600000 = 0, 3600000, 900000)
            GROUP BY name";
        let split = match split {
            Split::Agent => "agent",
            Split::Person => "person",
        };
        self.rows(sql, (split, Time(from), Time(until)), |row| {
            let count = |column: usize| row.get(column).map(i64::unsigned_abs);
            let tally = Tally {
                turns: count(1)?,
                runs: count(2)?,
                failures: count(3)?,
                slips: count(4)?,
                model_ms: count(5)?,
                tokens: count(6)?,
            };
            Ok((row.get(0)?, tally))
        })
    }

    /// Whom a tally of [`Split::Person`] is of, with their latest name.
    pub fn tallied_person(&self, key: &str) -> Result<(PersonId, String)> {
        let (id, name) = key.split_once(' ').unwrap_or_default();
        let id = PersonId::from(id.parse::<i64>().unwrap_or_default().cast_unsigned());
        if !name.is_empty() {
            return Ok((id, name.to_owned()));
        }
        let sql = "
            SELECT request ->> '$.person.name' FROM turns WHERE user = ?
            ORDER BY created DESC, id DESC LIMIT 1";
        let latest = self.optional_value(sql, [id])?;
        Ok((id, latest.unwrap_or_else(|| "someone".to_owned())))
    }
}

impl Add for Tally {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            turns: self.turns + other.turns,
            runs: self.runs + other.runs,
            failures: self.failures + other.failures,
            slips: self.slips + other.slips,
            model_ms: self.model_ms + other.model_ms,
            tokens: self.tokens + other.tokens,
        }
    }
}

impl Sum for Tally {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), Add::add)
    }
}
