//! SQLite's failures, in words that say what to do.

use std::path::Path;

use rusqlite::ErrorCode;

use crate::util::files;

/// Why the database could not be used, for the person who runs the bot.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct StoreError(pub(super) String);

impl StoreError {
    /// A job panicked, or the store's thread is gone.
    pub(super) fn lost() -> Self {
        Self("A database operation was lost to a bug; see the log.".to_owned())
    }

    pub(super) fn explaining(path: &Path, error: &rusqlite::Error) -> Self {
        let file = path.display();
        let message = match error.sqlite_error_code() {
            Some(ErrorCode::DiskFull) => format!(
                "The disk that holds {file} is full. Free some space; nothing stored is lost."
            ),
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => format!(
                "The database {file} is damaged ({error}). It was left as it is. Restore a \
                 backup, or move it away to start afresh."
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

impl From<StoreError> for String {
    fn from(error: StoreError) -> Self {
        error.0
    }
}
