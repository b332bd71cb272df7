//! The places where a message could be cut in two.

use std::sync::LazyLock;

use regex::Regex;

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
    let joint = |(first, after): &(&str, &str)| &message[first.len()..message.len() - after.len()];
    cuts(message)
        .into_iter()
        .rfind(|cut| joint(cut).contains(char::is_alphabetic))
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
        assert_eq!(items("peas, beans and kale"), ["peas", "beans", "kale"]);
        assert_eq!(items("peas, please"), ["peas, please"]);
    }
}
