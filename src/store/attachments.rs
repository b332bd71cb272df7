//! The files that came with a conversation's messages.

use std::path::PathBuf;

use super::{
    Db, Result,
    sql::{Json, json},
};
use crate::domain::request::{Mode, Turn};

/// A run waits for this look, so it goes no further back.
const MAX_TURNS: u32 = 200;

/// Where one message's attachments and pasted blocks were saved.
pub struct SavedFiles {
    pub files: Vec<PathBuf>,
    pub images: Vec<PathBuf>,
}

impl Db<'_> {
    /// Those of the messages before this turn that still stand, newest first. A turn that does not
    /// see the history is not guarded against members' words, so it gets none of their files.
    pub fn earlier_files(&self, turn: &Turn) -> Result<Vec<SavedFiles>> {
        let sees_history = turn.request.mode == Mode::Talk;
        let sql = "
            SELECT request -> '$.files', request -> '$.images' FROM turns
            WHERE conversation = ? AND id < ? AND state = 'ended' AND mode != ?
                AND (? OR NOT shared)
            ORDER BY id DESC LIMIT ?";
        let background = Json(Mode::Background);
        let params = (
            turn.conversation,
            turn.id,
            background,
            sees_history,
            MAX_TURNS,
        );
        self.rows(sql, params, |row| {
            Ok(SavedFiles {
                files: json(row, 0)?,
                images: json(row, 1)?,
            })
        })
    }
}
