//! The places where a message could be cut in two.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use crate::util::text::{search_words, terms};

const ENGLISH_AND: &str = "and then|and also|and|then";
const AND: &str = "and then|and also|and|then|und dann|und|y luego|y|et puis|et|e|en|og|och|i|и";

/// What may stand between two sentences or requests. In English, "I" is no conjunction.
fn joint_in(words: &str) -> &'static Regex {
    static JOINTS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        [ENGLISH_AND, AND].map(|and| {
            let pattern = format!(r"(?:[,;.!?]\s+|\s*\n\s*)(?i:(?:{and}) )?|[。；，]| (?:{and}) ");
            Regex::new(&pattern).expect("the pattern is valid")
        })
    });
    &JOINTS[usize::from(!search_words::seems_english(words))]
}

static CONJUNCTION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(&format!(",? (?:{AND}|&) ")).expect("the pattern is valid"));

/// A place where a message could be cut.
#[derive(Clone, Copy)]
pub struct Joint<'a> {
    /// All that stands before it. A sentence keeps its mark.
    pub first: &'a str,
    pub second: &'a str,
    between: &'a str,
}

pub fn of(message: &str) -> Vec<Joint<'_>> {
    let message = message.trim();
    let joint = |found: regex::Match| {
        let mark = usize::from(found.as_str().starts_with(['.', '!', '?']));
        Joint {
            first: &message[..found.start() + mark],
            second: &message[found.end()..],
            between: &message[found.range()],
        }
    };
    joint_in(message)
        .find_iter(message)
        .map(joint)
        // A word alone, such as a link or a name, is no request.
        .filter(|it| it.second.contains(|c: char| c == ' ' || c > '\u{2e80}'))
        .collect()
}

/// What stands between the joints.
pub fn clauses(words: &str) -> impl Iterator<Item = &str> {
    joint_in(words).split(words)
}

impl Joint<'_> {
    pub fn ends_a_sentence(&self) -> bool {
        self.between
            .contains(['.', '!', '?', ';', '\n', '。', '；'])
    }

    pub fn has_conjunction(&self) -> bool {
        self.between.contains(char::is_alphabetic)
    }

    /// Whether it is a conjunction alone, with no comma or other mark.
    pub fn is_unmarked(&self) -> bool {
        self.between.chars().all(|c| c == ' ' || c.is_alphabetic())
    }

    pub fn says_then(&self) -> bool {
        self.between.to_lowercase().contains("then")
    }

    /// From the last mark on, since a conjunction may only join two items.
    pub fn clause_before(&self) -> &str {
        let mut joints = of(self.first).into_iter();
        let last_marked = joints.rfind(|joint| !joint.is_unmarked());
        last_marked.map_or(self.first, |joint| joint.second)
    }

    pub fn clause_after(&self) -> &str {
        clauses(self.second).next().unwrap_or_default()
    }

    /// Both sides start with the same verb, or one says "on" where the other says "off". Taken
    /// together, they would be done as one.
    pub fn is_between_like_orders(&self) -> bool {
        let verb = |side: &str| {
            let first = terms::of_text(side).into_iter().next()?;
            terms::of_subject(side).contains(&first).then_some(first)
        };
        let switch = |side: &str| {
            let words = terms::of_text(side).into_iter();
            words
                .filter(|word| word == "on" || word == "off")
                .exactly_one()
                .ok()
        };
        let switches = switch(self.first).zip(switch(self.clause_after()));
        self.has_conjunction()
            && (verb(self.first).is_some_and(|own| Some(own) == verb(self.second))
                || switches.is_some_and(|(one, other)| one != other))
    }
}

/// The items of "a, b and c". Without a conjunction there is only one.
pub fn items(words: &str) -> Vec<&str> {
    if !CONJUNCTION.is_match(words) {
        return vec![words];
    }
    CONJUNCTION
        .split(words)
        .flat_map(|part| part.split(", "))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_can_be_cut_between_sentences_and_at_conjunctions() {
        let firsts: Vec<_> = of("Sow 1.5 kg and rake, then rest.\nAll dry? https://example.org")
            .into_iter()
            .map(|it| it.first)
            .collect();
        assert_eq!(
            firsts,
            [
                "Sow 1.5 kg",
                "Sow 1.5 kg and rake",
                "Sow 1.5 kg and rake, then rest."
            ]
        );
        let first_order = |message| {
            of(message)
                .into_iter()
                .find(Joint::is_between_like_orders)
                .map(|it| it.first)
        };
        assert_eq!(
            first_order("Move a bed and then move the other"),
            Some("Move a bed")
        );
        assert_eq!(first_order("pump on and the fan off"), Some("pump on"));
        assert_eq!(first_order("Switch the pump and the fan off"), None);
        assert_eq!(items("peas, beans and kale"), ["peas", "beans", "kale"]);
        assert_eq!(items("peas, please"), ["peas, please"]);
    }
}
