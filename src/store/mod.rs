//! SQLite, on a thread of its own. Work is handed over as closures, and each `write` is one transaction.

mod access;
mod approvals;
mod conversations;
#[cfg(test)]
mod format_tests;
mod journal;
mod maintenance;
mod meta;
mod open;
mod outbox;
mod recall;
mod runs;
mod schedules;
mod sql;
mod turns;

use std::{
    cell::RefCell,
    panic::AssertUnwindSafe,
    path::{Path, PathBuf},
    sync::{Arc, mpsc},
};

use rusqlite::{Connection, ErrorCode, TransactionBehavior};
use tokio::sync::{oneshot, watch};

pub use self::{
    meta::{Logins, Pause},
    runs::{Caller, NewRun, UsageRow},
};
use crate::{
    domain::identity::Address,
    util::{files, listeners::Listeners},
};

pub const FILE: &str = "llamero.db";

#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct StoreError(String);

impl From<StoreError> for String {
    fn from(error: StoreError) -> Self {
        error.0
    }
}

pub type Result<T> = rusqlite::Result<T>;
type Job = Box<dyn FnOnce(&mut Connection) + Send>;

/// The queries, which the files of this module add to.
pub struct Db<'a>(&'a Connection, RefCell<Vec<Change>>);

impl<'a> Db<'a> {
    fn on(connection: &'a Connection) -> Self {
        Self(connection, RefCell::default())
    }

    fn announce(&self, change: Change) {
        self.1.borrow_mut().push(change);
    }
}

/// What a committed write has left for someone to act on.
#[derive(Clone, Copy, Debug)]
pub enum Change {
    Work(Address),
    Outbox(Address),
    Schedules,
}

#[derive(Clone)]
pub struct Store {
    /// Every sender awaits its result, so the queue is never longer than the number of tasks.
    jobs: mpsc::Sender<Job>,
    path: Arc<PathBuf>,
    /// Called on the store's thread, even if the writer has been cancelled meanwhile.
    pub changes: Listeners<Change>,
    changed: watch::Sender<()>,
}

impl Store {
    pub async fn open(data_dir: &Path) -> std::result::Result<Self, StoreError> {
        let (path, (jobs, queue), (opened, is_open)) = (
            data_dir.join(FILE),
            mpsc::channel::<Job>(),
            oneshot::channel(),
        );
        let store = Self {
            jobs,
            path: Arc::new(path.clone()),
            changes: Listeners::default(),
            changed: watch::Sender::default(),
        };
        let changed = store.changed.clone();
        store.changes.add(move |_| changed.send_replace(()));
        let serve = move || match open::open(&path) {
            Ok(mut connection) => {
                let _ = opened.send(Ok(()));
                for job in queue {
                    let _ = std::panic::catch_unwind(AssertUnwindSafe(|| job(&mut connection)));
                }
            }
            Err(error) => drop(opened.send(Err(error))),
        };
        std::thread::Builder::new()
            .name("store".into())
            .spawn(serve)
            .map_err(|error| StoreError(error.to_string()))?;
        is_open.await.map_err(|_| lost())?.map(|()| store)
    }

    pub async fn read<T: Send + 'static>(
        &self,
        query: impl FnOnce(&Db) -> Result<T> + Send + 'static,
    ) -> std::result::Result<T, StoreError> {
        self.on_thread(|connection| query(&Db::on(connection)))
            .await
    }

    /// Repeats the query after each change in this process, until it finds something.
    pub async fn until<T: Send + 'static>(
        &self,
        query: impl Fn(&Db) -> Result<Option<T>> + Clone + Send + 'static,
    ) -> std::result::Result<T, StoreError> {
        let mut changed = self.changed.subscribe();
        loop {
            if let Some(found) = self.read(query.clone()).await? {
                return Ok(found);
            }
            let _ = changed.changed().await;
        }
    }

    /// Survives a crash of the process. A power cut may lose it, along with everything after it.
    pub async fn write<T: Send + 'static>(
        &self,
        change: impl FnOnce(&Db) -> Result<T> + Send + 'static,
    ) -> std::result::Result<T, StoreError> {
        let listeners = self.changes.clone();
        self.on_thread(move |connection| transaction(connection, &listeners, change))
            .await
    }

    /// Queues a write whose failure would be harmless. Later reads see it.
    pub fn write_behind(&self, change: impl FnOnce(&Db) -> Result<()> + Send + 'static) {
        let listeners = self.changes.clone();
        let _ = self.jobs.send(Box::new(move |connection| {
            drop(transaction(connection, &listeners, change))
        }));
    }

    /// Also waits for the disk, which secures all earlier writes. Use it before acting on the outside world.
    pub async fn write_durably<T: Send + 'static>(
        &self,
        change: impl FnOnce(&Db) -> Result<T> + Send + 'static,
    ) -> std::result::Result<T, StoreError> {
        let listeners = self.changes.clone();
        self.on_thread(move |connection| {
            connection.pragma_update(None, "synchronous", "FULL")?;
            let result = transaction(connection, &listeners, change);
            connection.pragma_update(None, "synchronous", "NORMAL")?;
            result
        })
        .await
    }

    async fn on_thread<T: Send + 'static>(
        &self,
        job: impl FnOnce(&mut Connection) -> Result<T> + Send + 'static,
    ) -> std::result::Result<T, StoreError> {
        let (done, result) = oneshot::channel();
        self.jobs
            .send(Box::new(move |connection| drop(done.send(job(connection)))))
            .map_err(|_| lost())?;
        result
            .await
            .map_err(|_| lost())?
            .map_err(|error| explain(&self.path, &error))
    }
}

fn transaction<T>(
    connection: &mut Connection,
    listeners: &Listeners<Change>,
    change: impl FnOnce(&Db) -> Result<T>,
) -> Result<T> {
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let db = Db::on(&transaction);
    let (value, changes) = (change(&db)?, db.1.take());
    transaction.commit()?;
    for change in &changes {
        listeners.tell(change);
    }
    Ok(value)
}

fn lost() -> StoreError {
    StoreError("A database operation was lost to a bug; see the log.".to_owned())
}

fn explain(path: &Path, error: &rusqlite::Error) -> StoreError {
    let file = path.display();
    StoreError(match error.sqlite_error_code() {
        Some(ErrorCode::DiskFull) => {
            format!("The disk that holds {file} is full. Free some space; nothing stored is lost.")
        }
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => {
            format!(
                "The database {file} is damaged ({error}). It was left as it is. Restore a backup, or move it away \
                 to start afresh."
            )
        }
        Some(
            ErrorCode::CannotOpen
            | ErrorCode::ReadOnly
            | ErrorCode::PermissionDenied
            | ErrorCode::SystemIoFailure,
        ) => files::unwritable(path, error),
        Some(ErrorCode::DatabaseBusy) => {
            format!("Another program is holding the database {file}. Close it and try again.")
        }
        _ => format!("The database {file} failed: {error}"),
    })
}
