//! Backups, restoring and forgetting.

use std::{path::Path, time::Duration};

use jiff::Timestamp;
use rusqlite::{Connection, OpenFlags, backup::Backup};

use super::{Db, Result, StoreError, open, sql::Time};

/// All at once, since a write between two steps would start the copy over.
const BACKUP_PAGES_PER_STEP: i32 = i32::MAX;
const BACKUP_RETRY_DELAY: Duration = Duration::from_millis(20);

/// The tables and JSON columns that may name a conversation's files.
const COLUMNS_WITH_PATHS: [(&str, &str); 5] = [
    ("turns", "request"),
    ("turns", "own_request"),
    ("steps", "body"),
    ("outbox", "mail"),
    ("approvals", "question"),
];

/// Copies a database in whatever format it has, and changes nothing in it.
pub fn back_up(database: &Path, target: &Path) -> Result<(), StoreError> {
    let explain = |error| StoreError::explaining(database, &error);
    // A read-only connection would leave a -wal and a -shm file behind.
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE;
    let source = Connection::open_with_flags(database, flags).map_err(explain)?;
    open::known_format(database, &source)?;
    Db::on(&source).copy_to(target).map_err(explain)?;

    let copy = Connection::open(target).map_err(explain)?;
    match Db::on(&copy).damage().map_err(explain)? {
        Some(finding) => Err(StoreError::damaged(database, &finding)),
        None => Db::on(&copy).set_is_backup(true).map_err(explain),
    }
}

/// Refuses a database that is damaged or too new. In any other, the paths under `old` are changed
/// to lie under `new`.
pub fn check_and_relocate(database: &Path, old: &Path, new: &Path) -> Result<(), StoreError> {
    let connection = open::open(database)?;
    let db = Db::on(&connection);
    let explain = |error| StoreError::explaining(database, &error);
    if let Some(damage) = db.damage().map_err(explain)? {
        return Err(StoreError(format!("its database is damaged ({damage}).")));
    }
    // Older releases did not mark their backups.
    db.set_is_backup(true).map_err(explain)?;
    let folders = [old, new].map(as_in_json);
    for (table, column) in COLUMNS_WITH_PATHS {
        let sql = format!(
            "UPDATE {table} SET {column} = replace({column}, ?1, ?2)
            WHERE ?1 != ?2 AND instr({column}, ?1)"
        );
        connection.execute(&sql, folders.clone()).map_err(explain)?;
    }
    Ok(())
}

/// How the paths under a folder start within a JSON string.
fn as_in_json(folder: &Path) -> String {
    let quoted = serde_json::Value::from(format!("{}/", folder.display())).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}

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
        self.forget_firings_before(cutoff)?;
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
