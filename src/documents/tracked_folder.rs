//! One folder of documents. Each is kept up to date by itself, so that one which stalls holds up no
//! other.

use std::{
    path::PathBuf,
    sync::{Arc, OnceLock, Weak},
    time::Duration,
};

use parking_lot::Mutex;
use tracing::{info, warn};

use super::{
    chore::Chore,
    index::IndexError,
    probe::{Absence, Identity, Probe},
    reader::Reader,
    scan::{self, Scanned},
    watch::Watch,
};
use crate::config::Config;

/// Looking over this many files takes longer than a search.
const MANY_FILES: usize = 1000;
/// Enough for a disk to spin up.
const SCAN_PATIENCE: Duration = Duration::from_secs(30);

/// A folder, and what is known of it.
pub struct TrackedFolder {
    pub folder: PathBuf,
    pub scans: Chore,
    probe: Probe,
    /// Made for the first scan.
    watch: OnceLock<Arc<Watch>>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    has_many_files: bool,
    /// The settings and the folder of the last scan, if the watch covers all that it saw.
    watched: Option<(Weak<Config>, Identity)>,
    is_emptied: bool,
    /// What the log last said of it.
    logged: Option<Absence>,
}

impl TrackedFolder {
    pub fn new(folder: PathBuf) -> Self {
        Self {
            probe: Probe::new(folder.clone()),
            folder,
            scans: Chore::default(),
            watch: OnceLock::new(),
            state: Mutex::default(),
        }
    }

    /// For a folder that need not be there.
    pub async fn is_there(&self, patience: Duration) -> bool {
        self.probe.look(patience).await.is_ok()
    }

    /// For a folder that ought to be there. The log says when it is not.
    pub async fn look(&self, patience: Duration) -> Result<Identity, Absence> {
        let found = self.probe.look(patience).await;
        found.inspect_err(|absence| self.log(Some(absence.clone())))
    }

    pub fn has_many_files(&self) -> bool {
        self.state.lock().has_many_files
    }

    /// Whether the last scan found an empty folder in the place of the one that was indexed.
    pub fn is_emptied(&self) -> bool {
        self.state.lock().is_emptied
    }

    /// Whether a scan can be spared. A small folder is always scanned, which is quick and sure.
    pub fn is_unchanged(&self, config: &Arc<Config>, identity: &Identity) -> bool {
        let state = self.state.lock();
        let is_same = |(settings, scanned): &(Weak<Config>, Identity)| {
            settings.ptr_eq(&Arc::downgrade(config)) && scanned == identity
        };
        state.has_many_files
            && state.watched.as_ref().is_some_and(is_same)
            && self.watch.get().is_some_and(|watch| watch.is_quiet())
    }

    /// Has the next search wait for a scan.
    pub fn distrust_index(&self) {
        self.state.lock().watched = None;
    }

    /// Brings the index up to date. What it has of a folder that is absent stays.
    pub async fn scan(&self, reader: &Reader) -> Result<(), IndexError> {
        let config = &reader.config;
        self.distrust_index();
        let Ok(identity) = self.look(SCAN_PATIENCE).await else {
            return Ok(());
        };
        let watch = self.watch.get_or_init(|| Arc::new(Watch::new()));
        let scanned = scan::bring_up_to_date(reader, &self.folder, watch).await?;
        self.log(scanned.as_ref().err().cloned());

        let mut state = self.state.lock();
        state.is_emptied = matches!(scanned, Err(Absence::Emptied));
        if let Ok(Scanned { files, is_watched }) = scanned {
            state.has_many_files = files >= MANY_FILES;
            state.watched = is_watched.then(|| (Arc::downgrade(config), identity));
        }
        Ok(())
    }

    /// Each change is logged once.
    fn log(&self, absence: Option<Absence>) {
        let mut state = self.state.lock();
        if state.logged == absence {
            return;
        }
        let folder = self.folder.display();
        if let Some(why) = &absence {
            warn!(
                "The documents in {folder} cannot be searched: {why}. Their index is kept. Bring \
                 the folder back, or list only the others under `documents`."
            );
        } else {
            info!("The documents in {folder} can be searched again.");
        }
        state.logged = absence;
    }
}
