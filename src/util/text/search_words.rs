//! Splits text into the words that a search matches, in any script.
//!
//! Chinese, Japanese and Thai put no spaces between words, and Korean none before its particles.
//! There, each pair of neighbouring letters counts as a word.

use std::{collections::HashSet, ops::Range, sync::LazyLock};

use itertools::Itertools;
use regex::Regex;
use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

use super::function_words;

/// With a part this short, as in "Wi-Fi" or "F-22", a word is also written without its hyphen.
const MAX_JOINED_PART_LETTERS: usize = 2;
/// Outside English, for which indexes have a stemmer, a word's ending is cut off.
const MAX_ENDING_LETTERS: usize = 3;
const MIN_STEM_LETTERS: usize = 5;

/// One word of a query.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SearchWord {
    /// In lower case, and of nothing but letters, digits and marks.
    pub text: String,
    /// It matches any word that starts with it.
    pub is_prefix: bool,
}

impl SearchWord {
    /// Whether it matches one of these words.
    pub fn is_among(&self, words: &[impl AsRef<str>]) -> bool {
        let matches = |word: &str| match word.strip_prefix(&self.text) {
            Some(rest) => self.is_prefix || rest.is_empty(),
            None => false,
        };
        words.iter().map(AsRef::as_ref).any(matches)
    }
}

/// Letters and digits that stand together, all in scripts with spaces or all in those without.
struct Run {
    range: Range<usize>,
    is_unspaced: bool,
}

/// The words by which a text can be found, in lower case.
pub fn of_text(text: &str) -> Vec<String> {
    let text = normalized(text);
    let runs = runs(&text);
    let mut words = Vec::new();
    for (position, run) in runs.iter().enumerate() {
        let run_text = &text[run.range.clone()];
        if run.is_unspaced {
            let letters = letters(run_text);
            words.extend(letters.windows(2).map(<[_]>::concat));
            // A single letter is looked for as the start of a word, which the last is of no pair.
            words.extend(letters.last().map(ToString::to_string));
        } else {
            words.push(run_text.to_owned());
            words.extend(joined(&text, run, runs.get(position + 1)));
        }
    }
    words
}

/// The words that say what a query is about, each once. Those like "the" and "what" are left out.
pub fn of_query(query: &str) -> Vec<SearchWord> {
    let (words, is_english) = without_function_words(query);
    let cut = |word| without_ending(word, is_english);
    words.into_iter().map(cut).unique().collect()
}

/// Like `of_query`, with each word whole.
pub fn of_subject(query: &str) -> Vec<String> {
    let (words, _) = without_function_words(query);
    words.into_iter().map(|word| word.text).collect()
}

/// Goes by the function words. A text without any is English if its letters are.
pub fn seems_english(text: &str) -> bool {
    let (other_words, is_english) = without_function_words(text);
    let has_function_words = other_words.len() < split_query(&normalized(text)).len();
    let mut letters = text.chars().filter(|letter| letter.is_alphabetic());
    let is_spaced = !text.contains(is_unspaced);
    is_english && (has_function_words && is_spaced || letters.all(|letter| letter.is_ascii()))
}

/// The other words, and whether they are taken for English.
fn without_function_words(query: &str) -> (Vec<SearchWord>, bool) {
    static UNSPACED_FUNCTION_WORD: LazyLock<Regex> = LazyLock::new(|| {
        let words = normalized(function_words::UNSPACED);
        Regex::new(&words.split_whitespace().join("|")).expect("the words are plain letters")
    });
    let query = normalized(query);
    let mut words = split_query(&UNSPACED_FUNCTION_WORD.replace_all(&query, " "));
    let language = language_of(&words);
    words.retain(|word| !language.has(word));
    (words, language.is_english)
}

/// Like `of_query`, with nothing left out.
pub fn all_of_query(query: &str) -> Vec<SearchWord> {
    let words = split_query(&normalized(query));
    words.into_iter().unique().collect()
}

/// Whether the letter is of a script in which spaces do not show where words end.
pub fn is_unspaced(letter: char) -> bool {
    matches!(letter,
        '\u{0E00}'..='\u{0EFF}' // Thai and Lao
        | '\u{1000}'..='\u{109F}' // Burmese
        | '\u{1780}'..='\u{17FF}' // Khmer
        | '\u{3005}'..='\u{3007}' | '\u{3040}'..='\u{30FF}' | '\u{FF66}'..='\u{FF9F}' // Japanese
        | '\u{3400}'..='\u{9FFF}' | '\u{F900}'..='\u{FAFF}' | '\u{20000}'..='\u{323AF}' // Han
        | '\u{AC00}'..='\u{D7AF}' // Korean
    )
}

/// Without case, ligatures or full-width forms.
fn normalized(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let is_seen = |character: &char| *character != '\u{AD}';
    let composed: String = text.chars().filter(is_seen).nfkc().collect();
    composed.to_lowercase()
}

fn runs(text: &str) -> Vec<Run> {
    let mut runs: Vec<Run> = Vec::new();
    for (start, character) in text.char_indices() {
        let end = start + character.len_utf8();
        let is_mark = !character.is_ascii() && is_combining_mark(character);
        if !is_mark && !character.is_alphanumeric() {
            continue;
        }
        let is_unspaced = is_unspaced(character);
        match runs.last_mut() {
            Some(run) if run.range.end == start && (is_mark || run.is_unspaced == is_unspaced) => {
                run.range.end = end;
            }
            _ if is_mark => {}
            _ => runs.push(Run {
                range: start..end,
                is_unspaced,
            }),
        }
    }
    runs
}

/// Each with its vowel and tone marks.
fn letters(run: &str) -> Vec<&str> {
    let starts = run
        .char_indices()
        .filter(|(_, character)| !is_combining_mark(*character))
        .map(|(start, _)| start);
    let bounds = starts.chain([run.len()]).tuple_windows();
    bounds.map(|(start, end)| &run[start..end]).collect()
}

/// The two runs as one word, if they are the parts of one.
fn joined(text: &str, first: &Run, second: Option<&Run>) -> Option<String> {
    let second = second.filter(|second| !second.is_unspaced)?;
    if !matches!(&text[first.range.end..second.range.start], "-" | "‐") {
        return None;
    }
    let parts = [&text[first.range.clone()], &text[second.range.clone()]];
    let is_short = |part: &&str| part.chars().count() <= MAX_JOINED_PART_LETTERS;
    let has_letters = |part: &&str| part.contains(char::is_alphabetic);
    (parts.iter().any(is_short) && parts.iter().any(has_letters)).then(|| parts.concat())
}

fn split_query(query: &str) -> Vec<SearchWord> {
    let whole = |text| SearchWord {
        text,
        is_prefix: false,
    };
    let mut words = Vec::new();
    let mut runs = runs(query).into_iter().peekable();
    while let Some(run) = runs.next() {
        let text = &query[run.range.clone()];
        if run.is_unspaced {
            match &letters(text)[..] {
                [_] => words.push(SearchWord {
                    text: text.to_owned(),
                    is_prefix: true,
                }),
                letters => words.extend(letters.windows(2).map(|pair| whole(pair.concat()))),
            }
        } else if let Some(word) = joined(query, &run, runs.peek()) {
            words.push(whole(word));
            runs.next();
        } else {
            words.push(whole(text.to_owned()));
        }
    }
    words
}

/// One language, known by its function words.
struct Language {
    function_words: HashSet<&'static str>,
    is_english: bool,
}

impl Language {
    fn has(&self, word: &SearchWord) -> bool {
        self.function_words.contains(word.text.as_str())
    }
}

/// The one that has most of these words. Among equals that is English.
fn language_of(words: &[SearchWord]) -> &'static Language {
    static LANGUAGES: LazyLock<Vec<Language>> = LazyLock::new(|| {
        let language = |list: &'static str| Language {
            function_words: list.split_whitespace().collect(),
            is_english: list == function_words::ENGLISH,
        };
        function_words::BY_LANGUAGE.map(language).into()
    });
    let present = words.iter().unique_by(|word| &word.text).collect_vec();
    let count = |language: &&Language| present.iter().filter(|word| language.has(word)).count();
    let most = LANGUAGES.iter().rev().max_by_key(count);
    most.expect("there are languages")
}

fn without_ending(word: SearchWord, is_english: bool) -> SearchWord {
    let length = word.text.chars().count();
    let is_stemmed_by_index = is_english && word.text.is_ascii();
    let is_plain = !word.text.contains(char::is_numeric) && !word.text.contains(is_unspaced);
    if is_stemmed_by_index || !is_plain || length <= MIN_STEM_LETTERS {
        return word;
    }
    let kept = (length - MAX_ENDING_LETTERS).max(MIN_STEM_LETTERS);
    SearchWord {
        text: word.text.chars().take(kept).collect(),
        is_prefix: true,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn query(text: &str) -> String {
        let shown = |word: SearchWord| word.text + if word.is_prefix { "*" } else { "" };
        of_query(text).into_iter().map(shown).join(" ")
    }

    #[test]
    fn a_text_has_words_in_any_script() {
        for (text, words) in [
            ("The Wi-Fi's ﬁlter", "the wi wifi fi s filter"),
            ("用ｉPhone拍照。", "用 iphone 拍照 照"),
            ("ประชุม", "ปร ระ ะชุ ชุม ม"),
            ("हिन्दी 2030-01", "हिन्दी 2030 01"),
        ] {
            assert_eq!(of_text(text).join(" "), words);
        }
    }

    #[test]
    fn a_query_keeps_what_it_is_about() {
        for (text, words) in [
            ("What's the Wi-Fi password?", "wifi password"),
            ("Is the bin in the car?", "bin car"),
            ("Wie hoch ist die Kaution?", "hoch kauti*"),
            ("我的猫是什么品种", "猫* 品种"),
            ("\"NEAR\" (x* OR ^y)", "near x y"),
        ] {
            assert_eq!(query(text), words);
        }
    }
}
