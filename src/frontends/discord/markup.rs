//! A model's Markdown, as Discord can show it.

use super::{sender::Piece, split::split};
use crate::util::text;

/// A longer answer comes as a file.
pub const MAX_PIECES: usize = 5;

pub fn pieces(markdown: &str) -> Vec<Piece> {
    split(&adapt(markdown))
        .into_iter()
        .map(Piece::text)
        .collect()
}

/// The messages, or if those would be too many, the first with all of the text in a file.
pub fn whole(markdown: &str, file_name: &str) -> Vec<Piece> {
    let mut pieces = pieces(markdown);
    if pieces.len() > MAX_PIECES {
        pieces.truncate(1);
        pieces.push(Piece {
            file: Some((file_name.to_owned(), markdown.as_bytes().into())),
            ..Piece::text("-# It is long, so all of it is in this file.")
        });
    }
    pieces
}

/// Keeps a name such as `mcp__db__query` from being read as formatting.
pub fn escape(text: &str) -> String {
    let escaped: String = text
        .chars()
        .flat_map(|c| {
            "\\*~`|<["
                .contains(c)
                .then_some('\\')
                .into_iter()
                .chain([c])
        })
        .collect();
    // A single underscore within a word formats nothing.
    escaped.replace("__", "\\_\\_")
}

/// Discord renders neither tables nor headings below the third level.
fn adapt(markdown: &str) -> String {
    let (lines, mut out, mut in_code, mut n) =
        (markdown.lines().collect::<Vec<_>>(), Vec::new(), false, 0);
    while let Some(&line) = lines.get(n) {
        if !in_code && line.contains('|') && lines.get(n + 1).is_some_and(|next| is_rule(next)) {
            let length = 2 + lines[n + 2..]
                .iter()
                .take_while(|row| row.contains('|'))
                .count();
            out.push(table(&lines[n..n + length]));
            n += length;
            continue;
        }
        let heading = line
            .strip_prefix("####")
            .map(|rest| rest.trim_start_matches('#'))
            .and_then(|rest| rest.strip_prefix(' '));
        out.push(heading.filter(|_| !in_code).map_or_else(
            || line.to_owned(),
            |title| format!("**{}**", title.replace("**", "").trim()),
        ));
        in_code ^= line.matches("```").count() % 2 == 1;
        n += 1;
    }
    out.join("\n")
}

fn is_rule(line: &str) -> bool {
    line.contains('|') && line.contains('-') && line.chars().all(|c| "|-: \t".contains(c))
}

fn table(lines: &[&str]) -> String {
    let cells = |line: &&str| -> Vec<String> {
        let line = line.trim().replace("\\|", "\0");
        let inner = line.strip_prefix('|').unwrap_or(&line);
        inner
            .strip_suffix('|')
            .unwrap_or(inner)
            .split('|')
            .map(|cell| {
                cell.trim()
                    .replace("**", "")
                    .replace('`', "")
                    .replace('\0', "|")
            })
            .collect()
    };
    let mut rows: Vec<_> = lines.iter().map(cells).collect();
    rows[1] = rows[0]
        .iter()
        .map(|title| "-".repeat(unicode_width::UnicodeWidthStr::width(title.as_str())))
        .collect();
    text::fenced("", &text::columns(&rows))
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
}
