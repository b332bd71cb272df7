//! A model's Markdown, as Discord can show it.

mod formulas;
mod latex;

use std::sync::LazyLock;

use regex::{Captures, Regex};
use unicode_width::UnicodeWidthStr;

use super::{piece::Piece, split::split};
use crate::util::text;

/// A longer answer comes as a file.
pub const MAX_PIECES: usize = 5;
/// As many messages as an answer gets where files are refused.
const MAX_PIECES_WITHOUT_FILE: usize = 25;
/// Begins a line of small, grey text.
pub const SUBTEXT: &str = "-# ";
const FORMATTING: &str = "\\*~`|<[";
/// A table's titles, and the rule under them.
const TABLE_HEAD_LINES: usize = 2;

/// A block of code, code within a line, or a link.
static VERBATIM: LazyLock<Regex> = LazyLock::new(|| {
    let patterns = [
        r"(?s:```.*?(?:```|\z))",
        r"(?ms:^~~~.*?(?:^~~~|\z))",
        r"``[^\n]*?``|`[^`\n]*`",
        r"https?://[^ \n<`|]+",
    ];
    Regex::new(&patterns.join("|")).expect("valid")
});
static LINE_BREAK: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?<escape>\\)?</?[Bb][Rr] ?/?> ?\n?").expect("valid"));

/// The messages, however many they are.
pub fn pieces(markdown: &str) -> Vec<Piece> {
    let texts = split(&adapt(markdown));
    texts.into_iter().map(Piece::text).collect()
}

/// The messages, or if those would be too many, the first with all of the text in a file.
pub fn whole(markdown: &str, file_name: &str) -> Vec<Piece> {
    let mut pieces = pieces(markdown);
    if pieces.len() > MAX_PIECES {
        let note = Piece::text(subtext("It is long, so all of it is in this file."));
        pieces.truncate(1);
        pieces.push(note.with_file(file_name, markdown.as_bytes()));
    }
    pieces
}

/// The messages, or if those would flood the channel, the first of them and a note.
pub fn without_file(markdown: &str) -> Vec<Piece> {
    let mut pieces = pieces(markdown);
    if pieces.len() > MAX_PIECES_WITHOUT_FILE {
        let note = "The rest is too long for messages, and could not be sent as a file. Give me \
            Attach Files here.";
        pieces.truncate(MAX_PIECES_WITHOUT_FILE);
        pieces.push(Piece::text(subtext(note)));
    }
    pieces
}

pub fn subtext(line: &str) -> String {
    format!("{SUBTEXT}{line}")
}

/// Keeps a name such as `mcp__db__query` from being read as formatting.
pub fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        if FORMATTING.contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    // A single underscore within a word formats nothing.
    escaped.replace("__", "\\_\\_")
}

/// Discord renders no formulas, tables, headings below the third level or `<br>`.
fn adapt(markdown: &str) -> String {
    let plain = outside_code(markdown, formulas::as_plain_text);
    // Tables come first, since a line break would tear their rows.
    let laid_out = adapt_blocks(&plain);
    outside_code(&laid_out, |prose| replace_line_breaks(prose, "\n"))
}

/// The text with each stretch of prose changed.
fn outside_code(markdown: &str, change: impl Fn(&str) -> String) -> String {
    let mut changed = String::new();
    let mut prose_start = 0;
    for verbatim in VERBATIM.find_iter(markdown) {
        changed.push_str(&change(&markdown[prose_start..verbatim.start()]));
        changed.push_str(verbatim.as_str());
        prose_start = verbatim.end();
    }
    changed + &change(&markdown[prose_start..])
}

fn replace_line_breaks(prose: &str, with: &str) -> String {
    let replacement = |tag: &Captures| match tag.name("escape") {
        Some(_) => tag[0].to_owned(),
        None => with.to_owned(),
    };
    LINE_BREAK.replace_all(prose, replacement).into_owned()
}

fn adapt_blocks(markdown: &str) -> String {
    let lines: Vec<&str> = markdown.lines().collect();
    let mut rest = &lines[..];
    let mut adapted = Vec::new();
    let mut in_code = false;
    while let Some(&line) = rest.first() {
        if !in_code && let Some(table) = leading_table(rest) {
            adapted.push(aligned(table));
            rest = &rest[table.len()..];
            continue;
        }
        match minor_heading(line) {
            Some(title) if !in_code => adapted.push(bold(title)),
            _ => adapted.push(line.to_owned()),
        }
        if line.matches("```").count() % 2 == 1 {
            in_code = !in_code;
        }
        rest = &rest[1..];
    }
    adapted.join("\n")
}

/// The title, if the line is a heading below the third level.
fn minor_heading(line: &str) -> Option<&str> {
    let after_marks = line.strip_prefix("####")?.trim_start_matches('#');
    after_marks.strip_prefix(' ')
}

fn bold(title: &str) -> String {
    let plain = title.replace("**", "");
    format!("**{}**", plain.trim())
}

/// The table that the lines begin with, if they do.
fn leading_table<'a>(lines: &'a [&'a str]) -> Option<&'a [&'a str]> {
    let [titles, rule, below @ ..] = lines else {
        return None;
    };
    if !titles.contains('|') || !is_rule(rule) {
        return None;
    }
    let rows = below.iter().take_while(|row| row.contains('|')).count();
    Some(&lines[..TABLE_HEAD_LINES + rows])
}

fn is_rule(line: &str) -> bool {
    line.contains('|') && line.contains('-') && line.chars().all(|c| "|-: \t".contains(c))
}

/// The table as columns in a code block.
fn aligned(table: &[&str]) -> String {
    let titles = cells(table[0]);
    let underline = |title: &String| "-".repeat(title.width());
    let rule = titles.iter().map(underline).collect();
    let mut rows = vec![titles, rule];
    for row in &table[TABLE_HEAD_LINES..] {
        rows.push(cells(row));
    }
    text::fenced("", &text::columns(&rows))
}

fn cells(row: &str) -> Vec<String> {
    /// Stands for an escaped bar while the row is split at the others.
    const ESCAPED_BAR: &str = "\0";
    let row = outside_code(row, |prose| replace_line_breaks(prose, " "));
    let row = row.trim().replace("\\|", ESCAPED_BAR);
    let row = row.strip_prefix('|').unwrap_or(&row);
    let row = row.strip_suffix('|').unwrap_or(row);
    let plain = |cell: &str| {
        let unformatted = cell.trim().replace("**", "").replace('`', "");
        unformatted.replace(ESCAPED_BAR, "|")
    };
    row.split('|').map(plain).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tables_are_aligned_and_code_is_left_alone() {
        let table = "| Fruit | **Kg** |\n|:--|--:|\n| 西瓜 | 7 |\n| a \\| b | 1 |";
        assert_eq!(
            adapt(&format!("#### Stock\n{table}\nEnd")),
            "**Stock**\n```\nFruit  Kg\n-----  --\n西瓜   7\na | b  1\n```\nEnd"
        );
        let code = format!("```\n#### x\n{table}\n```");
        assert_eq!(adapt(&code), code);
    }

    #[test]
    fn formulas_and_line_breaks_are_plain_outside_code() {
        assert_eq!(adapt("a<br>b<BR />\nc $\\to$ d"), "a\nb\nc → d");
        assert_eq!(
            adapt("|Day|Plan|\n|-|-|\n|Mon|$\\pi$<br>`<br>`|"),
            "```\nDay  Plan\n---  ----\nMon  π <br>\n```"
        );
        for code in [
            "`$\\to$ <br>` and ``a ` $x$`` and \\<br>",
            "```tex\n$\\to$<br>\n```",
            "~~~\n$\\to$<br>\n~~~",
            "```html\nstill streaming<br>",
            "https://example.com/$x$",
        ] {
            assert_eq!(adapt(code), code);
        }
    }

    #[test]
    fn padding_does_not_multiply_a_table() {
        let one_long_cell = format!("|a|b|\n|-|-|\n|{}|x|\n|1|2|", "w".repeat(500));
        assert!(adapt(&one_long_cell).ends_with("w  x\n1  2\n```"));

        let titles = format!("{}|", "w".repeat(50)).repeat(100);
        let row = format!("{}x\n", "|".repeat(100));
        let wide_and_empty = format!("{titles}\n|-|\n{}", row.repeat(500));
        assert!(adapt(&wide_and_empty).len() < wide_and_empty.len() * 10);
    }

    #[test]
    fn an_answer_without_its_file_does_not_flood_the_channel() {
        let pieces = without_file(&"word ".repeat(20_000));
        assert_eq!(pieces.len(), MAX_PIECES_WITHOUT_FILE + 1);
        assert!(
            pieces[MAX_PIECES_WITHOUT_FILE]
                .text
                .contains("Attach Files")
        );
    }
}
