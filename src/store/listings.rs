//! Lists of turns for people to look through. Each query is bounded by an index and a limit.

use rusqlite::Row;

use super::{Db, Result, recall, sql::json};
use crate::domain::{approval::Question, ids::TurnId, request::Request};

/// Which turns to list.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum TurnFilter {
    #[default]
    All,
    /// Those in which a run failed.
    Failed,
    /// Those whose request or answer has all these words.
    Matching(String),
}

/// One page of a list of turns, newest first.
pub struct TurnPage {
    pub turns: Vec<TurnId>,
    /// Where the next page starts, if there is one.
    pub older: Option<i64>,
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

    /// `start` is the `older` of the page before.
    pub fn turn_page(&self, filter: &TurnFilter, start: Option<i64>, max: u8) -> Result<TurnPage> {
        let start = start.unwrap_or(i64::MAX);
        // A turn matches a search at most twice, by its request and by its answer.
        let limit = 2 * u32::from(max) + 1;
        let read = |row: &Row| -> Result<(i64, TurnId)> { Ok((row.get(0)?, row.get(1)?)) };
        let rows = match filter {
            TurnFilter::All => {
                let sql = "
                    SELECT id, id FROM turns WHERE id <= ? AND state != 'merged'
                    ORDER BY id DESC LIMIT ?";
                self.rows(sql, (start, limit), read)?
            }
            TurnFilter::Failed => {
                let sql = "
                    SELECT DISTINCT turn, turn FROM runs INDEXED BY runs_failed
                    WHERE status = '\"failed\"' AND turn <= ?
                    ORDER BY turn DESC LIMIT ?";
                self.rows(sql, (start, limit), read)?
            }
            TurnFilter::Matching(words) => match recall::all_words(words) {
                Some(search) => {
                    let sql = "
                        SELECT rowid, turn FROM recall WHERE recall MATCH ? AND rowid <= ?
                        ORDER BY rowid DESC LIMIT ?";
                    self.rows(sql, (search, start, limit), read)?
                }
                None => Vec::new(),
            },
        };
        Ok(first_page(rows, max.into()))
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

    /// Oldest first.
    pub fn open_questions(&self, max: u8) -> Result<Vec<(TurnId, Question)>> {
        let sql = "
            SELECT turn, question FROM approvals JOIN runs ON runs.id = run
            WHERE verdict IS NULL
            ORDER BY approvals.id LIMIT ?";
        self.rows(sql, [max], |row| Ok((row.get(0)?, json(row, 1)?)))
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

/// Each row has the position to start from, and its turn.
fn first_page(rows: Vec<(i64, TurnId)>, max: usize) -> TurnPage {
    let mut turns = Vec::new();
    for (position, turn) in rows {
        if turns.contains(&turn) {
            continue;
        }
        if turns.len() == max {
            let older = Some(position);
            return TurnPage { turns, older };
        }
        turns.push(turn);
    }
    TurnPage { turns, older: None }
}
