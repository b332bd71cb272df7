//! Picks the passages that fit a query best, by words and by meaning.

use std::{
    collections::{HashMap, hash_map::Entry},
    path::{Path, PathBuf},
    sync::Arc,
};

use rusqlite::Result;

use super::{
    embedding::Meaning,
    index::{FileId, Index, Nearness, PassageId},
    probe::Absence,
};
use crate::util::text::search_words::SearchWord;

/// How many of the best by words, and of the best by meaning, are weighed against each other.
const MAX_CANDIDATES: usize = 20;
/// The least lead of a passage that has to do with the query, and of one that is just about it.
const RELATED: f64 = 0.2;
const CLOSE: f64 = 0.45;
/// Among this many passages, any common word is likely to be found somewhere.
const MANY_PASSAGES: u32 = 300;

/// Says whether the file at a path may be shown.
pub type Visibility = Arc<dyn Fn(&Path) -> bool + Send + Sync>;

/// What to look for.
#[derive(Clone)]
pub struct Query {
    /// For the embedding model. None searches by words alone.
    pub sentence: Option<String>,
    pub words: Vec<SearchWord>,
    pub max_passages: usize,
    pub is_visible: Visibility,
}

impl Query {
    /// The same search, which does not so much as look at a file in these folders.
    pub fn outside_of(&self, absent: &[(PathBuf, Absence)]) -> Self {
        let absent = absent.to_vec();
        let is_visible = self.is_visible.clone();
        Self {
            is_visible: Arc::new(move |file| {
                !absent.iter().any(|(folder, _)| file.starts_with(folder)) && is_visible(file)
            }),
            ..self.clone()
        }
    }
}

/// A short piece of a document.
#[derive(Clone, Debug)]
pub struct Passage {
    pub file: PathBuf,
    pub page: Option<u32>,
    pub text: String,
    /// The warnings of its file's reader, if there are any.
    pub caveats: String,
    /// Those of the query's words that it has, or that its file's name has.
    pub matched: Vec<SearchWord>,
    pub is_close_in_meaning: bool,
    /// Comparable only with those of the same search.
    pub score: f64,
}

/// What came of a search.
#[derive(Default)]
pub struct Found {
    /// The best first.
    pub passages: Vec<Passage>,
    /// The collection is so large that one matching word says little.
    pub is_among_many: bool,
    /// Some files have not been read yet.
    pub is_incomplete: bool,
    /// The folders that could not be searched, whoever's they are.
    pub absent: Vec<(PathBuf, Absence)>,
}

/// One search in the index.
pub struct Ranking<'a> {
    index: &'a Index,
    query: &'a Query,
    /// The files that have come up, with the paths of those that may be shown.
    files: HashMap<FileId, Option<PathBuf>>,
}

impl<'a> Ranking<'a> {
    pub fn new(index: &'a Index, query: &'a Query) -> Self {
        Self {
            index,
            query,
            files: HashMap::new(),
        }
    }

    /// Words and meaning count alike: the best by either gets one point.
    pub fn best(mut self, meaning: Option<&Meaning>) -> Result<Found> {
        let mut scores: HashMap<PassageId, f64> = HashMap::new();
        let by_words = self.by_words()?;
        for (id, score) in &by_words {
            scores.insert(*id, score / by_words[0].1);
        }
        let by_meaning = self.by_meaning(meaning)?;
        for (id, share) in shares_of_best(&by_meaning) {
            *scores.entry(id).or_default() += share;
        }

        let mut passages: Vec<Passage> = Vec::new();
        for (id, score) in best_first(scores.into_iter().collect(), |score| *score) {
            let is_close = |(other, near): &(_, Nearness)| *other == id && near.lead() >= CLOSE;
            let passage = self.passage(id, score, by_meaning.iter().any(is_close))?;
            if passages.iter().all(|other| other.text != passage.text) {
                passages.push(passage);
            }
            if passages.len() == self.query.max_passages {
                break;
            }
        }
        Ok(Found {
            passages,
            is_among_many: self.index.has_more_passages_than(MANY_PASSAGES)?,
            ..Found::default()
        })
    }

    /// In a large collection, those with a rare word or with all the words are tried first.
    fn by_words(&mut self) -> Result<Vec<(PassageId, f64)>> {
        let index = self.index;
        let words = &self.query.words;
        if words.is_empty() {
            return Ok(Vec::new());
        }
        let rarest = index.rarest(words)?;
        let mut common = words.clone();
        common.retain(|word| !rarest.contains(word));
        if !common.is_empty() {
            let likeliest = if rarest.is_empty() {
                index.with_all(words)?
            } else {
                index.with_one_of(&rarest, &common)?
            };
            let best = self.best_visible(likeliest, |score| *score)?;
            if !best.is_empty() {
                return Ok(best);
            }
        }
        self.best_visible(index.with_any(words)?, |score| *score)
    }

    fn by_meaning(&mut self, meaning: Option<&Meaning>) -> Result<Vec<(PassageId, Nearness)>> {
        let Some(meaning) = meaning else {
            return Ok(Vec::new());
        };
        let index = self.index;
        let all = index.nearness(&meaning.model, &meaning.query, &meaning.unrelated)?;
        let related = all.into_iter().filter(|(_, near)| near.lead() >= RELATED);
        self.best_visible(related.collect(), |nearness| nearness.similarity)
    }

    fn best_visible<T>(
        &mut self,
        scored: Vec<(PassageId, T)>,
        score: fn(&T) -> f64,
    ) -> Result<Vec<(PassageId, T)>> {
        let mut visible = Vec::new();
        for (id, value) in best_first(scored, score) {
            if self.visible_path(id.file())?.is_some() {
                visible.push((id, value));
            }
            if visible.len() == MAX_CANDIDATES {
                break;
            }
        }
        Ok(visible)
    }

    /// None also for a file that has changed or gone since it was read.
    fn visible_path(&mut self, id: FileId) -> Result<Option<&PathBuf>> {
        let path = match self.files.entry(id) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(unknown) => {
                let file = self.index.file(id)?;
                let is_visible = (self.query.is_visible)(&file.path);
                let is_shown = is_visible && file.stamp.is_current(&file.path);
                unknown.insert(is_shown.then_some(file.path))
            }
        };
        Ok(path.as_ref())
    }

    fn passage(&self, id: PassageId, score: f64, is_close_in_meaning: bool) -> Result<Passage> {
        let mut matched = Vec::new();
        for word in &self.query.words {
            if self.index.has_word(id, word)? {
                matched.push(word.clone());
            }
        }
        let stored = self.index.passage(id)?;
        let file = self.index.file(id.file())?;
        Ok(Passage {
            file: file.path,
            caveats: file.caveats,
            page: stored.page,
            text: stored.text,
            matched,
            is_close_in_meaning,
            score,
        })
    }
}

fn best_first<T>(mut scored: Vec<(PassageId, T)>, score: fn(&T) -> f64) -> Vec<(PassageId, T)> {
    scored.sort_unstable_by(|(id, value), (other_id, other_value)| {
        let by_score = score(other_value).total_cmp(&score(value));
        by_score.then(id.cmp(other_id))
    });
    scored
}

/// Each passage's similarity as a share of the best one's, counted from that of an unrelated text.
fn shares_of_best(nearest: &[(PassageId, Nearness)]) -> Vec<(PassageId, f64)> {
    let Some((_, best)) = nearest.first() else {
        return Vec::new();
    };
    let span = best.similarity - best.baseline;
    let share = |nearness: &Nearness| ((nearness.similarity - best.baseline) / span).max(0.0);
    nearest
        .iter()
        .map(|(id, near)| (*id, share(near)))
        .collect()
}
