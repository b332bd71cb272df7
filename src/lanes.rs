//! Owned background tasks, and one worker per key that exists only while it has work.

use std::{
    collections::{HashMap, hash_map::Entry},
    hash::Hash,
    panic::AssertUnwindSafe,
    sync::{Arc, Mutex},
};

use futures_util::FutureExt;
use tokio::{runtime::Handle, sync::Notify};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use crate::sync::Locked;

/// Tasks that end together.
#[derive(Clone)]
pub struct Tasks {
    runtime: Handle,
    tracker: TaskTracker,
    stop: CancellationToken,
}

impl Tasks {
    /// Made within a Tokio runtime, it can then spawn from any thread.
    pub fn new() -> Self {
        Self {
            runtime: Handle::current(),
            tracker: TaskTracker::new(),
            stop: CancellationToken::new(),
        }
    }

    /// The task is dropped, wherever it is, at `stop`.
    pub fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        self.tracker.spawn_on(
            self.stop.clone().run_until_cancelled_owned(task),
            &self.runtime,
        );
    }

    pub async fn stop(&self) {
        self.cancel();
        self.tracker.close();
        self.tracker.wait().await;
    }

    pub fn cancel(&self) {
        self.stop.cancel();
    }
}

pub struct KeyedWorkers<K> {
    wake_ups: Arc<Mutex<HashMap<K, Arc<Notify>>>>,
    tasks: Tasks,
}

impl<K: Copy + Eq + Hash + Send + 'static> KeyedWorkers<K> {
    pub fn new(tasks: Tasks) -> Self {
        Self {
            wake_ups: Arc::default(),
            tasks,
        }
    }

    /// Makes sure that `work` looks at `key` once more. If it is running, the bell that it was given rings.
    pub fn wake<F: Future<Output = ()> + Send>(
        &self,
        key: K,
        work: impl Fn(Arc<Notify>) -> F + Send + 'static,
    ) {
        let wake_up = match self.wake_ups.locked().entry(key) {
            Entry::Occupied(running) => return running.get().notify_one(),
            Entry::Vacant(free) => free.insert(Arc::default()).clone(),
        };
        let wake_ups = self.wake_ups.clone();
        self.tasks.spawn(async move {
            loop {
                // The panic hook has logged it; the lane must still be freed.
                let _ = AssertUnwindSafe(work(wake_up.clone())).catch_unwind().await;
                let mut wake_ups = wake_ups.locked();
                if wake_up.notified().now_or_never().is_none() {
                    wake_ups.remove(&key);
                    return;
                }
            }
        });
    }

    pub fn is_idle(&self) -> bool {
        self.wake_ups.locked().is_empty()
    }
}
