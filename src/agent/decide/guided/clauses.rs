//! What grammar alone shows of an English clause. A small model is unsure of it, and slow.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::server::which::{self, Stems};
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
const CONDITIONS: &str = "if|unless|when|whenever|as soon as";
const NEGATIONS: [&str; 5] = ["not", "t", "no", "never", "unless"];

/// What an agent's team says of itself, by which verbs are told from names.
#[derive(Default)]
pub struct Vocabulary {
    /// Those with which its tools are named.
    pub verbs: Stems,
    /// All that its handlers are described by.
    pub described: Stems,
}

impl Vocabulary {
    /// Whether the clause opens with a verb, as an order does. It may also be one that only looks
    /// like a verb, as in "behind the shed".
    pub fn is_order(&self, clause: &str) -> bool {
        let takes_an_object =
            opening(clause).is_some_and(|(_, next)| OBJECTS.contains(&next.as_str()));
        takes_an_object || self.has_a_known_verb(clause)
    }

    /// Whether it opens with a verb of the tools'.
    pub fn has_a_known_verb(&self, clause: &str) -> bool {
        opening(clause).is_some_and(|(verb, _)| {
            naming::is_verb(&verb) || self.verbs.contains(&terms::stem(&verb))
        })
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

/// Whether the clause ends inside a condition: "if it is dry", "shut it when the pump is on".
pub fn ends_in_a_condition(clause: &str) -> bool {
    static ANY: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(&format!(r"(?is)\b(?:{CONDITIONS}) ")).expect("the pattern is valid")
    });
    let last = ANY.find_iter(clause).last();
    last.is_some_and(|word| !clause[word.end()..].contains(" then "))
}

/// Whether it is one of these verbs with its object, and takes nothing back. "Stop watering" is not.
pub fn is_plain_order(words: &str, verbs: &Stems) -> bool {
    let is_one = |(verb, next): (String, String)| {
        verbs.contains(&terms::stem(&verb)) && OBJECTS.contains(&next.as_str())
    };
    opening(words).is_some_and(is_one) && negations(words) == 0
}

/// "Could you water it?" may be one, and "what can I do?" is not.
pub fn may_be_an_order(clause: &str) -> bool {
    opening(clause).is_some()
}

/// Whether it opens with a word such as "the", and so is more of what stands before it.
pub fn is_an_object(clause: &str) -> bool {
    let first = search_words::of_text(clause).into_iter().next();
    first.is_some_and(|word| OBJECTS.contains(&word.as_str()))
}

/// A clause with "if", "when" or the like, and the rest. None where that only softens a request, is
/// what is to be found out, or is among words to be noted down.
pub fn condition(words: &str) -> Option<(&str, &str)> {
    static OPENING: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = format!(r"(?is)^((?:{CONDITIONS}) .+?)(?:,? then|,) (.+)");
        Regex::new(&pattern).expect("the pattern is valid")
    });
    static CLOSING: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = format!(r"(?is)^(.+?),? (?:but )?(?:only )?((?:{CONDITIONS}) .+)");
        Regex::new(&pattern).expect("the pattern is valid")
    });
    let (condition, rest) = if let Some(found) = OPENING.captures(words) {
        let (_, [condition, rest]) = found.extract();
        (condition, rest)
    } else {
        let (_, [rest, condition]) = CLOSING.captures(words)?.extract();
        let has_an_object = which::stems(rest).len() > 1 || which::refers_back(rest);
        if !has_an_object || rest.contains(':') || Vocabulary::default().ends_in_an_errand(rest) {
            return None;
        }
        (condition, rest)
    };
    let is_about_the_bot = condition.split(' ').nth(1) == Some("you");
    (!is_about_the_bot).then_some((condition, rest))
}

/// Whether it says that something is not so. Two negations cancel out.
pub fn is_negated(clause: &str) -> bool {
    negations(clause) % 2 == 1
}

fn negations(words: &str) -> usize {
    let words = search_words::of_text(words);
    words
        .iter()
        .filter(|it| NEGATIONS.contains(&it.as_str()))
        .count()
}

/// The word that stands where an order has its verb, and the next.
fn opening(clause: &str) -> Option<(String, String)> {
    let words = search_words::of_text(clause).into_iter();
    let mut words = words.skip_while(|it| COURTESIES.contains(&it.as_str()));
    words
        .next_tuple()
        .filter(|(verb, _): &(String, _)| is_content(verb))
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
            (
                "When it is dry, water it",
                Some(("When it is dry", "water it")),
            ),
            ("Find out when the fair is", None),
            ("New task: ring Ann when she is back", None),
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
