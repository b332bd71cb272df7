//! Full-text search over what was said, within one scope.

use std::collections::HashMap;

use jiff::Timestamp;

use super::{Db, Result};
use crate::domain::{identity::Scope, ids::TurnId, request::Turn};

/// Only the newest matches of each word are weighed, so that time does not grow with the history.
const NEWEST: u32 = 200;
const MAX_WORDS: usize = 12;

#[derive(Clone, Debug)]
pub struct Hit {
    pub speaker: String,
    pub at: Timestamp,
    pub excerpt: String,
    pub shared: bool,
}

impl Db<'_> {
    pub fn index(&self, turn: &Turn, speaker: &str, text: &str) -> Result<()> {
        let (scope, at) = (
            turn.request.place.scope().key(),
            turn.request.at.as_second(),
        );
        self.run(
            "INSERT INTO recall VALUES (?, ?, ?, ?, ?)",
            (text, scope, turn.id, speaker, at),
        )
        .map(drop)
    }

    pub(super) fn forget(&self, turn: TurnId) -> Result<()> {
        self.run(
            "DELETE FROM recall WHERE recall MATCH ?",
            [format!("turn : \"{turn}\"")],
        )
        .map(drop)
    }

    /// The best matches. Any text is a valid query: only its words are used, each quoted.
    pub fn recall(&self, scope: Scope, query: &str, most: usize) -> Result<Vec<Hit>> {
        let words = query
            .split(|c: char| !c.is_alphanumeric())
            .filter(|word| !word.is_empty())
            .take(MAX_WORDS);
        // Scripts without spaces are indexed a phrase at a time, so their words match as prefixes.
        let words: Vec<String> = words
            .map(|word| format!("\"{word}\"{}", if word.is_ascii() { "" } else { "*" }))
            .collect();
        if words.is_empty() {
            return Ok(Vec::new());
        }
        let mut scores: HashMap<i64, u32> = HashMap::new();
        for phrase in words.iter().chain([&words.join(" AND ")]) {
            let sql = "SELECT rowid FROM recall WHERE recall MATCH ? ORDER BY rowid DESC LIMIT ?";
            let found = self.rows(
                sql,
                (
                    format!("scope : \"{}\" AND text : ({phrase})", scope.key()),
                    NEWEST,
                ),
                |row| row.get(0),
            )?;
            // A rare word says more than a common one.
            let weight = 10 - found.len().max(1).ilog2();
            for id in found {
                *scores.entry(id).or_default() += weight * weight;
            }
        }
        let mut best: Vec<_> = scores.into_iter().map(|(id, score)| (score, id)).collect();
        best.sort_unstable_by(|a, b| b.cmp(a));
        let any = format!("text : ({})", words.join(" OR "));
        let sql = "SELECT speaker, at, snippet(recall, 0, '', '', '…', 48), coalesce((SELECT shared FROM turns WHERE id = turn), 1)
                   FROM recall WHERE recall MATCH ? AND rowid = ?";
        let hit = |row: &rusqlite::Row| {
            Ok(Hit {
                speaker: row.get(0)?,
                at: Timestamp::from_second(row.get(1)?).unwrap_or_default(),
                excerpt: row.get(2)?,
                shared: row.get(3)?,
            })
        };
        Ok(best
            .iter()
            .take(most)
            .map(|(_, id)| self.rows(sql, (&any, id), hit))
            .collect::<Result<Vec<_>>>()?
            .concat())
    }
}
