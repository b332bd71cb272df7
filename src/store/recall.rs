//! Full-text search over what was said, within one scope.

use std::{cmp::Reverse, collections::HashMap};

use jiff::Timestamp;

use super::{Db, Result};
use crate::domain::{identity::Scope, ids::TurnId, request::Turn};

/// Only the newest matches of each word are weighed, so that time does not grow with the history.
const MAX_MATCHES: u32 = 200;
const MAX_WORDS: usize = 12;
/// The rarity of a word with one match. It falls by one each time that the matches double.
const MAX_RARITY: u32 = 10;

/// Something that was said, and that matches a query.
#[derive(Clone, Debug)]
pub struct Hit {
    pub speaker: String,
    pub at: Timestamp,
    pub excerpt: String,
    /// Its turn had the words of someone who is not an owner.
    pub shared: bool,
}

impl Db<'_> {
    /// Makes something that was said in the turn searchable.
    pub fn index(&self, turn: &Turn, speaker: &str, text: &str) -> Result<()> {
        let scope = turn.request.place.scope().key();
        let at = turn.request.at.as_second();
        let sql = "INSERT INTO recall VALUES (?, ?, ?, ?, ?)";
        self.execute(sql, (text, scope, turn.id, speaker, at))
    }

    pub(super) fn forget(&self, turn: TurnId) -> Result<()> {
        let search = format!("turn : \"{turn}\"");
        self.execute("DELETE FROM recall WHERE recall MATCH ?", [search])
    }

    /// The best matches. Any text is a valid query: only its words are used, each quoted.
    pub fn recall(&self, scope: Scope, query: &str, max_hits: usize) -> Result<Vec<Hit>> {
        let terms = search_terms(query);
        if terms.is_empty() {
            return Ok(Vec::new());
        }
        let any_term = format!("text : ({})", terms.join(" OR "));
        let mut hits = Vec::new();
        for row_id in self.ranked_rows(scope, &terms)?.into_iter().take(max_hits) {
            if let Some(hit) = self.hit(row_id, &any_term)? {
                hits.push(hit);
            }
        }
        Ok(hits)
    }

    /// The rows that match any term: the best first, and among equals the newest.
    fn ranked_rows(&self, scope: Scope, terms: &[String]) -> Result<Vec<i64>> {
        let all_terms = terms.join(" AND ");
        let mut scores: HashMap<i64, u32> = HashMap::new();
        for phrase in terms.iter().chain([&all_terms]) {
            let matches = self.newest_matches(scope, phrase)?;
            // A rare word says more than a common one.
            let rarity = MAX_RARITY - matches.len().max(1).ilog2();
            for row_id in matches {
                *scores.entry(row_id).or_default() += rarity * rarity;
            }
        }
        let mut row_ids: Vec<i64> = scores.keys().copied().collect();
        row_ids.sort_unstable_by_key(|row_id| Reverse((scores[row_id], *row_id)));
        Ok(row_ids)
    }

    fn newest_matches(&self, scope: Scope, phrase: &str) -> Result<Vec<i64>> {
        let search = format!("scope : \"{}\" AND text : ({phrase})", scope.key());
        let sql = "SELECT rowid FROM recall WHERE recall MATCH ? ORDER BY rowid DESC LIMIT ?";
        self.rows(sql, (search, MAX_MATCHES), |row| row.get(0))
    }

    /// The row, with an excerpt around what the search finds in it.
    fn hit(&self, row_id: i64, search: &str) -> Result<Option<Hit>> {
        let sql = "
            SELECT speaker, at, snippet(recall, 0, '', '', '…', 48),
                coalesce((SELECT shared FROM turns WHERE id = turn), 1)
            FROM recall
            WHERE recall MATCH ? AND rowid = ?";
        self.optional_row(sql, (search, row_id), |row| {
            Ok(Hit {
                speaker: row.get(0)?,
                at: Timestamp::from_second(row.get(1)?).unwrap_or_default(),
                excerpt: row.get(2)?,
                shared: row.get(3)?,
            })
        })
    }
}

/// The search for what has all of the query's words, in any scope. None if it has no words.
pub(super) fn all_words(query: &str) -> Option<String> {
    let terms = search_terms(query);
    if terms.is_empty() {
        return None;
    }
    Some(format!("text : ({})", terms.join(" AND ")))
}

fn search_terms(query: &str) -> Vec<String> {
    query
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .take(MAX_WORDS)
        .map(search_term)
        .collect()
}

fn search_term(word: &str) -> String {
    if word.is_ascii() {
        format!("\"{word}\"")
    } else {
        // Scripts without spaces are indexed a phrase at a time, so their words match as prefixes.
        format!("\"{word}\"*")
    }
}
