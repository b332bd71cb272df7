//! A run's working time: it passes only while a model or a tool works for the run or for one
//! below it.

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

/// Measures one run's working time.
pub struct Clock {
    parent: Option<Arc<Self>>,
    reading: watch::Sender<Reading>,
}

/// Keeps a clock and those above it running until it is dropped.
pub struct Working<'a>(&'a Clock);

impl Clock {
    /// A resumed run starts from the model time on its record.
    pub fn new(parent: Option<Arc<Self>>, run: &Run) -> Arc<Self> {
        let reading = Reading {
            workers: 0,
            spent: Duration::from_millis(run.usage.model_ms()),
            at: Instant::now(),
        };
        Arc::new(Self {
            parent,
            reading: watch::Sender::new(reading),
        })
    }

    pub fn working(&self) -> Working<'_> {
        self.count(1);
        Working(self)
    }

    /// Returns once the limit is used up.
    pub async fn runs_out(&self, limit: Duration) {
        let mut readings = self.reading.subscribe();
        loop {
            let reading = *readings.borrow_and_update();
            let end = reading.at + limit.saturating_sub(reading.spent);
            tokio::select! {
                biased;
                _ = readings.changed() => {}
                () = tokio::time::sleep_until(end), if reading.workers > 0 => return,
            }
        }
    }

    fn count(&self, change: isize) {
        self.reading.send_modify(|reading| {
            let now = Instant::now();
            if reading.workers > 0 {
                reading.spent += now - reading.at;
            }
            reading.at = now;
            reading.workers = reading.workers.saturating_add_signed(change);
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
