//! Spells out a follow-up such as "and next week?", for which a small model would repeat its last
//! call unchanged.

use std::sync::LazyLock;

use regex::Regex;

/// Words that carry the last message on, and up to three more.
static FRAGMENT: LazyLock<Regex> = LazyLock::new(|| {
    let opening = "(?:and )?(?:also|what about|how about)|and|und|y|et";
    let pattern = format!(r"(?i)^¿?(?:{opening}) ((?:[^ .!?]+ ){{0,2}}[^ .!?]+)([.!?]?)$");
    Regex::new(&pattern).expect("the pattern is valid")
});
/// After these it is a question of its own.
const QUESTION_WORDS: [&str; 15] = [
    "what", "what's", "which", "who", "where", "when", "why", "how", "is", "are", "do", "does",
    "did", "can", "then",
];
/// An order is a fragment only after one of these, since it may start with a verb.
const OBJECT_WORDS: [&str; 7] = ["the", "my", "our", "in", "on", "at", "for"];

/// The sentence that the message stands for, if it only names what is to be different.
pub fn spelled_out(message: &str) -> Option<String> {
    let found = FRAGMENT.captures(message.trim())?;
    let subject = &found[1];
    let mark = &found[2];
    let first_word = subject.split(' ').next()?.to_lowercase();
    let is_fragment = match mark {
        "?" => !QUESTION_WORDS.contains(&first_word.as_str()),
        _ => OBJECT_WORDS.contains(&first_word.as_str()),
    };
    is_fragment.then(|| format!("Now the same, but for: {subject}{mark}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_fragment_is_spelled_out() {
        for (message, subject) in [
            ("and next week?", "next week?"),
            ("And what about the shed?", "the shed?"),
            ("Also on Sunday.", "on Sunday."),
            ("¿Y mañana?", "mañana?"),
        ] {
            let expected = format!("Now the same, but for: {subject}");
            assert_eq!(spelled_out(message), Some(expected));
        }
        for message in [
            "And why?",
            "And stop the music.",
            "And the gate must stay shut.",
            "Andrew?",
        ] {
            assert_eq!(spelled_out(message), None, "{message}");
        }
    }
}
