//! Small things done to text everywhere.

mod encoding;
mod function_words;
mod layout;
pub mod search_words;
pub mod terms;
mod word_index;

use itertools::Itertools;
use unicode_width::UnicodeWidthChar;

pub use self::{
    encoding::{decode, decode_declared},
    layout::{columns, tree},
    word_index::WordIndex,
};

const MAX_LABEL_CHARACTERS: usize = 80;
/// Comparing names takes quadratic time, and a wrong one may be of any length.
const MAX_COMPARED_CHARACTERS: usize = 100;
/// The Jaro-Winkler similarity above which one name is taken for a slip for another.
const NEAR_ENOUGH: f64 = 0.84;
const MAX_LISTED_CHARACTERS: usize = 600;

/// The start of `text`, in at most `max_characters`, with an ellipsis if there was more.
pub fn clip(text: &str, max_characters: usize) -> String {
    match text.char_indices().nth(max_characters.saturating_sub(1)) {
        Some((at, last)) if at + last.len_utf8() < text.len() => format!("{}…", &text[..at]),
        _ => text.to_owned(),
    }
}

/// The words of the text, with single spaces between them.
pub fn one_line(text: &str) -> String {
    text.split_whitespace().join(" ")
}

/// With a capital and a full stop. A path, or a name such as "iPad", keeps its first letter.
pub fn as_sentence(words: &str) -> String {
    let first_word = words.split(' ').next().unwrap_or_default();
    let mut letters = words.chars();
    let mut sentence: String = match letters.next() {
        Some(first) if first_word.chars().all(char::is_lowercase) => {
            first.to_uppercase().chain(letters).collect()
        }
        _ => words.to_owned(),
    };
    if sentence.ends_with(|c: char| c.is_alphanumeric() || c == ')') {
        sentence.push('.');
    }
    sentence
}

/// Someone else's words, with each line marked so that none can pass for ours.
pub fn quoted(text: &str) -> String {
    let lines = text.lines().flat_map(|line| line.split('\r'));
    lines.map(|line| format!("> {line}")).join("\n")
}

/// A name that someone else chose, made fit to stand in a header, a log line or backticks.
pub fn label(name: &str) -> String {
    let plain = name.replace(|c: char| c.is_control() || "[]<>`".contains(c), " ");
    clip(&one_line(&plain), MAX_LABEL_CHARACTERS)
}

/// The text as one word of a shell line.
pub fn shell_word(text: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "-_./".contains(c);
    if text.chars().all(is_plain) {
        text.to_owned()
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
}

/// A name without case or separators, so that `maxTurns` equals `max_turns`.
pub fn folded(name: &str) -> String {
    name.chars()
        .filter(|c| !matches!(c, '_' | '-' | ' '))
        .flat_map(char::to_lowercase)
        .collect()
}

/// `*` matches any run of characters. Nothing else is special, since shell lines are full of `?`
/// and `[`.
pub fn wildcard(pattern: &str, text: &str) -> bool {
    let Some((head, after_head)) = pattern.split_once('*') else {
        return pattern == text;
    };
    let (middle, tail) = after_head.rsplit_once('*').unwrap_or(("", after_head));
    let Some(text) = text.strip_prefix(head) else {
        return false;
    };
    let Some(mut text) = text.strip_suffix(tail) else {
        return false;
    };
    for part in middle.split('*') {
        match text.split_once(part) {
            Some((_, after_part)) => text = after_part,
            None => return false,
        }
    }
    true
}

/// "Did you mean…" if one of `known` is near `wrong`, else the list itself.
pub fn suggest<S: AsRef<str>>(wrong: &str, known: impl IntoIterator<Item = S>) -> String {
    let known: Vec<String> = known
        .into_iter()
        .map(|name| name.as_ref().to_owned())
        .collect();
    let wrong = folded(&clip(wrong, MAX_COMPARED_CHARACTERS));
    let nearest = known
        .iter()
        .map(|name| (strsim::jaro_winkler(&wrong, &folded(name)), name))
        .max_by(|(one, _), (other, _)| one.total_cmp(other));
    let Some((similarity, name)) = nearest else {
        return "There are none.".to_owned();
    };
    if similarity > NEAR_ENOUGH {
        return format!("Did you mean `{name}`?");
    }
    let names = clip(&known.join(", "), MAX_LISTED_CHARACTERS);
    format!("Choose from: {names}.")
}

/// 950, 1.2k, 34k.
pub fn short_count(count: u64) -> String {
    let thousands = count / 1000;
    let hundreds = count % 1000 / 100;
    match thousands {
        0 => count.to_string(),
        1..10 => format!("{thousands}.{hundreds}k"),
        _ => format!("{thousands}k"),
    }
}

/// "1 tool", "2 tools".
pub fn plural(count: usize, noun: &str) -> String {
    let ending = if count == 1 { "" } else { "s" };
    format!("{count} {noun}{ending}")
}

/// A Markdown code block that nothing inside can end.
pub fn fenced(language: &str, text: &str) -> String {
    let text = text.replace("``", "`\u{200b}`\u{200b}");
    format!("```{language}\n{text}\n```")
}

/// JSON for someone who must judge it: nothing in it is invisible, reorders text or ends a code
/// block.
pub fn exact_json(value: &serde_json::Value) -> String {
    let json = format!("{value:#}").replace("``", "`\\u0060");
    let mut exact = String::new();
    for character in json.chars() {
        if is_invisible(character) {
            exact.push_str(&json_escape(character));
        } else {
            exact.push(character);
        }
    }
    exact
}

/// Plain spaces and line ends do not count, since they lay the JSON out.
fn is_invisible(character: char) -> bool {
    if matches!(character, ' ' | '\n') {
        return false;
    }
    character.is_control() || character.is_whitespace() || character.width().unwrap_or(0) == 0
}

fn json_escape(character: char) -> String {
    let mut buffer = [0; 2];
    let units = character.encode_utf16(&mut buffer);
    units.iter().map(|unit| format!("\\u{unit:04x}")).join("")
}

/// The innermost cause, which for network errors is the only part that says anything.
pub fn root_cause(mut error: &dyn std::error::Error) -> String {
    while let Some(source) = error.source() {
        error = source;
    }
    error.to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stars_match_any_run() {
        for (pattern, text, matches) in [
            ("a*", "a", true),
            ("a*a", "a", false),
            ("*b*d", "abcd", true),
            ("*c*b*", "abcd", false),
            ("a?", "ab", false),
        ] {
            assert_eq!(wildcard(pattern, text), matches, "{pattern} on {text}");
        }
    }

    #[test]
    fn clipping_counts_characters() {
        assert_eq!(clip("日本語", 3), "日本語");
        assert_eq!(clip("日本語だ", 3), "日本…");
        assert_eq!(clip("", 0), "");
    }
}
