//! Opening the database and bringing its format up to date.

use std::{
    path::Path,
    time::{Duration, Instant},
};

use rusqlite::{Connection, ErrorCode};

use super::{Db, Result, StoreError, explain, transaction};
use crate::util::{files, listeners::Listeners};

/// Entry n takes format n to format n + 1. A released entry never changes.
const MIGRATIONS: &[&str] = &[
    include_str!("migrations/1.sql"),
    include_str!("migrations/2.sql"),
];
const PRAGMAS: &str = "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON";
const PATIENCE: Duration = Duration::from_secs(5);

pub fn open(path: &Path) -> std::result::Result<Connection, StoreError> {
    open_with(path, MIGRATIONS)
}

fn open_with(path: &Path, migrations: &[&str]) -> std::result::Result<Connection, StoreError> {
    let folder = path.parent().unwrap_or(path);
    files::private_folder(folder).map_err(|error| StoreError(files::unwritable(folder, &error)))?;
    let failed = |error| explain(path, &error);
    let mut connection = Connection::open(path).map_err(failed)?;
    connection.busy_timeout(PATIENCE).map_err(failed)?;
    connection.set_prepared_statement_cache_capacity(96);
    let found = version(&connection).map_err(failed)?;
    if found > migrations.len() {
        let (file, known) = (path.display(), migrations.len());
        return Err(StoreError(format!(
            "The database {file} is from a newer llamero (format {found}; this one knows {known}). Upgrade llamero, \
             or restore a backup."
        )));
    }
    if (1..migrations.len()).contains(&found) {
        Db::on(&connection)
            .copy_to(&path.with_extension(format!("db.format-{found}.bak")))
            .map_err(failed)?;
    }
    configure(&connection).map_err(failed)?;
    if found < migrations.len() {
        transaction(
            &mut connection,
            &Listeners::default(),
            |Db(connection, _)| {
                // Another process may have migrated since we looked.
                migrations
                    .iter()
                    .skip(version(connection)?)
                    .try_for_each(|sql| connection.execute_batch(sql))?;
                connection.execute_batch(&format!("PRAGMA user_version = {}", migrations.len()))
            },
        )
        .map_err(failed)?;
    }
    Ok(connection)
}

fn version(connection: &Connection) -> Result<usize> {
    let version: i64 = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
    Ok(version.try_into().unwrap_or(usize::MAX))
}

fn configure(connection: &Connection) -> Result<()> {
    let began = Instant::now();
    loop {
        match connection.execute_batch(PRAGMAS) {
            // The switch to WAL does not honour the busy timeout when two processes start at once.
            Err(error)
                if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy)
                    && began.elapsed() < PATIENCE =>
            {
                std::thread::sleep(Duration::from_millis(20));
            }
            result => return result,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_migration_leaves_a_copy_and_a_failed_one_changes_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let (path, first) = (
            folder.path().join("llamero.db"),
            "CREATE TABLE t (a); INSERT INTO t VALUES (7)",
        );
        let value = |connection: Connection| {
            connection
                .query_row("SELECT a FROM t", [], |row| row.get::<_, i64>(0))
                .unwrap()
        };
        open_with(&path, &[first]).unwrap();
        assert!(open_with(&path, &[first, "UPDATE t SET a = 0; nonsense"]).is_err());
        assert_eq!(
            value(open_with(&path, &[first, "UPDATE t SET a = a + 1"]).unwrap()),
            8
        );
        assert_eq!(
            value(open_with(&folder.path().join("llamero.db.format-1.bak"), &[first]).unwrap()),
            7
        );
        assert!(open_with(&path, &[first]).unwrap_err().0.contains("newer"));
    }
}
