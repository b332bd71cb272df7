//! Queries for people who only look. Each has a connection and a thread of its own, so however
//! long it takes, no turn waits behind it.

use std::path::Path;

use rusqlite::{Connection, OpenFlags};
use tokio::sync::Semaphore;

use super::{Db, Result, Store, StoreError};

/// More would take the processor from the bot's own two threads.
static READERS: Semaphore = Semaphore::const_new(2);

impl Store {
    /// Runs a query on a snapshot that cannot be written to.
    pub async fn look<T: Send + 'static>(
        &self,
        query: impl FnOnce(&Db) -> Result<T> + Send + 'static,
    ) -> Result<T, StoreError> {
        let permit = READERS.acquire().await;
        let path = self.path.clone();
        let looked = tokio::task::spawn_blocking(move || {
            // The query goes on when its caller hangs up, and so must its place.
            let _permit = permit;
            on_snapshot(&path, query)
        });
        let result = looked.await.map_err(|_| StoreError::lost())?;
        result.map_err(|error| StoreError::explaining(&self.path, &error))
    }
}

fn on_snapshot<T>(path: &Path, query: impl FnOnce(&Db) -> Result<T>) -> Result<T> {
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let mut connection = Connection::open_with_flags(path, flags)?;
    let snapshot = connection.transaction()?;
    query(&Db::on(&snapshot))
}
