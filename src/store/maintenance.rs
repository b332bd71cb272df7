//! Backups and forgetting.

use std::{path::Path, time::Duration};

use jiff::Timestamp;
use rusqlite::{Connection, backup::Backup};

use super::{Db, Result, sql::Time};

/// All at once, since a write between two steps would start the copy over.
const BACKUP_PAGES_PER_STEP: i32 = i32::MAX;
const BACKUP_RETRY_DELAY: Duration = Duration::from_millis(20);

impl Db<'_> {
    /// A consistent copy in one self-contained file, while others carry on writing.
    pub fn copy_to(&self, path: &Path) -> Result<()> {
        let mut copy = Connection::open(path)?;
        let backup = Backup::new(self.connection, &mut copy)?;
        backup.run_to_completion(BACKUP_PAGES_PER_STEP, BACKUP_RETRY_DELAY, None)?;
        drop(backup);
        copy.execute_batch("PRAGMA journal_mode = DELETE")
    }

    /// Deletes the turns that ended and were made before `cutoff`. Returns how many.
    pub fn prune(&self, cutoff: Timestamp) -> Result<usize> {
        let sql = "DELETE FROM turns WHERE created < ? AND state NOT IN ('queued', 'running')";
        let pruned = self.execute_counting(sql, [Time(cutoff)])?;
        if pruned > 0 {
            self.execute("DELETE FROM tallies WHERE start < ?", [Time(cutoff)])?;
            let sql = "DELETE FROM recall WHERE at <= ? AND turn NOT IN (SELECT id FROM turns)";
            self.execute(sql, [cutoff.as_second()])?;
            // Otherwise the index would keep the words.
            self.execute("INSERT INTO recall (recall) VALUES ('optimize')", [])?;
        }
        Ok(pruned)
    }

    /// Empties the write-ahead log, which still holds what was deleted. Not within a transaction.
    pub fn checkpoint(&self) -> Result<()> {
        let sql = "PRAGMA wal_checkpoint(TRUNCATE)";
        self.connection.execute_batch(sql)
    }
}
