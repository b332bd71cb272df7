//! Small things done to text everywhere.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// Reads bytes as editors save them: UTF-8, UTF-16 or else Windows-1252. None means binary.
pub fn decode(bytes: &[u8]) -> Option<String> {
    let encoding = match bytes {
        [0, b, 0, _, ..] if *b != 0 => encoding_rs::UTF_16BE,
        [a, 0, _, 0, ..] if *a != 0 => encoding_rs::UTF_16LE,
        // An error without a length is a character cut off at the end.
        _ if str::from_utf8(bytes).is_err_and(|error| error.error_len().is_some()) => {
            encoding_rs::WINDOWS_1252
        }
        _ => encoding_rs::UTF_8,
    };
    let (text, ..) = encoding.decode(bytes); // a BOM overrides the guess
    (!text.contains('\0')).then(|| text.into_owned())
}

/// The start of `text`, in at most `most` characters, with an ellipsis if there was more.
pub fn clip(text: &str, most: usize) -> String {
    match text.char_indices().nth(most.saturating_sub(1)) {
        Some((at, last)) if at + last.len_utf8() < text.len() => format!("{}…", &text[..at]),
        _ => text.to_owned(),
    }
}

pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// A name that someone else chose, made fit to stand in a header, a log line or backticks.
pub fn label(name: &str) -> String {
    clip(
        &one_line(&name.replace(|c: char| c.is_control() || "[]<>`".contains(c), " ")),
        80,
    )
}

/// A name without case or separators, so that `maxTurns` equals `max_turns`.
pub fn folded(name: &str) -> String {
    name.chars()
        .filter(|c| !matches!(c, '_' | '-' | ' '))
        .flat_map(char::to_lowercase)
        .collect()
}

/// "Did you mean…" if one of `known` is near `wrong`, else the list itself.
pub fn suggest<S: AsRef<str>>(wrong: &str, known: impl IntoIterator<Item = S>) -> String {
    let known: Vec<String> = known
        .into_iter()
        .map(|name| name.as_ref().to_owned())
        .collect();
    let wrong = folded(&clip(wrong, 100));
    let scored = known
        .iter()
        .map(|name| (strsim::jaro_winkler(&wrong, &folded(name)), name));
    match scored.max_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((score, name)) if score > 0.84 => format!("Did you mean `{name}`?"),
        Some(_) => format!("Choose from: {}.", clip(&known.join(", "), 600)),
        None => "There are none.".to_owned(),
    }
}

/// 950, 1.2k, 34k.
pub fn short_count(count: u64) -> String {
    match count {
        ..1000 => count.to_string(),
        1000..10_000 => format!("{}.{}k", count / 1000, count % 1000 / 100),
        _ => format!("{}k", count / 1000),
    }
}

pub fn plural(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A Markdown code block that nothing inside can end.
pub fn fenced(language: &str, text: &str) -> String {
    format!(
        "```{language}\n{}\n```",
        text.replace("``", "`\u{200b}`\u{200b}")
    )
}

/// JSON for someone who must judge it: nothing in it is invisible, reorders text or ends a code block.
pub fn exact_json(value: &serde_json::Value) -> String {
    let hides = |c: char| {
        c != '\n'
            && (c.is_control() || c.width().unwrap_or(0) == 0 || c.is_whitespace() && c != ' ')
    };
    let escaped = |c: char| {
        c.encode_utf16(&mut [0; 2])
            .iter()
            .map(|unit| format!("\\u{unit:04x}"))
            .collect::<Vec<_>>()
            .concat()
    };
    let json = format!("{value:#}").replace("``", "`\\u0060");
    json.chars()
        .map(|c| if hides(c) { escaped(c) } else { c.to_string() })
        .collect()
}

/// Rows as lines, with columns aligned for a fixed-width font.
pub fn columns<R: AsRef<[String]>>(rows: &[R]) -> String {
    let count = rows.iter().map(|row| row.as_ref().len()).max().unwrap_or(0);
    let widest = |n: usize| {
        rows.iter()
            .filter_map(|row| row.as_ref().get(n))
            .map(|cell| cell.width())
            .max()
    };
    let widths: Vec<usize> = (0..count).filter_map(widest).collect();
    let line = |row: &R| {
        let cells = row
            .as_ref()
            .iter()
            .zip(&widths)
            .map(|(cell, width)| cell.clone() + &" ".repeat(width - cell.width() + 2));
        cells.collect::<String>().trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

/// Items in depth-first order, each with the branch to draw before it. `link` gives an item's id and its parent's.
pub fn tree<T, Id: PartialEq + Copy>(
    items: &[T],
    link: impl Fn(&T) -> (Id, Option<Id>),
) -> Vec<(String, &T)> {
    let is_root = |item: &&T| {
        !items
            .iter()
            .any(|other| Some(link(other).0) == link(item).1)
    };
    let mut stack: Vec<_> = items
        .iter()
        .filter(is_root)
        .rev()
        .map(|root| (String::new(), String::new(), root))
        .collect();
    let mut rows = Vec::new();
    while let Some((branch, indent, item)) = stack.pop() {
        let children = items
            .iter()
            .filter(|child| link(child).1 == Some(link(item).0));
        for (n, child) in children.rev().enumerate() {
            let (fork, stem) = if n == 0 {
                ("└ ", "  ")
            } else {
                ("├ ", "│ ")
            };
            stack.push((format!("{indent}{fork}"), format!("{indent}{stem}"), child));
        }
        rows.push((branch, item));
    }
    rows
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
    fn every_common_encoding_is_read() {
        let utf16: Vec<u8> = "blå".encode_utf16().flat_map(u16::to_le_bytes).collect();
        let with_bom = [&[0xff, 0xfe], &utf16[..]].concat();
        for bytes in [
            &b"bl\xc3\xa5"[..],
            b"\xef\xbb\xbfbl\xc3\xa5",
            &utf16,
            &with_bom,
        ] {
            assert_eq!(decode(bytes).as_deref(), Some("blå"));
        }
        assert_eq!(decode(b"bl\xe5 b").as_deref(), Some("blå b"));
        assert_eq!(decode(b"PK\x03\x04\0\xff"), None);
    }

    #[test]
    fn clipping_counts_characters() {
        assert_eq!(
            [clip("日本語", 3), clip("日本語だ", 3), clip("", 0)],
            ["日本語", "日本…", ""]
        );
    }
}
