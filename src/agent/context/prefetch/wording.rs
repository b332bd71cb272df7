//! Tells by its wording what a message wants to know, and whether a passage is about that.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::{mentions, vocabulary};
use crate::{
    documents::Passage,
    util::text::{
        self,
        search_words::{self, SearchWord},
    },
};

/// A longer message brings its own text, and is about that.
const MAX_CHARACTERS: usize = 1000;

static SENTENCE: LazyLock<Regex> =
    LazyLock::new(|| regex(r"[^\n]*?(?:[.!?]+(?:\s|\z)|[。！？\n]|\z)"));
/// Greetings and "could you", which stand before the word that shows what a sentence is.
static PREAMBLE: LazyLock<Regex> = LazyLock::new(|| {
    let openers = vocabulary::OPENERS.split_whitespace().join("|");
    let polite = vocabulary::POLITE;
    regex(&format!(r"^\W*(?:(?:{polite}|{openers})\b\W*)*"))
});
static REQUEST: LazyLock<Regex> = LazyLock::new(|| regex(vocabulary::REQUEST));
static QUESTION_MARKER: LazyLock<Regex> = LazyLock::new(|| regex(vocabulary::QUESTION_MARKERS));
static ASKS_AGAIN: LazyLock<Regex> = LazyLock::new(|| regex(vocabulary::FORGOTTEN));
static ABOUT_THE_LISTENER: LazyLock<Regex> = LazyLock::new(|| regex(vocabulary::YOU));
static ABOUT_ANYONE: LazyLock<Regex> = LazyLock::new(|| regex(vocabulary::GENERIC_YOU));

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Question,
    /// It may describe a problem, or be a few keywords.
    Statement,
    /// A statement about the speaker, which is mostly talk.
    Story,
    /// A request to do something.
    Order,
    /// It is about the bot.
    Talk,
}

/// What a message wants to know.
pub struct Inquiry {
    /// Its sentences, without those that are talk or orders.
    pub text: String,
    /// The strongest kind among them.
    kind: Kind,
    /// Those of its words that say what it is about.
    subject: Vec<SearchWord>,
    /// The same for each question alone.
    questions: Vec<Vec<SearchWord>>,
}

impl Inquiry {
    /// None for small talk, and for a request to do something.
    pub fn of(message: &str) -> Option<Self> {
        let own_words = mentions::own_words(message).to_lowercase();
        if own_words.chars().nth(MAX_CHARACTERS).is_some() {
            return None;
        }
        let own_words = own_words.replace('’', "'");
        let sentences = SENTENCE.find_iter(&own_words);
        let mut sentences: Vec<_> = sentences.filter_map(|found| read(found.as_str())).collect();
        let has = |kind| sentences.iter().any(|(other, _)| *other == kind);
        let kinds = [Kind::Question, Kind::Order, Kind::Statement, Kind::Story];
        let kind = kinds.into_iter().find(|kind| has(*kind))?;

        sentences.retain(|(kind, _)| !matches!(kind, Kind::Order | Kind::Talk));
        let text = sentences.iter().map(|(_, sentence)| sentence).join(" ");
        let subject = subject_of(&text);
        if kind == Kind::Order || subject.is_empty() {
            return None;
        }
        let questions = sentences.iter().filter(|(kind, _)| *kind == Kind::Question);
        Some(Self {
            questions: questions.map(|(_, text)| subject_of(text)).collect(),
            text,
            kind,
            subject,
        })
    }

    pub fn is_question(&self) -> bool {
        self.kind == Kind::Question
    }

    /// `is_among_many` says that a passage with any one word was bound to be found.
    pub fn is_met_by(&self, passage: &Passage, is_among_many: bool) -> bool {
        let (met, missed) = weigh(&self.subject, passage);
        match self.kind {
            Kind::Question => {
                let is_one_word_enough = missed == 0.0 || !is_among_many;
                let meets_one_question = self.questions.iter().any(|question| {
                    let (met, missed) = weigh(question, passage);
                    met >= 2.0 && met >= missed
                });
                passage.is_close_in_meaning
                    || meets_one_question
                    || (met >= missed && (met >= 2.0 || is_one_word_enough))
            }
            Kind::Statement => met >= 2.0 && met > missed,
            Kind::Story => met >= 3.0 && met > missed,
            Kind::Order | Kind::Talk => false,
        }
    }
}

/// A sentence's kind, and the sentence without its preamble. None if nothing is left.
fn read(sentence: &str) -> Option<(Kind, String)> {
    let (preamble, rest) = sentence.split_at(PREAMBLE.find(sentence)?.end());
    let sentence = text::one_line(rest);
    let mut words = sentence.split(|c: char| !c.is_alphanumeric());
    let first = words.next().filter(|word| !word.is_empty())?;
    let is_about_the_bot = ABOUT_THE_LISTENER.is_match(&ABOUT_ANYONE.replace_all(&sentence, ""));
    let opens_by_asking = is_listed(first, vocabulary::ASKING);
    let is_request = REQUEST.is_match(preamble) && !opens_by_asking;
    let kind = if ASKS_AGAIN.is_match(&sentence) {
        Kind::Question
    } else if is_request || is_listed(first, vocabulary::ORDERS) {
        Kind::Order
    } else if is_about_the_bot {
        Kind::Talk
    } else if opens_by_asking || QUESTION_MARKER.is_match(&sentence) {
        Kind::Question
    } else if is_listed(first, vocabulary::SPEAKER) {
        Kind::Story
    } else {
        Kind::Statement
    };
    Some((kind, sentence))
}

fn is_listed(word: &str, list: &str) -> bool {
    list.split_whitespace().any(|listed| listed == word)
}

fn subject_of(text: &str) -> Vec<SearchWord> {
    let lists = [vocabulary::EVERYDAY, vocabulary::ASKING];
    let everyday: Vec<_> = lists.into_iter().flat_map(str::split_whitespace).collect();
    let mut words = search_words::of_query(text);
    words.retain(|word| !word.is_among(&everyday));
    words
}

/// How much of the words the passage has, and how much it lacks.
fn weigh(words: &[SearchWord], passage: &Passage) -> (f64, f64) {
    let mut met = 0.0;
    let mut missed = 0.0;
    for word in words {
        let text = &word.text;
        // Nobody writes a code such as E15 by chance.
        let is_code = text.starts_with(char::is_alphabetic) && text.contains(char::is_numeric);
        if passage.matched.contains(word) {
            met += if is_code { 2.0 } else { 1.0 };
        } else if text.contains(search_words::is_unspaced) {
            // Every other pair of letters straddles two words.
            missed += 0.5;
        } else {
            missed += 1.0;
        }
    }
    (met, missed)
}
