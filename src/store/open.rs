//! Opening the database and bringing its format up to date.

use std::{
    path::Path,
    time::{Duration, Instant},
};

use rusqlite::{Connection, ErrorCode};

use super::{
    Db, Result, StoreError,
    commit::{Committer, Durability},
    damage,
};
use crate::util::files;

/// Entry n takes format n to format n + 1. A released entry never changes.
const MIGRATIONS: &[&str] = &[
    include_str!("migrations/1.sql"),
    include_str!("migrations/2.sql"),
    include_str!("migrations/3.sql"),
];
const PRAGMAS: &str = "
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    PRAGMA foreign_keys = ON;
    PRAGMA secure_delete = ON";
/// How long to wait for another process that holds the database.
const BUSY_TIMEOUT: Duration = Duration::from_secs(5);
const BUSY_RETRY_DELAY: Duration = Duration::from_millis(20);
const MAX_CACHED_STATEMENTS: usize = 96;

/// Opens or creates the database, unless it is damaged or too new. One of an older format is copied
/// before it is migrated.
pub fn open(path: &Path) -> Result<Connection, StoreError> {
    open_with(path, MIGRATIONS)
}

fn open_with(path: &Path, migrations: &[&str]) -> Result<Connection, StoreError> {
    let folder = path.parent().unwrap_or(path);
    files::private_folder(folder).map_err(|error| StoreError(files::unwritable(folder, &error)))?;

    let explain = |error| StoreError::explaining(path, &error);
    let mut connection = Connection::open(path).map_err(explain)?;
    connection.set_prepared_statement_cache_capacity(MAX_CACHED_STATEMENTS);

    let known = migrations.len();
    let found = format_up_to(known, path, &connection)?;
    damage::refuse_if_damaged(path, &Db::on(&connection))?;

    let is_new = found == 0;
    let is_behind = found < known;
    if is_behind && !is_new {
        let backup = path.with_extension(format!("db.format-{found}.bak"));
        Db::on(&connection).copy_to(&backup).map_err(explain)?;
    }
    configure(&connection).map_err(explain)?;
    if is_behind {
        migrate(&mut connection, migrations).map_err(explain)?;
    }
    Ok(connection)
}

/// The database's format, unless it is too new.
pub fn known_format(path: &Path, connection: &Connection) -> Result<usize, StoreError> {
    format_up_to(MIGRATIONS.len(), path, connection)
}

fn format_up_to(known: usize, path: &Path, connection: &Connection) -> Result<usize, StoreError> {
    let explain = |error| StoreError::explaining(path, &error);
    connection.busy_timeout(BUSY_TIMEOUT).map_err(explain)?;
    let found = format_of(connection).map_err(explain)?;
    if found > known {
        let file = path.display();
        return Err(StoreError(format!(
            "The database {file} is from a newer llamero (format {found}; this one knows \
             {known}). Upgrade llamero, or restore a backup."
        )));
    }
    Ok(found)
}

fn format_of(connection: &Connection) -> Result<usize> {
    let version: i64 = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
    Ok(version.try_into().unwrap_or(usize::MAX))
}

fn configure(connection: &Connection) -> Result<()> {
    let began = Instant::now();
    loop {
        let Err(error) = connection.execute_batch(PRAGMAS) else {
            return Ok(());
        };
        // The switch to WAL does not honour the busy timeout when two processes start at once.
        let is_busy = error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy);
        if !is_busy || began.elapsed() >= BUSY_TIMEOUT {
            return Err(error);
        }
        std::thread::sleep(BUSY_RETRY_DELAY);
    }
}

fn migrate(connection: &mut Connection, migrations: &[&str]) -> Result<()> {
    Committer::default().commit(connection, Durability::SurvivesCrash, |db| {
        // Another process may have migrated since we looked.
        let applied = format_of(db.connection)?;
        for sql in migrations.iter().skip(applied) {
            db.connection.execute_batch(sql)?;
        }
        let set_format = format!("PRAGMA user_version = {}", migrations.len());
        db.connection.execute_batch(&set_format)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stored_number(connection: &Connection) -> i64 {
        Db::on(connection).value("SELECT a FROM t", []).unwrap()
    }

    #[test]
    fn a_migration_leaves_a_copy_and_a_failed_one_changes_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("llamero.db");
        let first = "CREATE TABLE t (a); INSERT INTO t VALUES (7)";
        open_with(&path, &[first]).unwrap();

        assert!(open_with(&path, &[first, "UPDATE t SET a = 0; nonsense"]).is_err());
        let migrated = open_with(&path, &[first, "UPDATE t SET a = a + 1"]).unwrap();
        assert_eq!(stored_number(&migrated), 8);

        let backup_path = folder.path().join("llamero.db.format-1.bak");
        let backup = open_with(&backup_path, &[first]).unwrap();
        assert_eq!(stored_number(&backup), 7);

        let refusal = open_with(&path, &[first]).unwrap_err();
        assert!(refusal.to_string().contains("newer"));
    }
}
