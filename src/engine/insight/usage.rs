//! What the team has done, day by day.

use std::{cmp::Reverse, collections::HashMap};

use itertools::Itertools;
use jiff::{Timestamp, ToSpan, civil::Date};

use super::Insight;
use crate::{
    config::Config,
    store::{self, Db, Split, StoreError, Tally},
};

/// Some days' tallies, by agent or by person.
pub struct UsageReport {
    /// Oldest first, in the bot's time zone.
    pub days: Vec<(Date, HashMap<String, Tally>)>,
    /// Each name's sum over all the days. The most model time comes first.
    pub totals: Vec<(String, Tally)>,
}

impl Insight {
    /// Of this many days, up to today.
    pub async fn usage(&self, days: u8, split: Split) -> Result<UsageReport, StoreError> {
        self.look(move |db, config| report(db, config, days, split))
            .await
    }
}

fn report(db: &Db, config: &Config, count: u8, split: Split) -> store::Result<UsageReport> {
    let mut days = Vec::new();
    let mut totals: HashMap<String, Tally> = HashMap::new();
    let mut until = Timestamp::MAX;
    for day in today(config).series((-1).days()).take(count.into()) {
        let from = start_of(day, config);
        let tallies = db.tallies(split, from, until)?;
        until = from;
        for (name, tally) in &tallies {
            let total = totals.entry(name.clone()).or_default();
            *total = *total + *tally;
        }
        days.push((day, tallies.into_iter().collect()));
    }
    days.reverse();
    let totals = totals
        .into_iter()
        .sorted_by_cached_key(|(name, tally)| (Reverse((tally.model_ms, tally.runs)), name.clone()))
        .collect();
    Ok(UsageReport { days, totals })
}

pub(super) fn today(config: &Config) -> Date {
    let now = Timestamp::now();
    now.to_zoned_datetime(config.zone.clone()).date()
}

pub(super) fn start_of(day: Date, config: &Config) -> Timestamp {
    match day.to_zoned_datetime(config.zone.clone()) {
        Ok(midnight) => midnight.timestamp(),
        Err(_) => Timestamp::MIN,
    }
}
