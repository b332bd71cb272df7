//! Cuts text into messages, closing and reopening code fences.

use std::ops::RangeInclusive;

use unicode_width::UnicodeWidthChar;

/// Discord counts characters. Counting UTF-16 units is never too generous.
const LIMIT: usize = 2000;
const FENCE: &str = "```";
const CLOSING_FENCE: &str = "\n```";
/// Discord trims a message, which would lose the first line's indentation.
const KEEP_INDENT: &str = "\u{200b}";
const MAX_LANGUAGE_BYTES: usize = 20;
/// Code is cut at a line's end even if that leaves no more than this in the message.
const MIN_CODE_BYTES: usize = 30;
const ZERO_WIDTH_JOINER: char = '\u{200d}';
const SKIN_TONES: RangeInclusive<char> = '\u{1f3fb}'..='\u{1f3ff}';

/// The text as messages that each fit, and each leave no code block open.
pub fn split(text: &str) -> Vec<String> {
    let mut pieces = Vec::new();
    let mut rest = text.trim_end();
    // The language of the code block that `rest` begins in.
    let mut open = None;
    loop {
        if open.is_none() {
            rest = without_blank_lines(rest);
        }
        if rest.is_empty() {
            return pieces;
        }

        let head = match open {
            Some(language) => format!("{FENCE}{language}\n"),
            None if rest.starts_with(char::is_whitespace) => KEEP_INDENT.to_owned(),
            None => String::new(),
        };
        let budget = LIMIT - units(&head);
        let (body, after) = if fits(rest, budget, open) {
            (rest, "")
        } else {
            cut(rest, budget - CLOSING_FENCE.len(), open)
        };
        open = fence_after(open, body);
        rest = after;
        if !body.trim().is_empty() {
            let tail = if open.is_some() { CLOSING_FENCE } else { "" };
            pieces.push(format!("{head}{body}{tail}"));
        }

        // The fence that we have just added is the block's own.
        if open.is_some()
            && let Some(after) = rest.strip_prefix(FENCE)
            && (after.is_empty() || after.starts_with('\n'))
        {
            open = None;
            rest = after;
        }
    }
}

/// The text with any open code block closed.
pub fn closed(text: &str) -> String {
    if fence_after(None, text).is_some() {
        format!("{text}{CLOSING_FENCE}")
    } else {
        text.to_owned()
    }
}

/// The length of a text, as Discord's limits count it at worst.
pub fn units(text: &str) -> usize {
    text.encode_utf16().count()
}

/// Drops blank lines from the start, but keeps the first real line's indentation if that leaves
/// room for the line.
fn without_blank_lines(text: &str) -> &str {
    let content = text.trim_start();
    let blank = &text[..text.len() - content.len()];
    let indentation = blank.rsplit('\n').next().unwrap_or_default();
    if indentation.len() >= LIMIT {
        return content;
    }
    &text[blank.len() - indentation.len()..]
}

/// Whether all of the text fits, along with the fence that it may need.
fn fits(text: &str, budget: usize, open: Option<&str>) -> bool {
    if prefix(text, budget).len() < text.len() {
        return false;
    }
    fence_after(open, text).is_none() || units(text) + CLOSING_FENCE.len() <= budget
}

/// The longest start of the text that is within `budget`.
fn prefix(text: &str, budget: usize) -> &str {
    let mut used = 0;
    for (at, character) in text.char_indices() {
        used += character.len_utf16();
        if used > budget {
            return &text[..at];
        }
    }
    text
}

/// The language of the block that is open after `text`, if one is. Like Discord, it takes a fence
/// anywhere in a line.
fn fence_after<'a>(mut open: Option<&'a str>, text: &'a str) -> Option<&'a str> {
    for (at, _) in text.match_indices(FENCE) {
        open = match open {
            Some(_) => None,
            None => Some(language(&text[at + FENCE.len()..])),
        };
    }
    open
}

/// Empty if the fence is followed by anything but a language's name.
fn language(after_fence: &str) -> &str {
    let near = &after_fence[..after_fence.ceil_char_boundary(MAX_LANGUAGE_BYTES + 1)];
    let line = near.split('\n').next().unwrap_or_default();
    let is_of_a_name = |c: char| c.is_ascii_alphanumeric() || "+#-".contains(c);
    if line.len() <= MAX_LANGUAGE_BYTES && line.chars().all(is_of_a_name) {
        line
    } else {
        ""
    }
}

/// Cuts at the best place within `budget`: after a paragraph, a line, a sentence or a word, or else
/// between characters.
fn cut<'a>(text: &'a str, budget: usize, open: Option<&str>) -> (&'a str, &'a str) {
    let fitting = prefix(text, budget);
    let in_code = fence_after(open, fitting).is_some();
    let separator = match line_break(fitting, in_code) {
        Some(at) => Some(before_opening_fence(text, at, open)),
        None if in_code => None,
        None => word_break(fitting),
    };
    match separator {
        Some(at) => (&text[..at], &text[at + 1..]),
        None => text.split_at(character_break(text, fitting.len())),
    }
}

fn line_break(fitting: &str, in_code: bool) -> Option<usize> {
    let earliest_line = if in_code {
        MIN_CODE_BYTES
    } else {
        fitting.len() / 4
    };
    let paragraph = find_last(fitting, "\n\n", fitting.len() * 2 / 3);
    paragraph.or_else(|| find_last(fitting, "\n", earliest_line))
}

/// Moves a break up by a line if that line opens a block, since a fence belongs with its code.
fn before_opening_fence(text: &str, line_break: usize, open: Option<&str>) -> usize {
    if let Some(previous) = text[..line_break].rfind('\n')
        && text[previous + 1..].starts_with(FENCE)
        && fence_after(open, &text[..previous]).is_none()
    {
        return previous;
    }
    line_break
}

fn word_break(fitting: &str) -> Option<usize> {
    let earliest = fitting.len() / 2;
    match find_last(fitting, ". ", earliest) {
        Some(full_stop) => Some(full_stop + 1),
        None => find_last(fitting, " ", earliest),
    }
}

fn find_last(text: &str, separator: &str, earliest: usize) -> Option<usize> {
    let at = text.rfind(separator)?;
    if at > earliest { Some(at) } else { None }
}

fn character_break(text: &str, latest: usize) -> usize {
    (latest / 2..=latest)
        .rev()
        .find(|&at| text.is_char_boundary(at) && !is_joined(text, at))
        .unwrap_or(latest)
}

/// Whether a cut here could break up an emoji, an accented letter or a fence.
fn is_joined(text: &str, at: usize) -> bool {
    let (before, after) = text.split_at(at);
    let clings = |c: char| c == '`' || c.width() == Some(0) || SKIN_TONES.contains(&c);
    before.ends_with(ZERO_WIDTH_JOINER) || after.starts_with(clings)
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;
    use proptest::{collection::vec, prelude::*};

    use super::*;

    fn part() -> impl Strategy<Value = String> {
        prop_oneof![
            "(word |é|🦙|👩‍🔬|\\. |\n|\n\n){0,400}",
            "[x🦙]{0,2500}",
            "\n```(rs)?\n( {0,8}[a-z]{1,60}\n){0,80}```\n",
            "\n( {1,6}- [a-z]{1,80}\n){0,40}",
            "```",
        ]
    }

    fn without_markup(text: &str) -> String {
        text.replace("```rs", "")
            .replace(['`', '\u{200b}'], "")
            .split_whitespace()
            .collect()
    }

    /// The lines of code and of lists that are too short to be cut.
    fn indented_lines(text: &str) -> Vec<&str> {
        let is_short = |line: &str| {
            let word = line.trim().trim_start_matches("- ");
            word.chars().all(|c| c.is_ascii_lowercase()) && !line.contains('x')
        };
        text.lines()
            .filter(|line| line.starts_with(' ') && !line.trim().is_empty() && is_short(line))
            .collect()
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn pieces_fit_and_balance_and_lose_nothing(parts in vec(part(), 0..6)) {
            let text = parts.join(" ");
            let pieces = split(&text);
            for piece in &pieces {
                prop_assert!(units(piece) <= LIMIT);
                prop_assert!(!piece.trim().is_empty());
                prop_assert_eq!(piece.matches(FENCE).count() % 2, 0);
                prop_assert!(!piece.starts_with(ZERO_WIDTH_JOINER));
                prop_assert!(!piece.ends_with(ZERO_WIDTH_JOINER));
            }

            let trimmed = pieces.iter().map(|piece| piece.trim()).join("\n");
            let as_shown = trimmed.replace(KEEP_INDENT, "");
            prop_assert_eq!(without_markup(&as_shown), without_markup(&text));
            let shown_lines = indented_lines(&as_shown);
            for line in indented_lines(text.trim_end()) {
                prop_assert!(shown_lines.contains(&line));
            }
        }
    }

    #[test]
    fn a_block_is_reopened_in_its_language() {
        let code = "    x = 1\n".repeat(300);
        let pieces = split(&format!("Look:\n```python\n{code}```\nDone."));
        assert!(pieces[0].ends_with("    x = 1\n```"), "{pieces:?}");
        assert!(
            pieces[1].starts_with("```python\n    x = 1\n"),
            "{pieces:?}"
        );
    }

    #[test]
    fn a_text_at_the_limit_stays_whole() {
        assert_eq!(split(&"a".repeat(LIMIT)).len(), 1);
    }
}
