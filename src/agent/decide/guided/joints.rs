//! The places where a message could be cut in two.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use crate::util::text::terms;

const AND: &str = "and then|and also|and|then|und dann|und|y luego|y|et puis|et|e|en|og|och|i|и";

/// What may stand between two sentences or requests.
static JOINT: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = format!(r"(?:[,;.!?]\s+|\s*\n\s*)(?i:(?:{AND}) )?|[。；，]| (?:{AND}) ");
    Regex::new(&pattern).expect("the pattern is valid")
});
static CONJUNCTION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(&format!(",? (?:{AND}|&) ")).expect("the pattern is valid"));

/// What stands before each joint, and what after it. A question keeps its mark.
pub fn cuts(message: &str) -> Vec<(&str, &str)> {
    let message = message.trim();
    let cut = |joint: regex::Match| {
        let mark = usize::from(joint.as_str().starts_with(['.', '!', '?']));
        (&message[..joint.start() + mark], &message[joint.end()..])
    };
    JOINT
        .find_iter(message)
        .map(cut)
        // A word alone, such as a link or a name, is no request.
        .filter(|(_, after)| after.contains(|c: char| c == ' ' || c > '\u{2e80}'))
        .collect()
}

/// The last of the cuts that has a conjunction in it.
pub fn last_conjunction(message: &str) -> Option<(&str, &str)> {
    let message = message.trim();
    cuts(message)
        .into_iter()
        .rfind(|cut| has_conjunction(message, cut))
}

/// The first cut that is plain without a model: both sides start with the same verb, or one says "on" where
/// the other says "off". Taken together, they would be done as one.
pub fn between_orders(message: &str) -> Option<(&str, &str)> {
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
    let are_two = |(first, second): &(&str, &str)| {
        let next = cuts(second).first().map_or(*second, |(next, _)| next);
        verb(first).is_some_and(|own| Some(own) == verb(second))
            || switch(first)
                .zip(switch(next))
                .is_some_and(|(one, other)| one != other)
    };
    let message = message.trim();
    cuts(message)
        .into_iter()
        .find(|cut| has_conjunction(message, cut) && are_two(cut))
}

fn has_conjunction(message: &str, (first, after): &(&str, &str)) -> bool {
    message[first.len()..message.len() - after.len()].contains(char::is_alphabetic)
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
        let firsts: Vec<_> = cuts("Sow 1.5 kg and rake, then rest.\nAll dry? https://example.org")
            .into_iter()
            .map(|it| it.0)
            .collect();
        assert_eq!(
            firsts,
            [
                "Sow 1.5 kg",
                "Sow 1.5 kg and rake",
                "Sow 1.5 kg and rake, then rest."
            ]
        );
        let first_order = |message| between_orders(message).map(|(first, _)| first);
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
