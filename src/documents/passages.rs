//! Cuts a page into passages that are short, and still make sense alone.

use std::mem;

use itertools::Itertools;
use unicode_width::UnicodeWidthChar;

use crate::util::text;

/// In Latin letters. A model on a CPU reads this much in about three seconds.
const MAX_SIZE: usize = 500;
/// A Chinese or Japanese letter says about as much as this many Latin ones.
const WIDE_LETTER_SIZE: usize = 3;
const MAX_HEADING_CHARACTERS: usize = 80;
const MAX_TABLE_HEAD_CHARACTERS: usize = 500;
/// Where a line that is too long is cut: after a sentence, else after a word, else anywhere.
const CUTS: [&[&str]; 2] = [&[". ", "? ", "! ", "。", "？", "！", "। "], &[" "]];

/// Collects lines, and starts a new passage at each heading and whenever one is full.
#[derive(Default)]
struct Cutter {
    passages: Vec<String>,
    /// The Markdown headings above the current line, with their levels.
    headings: Vec<(usize, String)>,
    /// Whether any text has come since the last heading.
    is_heading_used: bool,
    /// The first row of the table that the current line is in.
    table_head: Option<String>,
    body: String,
    size: usize,
}

/// The passages of a text. Each starts with its headings, and within a table with the table's head.
pub fn cut(page: &str) -> Vec<String> {
    let mut cutter = Cutter::default();
    let mut is_in_code = false;
    let mut lines = page.lines().map(str::trim).peekable();
    while let Some(line) = lines.next() {
        is_in_code ^= line.starts_with("```");
        if !line.starts_with('|') {
            cutter.table_head = None;
        }
        if let Some((level, title)) = heading(line).filter(|_| !is_in_code) {
            cutter.begin_section(level, title);
        } else if line.starts_with('|')
            && (lines.next_if(|next| is_table_rule(next)).is_some() || cutter.table_head.is_none())
        {
            cutter.table_head = None;
            cutter.add_line(line);
            cutter.table_head = Some(text::clip(line, MAX_TABLE_HEAD_CHARACTERS));
        } else if !line.is_empty() {
            cutter.add_line(line);
        }
    }
    cutter.end_section(0);
    cutter.passages
}

impl Cutter {
    fn begin_section(&mut self, level: usize, title: &str) {
        self.end_section(level);
        self.headings.retain(|(above, _)| *above < level);
        self.headings.push((level, title.to_owned()));
        self.is_heading_used = false;
    }

    /// A heading with nothing below it is a passage itself, or its words could not be found.
    fn end_section(&mut self, next_level: usize) {
        match self.headings.last() {
            Some((level, _)) if !self.is_heading_used && *level >= next_level => {
                self.passages.push(self.heading_line());
            }
            _ => self.end_passage(),
        }
    }

    fn add_line(&mut self, line: &str) {
        self.is_heading_used = true;
        let line = text::one_line(line) + "\n";
        for piece in pieces(&line, &CUTS) {
            let piece_size = size(piece);
            if self.size + piece_size > MAX_SIZE {
                self.end_passage();
                self.body = self
                    .table_head
                    .clone()
                    .map_or(String::new(), |head| head + "\n");
            }
            self.body.push_str(piece);
            self.size += piece_size;
        }
    }

    fn end_passage(&mut self) {
        let body = mem::take(&mut self.body);
        self.size = 0;
        if body.contains(char::is_alphanumeric) {
            let passage = format!("{}\n{body}", self.heading_line());
            self.passages.push(passage.trim().to_owned());
        }
    }

    /// The two nearest headings.
    fn heading_line(&self) -> String {
        let nearest = &self.headings[self.headings.len().saturating_sub(2)..];
        let titles: Vec<&str> = nearest.iter().map(|(_, title)| title.as_str()).collect();
        titles.join(" > ")
    }
}

/// The level and title of a Markdown heading. A long one is taken for text.
fn heading(line: &str) -> Option<(usize, &str)> {
    let (marks, title) = line.split_once(' ')?;
    let is_heading = marks.len() <= 6 && marks.chars().all(|mark| mark == '#');
    let is_short = title.chars().nth(MAX_HEADING_CHARACTERS).is_none();
    (is_heading && is_short).then(|| (marks.len(), title.trim()))
}

fn is_table_rule(line: &str) -> bool {
    line.starts_with('|') && line.contains('-') && line.chars().all(|c| "|-: ".contains(c))
}

/// The text in pieces that each fit a passage, cut at the best places that will do.
fn pieces<'a>(text: &'a str, cuts: &[&[&str]]) -> Vec<&'a str> {
    if size(text) <= MAX_SIZE {
        return vec![text];
    }
    let Some((endings, finer_cuts)) = cuts.split_first() else {
        let starts = text.char_indices().map(|(start, _)| start);
        let bounds = starts
            .step_by(MAX_SIZE / WIDE_LETTER_SIZE)
            .chain([text.len()]);
        return bounds
            .tuple_windows()
            .map(|(start, end)| &text[start..end])
            .collect();
    };
    let mut all = Vec::new();
    let mut start = 0;
    for (position, character) in text.char_indices() {
        let end = position + character.len_utf8();
        let piece = &text[start..end];
        if end == text.len() || endings.iter().any(|ending| piece.ends_with(ending)) {
            all.extend(pieces(piece, finer_cuts));
            start = end;
        }
    }
    all
}

fn size(text: &str) -> usize {
    if text.is_ascii() {
        return text.len();
    }
    let of_letter = |letter: char| match letter.width() {
        Some(2) => WIDE_LETTER_SIZE,
        _ => 1,
    };
    text.chars().map(of_letter).sum()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_passage_has_its_headings() {
        let page = "Intro\n# Van\n## Oil\n5W-30\n\nTwice a year.\n## Keys\n# Shed\n```\n# no\n```";
        let wanted = [
            "Intro",
            "Van > Oil\n5W-30\nTwice a year.",
            "Van > Keys",
            "Shed\n```\n# no\n```",
        ];
        assert_eq!(cut(page), wanted);
    }

    #[test]
    fn each_part_of_a_table_has_its_head() {
        let passages = cut(&format!(
            "| Item | Price |\n|---|---|\n{}",
            "| nail | 3 |\n".repeat(100)
        ));
        assert_eq!(passages.len(), 3);
        for passage in passages {
            assert!(passage.starts_with("| Item | Price |\n| nail | 3 |"));
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn no_letter_is_lost_and_no_passage_is_long(page in "(a{1,700}|語{1,300}|\\. | |\n){0,12}") {
            let letters = |text: &str| text.replace(|c: char| !c.is_alphabetic(), "");
            let passages = cut(&page);
            prop_assert_eq!(letters(&passages.concat()), letters(&page));
            prop_assert!(passages.iter().all(|passage| size(passage) <= MAX_SIZE));
        }
    }
}
