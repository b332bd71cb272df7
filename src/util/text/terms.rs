//! Words reduced to their stems, so that a message can be matched with names and descriptions.

use std::sync::LazyLock;

use heck::ToSnakeCase;
use itertools::Itertools;
use rust_stemmers::{Algorithm, Stemmer};

use super::search_words;

/// They say nothing of a subject, but tell "turn on" from "turn off".
const PARTICLES: [&str; 4] = ["on", "off", "up", "out"];

/// The words of a name such as `listOpenTasks` or `list-open_tasks`, in lower case.
pub fn words_of_name(name: &str) -> Vec<String> {
    let snake_case = name.to_snake_case();
    let words = snake_case.split('_').filter(|word| !word.is_empty());
    words.map(str::to_owned).collect()
}

/// The stem of a word in lower case. A word of another language mostly stays as it is.
pub fn stem(word: &str) -> String {
    static STEMMER: LazyLock<Stemmer> = LazyLock::new(|| Stemmer::create(Algorithm::English));
    STEMMER.stem(word).into_owned()
}

/// The stem of every word of the text.
pub fn of_text(text: &str) -> Vec<String> {
    let words = search_words::of_text(text);
    words.iter().map(|word| stem(word)).collect()
}

/// The stems of the words that say what a message is about, each once.
pub fn of_subject(message: &str) -> Vec<String> {
    let words = search_words::of_subject(message).into_iter();
    words.map(|word| stem(&word)).unique().collect()
}

/// Like `of_subject`, with the small words that are part of a verb.
pub fn of_action(message: &str) -> Vec<String> {
    let mut particles = search_words::of_text(message);
    particles.retain(|word| PARTICLES.contains(&word.as_str()));
    let subject = of_subject(message).into_iter();
    subject.chain(particles).unique().collect()
}

/// Whether the value stands in the text by itself: not inside a word, a decimal, a date or a time.
pub fn stands_in(text: &str, value: &str) -> bool {
    let is_number = value.chars().all(|c| c.is_ascii_digit());
    let carries_on = |mut beside: Box<dyn Iterator<Item = char> + '_>| match beside.next() {
        Some('.' | ':' | '-') => is_number && beside.next().is_some_and(|c| c.is_ascii_digit()),
        Some(next) => next.is_ascii_alphanumeric(),
        None => false,
    };
    text.match_indices(value).any(|(start, _)| {
        let before = text[..start].chars().rev();
        let after = text[start + value.len()..].chars();
        !carries_on(Box::new(before)) && !carries_on(Box::new(after))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_and_messages_meet_in_their_stems() {
        assert_eq!(
            words_of_name("API-getUserById"),
            ["api", "get", "user", "by", "id"]
        );
        assert_eq!(of_subject("Are the lights on?"), of_text("Light"));
        assert_eq!(of_action("Turn it off."), ["turn", "off"]);
    }

    #[test]
    fn a_number_inside_another_does_not_stand_in_a_text() {
        for text in ["#12.", "id=12,", "tasks/12", "第12号"] {
            assert!(stands_in(text, "12"), "{text}");
        }
        for text in ["412", "12.5", "2030-12-01", "09:12", "a12"] {
            assert!(!stands_in(text, "12"), "{text}");
        }
    }
}
