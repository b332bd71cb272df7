//! SQLite's failures, in words that say what to do.

use std::path::Path;

use rusqlite::ErrorCode;

use crate::util::{files, text};

/// Why the database could not be used, for the person who runs the bot.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct StoreError(pub(super) String);

impl StoreError {
    /// A job panicked, or the store's thread is gone.
    pub(super) fn lost() -> Self {
        Self("A database operation was lost to a bug; see the log.".to_owned())
    }

    pub(super) fn damaged(path: &Path, finding: &str) -> Self {
        Self(format!(
            "The database {} is damaged ({}). It was left as it is. Move it away with its -wal \
             and -shm files, and restore a backup by copying that to its place. Without one, \
             llamero starts afresh.",
            path.display(),
            text::one_line(finding)
        ))
    }

    pub(super) fn explaining(path: &Path, error: &rusqlite::Error) -> Self {
        if is_damage(error) {
            return Self::damaged(path, &error.to_string());
        }
        let file = path.display();
        let message = match error.sqlite_error_code() {
            Some(ErrorCode::DiskFull) => format!(
                "The disk that holds {file} is full. Free some space; nothing stored is lost."
            ),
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
        };
        Self(message)
    }
}

pub(super) fn is_damage(error: &rusqlite::Error) -> bool {
    matches!(
        error.sqlite_error_code(),
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase)
    )
}

impl From<StoreError> for String {
    fn from(error: StoreError) -> Self {
        error.0
    }
}
