//! Files and their passages, in and out of the index.

use std::{
    collections::HashSet,
    ffi::OsString,
    os::unix::ffi::{OsStrExt, OsStringExt},
    path::{Path, PathBuf},
};

use rusqlite::{Connection, OptionalExtension, Result, Row, TransactionBehavior};

use super::{FileId, Index, NUMBER_BITS, PassageId};
use crate::{
    documents::listing::{ListedFile, Stamp},
    util::text::search_words,
};

/// A passage, and the page that it is on.
pub struct PageText {
    pub page: Option<u32>,
    pub text: String,
}

/// A file, with its passages.
pub struct ReadFile {
    pub file: ListedFile,
    pub passages: Vec<PageText>,
    /// The reader's warnings, as sentences.
    pub caveats: String,
    /// If any of its text is missing: why, in a sentence that goes on from its name.
    pub failure: Option<String>,
}

/// A file as it was when it was read.
pub struct IndexedFile {
    pub path: PathBuf,
    pub stamp: Stamp,
    pub caveats: String,
}

impl Index {
    /// None if the file is new, or has changed since it was read.
    pub fn id_if_unchanged(&self, file: &ListedFile) -> Result<Option<FileId>> {
        let sql = "SELECT id FROM files WHERE path = ? AND folder = ? AND stamp = ?";
        let params = (bytes_of(&file.path), bytes_of(&file.folder), &file.stamp.0);
        let mut statement = self.0.prepare_cached(sql)?;
        statement
            .query_row(params, |row| row.get(0).map(FileId))
            .optional()
    }

    /// Removes the folder's other files.
    pub fn remove_all_but(&mut self, folder: &Path, kept: &HashSet<FileId>) -> Result<()> {
        let mut gone = Vec::new();
        let mut statement = self.0.prepare("SELECT id FROM files WHERE folder = ?")?;
        for id in statement.query_map([bytes_of(folder)], |row| row.get(0).map(FileId))? {
            gone.extend(Some(id?).filter(|id| !kept.contains(id)));
        }
        drop(statement);
        if gone.is_empty() {
            return Ok(());
        }
        self.write(|connection| gone.iter().try_for_each(|id| remove(connection, *id)))
    }

    /// Adds the files, in place of what was read of them before.
    pub fn replace(&mut self, files: &[ReadFile]) -> Result<()> {
        self.write(|connection| {
            // All go first, since FTS5 writes a new segment whenever ids go down.
            for read in files {
                remove_by_path(connection, &read.file.path)?;
            }
            files.iter().try_for_each(|read| add(connection, read))
        })
    }

    pub fn file(&self, id: FileId) -> Result<IndexedFile> {
        let sql = "SELECT path, stamp, caveats FROM files WHERE id = ?";
        self.0.prepare_cached(sql)?.query_row([id.0], |row| {
            Ok(IndexedFile {
                path: path_in(row)?,
                stamp: Stamp(row.get(1)?),
                caveats: row.get(2)?,
            })
        })
    }

    pub fn passage(&self, id: PassageId) -> Result<PageText> {
        let sql = "SELECT page, text FROM passages WHERE id = ?";
        self.0.prepare_cached(sql)?.query_row([id.0], |row| {
            Ok(PageText {
                page: row.get(0)?,
                text: row.get(1)?,
            })
        })
    }

    /// The first files that have any text.
    pub fn paths(&self, most: u32) -> Result<Vec<PathBuf>> {
        let sql = "
            SELECT path FROM files
            WHERE EXISTS (SELECT 1 FROM passages WHERE passages.id = files.id << ?)
            ORDER BY path LIMIT ?";
        self.0
            .prepare(sql)?
            .query_map([NUMBER_BITS, most], path_in)?
            .collect()
    }

    pub fn has_more_passages_than(&self, count: u32) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT 1 FROM passages LIMIT 1 OFFSET ?)";
        self.0.query_row(sql, [count], |row| row.get(0))
    }

    /// If another OCR read the files so far, those that may have pictures count as changed.
    pub fn set_ocr(&mut self, name: &str) -> Result<()> {
        let mut same = self.0.prepare("SELECT 1 FROM ocr WHERE name = ?")?;
        if same.exists([name])? {
            return Ok(());
        }
        drop(same);
        let outdate = "
            UPDATE files SET stamp = '' WHERE failure IS NOT NULL OR caveats != '' OR NOT EXISTS
            (SELECT 1 FROM passages WHERE passages.id = files.id << ?)";
        self.write(|connection| {
            connection.execute(outdate, [NUMBER_BITS])?;
            connection
                .execute("UPDATE ocr SET name = ?", [name])
                .map(drop)
        })
    }

    /// The files that could not be read in full, each with its `failure`.
    pub fn failures(&self) -> Result<Vec<(PathBuf, String)>> {
        let sql = "SELECT path, failure FROM files WHERE failure IS NOT NULL";
        let mut statement = self.0.prepare(sql)?;
        let read = |row: &Row| Ok((path_in(row)?, row.get(1)?));
        statement.query_map([], read)?.collect()
    }

    /// Runs queries that all see the index as it is now, whatever is written meanwhile.
    pub fn at_one_moment<T>(&self, queries: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        let _snapshot = self.0.unchecked_transaction()?;
        queries(self)
    }

    pub(super) fn write(&mut self, change: impl FnOnce(&Connection) -> Result<()>) -> Result<()> {
        let behavior = TransactionBehavior::Immediate;
        let transaction = self.0.transaction_with_behavior(behavior)?;
        change(&transaction)?;
        transaction.commit()
    }
}

/// The first column.
pub(super) fn path_in(row: &Row) -> Result<PathBuf> {
    Ok(OsString::from_vec(row.get(0)?).into())
}

pub(super) fn bytes_of(path: &Path) -> &[u8] {
    path.as_os_str().as_bytes()
}

fn remove_by_path(connection: &Connection, path: &Path) -> Result<()> {
    let mut statement = connection.prepare_cached("SELECT id FROM files WHERE path = ?")?;
    let found = statement.query_row([bytes_of(path)], |row| row.get(0));
    match found.optional()? {
        Some(id) => remove(connection, FileId(id)),
        None => Ok(()),
    }
}

fn remove(connection: &Connection, id: FileId) -> Result<()> {
    for sql in [
        "DELETE FROM words WHERE rowid IN (SELECT id FROM passages WHERE id BETWEEN ? AND ?)",
        "DELETE FROM vectors WHERE id BETWEEN ? AND ?",
        "DELETE FROM passages WHERE id BETWEEN ? AND ?",
    ] {
        connection.prepare_cached(sql)?.execute(id.passage_ids())?;
    }
    connection.execute("DELETE FROM files WHERE id = ?", [id.0])?;
    Ok(())
}

fn add(connection: &Connection, read: &ReadFile) -> Result<()> {
    let ReadFile { file, passages, .. } = read;
    let title = file.title();
    let [path, folder] = [&*file.path, &*file.folder].map(bytes_of);
    let sql = "INSERT INTO files (path, folder, title, stamp, caveats, failure) VALUES (?, ?, ?, ?, ?, ?)";
    let row = (
        path,
        folder,
        &title,
        &file.stamp.0,
        &read.caveats,
        &read.failure,
    );
    let file_id = FileId(connection.prepare_cached(sql)?.insert(row)?);

    let mut add_passage = connection.prepare_cached("INSERT INTO passages VALUES (?, ?, ?)")?;
    let mut add_words =
        connection.prepare_cached("INSERT INTO words (rowid, text) VALUES (?, ?)")?;
    let mut add_vector = connection.prepare_cached("INSERT INTO vectors VALUES (?, NULL)")?;
    let [first, last] = file_id.passage_ids();
    for (id, PageText { page, text }) in (first..=last).zip(passages) {
        let words = search_words::of_text(&format!("{title}\n{text}"));
        add_passage.execute((id, page, text))?;
        add_words.execute((id, words.join(" ")))?;
        add_vector.execute([id])?;
    }
    Ok(())
}
