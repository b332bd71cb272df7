//! Finds passages by their words, ranked with BM25.

use itertools::Itertools;
use rusqlite::{Result, Row};

use super::{Index, PassageId};
use crate::util::text::search_words::SearchWord;

/// Scoring a passage takes far longer than finding it.
const MAX_QUICKLY_SCORED: u32 = 1500;

impl Index {
    /// The words that are worth scoring passages for: the rarest, as far as that is quick. All of
    /// them, in a collection of ordinary size.
    pub fn rarest(&self, words: &[SearchWord]) -> Result<Vec<SearchWord>> {
        let sql = "SELECT count(*) FROM (SELECT 1 FROM words WHERE words MATCH ? LIMIT ?)";
        let mut statement = self.0.prepare(sql)?;
        let mut counted = Vec::new();
        for word in words {
            let parameters = (term(word), MAX_QUICKLY_SCORED);
            let count: u32 = statement.query_row(parameters, |row| row.get(0))?;
            counted.push((count, word));
        }
        counted.sort_by_key(|(count, _)| *count);

        let mut rarest = Vec::new();
        let mut total = 0;
        for (count, word) in counted {
            total += count;
            if total < MAX_QUICKLY_SCORED {
                rarest.push(word.clone());
            }
        }
        Ok(rarest)
    }

    /// Each passage that has any of the words, with its score.
    pub fn with_any(&self, words: &[SearchWord]) -> Result<Vec<(PassageId, f64)>> {
        self.scored(&any_of(words))
    }

    /// Each passage that has all of the words, with its score.
    pub fn with_all(&self, words: &[SearchWord]) -> Result<Vec<(PassageId, f64)>> {
        self.scored(&words.iter().map(term).join(" AND "))
    }

    /// Each passage that has one of `rare`, with its score for `common` too.
    pub fn with_one_of(
        &self,
        rare: &[SearchWord],
        common: &[SearchWord],
    ) -> Result<Vec<(PassageId, f64)>> {
        // Two queries, since one for any word would visit every passage that has a common one.
        let both = format!("({}) AND ({})", any_of(rare), any_of(common));
        let all = self.scored(&both)?.into_iter().chain(self.with_any(rare)?);
        Ok(all.unique_by(|(id, _)| *id).collect())
    }

    /// Whether the passage has the word, in any of its forms.
    pub fn has_word(&self, passage: PassageId, word: &SearchWord) -> Result<bool> {
        let sql = "SELECT 1 FROM words WHERE words MATCH ? AND rowid = ?";
        self.0.prepare_cached(sql)?.exists((term(word), passage.0))
    }

    fn scored(&self, query: &str) -> Result<Vec<(PassageId, f64)>> {
        let sql = "SELECT rowid, -bm25(words) FROM words WHERE words MATCH ?";
        let mut statement = self.0.prepare(sql)?;
        let read = |row: &Row| Ok((PassageId(row.get(0)?), row.get(1)?));
        statement.query_map([query], read)?.collect()
    }
}

/// In quotes, no word is an operator.
fn term(word: &SearchWord) -> String {
    let star = if word.is_prefix { "*" } else { "" };
    format!("\"{}\"{star}", word.text)
}

/// The FTS5 query for texts that have any of the words.
pub fn any_of(words: &[SearchWord]) -> String {
    words.iter().map(term).join(" OR ")
}
