//! Which messages a turn answers, and which wait to join it.
//!
//! Each message has a row in `turns`. A row whose `part_of` is set has been merged into that turn
//! or, while it is still queued, is offered to it.

use itertools::Itertools;

use super::{
    Change, Db, Result,
    sql::{Json, json},
    turns::{SELECT_TURNS, read_turn},
};
use crate::domain::{
    identity::Place,
    ids::{MessageId, TurnId},
    request::{self, Halt, Mode, Request, Turn},
};

/// The ids of the turns that answer the message `?1`.
pub(super) const ANSWERING: &str =
    "SELECT iif(state = 'merged', part_of, id) FROM turns WHERE message = ?1";

impl Db<'_> {
    /// The turn as it stands now.
    pub fn current(&self, turn: TurnId) -> Result<Turn> {
        self.row(&format!("{SELECT_TURNS} WHERE id = ?"), [turn], read_turn)
    }

    /// The turn that is still to answer the message.
    pub fn open_turn_for(&self, message: MessageId) -> Result<Option<Turn>> {
        let sql = format!(
            "{SELECT_TURNS} WHERE id IN ({ANSWERING}) AND state IN ('queued', 'running')
            ORDER BY id LIMIT 1"
        );
        self.optional_row(&sql, [message], read_turn)
    }

    /// People's messages that are still to be answered, oldest first.
    pub fn open_messages(&self) -> Result<Vec<(Place, MessageId)>> {
        let sql = "
            SELECT DISTINCT part.request -> 'place', part.message
            FROM turns AS whole JOIN turns AS part ON part.id = whole.id OR part.part_of = whole.id
            WHERE whole.state IN ('queued', 'running') AND whole.mode = ?
                AND part.state != 'undone' AND part.message IS NOT NULL
            ORDER BY part.message";
        self.rows(sql, [Json(Mode::Talk)], |row| {
            Ok((json(row, 0)?, row.get(1)?))
        })
    }

    /// Records that the message is gone. Returns the turns that have it and still stand.
    pub fn delete_message(&self, message: MessageId) -> Result<Vec<Turn>> {
        self.execute("UPDATE turns SET deleted = 1 WHERE message = ?", [message])?;
        self.execute("DELETE FROM lessons WHERE message = ?", [message])?;
        let sql = format!("{SELECT_TURNS} WHERE id IN ({ANSWERING}) AND state != 'undone'");
        self.rows(&sql, [message], read_turn)
    }

    /// Replaces the request of a turn that has not begun.
    pub fn rewrite(&self, turn: TurnId, request: &Request) -> Result<()> {
        let sql = "UPDATE turns SET request = ?, shared = ? WHERE id = ?";
        self.execute(sql, (Json(request), request.shared, turn))
    }

    /// The messages that the turn has taken in and that still exist, and all their edits, in the
    /// order that they came.
    pub fn parts(&self, turn: TurnId) -> Result<Vec<Request>> {
        let sql = "
            SELECT coalesce(own_request, request) FROM turns
            WHERE (id = ?1 OR part_of = ?1) AND message IS NOT NULL AND NOT deleted
                AND (id = ?1 OR state = 'merged' OR request ->> 'is_edit')
            ORDER BY id != ?1, id";
        self.rows(sql, [turn], |row| json(row, 0))
    }

    /// How many messages and edits have been merged into the turn or offered to it.
    pub fn count_additions(&self, turn: TurnId) -> Result<usize> {
        self.count("SELECT count(*) FROM turns WHERE part_of = ?", [turn])
    }

    /// Lets a running turn take in a waiting one at its next step.
    pub fn offer(&self, waiting: TurnId, running: TurnId) -> Result<()> {
        let sql = "UPDATE turns SET part_of = ? WHERE id = ?";
        self.execute(sql, (running, waiting))
    }

    /// What waits to join the turn: edits first, and then messages.
    pub fn offers(&self, turn: TurnId) -> Result<Vec<Turn>> {
        let sql = format!(
            "{SELECT_TURNS} WHERE part_of = ? AND state = 'queued'
            ORDER BY request ->> 'is_edit' IS NULL, id"
        );
        self.rows(&sql, [turn], read_turn)
    }

    /// Makes the offer part of the turn, and returns the turn's new request. None if the message has
    /// been edited or deleted in the meantime.
    pub fn take_in(&self, turn: TurnId, offer: &Turn) -> Result<Option<Request>> {
        let is_unchanged = |other: &Turn| other.id == offer.id && other.request == offer.request;
        if !self.offers(turn)?.iter().any(is_unchanged) {
            return Ok(None);
        }
        let mut whole = self.current(turn)?;
        let request = &mut whole.request;
        // The answer may have begun to show, as a reply to this one.
        let replied_to = request.message;
        request.absorb(offer.request.clone());
        request.message = replied_to;
        if offer.request.is_edit {
            let messages = request::as_edited(self.parts(turn)?);
            request.text = messages.iter().map(|message| &message.text).join("\n");
        }
        self.merge(&whole, &[offer.id])?;
        Ok(Some(whole.request))
    }

    /// For a turn that has ended. The messages get turns of their own, and the edits are too late.
    pub fn release_offers(&self, turn: TurnId) -> Result<()> {
        let sql = "
            UPDATE turns SET state = 'undone', shared = 0
            WHERE part_of = ? AND state = 'queued' AND request ->> 'is_edit'";
        self.execute(sql, [turn])?;
        let sql = "UPDATE turns SET part_of = NULL WHERE part_of = ? AND state = 'queued'";
        self.execute(sql, [turn])
    }

    /// Has an open turn end as soon as it can. A withdrawal is not taken back.
    pub fn halt(&self, turn: &Turn, halt: Halt) -> Result<()> {
        self.announce(Change::Work(turn.request.place.address));
        let sql = "UPDATE turns SET halt = ? WHERE id = ? AND halt IS NOT ?";
        self.execute(sql, (Json(halt), turn.id, Json(Halt::Withdrawn)))
    }

    pub fn halt_of(&self, turn: TurnId) -> Result<Option<Halt>> {
        let sql = "SELECT halt FROM turns WHERE id = ?";
        self.row(sql, [turn], |row| json(row, 0))
    }

    /// Whether the turn has not ended, although it has been taken up or has a run.
    pub fn is_under_way(&self, turn: TurnId) -> Result<bool> {
        let sql = "
            SELECT state = 'running'
                OR (state = 'queued' AND EXISTS (SELECT 1 FROM runs WHERE turn = ?1))
            FROM turns WHERE id = ?1";
        self.value(sql, [turn])
    }

    /// The background turns that this one's runs have started, and that still stand.
    pub fn turns_started_by(&self, turn: TurnId) -> Result<Vec<Turn>> {
        let sql = format!(
            "{SELECT_TURNS} WHERE id != ?1 AND state != 'undone' AND id IN (
                SELECT turn FROM runs WHERE parent IN (SELECT id FROM runs WHERE turn = ?1)
            )"
        );
        self.rows(&sql, [turn], read_turn)
    }
}
