//! Lists of turns for people to look through. Each query is bounded by an index and a limit.

use rusqlite::Row;
use serde::de::DeserializeOwned;

use super::{Db, Result, sql::json};
use crate::domain::{approval::Question, asking::OpenQuestion, ids::TurnId, request::Request};

/// An approval or a question that is still open.
pub struct Pending<Q> {
    pub id: i64,
    pub turn: TurnId,
    pub question: Q,
}

fn read_pending<Q: DeserializeOwned>(row: &Row) -> Result<Pending<Q>> {
    Ok(Pending {
        id: row.get(0)?,
        turn: row.get(1)?,
        question: json(row, 2)?,
    })
}

/// A turn at any stage of its life.
pub struct TurnRecord {
    pub request: Request,
    pub is_queued: bool,
    /// It was taken back, withdrawn or deleted.
    pub is_undone: bool,
    /// Discord refused its answer.
    pub is_undelivered: bool,
}

/// What went wrong on the way to a turn's answer.
#[derive(Clone, Copy, Debug, Default)]
pub struct Troubles {
    pub failed_calls: usize,
    pub slips: usize,
}

impl Db<'_> {
    pub fn turn_record(&self, turn: TurnId) -> Result<Option<TurnRecord>> {
        let sql = "
            SELECT request, state = 'queued', state = 'undone', undelivered IS NOT NULL
            FROM turns WHERE id = ?";
        self.optional_row(sql, [turn], |row| {
            Ok(TurnRecord {
                request: json(row, 0)?,
                is_queued: row.get(1)?,
                is_undone: row.get(2)?,
                is_undelivered: row.get(3)?,
            })
        })
    }

    /// The turns that have not begun: how many there are, and the first of them.
    pub fn queued_turns(&self, max: u8) -> Result<(usize, Vec<TurnId>)> {
        // Only the partial index's own condition lets SQLite use it.
        let sql = "
            SELECT id FROM turns INDEXED BY turns_open
            WHERE state IN ('queued', 'running') AND state != 'running'
            ORDER BY id";
        let mut turns: Vec<TurnId> = self.rows(sql, [], |row| row.get(0))?;
        let count = turns.len();
        turns.truncate(max.into());
        Ok((count, turns))
    }

    /// Of one turn, or of all. Oldest first.
    pub fn pending_approvals(
        &self,
        turn: Option<TurnId>,
        max: u8,
    ) -> Result<Vec<Pending<Question>>> {
        let sql = "
            SELECT approvals.id, turn, question FROM approvals JOIN runs ON runs.id = run
            WHERE verdict IS NULL AND (?1 IS NULL OR turn = ?1)
            ORDER BY approvals.id LIMIT ?2";
        self.rows(sql, (turn, max), read_pending)
    }

    /// Of one turn, or of all. Oldest first.
    pub fn pending_questions(
        &self,
        turn: Option<TurnId>,
        max: u8,
    ) -> Result<Vec<Pending<OpenQuestion>>> {
        let sql = "
            SELECT id, turn, question FROM questions INDEXED BY questions_waiting
            WHERE is_waiting AND resolution IS NULL AND (?1 IS NULL OR turn = ?1)
            ORDER BY id LIMIT ?2";
        self.rows(sql, (turn, max), read_pending)
    }

    pub fn troubles(&self, turn: TurnId) -> Result<Troubles> {
        let sql = "
            SELECT
                count(*) FILTER (
                    WHERE kind = 'finished' AND body ->> 'end' IN ('failed', 'denied')
                ),
                count(*) FILTER (WHERE kind = 'correction')
            FROM runs JOIN steps ON steps.run = runs.id
            WHERE turn = ?";
        self.row(sql, [turn], |row| {
            let count = |column: usize| row.get(column).map(|count: u32| count as usize);
            Ok(Troubles {
                failed_calls: count(0)?,
                slips: count(1)?,
            })
        })
    }
}
