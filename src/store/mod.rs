//! SQLite, on a thread of its own. Work is handed over as closures, and each `write` is one
//! transaction.

mod access;
mod alerts;
mod approvals;
mod attachments;
mod commit;
mod console_passes;
mod conversations;
mod damage;
mod earlier;
mod error;
mod firings;
#[cfg(test)]
mod format_tests;
mod job_turns;
mod journal;
mod lessons;
mod listings;
mod maintenance;
mod messages;
mod meta;
mod model_requests;
mod open;
mod outbox;
mod questions;
mod reader;
mod recall;
mod runs;
mod schedules;
mod sql;
mod tallies;
mod turn_search;
mod turns;
mod undelivered;
pub mod versions;
mod watermark;

use std::{
    cell::{Cell, RefCell},
    fs::File,
    panic::{self, AssertUnwindSafe},
    path::Path,
    sync::{Arc, mpsc},
    thread,
};

use rusqlite::Connection;
use tokio::sync::{oneshot, watch};
use tracing::warn;

use self::commit::{Committer, Durability};
pub use self::{
    console_passes::Pass,
    earlier::EarlierAnswer,
    error::StoreError,
    lessons::lessons_in,
    listings::{Pending, Troubles, TurnRecord},
    maintenance::{back_up, check_and_relocate},
    meta::{Logins, Pause},
    model_requests::{MAX_KEPT_PROMPTS, StoredModelRequest},
    runs::{Caller, NewRun, UsageRow},
    tallies::{Split, Tally},
    turn_search::TurnFilter,
    watermark::{FILE as WATERMARK_FILE, Watermark},
};
use crate::{
    domain::identity::Address,
    util::{files, listeners::Listeners},
};

/// The database's name in the data folder.
pub const FILE: &str = "llamero.db";

/// A query fails with SQLite's own error, which [`Store`] then explains.
pub type Result<T, E = rusqlite::Error> = std::result::Result<T, E>;

type Job = Box<dyn FnOnce(&mut Connection) + Send>;

/// The queries, which the files of this module add to.
pub struct Db<'a> {
    connection: &'a Connection,
    /// Listeners hear of these once the transaction has committed.
    changes: RefCell<Vec<Change>>,
    has_progressed: Cell<bool>,
    data_dir: Option<&'a Path>,
}

impl<'a> Db<'a> {
    fn on(connection: &'a Connection) -> Self {
        Self {
            connection,
            changes: RefCell::default(),
            has_progressed: Cell::default(),
            data_dir: None,
        }
    }

    /// The data folder, within a [`Store`]'s transaction.
    pub fn data_dir(&self) -> Option<&Path> {
        self.data_dir
    }

    /// Marks the transaction as something that a restore must not lead the bot to repeat.
    fn note_progress(&self) {
        self.has_progressed.set(true);
    }

    fn announce(&self, change: Change) {
        self.changes.borrow_mut().push(change);
    }
}

/// What a committed write has left for someone to act on.
#[derive(Clone, Copy, Debug)]
pub enum Change {
    /// A turn was queued here, or has changed.
    Work(Address),
    /// Something is to be delivered here.
    Outbox(Address),
    /// A schedule was added.
    Schedules,
}

/// A handle on the database's thread, which ends when the last handle is dropped.
#[derive(Clone)]
pub struct Store {
    /// Every sender awaits its result, so the queue is never longer than the number of tasks.
    jobs: mpsc::Sender<Job>,
    path: Arc<Path>,
    /// Called on the store's thread, even if the writer has been cancelled meanwhile.
    pub changes: Listeners<Change>,
    committer: Committer,
    changed: watch::Sender<()>,
    /// What was found damaged after the database had been opened.
    damage: watch::Sender<Option<StoreError>>,
}

impl Store {
    /// Opens or creates the database, and brings its format up to date.
    pub async fn open(data_dir: &Path) -> Result<Self, StoreError> {
        let path: Arc<Path> = data_dir.join(FILE).into();
        let (jobs, queue) = mpsc::channel();
        let committer = Committer {
            data_dir: Some(data_dir.into()),
            ..Committer::default()
        };
        let store = Self {
            jobs,
            path: path.clone(),
            changes: committer.listeners.clone(),
            committer,
            changed: watch::Sender::default(),
            damage: watch::Sender::default(),
        };
        let changed = store.changed.clone();
        store.changes.add(move |_| changed.send_replace(()));

        let (report_opening, opening) = oneshot::channel();
        thread::Builder::new()
            .name("store".into())
            .spawn(move || serve(&path, report_opening, queue))
            .map_err(|error| StoreError(error.to_string()))?;
        opening.await.map_err(|_| StoreError::lost())??;
        Ok(store)
    }

    /// Runs a query outside any transaction.
    pub async fn read<T: Send + 'static>(
        &self,
        query: impl FnOnce(&Db) -> Result<T> + Send + 'static,
    ) -> Result<T, StoreError> {
        self.on_thread(|connection| query(&Db::on(connection)))
            .await
    }

    /// Repeats the query after each change in this process, until it finds something.
    pub async fn until<T: Send + 'static>(
        &self,
        query: impl Fn(&Db) -> Result<Option<T>> + Clone + Send + 'static,
    ) -> Result<T, StoreError> {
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
    ) -> Result<T, StoreError> {
        self.commit(Durability::SurvivesCrash, change).await
    }

    /// Queues a write whose failure would be harmless. Later reads see it.
    pub fn write_behind(&self, change: impl FnOnce(&Db) -> Result<()> + Send + 'static) {
        let committer = self.committer.clone();
        let job: Job = Box::new(move |connection| {
            let _ = committer.commit(connection, Durability::SurvivesCrash, change);
        });
        let _ = self.jobs.send(job);
    }

    /// Also waits for the disk, which secures all earlier writes. Use it before acting on the
    /// outside world.
    pub async fn write_durably<T: Send + 'static>(
        &self,
        change: impl FnOnce(&Db) -> Result<T> + Send + 'static,
    ) -> Result<T, StoreError> {
        self.write_last(|db| {
            db.note_progress();
            change(db)
        })
        .await
    }

    /// Waits for the disk too, for when nothing more is going to be done.
    pub async fn write_last<T: Send + 'static>(
        &self,
        change: impl FnOnce(&Db) -> Result<T> + Send + 'static,
    ) -> Result<T, StoreError> {
        self.commit(Durability::SurvivesPowerCut, change).await
    }

    /// From now on, each bit of progress is recorded in the [`Watermark`] too.
    pub async fn keep_watermark(&self) -> Result<(), StoreError> {
        let path = self.path.with_file_name(WATERMARK_FILE);
        let slot = self.committer.watermark.clone();
        let opened = self.read(move |db| {
            let watermark = db.watermark()?;
            let mut options = File::options();
            let file = options.create(true).write(true).truncate(false).open(&path);
            let written = file.and_then(|file| watermark.write_to(slot.get_or_init(|| file)));
            Ok(written.map_err(|error| files::unwritable(&path, &error)))
        });
        // A full disk is waited out elsewhere, so it must not keep the bot from starting.
        if let Err(failure) = opened.await? {
            warn!("{failure}");
        }
        Ok(())
    }

    async fn commit<T: Send + 'static>(
        &self,
        durability: Durability,
        change: impl FnOnce(&Db) -> Result<T> + Send + 'static,
    ) -> Result<T, StoreError> {
        let committer = self.committer.clone();
        self.on_thread(move |connection| committer.commit(connection, durability, change))
            .await
    }

    async fn on_thread<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Connection) -> Result<T> + Send + 'static,
    ) -> Result<T, StoreError> {
        let (report_result, result) = oneshot::channel();
        let job: Job = Box::new(move |connection| {
            let _ = report_result.send(work(connection));
        });
        self.jobs.send(job).map_err(|_| StoreError::lost())?;
        let result = result.await.map_err(|_| StoreError::lost())?;
        result.map_err(|error| self.explain(&error))
    }
}

/// The store's thread: opens the database, says how that went, and runs the jobs in order.
fn serve(
    path: &Path,
    report_opening: oneshot::Sender<Result<(), StoreError>>,
    queue: mpsc::Receiver<Job>,
) {
    let mut connection = match open::open(path) {
        Ok(connection) => connection,
        Err(error) => {
            let _ = report_opening.send(Err(error));
            return;
        }
    };
    let _ = report_opening.send(Ok(()));
    for job in queue {
        // The panic hook has logged it, and the other jobs must still run.
        let _ = panic::catch_unwind(AssertUnwindSafe(|| job(&mut connection)));
    }
}
