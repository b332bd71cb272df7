//! The index: a SQLite file that holds nothing but what can be read again from the documents.
//!
//! Each job opens it afresh, so it takes no memory in between, and may be deleted at any time.

mod files;
mod vectors;
mod words;

use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use rusqlite::{Connection, ErrorCode, Result, TransactionBehavior};
use tracing::warn;

pub use self::{
    files::{PageText, ReadFile},
    vectors::{Nearness, Vector},
    words::any_of,
};
use crate::util;

/// Its name in the data folder.
pub const FILE: &str = "documents.db";
/// Raise it when the tables change, or how files become passages and words. All is then read again.
const FORMAT: u32 = 2;
const BUSY_TIMEOUT: Duration = Duration::from_secs(5);
/// How many bits of a passage's id are its number within its file.
const NUMBER_BITS: u32 = 22;

/// Tells one passage from all others, even from those that have been deleted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PassageId(i64);

/// Tells one reading of a file from all others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FileId(i64);

impl PassageId {
    pub fn file(self) -> FileId {
        FileId(self.0 >> NUMBER_BITS)
    }
}

impl FileId {
    /// The first and the last id that its passages can have.
    fn passage_ids(self) -> [i64; 2] {
        let first = self.0 << NUMBER_BITS;
        [first, first + (1 << NUMBER_BITS) - 1]
    }
}

/// Why the index could not be used.
#[derive(Debug, thiserror::Error)]
pub enum IndexError {
    #[error("The document index {} failed: {cause}. Check the disk.", .file.display())]
    Sqlite {
        file: PathBuf,
        cause: rusqlite::Error,
    },
    /// It has been deleted, so the next try starts with an empty one.
    #[error("The document index was damaged or outdated, and is being built again.")]
    Discarded,
    #[error("Work on the document index was lost to a bug; see the log.")]
    Lost,
}

/// The open index. The files of this module add its queries.
pub struct Index(Connection);

/// Does a job on the index, off the async threads.
pub async fn with<T: Send + 'static>(
    data_dir: &Path,
    job: impl FnOnce(&mut Index) -> Result<T> + Send + 'static,
) -> Result<T, IndexError> {
    let data_dir = data_dir.to_owned();
    let work = move || match open(&data_dir.join(FILE)).and_then(|mut index| job(&mut index)) {
        Ok(value) => Ok(value),
        Err(cause) => Err(explain(&data_dir, cause)),
    };
    let outcome = tokio::task::spawn_blocking(work).await;
    outcome.unwrap_or(Err(IndexError::Lost))
}

pub fn exists(data_dir: &Path) -> bool {
    data_dir.join(FILE).exists()
}

pub fn discard(data_dir: &Path) {
    for file in util::files::of_database(&data_dir.join(FILE)) {
        let _ = fs::remove_file(file);
    }
}

fn explain(data_dir: &Path, cause: rusqlite::Error) -> IndexError {
    if let Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) = cause.sqlite_error_code() {
        discard(data_dir);
        warn!("{}", IndexError::Discarded);
        return IndexError::Discarded;
    }
    let file = data_dir.join(FILE);
    IndexError::Sqlite { file, cause }
}

fn open(file: &Path) -> Result<Index> {
    let mut connection = Connection::open(file)?;
    connection.busy_timeout(BUSY_TIMEOUT)?;
    connection.pragma_update(None, "synchronous", "NORMAL")?;
    if format_of(&connection)? == 0 {
        create_tables(&mut connection)?;
    }
    if format_of(&connection)? != FORMAT {
        let code = rusqlite::ffi::Error::new(rusqlite::ffi::SQLITE_NOTADB);
        return Err(rusqlite::Error::SqliteFailure(code, None));
    }
    Ok(Index(connection))
}

fn format_of(connection: &Connection) -> Result<u32> {
    connection.pragma_query_value(None, "user_version", |row| row.get(0))
}

fn create_tables(connection: &mut Connection) -> Result<()> {
    connection.execute_batch("PRAGMA journal_mode = WAL")?;
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    // Another process may have made them since we looked.
    if format_of(&transaction)? == 0 {
        transaction.execute_batch(include_str!("schema.sql"))?;
        transaction.pragma_update(None, "user_version", FORMAT)?;
    }
    transaction.commit()
}
