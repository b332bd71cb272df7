//! What a terminal's commands read and change in a home's database. No engine need be running.

use std::time::Duration;

use jiff::Timestamp;

use super::{Passes, insight::transcript::Transcript, scheduler, upkeep::pause};
pub use crate::store::versions;
use crate::{
    config::Config,
    domain::{
        ids::RunId,
        lesson::Lesson,
        run::Run,
        schedule::{Schedule, StoredSchedule},
    },
    model::Hosts,
    store::{self, Store, StoreError, UsageRow},
};

/// A home's database, open for one command.
pub struct Records<'a> {
    config: &'a Config,
    store: Store,
}

/// How a database was found.
pub enum Condition {
    Sound,
    Paused,
    Damaged(String),
}

/// Newest first. It neither creates nor migrates a database.
pub fn lessons(config: &Config) -> Vec<Lesson> {
    store::lessons_in(&config.data_dir)
}

/// It creates no database.
pub async fn is_paused(config: &Config) -> Result<bool, StoreError> {
    if !config.data_dir.join(store::FILE).exists() {
        return Ok(false);
    }
    let records = Records::open(config).await?;
    Ok(records.store.read(|db| db.pause()).await?.is_some())
}

impl<'a> Records<'a> {
    pub async fn open(config: &'a Config) -> Result<Self, StoreError> {
        let store = Store::open(&config.data_dir).await?;
        Ok(Self { config, store })
    }

    /// The tree that has this run in it, or else the latest one.
    pub async fn tree(&self, run: Option<RunId>) -> Result<Vec<Run>, StoreError> {
        let read = self.store.read(move |db| {
            match run.map_or_else(|| db.latest_root(None), |run| Ok(Some(run)))? {
                Some(run) => db.tree(run),
                None => Ok(Vec::new()),
            }
        });
        read.await
    }

    pub async fn transcripts(&self, runs: Vec<Run>) -> Result<Vec<Transcript>, StoreError> {
        let secrets = self.config.secrets.clone();
        self.store
            .read(move |db| Transcript::read_all(db, &runs, &secrets))
            .await
    }

    pub async fn usage(&self, since: Timestamp) -> Result<Vec<UsageRow>, StoreError> {
        self.store.read(move |db| db.usage(since, None)).await
    }

    /// Soonest first.
    pub async fn schedules(&self) -> Result<Vec<StoredSchedule>, StoreError> {
        let mut schedules = self.store.read(|db| db.schedules()).await?;
        // The files may be newer than what the bot last stored of them.
        schedules.retain(|stored| matches!(stored.schedule, Schedule::Chat { .. }));
        schedules.extend(scheduler::of_files(self.config, Timestamp::now()));
        schedules.sort_by_key(|stored| stored.next);
        Ok(schedules)
    }

    /// Returns what to tell the owner.
    pub async fn pause(&self, length: Option<Duration>) -> Result<String, StoreError> {
        pause::pause(&self.store, &Hosts::default(), self.config, length).await
    }

    /// Returns what to tell the owner.
    pub async fn resume(&self) -> Result<&'static str, StoreError> {
        pause::resume(&self.store).await
    }

    pub fn passes(&self) -> Passes {
        Passes::new(self.store.clone())
    }

    /// It reads the whole file.
    pub async fn examine(&self) -> Result<Condition, StoreError> {
        let examine = self.store.write(|db| {
            Ok(match (db.damage()?, db.pause()?) {
                (Some(damage), _) => Condition::Damaged(damage),
                (None, Some(_)) => Condition::Paused,
                (None, None) => Condition::Sound,
            })
        });
        examine.await
    }
}
