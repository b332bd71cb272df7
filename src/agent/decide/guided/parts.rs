//! Cuts a message with two requests in two, so that each handler gets the person's own words.

use std::{cmp::Reverse, sync::LazyLock};

use itertools::Itertools;
use regex::Regex;

use crate::util::text::search_words;

/// What may stand between two requests.
static JOINT: LazyLock<Regex> = LazyLock::new(|| {
    let and = r"(?:and then|and also|and|then|also|und|y|et|og|och)\s+";
    Regex::new(&format!(r"(?i)[,;.!?]\s+(?:{and})?|\s+{and}")).expect("the pattern is valid")
});

/// Whether the message may ask for more than one thing.
pub fn may_have_several(message: &str) -> bool {
    JOINT.is_match(message.trim())
}

/// Whether the part stands in the message word for word.
pub fn is_part_of(message: &str, part: &str) -> bool {
    let part = part
        .trim_matches(|c: char| !c.is_alphanumeric())
        .to_lowercase();
    !part.is_empty() && message.to_lowercase().contains(&part)
}

/// A small model takes a part that starts in lower case for a value, and passes all of it on. A
/// path, or a name such as "iPad", is left as it is.
pub fn as_sentence(part: &str) -> String {
    let first_word = part.split(' ').next().unwrap_or_default();
    let mut letters = part.chars();
    match letters.next() {
        Some(first) if first_word.chars().all(char::is_lowercase) => {
            first.to_uppercase().chain(letters).collect()
        }
        _ => part.to_owned(),
    }
}

/// The halves of the message that these two retell, in their order. A small model rewords what it
/// is to copy, and mixes in its examples. None unless one way to cut fits best.
pub fn halves<'a>(message: &'a str, retold: [&str; 2]) -> Option<[&'a str; 2]> {
    let cuts = JOINT.find_iter(message).flat_map(|joint| {
        // A question keeps its mark.
        let mark = usize::from(joint.as_str().starts_with(['.', '!', '?']));
        let before = &message[..joint.start() + mark];
        let after = &message[joint.end()..];
        [[before, after], [after, before]]
    });
    let scored = cuts.filter_map(|halves| {
        let shared = [0, 1].map(|index| shared_words(halves[index], retold[index]));
        (!shared.contains(&0)).then(|| (shared[0] + shared[1], halves))
    });
    let mut best_first = scored.sorted_by_key(|(score, _)| Reverse(*score));
    let (best, halves) = best_first.next()?;
    let is_tied = best_first.next().is_some_and(|(score, _)| score == best);
    (!is_tied).then_some(halves)
}

fn shared_words(part: &str, retold: &str) -> usize {
    let retold = search_words::of_text(retold);
    let words = search_words::of_query(part);
    words.iter().filter(|word| word.is_among(&retold)).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_part_starts_with_a_capital_unless_that_would_change_a_name() {
        assert_eq!(as_sentence("öffne das Tor"), "Öffne das Tor");
        assert_eq!(as_sentence("notes/a.txt needs it"), "notes/a.txt needs it");
    }

    #[test]
    fn a_retelling_only_shows_where_to_cut() {
        let message = "Water the beans and the peas, then is the gate shut?";
        let retold = ["Is the garage gate locked?", "Water beans and peas."];
        let expected = ["is the gate shut?", "Water the beans and the peas"];
        assert_eq!(halves(message, retold), Some(expected));
        assert_eq!(halves(message, ["Gate?", "Water the beans."]), None);
        assert_eq!(halves(message, ["Play jazz.", "Water the peas."]), None);
    }
}
