//! Read-only queries about the engine and its record, for owners. None waits for the store's
//! thread, a model or a server, and no text that they return has a secret in it.

pub mod metrics;
pub mod tables;
pub mod tool_tables;
pub mod transcript;

mod decisions;
mod hosts;
mod now;
mod problems;
mod prompt;
mod requests;
mod schedules;
mod team;
mod usage;
mod waiting;

use std::sync::Arc;

use self::hosts::Sightings;
pub use self::{
    decisions::Decision,
    hosts::{HostReport, Sighting},
    now::{Now, RunningTurn},
    problems::Problems,
    prompt::PromptReport,
    requests::{RequestList, RequestReport, RequestSummary, Standing, TimedRun},
    schedules::{LastFiring, ScheduleReport, Schedules},
    team::{AgentReport, ServerReport},
    usage::UsageReport,
    waiting::Waiting,
};
use super::Engine;
use crate::{
    config::Config,
    store::{self, Db, StoreError},
};
pub use crate::{
    mcp::Condition,
    model::LoadedModel,
    store::{MAX_KEPT_PROMPTS, Pending, Split, StoredModelRequest, Tally, TurnFilter},
};

/// The queries, which the files of this module add to.
#[derive(Clone)]
pub struct Insight {
    engine: Arc<Engine>,
    sightings: Arc<Sightings>,
}

/// One page of a longer list.
pub struct Paged<T> {
    pub items: Vec<T>,
    /// From 1.
    pub number: usize,
    pub pages: usize,
    /// How many items the whole list has.
    pub total: usize,
}

impl<T> Paged<T> {
    /// A number outside the list gives its first or last page.
    pub fn of(all: Vec<T>, number: usize, size: usize) -> Self {
        let total = all.len();
        let pages = total.div_ceil(size).max(1);
        let number = number.clamp(1, pages);
        let items = all.into_iter().skip((number - 1) * size).take(size);
        Self {
            items: items.collect(),
            number,
            pages,
            total,
        }
    }

    fn try_map<U, E>(self, change: impl FnMut(T) -> Result<U, E>) -> Result<Paged<U>, E> {
        let items: Result<Vec<U>, E> = self.items.into_iter().map(change).collect();
        Ok(Paged {
            items: items?,
            number: self.number,
            pages: self.pages,
            total: self.total,
        })
    }
}

impl Insight {
    pub(super) fn new(engine: Arc<Engine>) -> Self {
        Self {
            engine,
            sightings: Arc::default(),
        }
    }

    /// The settings as of the latest reload.
    pub fn config(&self) -> Arc<Config> {
        self.engine.config()
    }

    async fn look<T: Send + 'static>(
        &self,
        query: impl FnOnce(&Db, &Config) -> store::Result<T> + Send + 'static,
    ) -> Result<T, StoreError> {
        let config = self.config();
        self.engine.store.look(move |db| query(db, &config)).await
    }
}
