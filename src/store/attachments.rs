//! The files that came with a conversation's messages.

use std::path::PathBuf;

use super::{
    Db, Result,
    messages::ANSWERING,
    sql::{Json, json},
    turns::{SELECT_TURNS, read_turn},
};
use crate::domain::{
    ids::{ConversationId, MessageId, TurnId},
    request::{Mode, Turn},
};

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

/// Which files a deletion takes along. A file's name holds a hash of its content, so it is looked
/// for as plain text. That also finds the files that only a step or a description names.
impl Db<'_> {
    /// The turns that have or had the message, also those that were undone.
    pub fn turns_with(&self, message: MessageId) -> Result<Vec<Turn>> {
        let sql = format!("{SELECT_TURNS} WHERE id IN ({ANSWERING})");
        self.rows(&sql, [message], read_turn)
    }

    /// Whether the file came with one of the turn's deleted messages.
    pub fn came_with_deleted_message(&self, turn: TurnId, file: &str) -> Result<bool> {
        let sql = "
            SELECT EXISTS (
                SELECT 1 FROM turns
                WHERE (id = ?1 OR part_of = ?1) AND deleted
                    AND instr(coalesce(own_request, request), ?2)
            )";
        self.value(sql, (turn, file))
    }

    /// Whether the turn's steps name the file, and none of another turn that still stands.
    pub fn is_used_only_by(&self, turn: &Turn, file: &str) -> Result<bool> {
        let sql = "
            SELECT CASE WHEN EXISTS (
                SELECT 1 FROM runs JOIN steps ON run = runs.id WHERE turn = ?1 AND instr(body, ?3)
            ) THEN NOT EXISTS (
                SELECT 1 FROM turns JOIN runs ON turn = turns.id JOIN steps ON run = runs.id
                WHERE turns.conversation = ?2 AND turns.id != ?1 AND state != 'undone'
                    AND instr(body, ?3)
            ) ELSE false END";
        self.value(sql, (turn.id, turn.conversation, file))
    }

    /// Whether the file came with a message that is still there. A background run only has a copy
    /// of its parent's request.
    pub fn came_with_standing_message(
        &self,
        conversation: ConversationId,
        file: &str,
    ) -> Result<bool> {
        let sql = "
            SELECT EXISTS (
                SELECT 1 FROM turns
                WHERE conversation = ? AND NOT deleted AND instr(coalesce(own_request, request), ?)
                    AND json_array_length(request, '$.chain') = 0
            )";
        self.value(sql, (conversation, file))
    }
}
