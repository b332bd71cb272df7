//! Full-text search over what was said, within one scope.
//!
//! In scripts without spaces, each letter is stored as a word of its own. A word of the language is
//! then a phrase, which is found wherever it stands.

use std::{cmp::Reverse, collections::HashMap};

use itertools::Itertools;
use jiff::Timestamp;
use unicode_width::UnicodeWidthChar;

use super::{Db, Result};
use crate::{
    domain::{identity::Scope, ids::TurnId, request::Turn},
    util::text::search_words::is_unspaced,
};

/// Only the newest matches of each word are weighed, so that time does not grow with the history.
const MAX_MATCHES: u32 = 200;
const MAX_WORDS: usize = 12;
/// The rarity of a word with one match. It falls by one each time that the matches double.
const MAX_RARITY: u32 = 10;
/// A zero-width space, which parts words for the index and means nothing to a reader.
const BREAK: char = '\u{200B}';
/// An excerpt counts words, so of a text that is stored by letters it would show very little.
const MAX_WHOLE_CHARACTERS: usize = 500;
/// About how long a word is in Chinese, Japanese and Korean, and in alphabets such as Thai.
const WIDE_WORD_LETTERS: usize = 2;
const NARROW_WORD_LETTERS: usize = 5;
const MAX_PARTS: usize = 32;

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
        let scope = turn.request.scope().key();
        let at = turn.request.at.as_second();
        let sql = "INSERT INTO recall VALUES (?, ?, ?, ?, ?)";
        self.execute(sql, (with_breaks(text), scope, turn.id, speaker, at))
    }

    pub(super) fn forget(&self, turn: TurnId) -> Result<()> {
        let search = format!("turn : \"{turn}\"");
        self.execute("DELETE FROM recall WHERE recall MATCH ?", [search])
    }

    /// The best matches. Any text is a valid query: only its words are used, each quoted.
    pub fn recall(&self, scope: Scope, query: &str, max_hits: usize) -> Result<Vec<Hit>> {
        let terms = self.search_terms(scope, query)?;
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

    /// Letters without spaces that nobody said in just this order may be several words.
    fn search_terms(&self, scope: Scope, query: &str) -> Result<Vec<String>> {
        let mut terms = Vec::new();
        for word in words(query) {
            let term = search_term(&word);
            let parts = parts(&word);
            if parts.is_empty() || !self.newest_matches(scope, &term)?.is_empty() {
                terms.push(term);
            } else {
                terms.extend(parts.iter().map(|part| search_term(part)));
            }
        }
        terms.truncate(MAX_PARTS);
        Ok(terms)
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
                coalesce((SELECT shared FROM turns WHERE id = turn), 1), text
            FROM recall
            WHERE recall MATCH ? AND rowid = ?";
        self.optional_row(sql, (search, row_id), |row| {
            Ok(Hit {
                speaker: row.get(0)?,
                at: Timestamp::from_second(row.get(1)?).unwrap_or_default(),
                excerpt: excerpt(&row.get::<_, String>(4)?, &row.get::<_, String>(2)?),
                shared: row.get(3)?,
            })
        })
    }
}

/// The search for what has all of the query's words, in any scope. None if it has no words.
pub(super) fn all_words(query: &str) -> Option<String> {
    let terms: Vec<_> = words(query).iter().map(|word| search_term(word)).collect();
    if terms.is_empty() {
        return None;
    }
    Some(format!("text : ({})", terms.join(" AND ")))
}

fn with_breaks(text: &str) -> String {
    let mut broken = String::with_capacity(text.len());
    for character in text.chars() {
        if is_unspaced(character) {
            broken.extend([BREAK, character, BREAK]);
        } else {
            broken.push(character);
        }
    }
    broken
}

fn excerpt(stored: &str, snippet: &str) -> String {
    let whole = stored.replace(BREAK, "");
    if stored.contains(BREAK) && whole.chars().count() <= MAX_WHOLE_CHARACTERS {
        return whole;
    }
    snippet.replace(BREAK, "")
}

/// A word also ends where a script without spaces begins or ends.
pub(super) fn words(query: &str) -> Vec<String> {
    let is_letter = |character: char| character.is_alphanumeric() || is_unspaced(character);
    let runs = query.chars().chunk_by(|c| (is_letter(*c), is_unspaced(*c)));
    let words = runs.into_iter().filter(|((is_word, _), _)| *is_word);
    let words = words.map(|(_, letters)| letters.collect());
    words.take(MAX_WORDS).collect()
}

/// Each stretch that could be a word. None in a script with spaces.
fn parts(word: &str) -> Vec<String> {
    let letters: Vec<char> = word.chars().filter(|c| is_unspaced(*c)).collect();
    let length = match letters.first().and_then(|letter| letter.width()) {
        Some(2) => WIDE_WORD_LETTERS,
        _ => NARROW_WORD_LETTERS,
    };
    let stretches = letters.windows(length).take(MAX_PARTS);
    stretches.map(String::from_iter).collect()
}

fn search_term(word: &str) -> String {
    if word.is_ascii() || word.contains(is_unspaced) {
        format!("\"{}\"", with_breaks(word))
    } else {
        // The index knows only English endings, so other words match as prefixes.
        format!("\"{word}\"*")
    }
}
