//! Finding a damaged database, without making the start wait for a large one to be read.
//!
//! Opening reads a small database whole, and the first pages of each table of a large one. The bot
//! reads the rest while it runs. Damage that turns up later leaves a mark, so that the next opening
//! reads everything and refuses it.

use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use rusqlite::{Connection, OpenFlags};
use tracing::debug;

use super::{Db, Result, Store, StoreError, error};

/// Up to this size, reading everything takes no time worth saving.
const SMALL_BYTES: i64 = 1 << 20;
const FIRST_PAGES: u32 = 16;
/// Logging in and catching up come first.
const DELAY_OF_FULL_CHECK: Duration = Duration::from_secs(2);
/// The columns whose JSON can fill pages of its own. SQLite does not look at what those hold.
const LONG_JSON: [(&str, &str); 5] = [
    ("approvals", "question"),
    ("outbox", "mail"),
    ("schedules", "entry"),
    ("steps", "body"),
    ("turns", "request"),
];

impl Store {
    /// Looks through what opening left unread, and waits until that or any query meets damage.
    pub async fn until_damaged(&self) -> StoreError {
        let mut damage = self.damage.subscribe();
        let mut has_checked = false;
        loop {
            if let Some(found) = damage.borrow_and_update().clone() {
                return found;
            }
            tokio::select! {
                _ = damage.changed() => {}
                () = self.check_the_rest(), if !has_checked => has_checked = true,
            }
        }
    }

    /// Uses a connection of its own, so that no turn waits for it.
    async fn check_the_rest(&self) {
        if let Ok(true) = self.read(|db| db.is_small()).await {
            return;
        }
        tokio::time::sleep(DELAY_OF_FULL_CHECK).await;
        let path = self.path.clone();
        let check = tokio::task::spawn_blocking(move || {
            let connection = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
            Db::on(&connection).damage()
        });
        match check.await {
            Ok(Ok(Some(finding))) => self.report_damage(StoreError::damaged(&self.path, &finding)),
            Ok(Err(failure)) => debug!("The check ended early: {}", self.explain(&failure)),
            Ok(Ok(None)) | Err(_) => {}
        }
    }

    /// A failure in words. If it is damage, that is reported too.
    pub(super) fn explain(&self, failure: &rusqlite::Error) -> StoreError {
        let explained = StoreError::explaining(&self.path, failure);
        if error::is_damage(failure) {
            self.report_damage(explained.clone());
        }
        explained
    }

    fn report_damage(&self, damage: StoreError) {
        // Without the mark, the next start merely finds it as late as this one did.
        let _ = fs::write(mark_of(&self.path), "");
        self.damage.send_replace(Some(damage));
    }
}

/// The check at opening, which writes nothing to the database.
pub(super) fn refuse_if_damaged(path: &Path, db: &Db) -> Result<(), StoreError> {
    let explain = |failure| StoreError::explaining(path, &failure);
    let mark = mark_of(path);
    let finding = if mark.exists() || db.is_small().map_err(explain)? {
        db.damage()
    } else {
        db.damage_in_first_pages()
    };
    if let Some(finding) = finding.map_err(explain)? {
        return Err(StoreError::damaged(path, &finding));
    }
    // It has been restored, if it was marked at all.
    let _ = fs::remove_file(mark);
    Ok(())
}

fn mark_of(database: &Path) -> PathBuf {
    database.with_extension("db.damaged")
}

impl Db<'_> {
    /// What is damaged, if anything. It reads the whole database.
    pub fn damage(&self) -> Result<Option<String>> {
        let finding: String = self.value("PRAGMA quick_check(1)", [])?;
        if finding != "ok" {
            return Ok(Some(finding));
        }
        let present = self.tables_and_indexes()?;
        for (table, column) in LONG_JSON {
            let sql = format!("SELECT id FROM {table} WHERE NOT json_valid({column})");
            if present.iter().any(|name| name == table)
                && let Some(row) = self.optional_value::<i64>(&sql, [])?
            {
                return Ok(Some(format!("row {row} of {table} cannot be read")));
            }
        }
        Ok(None)
    }

    fn damage_in_first_pages(&self) -> Result<Option<String>> {
        let sql = "
            SELECT pageno FROM (SELECT pageno, pagetype FROM dbstat WHERE name = ? LIMIT ?)
            WHERE pagetype = 'corrupted'";
        for name in self.tables_and_indexes()? {
            if let Some(page) = self.optional_value::<i64>(sql, (&name, FIRST_PAGES))? {
                return Ok(Some(format!("page {page} of {name} cannot be read")));
            }
        }
        Ok(None)
    }

    fn tables_and_indexes(&self) -> Result<Vec<String>> {
        let sql = "SELECT name FROM sqlite_schema WHERE rootpage > 0";
        self.rows(sql, [], |row| row.get(0))
    }

    fn is_small(&self) -> Result<bool> {
        let sql = "SELECT page_count * page_size <= ? FROM pragma_page_count, pragma_page_size";
        self.value(sql, [SMALL_BYTES])
    }
}
