//! Backups, checks and forgetting.

use std::{path::Path, time::Duration};

use jiff::Timestamp;
use rusqlite::{Connection, backup::Backup};

use super::{Db, Result, sql::Time};

impl Db<'_> {
    /// A consistent copy in one self-contained file, while others carry on writing.
    pub fn copy_to(&self, path: &Path) -> Result<()> {
        let mut copy = Connection::open(path)?;
        Backup::new(self.0, &mut copy)?.run_to_completion(
            i32::MAX,
            Duration::from_millis(20),
            None,
        )?;
        copy.execute_batch("PRAGMA journal_mode = DELETE")
    }

    /// What is damaged, if anything.
    pub fn damage(&self) -> Result<Option<String>> {
        Ok(Some(self.value::<String>("PRAGMA quick_check(1)", [])?)
            .filter(|verdict| verdict != "ok"))
    }

    /// Deletes the turns that ended and were made before `cutoff`. Returns how many.
    pub fn prune(&self, cutoff: Timestamp) -> Result<usize> {
        let pruned = self.run(
            "DELETE FROM turns WHERE created < ? AND state NOT IN ('queued', 'running')",
            [Time(cutoff)],
        )?;
        if pruned > 0 {
            self.run(
                "DELETE FROM recall WHERE at <= ? AND turn NOT IN (SELECT id FROM turns)",
                [cutoff.as_second()],
            )?;
            // Otherwise the index would keep the words.
            self.run("INSERT INTO recall (recall) VALUES ('optimize')", [])?;
        }
        Ok(pruned)
    }

    /// Empties the write-ahead log, which still holds what was deleted. Not within a transaction.
    pub fn checkpoint(&self) -> Result<()> {
        self.0.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")
    }
}
