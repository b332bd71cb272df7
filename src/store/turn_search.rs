//! Finds turns: all of them, those that went wrong, or those with some words.

use std::collections::BTreeSet;

use jiff::Timestamp;
use rusqlite::Row;

use super::{Db, Result, recall, sql::Time};
use crate::domain::ids::TurnId;

/// Calls and errors have no index, so only this many turns are read, and as many failed ones.
const MAX_READ_TURNS: u32 = 300;
/// Recall is in the order in which turns ended, so a page needs some to spare.
const MAX_RECALLED: u32 = 200;
/// As the index `turns_failed` spells it.
const FAILED: &str = "(has_failed OR undelivered IS NOT NULL)";

/// Which turns to list.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TurnFilter {
    /// Those in which a run or a call failed, a call was denied, or the answer was not delivered.
    pub only_failed: bool,
    /// Those that have all of these words, unless it is empty.
    pub words: String,
}

/// One page of a list of turns, newest first.
pub struct TurnPage {
    pub turns: Vec<TurnId>,
    /// Where the next page starts, if there is one.
    pub older: Option<i64>,
}

fn read_id(row: &Row) -> Result<i64> {
    row.get(0)
}

impl Db<'_> {
    /// `start` is the `older` of the page before.
    pub fn turn_page(&self, filter: &TurnFilter, start: Option<i64>, max: u8) -> Result<TurnPage> {
        let start = start.unwrap_or(i64::MAX);
        let ids = if filter.words.is_empty() {
            self.newest_turns(filter.only_failed, start, u32::from(max) + 1)?
        } else {
            self.turns_with_words(filter, start)?
        };
        Ok(TurnPage {
            older: ids.get(usize::from(max)).copied(),
            turns: ids.into_iter().take(max.into()).map(TurnId).collect(),
        })
    }

    /// The jobs that have gone wrong since then, newest first.
    pub fn failed_jobs(&self, since: Timestamp, max: u8) -> Result<Vec<TurnId>> {
        let sql = format!(
            "SELECT id FROM (
                SELECT id, is_job, created FROM turns INDEXED BY turns_failed
                WHERE {FAILED} ORDER BY id DESC LIMIT ?
            )
            WHERE is_job AND created > ? ORDER BY id DESC LIMIT ?"
        );
        self.rows(&sql, (MAX_READ_TURNS, Time(since), max), |row| row.get(0))
    }

    fn newest_turns(&self, only_failed: bool, start: i64, max: u32) -> Result<Vec<i64>> {
        let turns = if only_failed {
            format!("turns INDEXED BY turns_failed WHERE {FAILED}")
        } else {
            "turns WHERE state != 'merged'".to_owned()
        };
        let sql = format!("SELECT id FROM {turns} AND id <= ? ORDER BY id DESC LIMIT ?");
        self.rows(&sql, (start, max), read_id)
    }

    /// Newest first.
    fn turns_with_words(&self, filter: &TurnFilter, start: i64) -> Result<Vec<i64>> {
        let Some(search) = recall::all_words(&filter.words) else {
            return Ok(Vec::new());
        };
        let sql = format!(
            "SELECT turn FROM recall
            WHERE recall MATCH ? AND turn <= ?
                AND (NOT ? OR EXISTS (SELECT 1 FROM turns WHERE id = turn AND {FAILED}))
            ORDER BY rowid DESC LIMIT ?"
        );
        let params = (search, start, filter.only_failed, MAX_RECALLED);
        let mut found = BTreeSet::from_iter(self.rows(&sql, params, read_id)?);

        let mut to_read = BTreeSet::from_iter(self.newest_turns(true, i64::MAX, MAX_READ_TURNS)?);
        if !filter.only_failed {
            to_read.extend(self.newest_turns(false, i64::MAX, MAX_READ_TURNS)?);
        }
        let words = recall::words(&filter.words.to_lowercase());
        for turn in to_read.range(..=start) {
            if !found.contains(turn) {
                let text = self.searchable_text(*turn)?.to_lowercase();
                if words.iter().all(|word| text.contains(word)) {
                    found.insert(*turn);
                }
            }
        }
        Ok(found.into_iter().rev().collect())
    }

    /// The turn's request, calls and errors. Like recall, it has nothing of one that was taken back.
    fn searchable_text(&self, turn: i64) -> Result<String> {
        let sql = "
            SELECT coalesce(group_concat(text, ' '), '') FROM (
                SELECT (request ->> 'text') || ' ' || coalesce(undelivered, '') AS text
                FROM turns WHERE id = ?1
                UNION ALL
                SELECT answer FROM runs WHERE turn = ?1 AND status = '\"failed\"'
                UNION ALL
                SELECT (value ->> 'name') || ' ' || coalesce(value ->> 'arguments', '')
                FROM runs JOIN steps ON steps.run = runs.id, json_each(body, '$.calls')
                WHERE turn = ?1 AND kind = 'reply'
                UNION ALL
                SELECT body ->> 'text' FROM runs JOIN steps ON steps.run = runs.id
                WHERE turn = ?1 AND kind = 'finished' AND body ->> 'end' IN ('failed', 'denied')
            )
            WHERE (SELECT state FROM turns WHERE id = ?1) != 'undone'";
        self.value(sql, [turn])
    }
}
