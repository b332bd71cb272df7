//! One worker for each key, which exists only while it has work.

use std::{
    collections::{HashMap, hash_map::Entry},
    hash::Hash,
    panic::AssertUnwindSafe,
    sync::Arc,
};

use futures_util::FutureExt;
use parking_lot::Mutex;
use tokio::sync::Notify;

use super::tasks::Tasks;

/// Runs work for different keys side by side, and never twice at once for the same key.
pub struct KeyedWorkers<K> {
    /// Has an entry for each worker that is running.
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

    /// Makes sure that `work` looks at `key` once more. If it is running, the `Notify` that it
    /// was given is notified.
    pub fn wake<F: Future<Output = ()> + Send>(
        &self,
        key: K,
        work: impl Fn(Arc<Notify>) -> F + Send + 'static,
    ) {
        let wake_up = match self.wake_ups.lock().entry(key) {
            Entry::Occupied(running) => {
                running.get().notify_one();
                return;
            }
            Entry::Vacant(free) => free.insert(Arc::default()).clone(),
        };
        let wake_ups = self.wake_ups.clone();
        self.tasks.spawn(async move {
            loop {
                // The panic hook has logged it; the key must still be freed.
                let _ = AssertUnwindSafe(work(wake_up.clone())).catch_unwind().await;
                // Locked first, so that no wake-up can fall between the check and the removal.
                let mut wake_ups = wake_ups.lock();
                let was_woken = wake_up.notified().now_or_never().is_some();
                if !was_woken {
                    wake_ups.remove(&key);
                    return;
                }
            }
        });
    }

    pub fn is_idle(&self) -> bool {
        self.wake_ups.lock().is_empty()
    }
}
