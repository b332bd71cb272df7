//! How far the bot has got, in a small file beside the database.
//!
//! No backup has that file. So when an older database is put back, the file still tells what was
//! done after it was copied.

use std::{
    fs::{self, File},
    io,
    os::unix::fs::FileExt,
    path::Path,
};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Db, Result, sql::json};
use crate::domain::{identity::Address, ids::MessageId};

/// Its name in the data folder.
pub const FILE: &str = "watermark";

/// All that is needed to do nothing twice. It has none of anybody's words.
#[derive(Serialize, Deserialize)]
pub struct Watermark {
    /// Goes up whenever the bot takes something in, or acts on the outside world.
    pub progress: u64,
    /// Every schedule that was due by then has fired.
    pub last_firing: Option<Timestamp>,
    pub caught_up_to: Option<Timestamp>,
    /// The messages whose answers have not been delivered.
    pub unanswered: Vec<(Address, MessageId)>,
    /// Every message up to this one has been dealt with.
    newest_settled: Option<MessageId>,
    /// The later ones that have been.
    seen_since: Vec<MessageId>,
    /// The highest id of each table. Buttons in Discord and folders of files are named after ids.
    last_ids: Vec<(String, i64)>,
}

impl Watermark {
    /// None if there is none, or a power cut has torn it.
    pub fn read(data_dir: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(data_dir.join(FILE)).ok()?).ok()
    }

    /// In place and never shorter, so that it takes one write and mostly no more of the disk.
    pub(super) fn write_to(&self, file: &File) -> io::Result<()> {
        let mut bytes = serde_json::to_vec(self)?;
        let old_length = usize::try_from(file.metadata()?.len()).unwrap_or_default();
        bytes.resize(bytes.len().max(old_length), b' ');
        file.write_all_at(&bytes, 0)
    }
}

impl Db<'_> {
    /// How far the bot had got, by this database.
    pub fn watermark(&self) -> Result<Watermark> {
        let newest_settled = self.newest_settled()?;
        let sql = "SELECT message FROM seen WHERE message > coalesce(?, 0)";
        let seen_since = self.rows(sql, [newest_settled], |row| row.get(0))?;
        let sql = "SELECT name, seq FROM sqlite_sequence";
        let last_ids = self.rows(sql, [], |row| Ok((row.get(0)?, row.get(1)?)))?;
        Ok(Watermark {
            progress: self.progress()?,
            last_firing: self.last_firing()?,
            caught_up_to: self.caught_up_to()?,
            unanswered: self.unanswered_messages()?,
            newest_settled,
            seen_since,
            last_ids,
        })
    }

    /// Takes over what a later state of this database had dealt with.
    pub fn rise_to(&self, later: &Watermark) -> Result<()> {
        self.set_progress(later.progress)?;
        if let Some(time) = later.last_firing {
            self.set_last_firing(time)?;
        }
        if let Some(time) = later.caught_up_to {
            self.set_caught_up_to(time)?;
        }
        if let Some(message) = later.newest_settled {
            self.set_newest_settled(message)?;
            self.set_seen_up_to(message)?;
        }
        for message in &later.seen_since {
            self.mark_seen(*message)?;
        }
        for (table, last) in &later.last_ids {
            self.reserve_ids(table, *last)?;
        }
        Ok(())
    }

    /// Of a turn that has taken in several messages it is the last, also once the turn has ended.
    fn unanswered_messages(&self) -> Result<Vec<(Address, MessageId)>> {
        let sql = "
            SELECT address, coalesce((
                SELECT max(part.message) FROM turns AS part
                WHERE part.part_of = turns.id AND part.state = 'merged' AND NOT part.deleted
            ), message)
            FROM turns INDEXED BY turns_open_by_kind
            WHERE state IN ('queued', 'running') AND is_job = 0
                AND message IS NOT NULL AND NOT deleted
            UNION
            SELECT address, coalesce((
                SELECT max(part.message) FROM turns AS part
                WHERE part.part_of = mail ->> 'turn' AND part.state = 'merged' AND NOT part.deleted
            ), mail ->> 'reply_to')
            FROM outbox INDEXED BY outbox_replies
            WHERE mail ->> 'reply_to' IS NOT NULL AND mail ->> 'text' != ''";
        self.rows(sql, [], |row| Ok((json(row, 0)?, row.get(1)?)))
    }
}
