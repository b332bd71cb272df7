//! Requests, from the moment that they are accepted.

use jiff::Timestamp;
use rusqlite::Row;

use super::{
    Change, Db, Result,
    sql::{Json, Time, json},
};
use crate::domain::{
    identity::{Address, PersonId},
    ids::{ConversationId, MessageId, TurnId},
    request::{Mode, Request, Turn},
};

const COLUMNS: &str = "SELECT id, conversation, request, state != 'queued', attempts FROM turns";

fn turn(row: &Row) -> Result<Turn> {
    Ok(Turn {
        id: row.get(0)?,
        conversation: row.get(1)?,
        request: json(row, 2)?,
        begun: row.get(3)?,
        attempts: row.get(4)?,
    })
}

impl Db<'_> {
    pub fn enqueue(&self, conversation: ConversationId, request: &Request) -> Result<TurnId> {
        let sql =
            "INSERT INTO turns (conversation, address, request, user, mode, state, shared, created)
                   VALUES (?, ?, ?, ?, ?, 'queued', ?, ?) RETURNING id";
        let Request {
            place,
            person,
            mode,
            shared,
            at,
            ..
        } = request;
        self.announce(Change::Work(place.address));
        self.value(
            sql,
            (
                conversation,
                Json(place.address),
                Json(request),
                person.id,
                Json(mode),
                shared,
                Time(*at),
            ),
        )
    }

    /// The turns that have not ended, in the order to take them.
    pub fn open_turns(&self, address: Address) -> Result<Vec<Turn>> {
        let sql = format!(
            "{COLUMNS} WHERE address = ? AND state IN ('queued', 'running') ORDER BY state = 'queued', created, id"
        );
        self.rows(&sql, [Json(address)], turn)
    }

    pub fn busy_addresses(&self) -> Result<Vec<Address>> {
        self.rows(
            "SELECT DISTINCT address FROM turns WHERE state IN ('queued', 'running')",
            [],
            |row| json(row, 0),
        )
    }

    pub fn count_open(&self, address: Address) -> Result<usize> {
        self.count(
            "SELECT count(*) FROM turns WHERE address = ? AND state IN ('queued', 'running')",
            [Json(address)],
        )
    }

    pub fn count_all_open(&self) -> Result<usize> {
        self.count(
            "SELECT count(*) FROM turns WHERE state IN ('queued', 'running')",
            [],
        )
    }

    pub fn count_turns_since(&self, user: PersonId, since: Timestamp) -> Result<usize> {
        let sql = "SELECT count(*) FROM turns WHERE user = ? AND created > ? AND state != 'merged' AND mode != ?";
        self.count(sql, (user, Time(since), Json(Mode::Background)))
    }

    /// Marks the turn as under way, with its request as it now stands and the turns that were merged into it.
    pub fn take_up(&self, turn: &Turn, merged: &[TurnId]) -> Result<()> {
        let sql = "UPDATE turns SET state = 'running', attempts = attempts + 1, request = ?, shared = shared OR ? WHERE id = ?";
        self.run(sql, (Json(&turn.request), turn.request.shared, turn.id))?;
        merged.iter().try_for_each(|id| {
            self.run(
                "UPDATE turns SET state = 'merged', shared = 0 WHERE id = ?",
                [id],
            )
            .map(drop)
        })
    }

    /// Drops a person's turns that have not begun. Returns whether there were any.
    pub fn withdraw(&self, address: Address, user: PersonId) -> Result<bool> {
        let sql = "UPDATE turns SET state = 'undone', shared = 0
                   WHERE address = ? AND user = ? AND state = 'queued' AND NOT EXISTS (SELECT 1 FROM runs WHERE turn = turns.id)";
        Ok(self.run(sql, (Json(address), user))? > 0)
    }

    /// An orderly stop is no crash.
    pub fn put_down(&self, turn: TurnId) -> Result<()> {
        self.run(
            "UPDATE turns SET attempts = max(attempts - 1, 0) WHERE id = ?",
            [turn],
        )
        .map(drop)
    }

    /// Returns false if it had already ended. `news` is for the conversation's next turn.
    pub fn end_turn(&self, turn: TurnId, news: Option<&str>) -> Result<bool> {
        Ok(self.run(
            "UPDATE turns SET state = 'ended', news = ? WHERE id = ? AND state IN ('queued', 'running')",
            (news, turn),
        )? > 0)
    }

    pub fn news(&self, conversation: ConversationId) -> Result<Vec<(TurnId, String)>> {
        let sql = "SELECT id, news FROM turns WHERE conversation = ? AND news IS NOT NULL AND told_in IS NULL ORDER BY id";
        self.rows(sql, [conversation], |row| Ok((row.get(0)?, row.get(1)?)))
    }

    pub fn mark_told(&self, told: TurnId, heard_in: TurnId) -> Result<()> {
        self.run(
            "UPDATE turns SET told_in = ? WHERE id = ?",
            (heard_in, told),
        )
        .map(drop)
    }

    /// The latest turn that a person asked for and that still stands.
    pub fn last_turn(&self, conversation: ConversationId) -> Result<Option<Turn>> {
        let sql = format!(
            "{COLUMNS} WHERE conversation = ? AND state = 'ended' AND mode != ? ORDER BY id DESC LIMIT 1"
        );
        Ok(self
            .rows(&sql, (conversation, Json(Mode::Background)), turn)?
            .pop())
    }

    /// Takes the turn out of the conversation and out of recall. Its record stays.
    pub fn undo(&self, turn: &Turn) -> Result<()> {
        self.run(
            "UPDATE turns SET state = 'undone', shared = 0, news = NULL WHERE id = ?",
            [turn.id],
        )?;
        self.run(
            "UPDATE turns SET told_in = NULL WHERE conversation = ? AND told_in = ?",
            (turn.conversation, turn.id),
        )?;
        self.run("UPDATE steps SET conversation = NULL WHERE run IN (SELECT id FROM runs WHERE turn = ?)", [turn.id])?;
        self.forget(turn.id)
    }

    pub fn mark_shared(&self, turn: TurnId) -> Result<()> {
        self.run("UPDATE turns SET shared = 1 WHERE id = ?", [turn])
            .map(drop)
    }

    /// Whether the words of someone who is not an owner are within this turn's sight.
    pub fn is_shared(&self, turn: &Turn) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT 1 FROM turns WHERE conversation = ? AND shared AND (id = ? OR ? AND state = 'ended'))";
        self.value(
            sql,
            (turn.conversation, turn.id, turn.request.mode == Mode::Talk),
        )
    }

    /// Returns false if the message was already dealt with.
    pub fn mark_seen(&self, message: MessageId) -> Result<bool> {
        Ok(self.run("INSERT OR IGNORE INTO seen VALUES (?)", [message])? > 0)
    }

    pub fn was_seen(&self, message: MessageId) -> Result<bool> {
        self.value(
            "SELECT EXISTS (SELECT 1 FROM seen WHERE message = ?)",
            [message],
        )
    }

    pub fn forget_seen_before(&self, message: MessageId) -> Result<()> {
        self.run("DELETE FROM seen WHERE message < ?", [message])
            .map(drop)
    }
}
