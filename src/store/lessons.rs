//! What owners have taught about who handles what.

use std::path::Path;

use rusqlite::{Connection, OpenFlags, Row};

use super::{Db, FILE, Result};
use crate::domain::{identity::Place, lesson::Lesson, request::Request};

/// Of those for everywhere, and of each private place's. The oldest gives way.
const MAX_LESSONS: u32 = 50;
const PRIVATE_WORDS: &str = "(taught in private)";

fn read_lesson(row: &Row) -> Result<Lesson> {
    Ok(Lesson {
        id: row.get(0)?,
        words: row.get(1)?,
        agent: row.get(2)?,
    })
}

fn private_scope(place: &Place) -> Option<String> {
    (place.is_dm() || place.private_thread).then(|| place.scope().key())
}

/// Like [`Db::lessons`], without creating, migrating or changing a database. One that is missing,
/// older or unreadable has none.
pub fn lessons_in(data_dir: &Path) -> Vec<Lesson> {
    // A read-only connection would leave a -wal and a -shm file behind.
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE;
    let connection = Connection::open_with_flags(data_dir.join(FILE), flags);
    let lessons = connection.and_then(|connection| Db::on(&connection).lessons());
    lessons.unwrap_or_default()
}

impl Db<'_> {
    /// The lessons that hold in a place, newest first.
    pub fn taught_for(&self, place: &Place) -> Result<Vec<Lesson>> {
        let sql = "
            SELECT id, words, agent FROM lessons WHERE scope IS NULL OR scope = ? ORDER BY id DESC";
        self.rows(sql, [private_scope(place)], read_lesson)
    }

    /// Every lesson, newest first. One that was taught in private comes without its words.
    pub fn lessons(&self) -> Result<Vec<Lesson>> {
        let sql = "SELECT id, iif(scope IS NULL, words, ?), agent FROM lessons ORDER BY id DESC";
        self.rows(sql, [PRIVATE_WORDS], read_lesson)
    }

    /// It takes the place of an earlier lesson with the same words.
    pub fn add_lesson(&self, from: &Request, words: &str, agent: Option<&str>) -> Result<Lesson> {
        let scope = private_scope(&from.place);
        let sql = "DELETE FROM lessons WHERE words = ? AND scope IS ?";
        self.execute(sql, (words, &scope))?;
        let sql = "
            DELETE FROM lessons WHERE scope IS ?1
                AND id NOT IN (SELECT id FROM lessons WHERE scope IS ?1 ORDER BY id DESC LIMIT ?2)";
        self.execute(sql, (&scope, MAX_LESSONS - 1))?;
        let sql = "
            INSERT INTO lessons (words, agent, scope, message) VALUES (?, ?, ?, ?)
            RETURNING id, words, agent";
        self.row(sql, (words, agent, &scope, from.message), read_lesson)
    }

    /// Returns false if there is no such lesson.
    pub fn forget_lesson(&self, id: i64) -> Result<bool> {
        Ok(self.execute_counting("DELETE FROM lessons WHERE id = ?", [id])? > 0)
    }
}
