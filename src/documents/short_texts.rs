//! Ranks a few hundred short texts for a query, in an index that lasts only for that.

use rusqlite::{Connection, Result};

use super::index::any_of;
use crate::util::text::search_words;

/// A word of a name counts for this many in a description.
const NAME_WEIGHT: f64 = 3.0;
/// A long message says what it is about at its start.
const MAX_QUERY_WORDS: usize = 64;

/// The positions of the best of these names and descriptions. Each has some word of the query.
pub fn best_described<'a>(
    described: impl Iterator<Item = (&'a str, &'a str)>,
    query: &str,
    limit: u32,
) -> Result<Vec<usize>> {
    let mut words = search_words::of_query(query);
    words.truncate(MAX_QUERY_WORDS);
    if words.is_empty() {
        return Ok(Vec::new());
    }
    let mut connection = Connection::open_in_memory()?;
    let index = connection.transaction()?;
    index.execute_batch(
        "CREATE VIRTUAL TABLE texts USING fts5 (
            name, description, content = '',
            tokenize = \"porter unicode61 remove_diacritics 2 categories 'L* N* Co M*'\"
        )",
    )?;
    let mut insert =
        index.prepare("INSERT INTO texts (rowid, name, description) VALUES (?, ?, ?)")?;
    let spaced = |text| search_words::of_text(text).join(" ");
    for (position, (name, description)) in (0_u32..).zip(described) {
        insert.execute((position, spaced(name), spaced(description)))?;
    }

    let mut search = index.prepare(
        "SELECT rowid FROM texts WHERE texts MATCH ? ORDER BY bm25(texts, ?, 1), rowid LIMIT ?",
    )?;
    let parameters = (any_of(&words), NAME_WEIGHT, limit);
    let found = search.query_map(parameters, |row| row.get::<_, u32>(0))?;
    found.map(|position| Ok(position? as usize)).collect()
}
