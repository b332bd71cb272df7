//! Names the documents that an answer draws on, which a small model would not do itself.

use itertools::Itertools;

use crate::{
    domain::step::{self, Source, Step},
    util::text::{
        self,
        search_words::{self, SearchWord},
    },
};

const MAX_SOURCES: usize = 3;
/// Unless it gives a number, a passage must account for one in this many of an answer's words.
const MAX_WORDS_PER_SHARED: usize = 4;

/// The line that names the passages which an answer rests on. None if it has nothing from them, or
/// names their files itself.
pub fn line(question: &str, answer: &str, steps: &[Step]) -> Option<String> {
    let passages: Vec<_> = step::passages(steps).collect();
    if passages.is_empty() {
        return None;
    }
    let asked = search_words::of_text(question);
    let mut news = search_words::of_query(answer);
    news.retain(|word| !word.is_among(&asked));

    let supports: Vec<usize> = passages.iter().map(|one| support(one, &news)).collect();
    let best = supports.iter().copied().max()?;
    let is_named = |name: &str| answer.contains(name.rsplit('/').next().unwrap_or(name));
    let names: Vec<_> = std::iter::zip(passages, supports)
        .filter(|(_, support)| 2 * support > best)
        .map(|(passage, _)| passage.name.as_str())
        .unique()
        .take(MAX_SOURCES)
        .filter(|name| !is_named(name))
        .map(|name| format!("`{}`", text::label(name)))
        .collect();
    match names.len() {
        0 => None,
        1 => Some(format!("Source: {}", names[0])),
        _ => Some(format!("Sources: {}", names.join(", "))),
    }
}

/// How many of the answer's new words are the passage's. Zero if that may be chance.
fn support(passage: &Source, news: &[SearchWord]) -> usize {
    if news.iter().all(|word| word.text == "yes") {
        // A bare yes or no, or the question's own words, can only rest on what was at hand.
        return 1;
    }
    let is_shared = |word: &&SearchWord| word.is_among(&passage.words);
    let shared: Vec<_> = news.iter().filter(is_shared).collect();
    let has_number = shared
        .iter()
        .any(|word| word.text.contains(char::is_numeric));
    if has_number || shared.len() * MAX_WORDS_PER_SHARED >= news.len() {
        shared.len()
    } else {
        0
    }
}
