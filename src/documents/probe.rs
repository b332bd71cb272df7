//! Finds out whether a folder is there, without hanging along with a dead share.

use std::{
    fs, io,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    time::Duration,
};

use parking_lot::Mutex;
use tokio::{sync::watch, time::Instant};

use crate::util::files;

/// Tells a folder from another in the same place, such as the mount point under a share.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Identity(pub String);

/// Why a folder cannot be searched.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Absence {
    #[error("it is gone")]
    Gone,
    #[error("an empty folder is in its place, as when a share is not mounted")]
    Emptied,
    #[error("it has been replaced by a link")]
    Linked,
    #[error("its disk is not answering")]
    Stalled,
    #[error("it cannot be read: {0}")]
    Unreadable(String),
}

type Finding = Result<Identity, Absence>;

/// Looks at one folder, with at most one thread.
pub struct Probe {
    folder: PathBuf,
    latest: Mutex<Option<Look>>,
}

#[derive(Clone)]
struct Look {
    began: Instant,
    finding: watch::Receiver<Option<Finding>>,
}

impl Probe {
    pub fn new(folder: PathBuf) -> Self {
        Self {
            folder,
            latest: Mutex::default(),
        }
    }

    /// Patience counts from the start of the look, so a dead share holds up only those who come
    /// first.
    pub async fn look(&self, patience: Duration) -> Finding {
        let Look { began, mut finding } = self.join_or_begin();
        let found = finding.wait_for(Option::is_some);
        let found = tokio::time::timeout_at(began + patience, found).await;
        let finding = found.ok().and_then(|found| found.ok()?.clone());
        finding.unwrap_or(Err(Absence::Stalled))
    }

    fn join_or_begin(&self) -> Look {
        let mut latest = self.latest.lock();
        latest.take_if(|look| look.finding.borrow().is_some());
        let look = latest.get_or_insert_with(|| {
            let (report, finding) = watch::channel(None);
            let folder = self.folder.clone();
            tokio::task::spawn_blocking(move || report.send_replace(Some(identify(&folder))));
            let began = Instant::now();
            Look { began, finding }
        });
        look.clone()
    }
}

/// It waits for as long as the disk does.
pub fn identify(folder: &Path) -> Finding {
    let explain = |error: io::Error| match error.kind() {
        io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => Absence::Gone,
        _ => Absence::Unreadable(error.to_string()),
    };
    let metadata = fs::metadata(folder).map_err(explain)?;
    // A command may have put a link in the folder's place since the settings were read.
    if files::real_path(folder) != folder {
        return Err(Absence::Linked);
    }
    fs::read_dir(folder).map_err(explain)?;
    Ok(Identity(format!("{} {}", metadata.dev(), metadata.ino())))
}
