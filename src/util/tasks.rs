//! Background tasks that have an owner.

use tokio::runtime::Handle;
use tokio_util::{sync::CancellationToken, task::TaskTracker};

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
        let stoppable = self.stop.clone().run_until_cancelled_owned(task);
        self.tracker.spawn_on(stoppable, &self.runtime);
    }

    /// Cancels every task, and waits until all are gone.
    pub async fn stop(&self) {
        self.cancel();
        self.tracker.close();
        self.tracker.wait().await;
    }

    /// Cancels every task, without waiting.
    pub fn cancel(&self) {
        self.stop.cancel();
    }
}
