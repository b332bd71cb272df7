//! Going on from an answer that has begun. Only some models can continue their own message, so
//! the agent is asked for the rest.

use crate::util::text::search_words;

/// The turn's request.
pub const REQUEST: &str = "Go on with your last answer from exactly where it stops. Write only \
    the rest, and do nothing a second time.";

/// What the caller should put after `begun`. A model may have started over.
pub fn rest(begun: &str, answer: &str) -> String {
    let has_gap = begun.ends_with(char::is_whitespace);
    match answer.strip_prefix(begun.trim()) {
        Some(rest) if has_gap => rest.trim_start().to_owned(),
        Some(rest) => rest.to_owned(),
        // Answers are trimmed, so the space before a new word is lost.
        None if !has_gap && answer.starts_with(char::is_alphanumeric) && uses_spaces(begun) => {
            format!(" {answer}")
        }
        None => answer.to_owned(),
    }
}

fn uses_spaces(begun: &str) -> bool {
    !begun.ends_with(search_words::is_unspaced)
}
