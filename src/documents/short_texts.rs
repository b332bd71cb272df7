//! Ranks a few hundred short texts for a query, in an index that lasts only for that.

use itertools::Itertools;
use rusqlite::{Connection, Result};

use super::index::any_of;
use crate::util::text::search_words;

/// What a word counts for in a name, a description and a body.
const WEIGHTS: &str = "3, 1, 0.3";
/// A long message says what it is about at its start.
const MAX_QUERY_WORDS: usize = 64;
const MAX_ABBREVIATIONS: usize = 8;
const MAX_COUNTED_MENTIONS: usize = 10;
const CREATE_INDEX: &str = r#"
    CREATE VIRTUAL TABLE texts USING fts5 (
        name, description, body, content = '',
        tokenize = "porter unicode61 remove_diacritics 2 categories 'L* N* Co M*'"
    )"#;

/// Something that may be found.
pub struct ShortText<'a> {
    pub name: &'a str,
    pub description: &'a str,
    /// Searched only for abbreviations, which say much and which a description has no room for.
    pub body: &'a str,
}

/// The positions of the best of these texts. Each has some word of the query.
pub fn best_described(texts: &[ShortText], query: &str, limit: u32) -> Result<Vec<usize>> {
    let mut words = search_words::of_query(query);
    words.truncate(MAX_QUERY_WORDS);
    if words.is_empty() {
        return Ok(Vec::new());
    }
    let mut connection = Connection::open_in_memory()?;
    let index = connection.transaction()?;
    index.execute_batch(CREATE_INDEX)?;
    let sql = "INSERT INTO texts (rowid, name, description, body) VALUES (?, ?, ?, ?)";
    let mut insert = index.prepare(sql)?;
    let spaced = |text| search_words::of_text(text).join(" ");
    let abbreviations = abbreviations(query);
    for (position, text) in (0_u32..).zip(texts) {
        let mentions = mentions(&abbreviations, text.body);
        insert.execute((
            position,
            spaced(text.name),
            spaced(text.description),
            mentions,
        ))?;
    }

    let mut search = index.prepare(&format!(
        "SELECT rowid FROM texts WHERE texts MATCH ? ORDER BY bm25(texts, {WEIGHTS}), rowid LIMIT ?"
    ))?;
    let found = search.query_map((any_of(&words), limit), |row| row.get::<_, u32>(0))?;
    found.map(|position| Ok(position? as usize)).collect()
}

/// The words with three or more capitals.
fn abbreviations(query: &str) -> Vec<&str> {
    let words = query.split(|c: char| !c.is_alphanumeric());
    let found = words.filter(|word| word.matches(char::is_uppercase).count() >= 3);
    found.unique().take(MAX_ABBREVIATIONS).collect()
}

/// Each of the words, as often as the text has it.
fn mentions(words: &[&str], text: &str) -> String {
    let of_word = |word: &&str| text.matches(*word).take(MAX_COUNTED_MENTIONS).join(" ");
    words.iter().map(of_word).join(" ")
}
