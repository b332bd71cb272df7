//! Cuts text into messages, closing and reopening code fences.

use unicode_width::UnicodeWidthChar;

/// Discord counts characters. Counting UTF-16 units is never too generous.
const LIMIT: usize = 2000;
const FENCE: &str = "```";
/// Discord trims a message, which would lose the first line's indentation.
const KEEP_INDENT: &str = "\u{200b}";

pub fn split(text: &str) -> Vec<String> {
    let (mut pieces, mut rest, mut open) = (Vec::new(), text.trim_end(), None::<&str>);
    loop {
        rest = if open.is_some() {
            rest
        } else {
            without_blank_lines(rest)
        };
        if rest.is_empty() {
            return pieces;
        }
        let head = match open {
            Some(language) => format!("{FENCE}{language}\n"),
            None if rest.starts_with(char::is_whitespace) => KEEP_INDENT.to_owned(),
            None => String::new(),
        };
        let (budget, ends_open) = (LIMIT - units(&head), |body| {
            fence_after(open, body).is_some()
        });
        let fits_whole = prefix(rest, budget).len() == rest.len()
            && !(ends_open(rest) && units(rest) + FENCE.len() + 1 > budget);
        let (body, after) = if fits_whole {
            (rest, "")
        } else {
            cut(rest, budget - FENCE.len() - 1, open)
        };
        (open, rest) = (fence_after(open, body), after);
        if !body.trim().is_empty() {
            pieces.push(format!(
                "{head}{body}{}",
                if open.is_some() { "\n```" } else { "" }
            ));
        }
        // The fence that we have just added is the block's own.
        if let Some(after) = rest
            .strip_prefix(FENCE)
            .filter(|after| open.is_some() && (after.is_empty() || after.starts_with('\n')))
        {
            (open, rest) = (None, after);
        }
    }
}

/// The text with any open code block closed.
pub fn closed(text: &str) -> String {
    if fence_after(None, text).is_some() {
        format!("{text}\n{FENCE}")
    } else {
        text.to_owned()
    }
}

fn without_blank_lines(text: &str) -> &str {
    let blank = &text[..text.len() - text.trim_start().len()];
    &text[blank.rfind('\n').map_or(0, |end| end + 1)..]
}

fn units(text: &str) -> usize {
    text.encode_utf16().count()
}

fn prefix(text: &str, mut budget: usize) -> &str {
    let end = text.char_indices().find(|(_, c)| {
        budget
            .checked_sub(c.len_utf16())
            .map(|left| budget = left)
            .is_none()
    });
    &text[..end.map_or(text.len(), |(at, _)| at)]
}

/// The language of the block that is open after `text`, if one is. Like Discord, it takes a fence anywhere in a line.
fn fence_after<'a>(open: Option<&'a str>, text: &'a str) -> Option<&'a str> {
    text.match_indices(FENCE).fold(open, |open, (at, _)| {
        let line = text[at + FENCE.len()..]
            .split('\n')
            .next()
            .unwrap_or_default();
        let is_language = line.len() <= 20
            && line
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "+#-".contains(c));
        open.is_none()
            .then_some(if is_language { line } else { "" })
    })
}

/// The best place to cut within `budget`: a paragraph, a line, a sentence, a word, or else between characters.
fn cut<'a>(text: &'a str, budget: usize, open: Option<&str>) -> (&'a str, &'a str) {
    let most = prefix(text, budget);
    let last = |separator: &str, keep: usize, earliest: usize| {
        most.rfind(separator)
            .filter(|at| *at > earliest)
            .map(|at| at + keep)
    };
    let in_code = fence_after(open, most).is_some();
    let line = last("\n\n", 0, most.len() * 2 / 3)
        .or_else(|| last("\n", 0, if in_code { 30 } else { most.len() / 4 }));
    if let Some(mut at) = line {
        // A fence that opens at the very end belongs with its code.
        let before = text[..at].rfind('\n').filter(|start| {
            text[start + 1..].starts_with(FENCE) && fence_after(open, &text[..*start]).is_none()
        });
        at = before.unwrap_or(at);
        return (&text[..at], &text[at + 1..]);
    } else if let Some(at) = last(". ", 1, most.len() / 2)
        .or_else(|| last(" ", 0, most.len() / 2))
        .filter(|_| !in_code)
    {
        return (&text[..at], &text[at + 1..]);
    }
    let joined = |at: &usize| {
        let (before, after) = (text[..*at].chars().next_back(), text[*at..].chars().next());
        before == Some('\u{200d}')
            || after.is_some_and(|c| {
                c == '`' || c.width() == Some(0) || ('\u{1f3fb}'..='\u{1f3ff}').contains(&c)
            })
    };
    let mut places = (most.len() / 2..=most.len())
        .rev()
        .filter(|at| text.is_char_boundary(*at));
    text.split_at(places.find(|at| !joined(at)).unwrap_or(most.len()))
}

#[cfg(test)]
mod tests {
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

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn pieces_fit_and_balance_and_lose_nothing(parts in vec(part(), 0..6)) {
            let text = parts.join(" ");
            let pieces = split(&text);
            for piece in &pieces {
                prop_assert!(units(piece) <= LIMIT && !piece.trim().is_empty());
                prop_assert_eq!(piece.matches(FENCE).count() % 2, 0);
                let cuts_an_emoji = piece.starts_with('\u{200d}') || piece.ends_with('\u{200d}');
                prop_assert!(!cuts_an_emoji);
            }
            let as_shown = pieces.iter().map(|piece| piece.trim()).collect::<Vec<_>>().join("\n").replace(KEEP_INDENT, "");
            prop_assert_eq!(without_markup(&as_shown), without_markup(&text));
            let indented = |text: &str| {
                let is_short = |line: &&str| line.starts_with(' ') && line.trim().trim_start_matches("- ").chars().all(|c| c.is_ascii_lowercase()) && !line.contains('x');
                text.lines().filter(is_short).filter(|line| !line.trim().is_empty()).map(str::to_owned).collect::<Vec<_>>()
            };
            let shown = indented(&as_shown);
            prop_assert!(indented(text.trim_end()).iter().all(|line| shown.contains(line)));
        }
    }

    #[test]
    fn a_block_is_reopened_in_its_language() {
        let pieces = split(&format!(
            "Look:\n```python\n{}```\nDone.",
            "    x = 1\n".repeat(300)
        ));
        assert!(
            pieces[0].ends_with("    x = 1\n```")
                && pieces[1].starts_with("```python\n    x = 1\n"),
            "{pieces:?}"
        );
        assert_eq!(split(&"a".repeat(LIMIT)).len(), 1);
    }
}
