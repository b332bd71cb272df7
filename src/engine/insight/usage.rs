//! What the team has done, day by day.

use std::{cmp::Reverse, collections::HashMap};

use itertools::Itertools;
use jiff::{Timestamp, ToSpan, civil::Date};

use super::Insight;
use crate::{
    config::Config,
    domain::identity::PersonId,
    store::{self, Db, Split, StoreError, Tally},
};

/// Some days' tallies, by agent or by person.
pub struct UsageReport {
    /// Oldest first, in the bot's time zone.
    pub days: Vec<(Date, HashMap<String, Tally>)>,
    /// The sums over all the days, by the same keys. The most model time comes first.
    pub totals: Vec<(String, Tally)>,
    /// What to call each key. No two are called the same.
    pub names: HashMap<String, String>,
    /// When the first day began.
    pub since: Timestamp,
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
    let names = match split {
        Split::Agent => totals.keys().map(|it| (it.clone(), it.clone())).collect(),
        Split::Person => names_of_people(db, totals.keys())?,
    };
    let totals = totals
        .into_iter()
        .sorted_by_cached_key(|(name, tally)| (Reverse((tally.model_ms, tally.runs)), name.clone()))
        .collect();
    Ok(UsageReport {
        days,
        totals,
        names,
        since: until,
    })
}

fn names_of_people<'a>(
    db: &Db,
    keys: impl Iterator<Item = &'a String>,
) -> store::Result<HashMap<String, String>> {
    let mut people = Vec::new();
    for key in keys {
        people.push((key, db.tallied_person(key)?));
    }
    let namesakes = people.iter().counts_by(|(_, (_, name))| name);
    let label = |id: PersonId, name: &String| match id {
        PersonId::Key(_) => format!("{name} (key)"),
        _ if namesakes[name] == 1 => name.clone(),
        PersonId::Discord(user) => format!("{name} ({user})"),
        PersonId::Local => format!("{name} (local)"),
        PersonId::Alert => format!("{name} (alerts)"),
    };
    let named = people
        .iter()
        .map(|(key, (id, name))| ((*key).clone(), label(*id, name)));
    Ok(named.collect())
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
