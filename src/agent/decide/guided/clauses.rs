//! What grammar alone shows of an English clause. A small model is unsure of it, and slow.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::server::which::Stems;
use crate::{
    tools::remote::naming,
    util::text::{search_words, terms},
};

/// May stand before an order's verb.
const COURTESIES: [&str; 9] = [
    "please", "also", "now", "just", "can", "could", "would", "will", "you",
];
/// With one of these, what follows a verb is plainly its object.
const OBJECTS: [&str; 9] = ["the", "a", "an", "my", "our", "me", "us", "it", "them"];
const NEGATIONS: [&str; 4] = ["not", "t", "no", "unless"];

/// What an agent's team says of itself, by which verbs are told from names.
pub struct Vocabulary {
    /// Those with which its tools are named.
    pub verbs: Stems,
    /// All that its handlers are described by.
    pub described: Stems,
}

impl Vocabulary {
    /// Whether the clause opens with a verb, as an order does.
    pub fn is_order(&self, clause: &str) -> bool {
        let words = search_words::of_text(clause);
        let mut words = words
            .iter()
            .skip_while(|it| COURTESIES.contains(&it.as_str()));
        let Some((verb, next)) = words.next_tuple() else {
            return false;
        };
        let is_known = naming::is_verb(verb) || self.verbs.contains(&terms::stem(verb));
        !is_function_word(verb) && (is_known || OBJECTS.contains(&next.as_str()))
    }

    /// Whether the clause ends in words to be noted down, as in "remind me to …". What follows may
    /// be more of them. "Set the lamp to red" and "add it to shopping" have none.
    pub fn ends_in_an_errand(&self, clause: &str) -> bool {
        let words = search_words::of_text(clause);
        let before_an_object = words.iter().take_while(|word| *word != "the");
        before_an_object.tuple_windows().any(|(word, next)| {
            word == "to" && is_content(next) && !self.described.contains(&terms::stem(next))
        })
    }
}

/// Whether it opens with a word such as "the", and so is more of what stands before it.
pub fn is_an_object(clause: &str) -> bool {
    let first = search_words::of_text(clause).into_iter().next();
    first.is_some_and(|word| OBJECTS.contains(&word.as_str()))
}

/// A clause with "if" or "unless", and the rest. None where that only softens a request, or is
/// among words to be noted down.
pub fn condition(words: &str) -> Option<(&str, &str)> {
    static OPENING: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?is)^((?:if|unless) .+?)(?:,? then|,) (.+)").expect("the pattern is valid")
    });
    static CLOSING: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"(?is)^(.+?),? (?:but )?(?:only )?((?:if|unless) .+)";
        Regex::new(pattern).expect("the pattern is valid")
    });
    let (condition, rest) = if let Some(found) = OPENING.captures(words) {
        let (_, [condition, rest]) = found.extract();
        (condition, rest)
    } else {
        let (_, [rest, condition]) = CLOSING.captures(words)?.extract();
        let last_two = rest.rsplit(' ').take(2).collect_vec();
        if matches!(last_two[..], [verb, "to"] if is_content(verb)) && !rest.contains(" the ") {
            return None;
        }
        (condition, rest)
    };
    let is_about_the_bot = condition.split(' ').nth(1) == Some("you");
    (!is_about_the_bot).then_some((condition, rest))
}

/// Whether it says that something is not so. Two negations cancel out.
pub fn is_negated(clause: &str) -> bool {
    let words = search_words::of_text(clause);
    let negations = words.iter().filter(|it| NEGATIONS.contains(&it.as_str()));
    negations.count() % 2 == 1
}

fn is_function_word(word: &str) -> bool {
    search_words::of_subject(word).is_empty()
}

fn is_content(word: &str) -> bool {
    word.starts_with(char::is_alphabetic) && !is_function_word(word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_condition_is_found_before_or_after_its_request() {
        for (words, expected) in [
            (
                "If it is dry, water it.",
                Some(("If it is dry", "water it.")),
            ),
            (
                "if it's dry then water it",
                Some(("if it's dry", "water it")),
            ),
            ("Water it, but only if dry", Some(("if dry", "Water it"))),
            (
                "Shut it unless it's hot",
                Some(("unless it's hot", "Shut it")),
            ),
            (
                "Set the lamp to red if it is late",
                Some(("if it is late", "Set the lamp to red")),
            ),
            ("Water it if you can", None),
            ("Add a task to see if it leaks", None),
            ("Water the iffy bed", None),
        ] {
            assert_eq!(condition(words), expected, "{words}");
        }
        assert!(is_negated("if it isn’t dry") && is_negated("unless it is dry"));
        assert!(!is_negated("unless it is not dry"));
    }
}
