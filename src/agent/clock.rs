//! A run's working time: it passes only while a model or a tool works for the run or for one below it.

use std::{sync::Arc, time::Duration};

use tokio::{sync::watch, time::Instant};

use crate::domain::run::Run;

#[derive(Clone, Copy)]
struct Reading {
    workers: usize,
    /// Up to `at`.
    spent: Duration,
    at: Instant,
}

pub struct Clock {
    parent: Option<Arc<Self>>,
    reading: watch::Sender<Reading>,
}

pub struct Working<'a>(&'a Clock);

impl Clock {
    /// A resumed run starts from the model time on its record.
    pub fn new(parent: Option<Arc<Self>>, run: &Run) -> Arc<Self> {
        let spent = Duration::from_millis(run.usage.model_ms());
        Arc::new(Self {
            parent,
            reading: watch::Sender::new(Reading {
                workers: 0,
                spent,
                at: Instant::now(),
            }),
        })
    }

    pub fn working(&self) -> Working<'_> {
        self.count(1);
        Working(self)
    }

    /// Returns once the limit is used up, which without a limit is never.
    pub async fn runs_out(&self, limit: Option<Duration>) {
        let mut reading = self.reading.subscribe();
        loop {
            let Reading { workers, spent, at } = *reading.borrow_and_update();
            match limit
                .filter(|_| workers > 0)
                .map(|limit| at + limit.saturating_sub(spent))
            {
                Some(end)
                    if tokio::time::timeout_at(end, reading.changed())
                        .await
                        .is_err() =>
                {
                    return;
                }
                Some(_) => {}
                None => drop(reading.changed().await),
            }
        }
    }

    fn count(&self, change: isize) {
        self.reading.send_modify(|reading| {
            let now = Instant::now();
            let spent = if reading.workers > 0 {
                reading.spent + (now - reading.at)
            } else {
                reading.spent
            };
            *reading = Reading {
                workers: reading.workers.saturating_add_signed(change),
                spent,
                at: now,
            };
        });
        if let Some(parent) = &self.parent {
            parent.count(change);
        }
    }
}

impl Drop for Working<'_> {
    fn drop(&mut self) {
        self.0.count(-1);
    }
}
