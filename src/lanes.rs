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

pub struct Lanes<K> {
    bells: Arc<Mutex<HashMap<K, Arc<Notify>>>>,
    tasks: Tasks,
}

impl<K: Copy + Eq + Hash + Send + 'static> Lanes<K> {
    pub fn new(tasks: Tasks) -> Self {
        Self {
            bells: Arc::default(),
            tasks,
        }
    }

    /// Makes sure that `work` looks at `key` once more. If it is running, the bell that it was given rings.
    pub fn wake<F: Future<Output = ()> + Send>(
        &self,
        key: K,
        work: impl Fn(Arc<Notify>) -> F + Send + 'static,
    ) {
        let bell = match self.bells.locked().entry(key) {
            Entry::Occupied(running) => return running.get().notify_one(),
            Entry::Vacant(free) => free.insert(Arc::default()).clone(),
        };
        let bells = self.bells.clone();
        self.tasks.spawn(async move {
            loop {
                // The panic hook has logged it; the lane must still be freed.
                let _ = AssertUnwindSafe(work(bell.clone())).catch_unwind().await;
                let mut bells = bells.locked();
                if bell.notified().now_or_never().is_none() {
                    bells.remove(&key);
                    return;
                }
            }
        });
    }

    pub fn is_idle(&self) -> bool {
        self.bells.locked().is_empty()
    }
}
