//! CSV and TSV, with whichever separator they have.

use std::cmp::Reverse;

use csv::{Reader, ReaderBuilder};
use itertools::Itertools;

use super::{
    numbers::{self, DecimalMark},
    sheet::{Book, Cell, Sheet},
};

/// Where several fit alike, the first is taken, since it is the least likely to be part of a value.
const SEPARATORS: [u8; 4] = *b"\t;|,";
const SAMPLE_ROWS: usize = 100;

pub fn read(text: &str) -> Book {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let (separator, text) = declared_separator(&text).unwrap_or_else(|| (separator(&text), &text));
    let mut rows = Vec::new();
    let mut caveats = Vec::new();
    let mut records = reader(text, separator);
    let mut record = csv::StringRecord::new();
    loop {
        // The library skips empty lines, which set a title or a note apart from the table.
        let rest = usize::try_from(records.position().byte()).map_or("", |at| &text[at..]);
        let empty_lines = rest.bytes().take_while(|byte| *byte == b'\n');
        rows.extend(empty_lines.map(|_| Vec::new()));
        if !records.read_record(&mut record).unwrap_or(false) {
            break;
        }
        let width = rows.last().map_or(0, Vec::len);
        if caveats.is_empty() && record.iter().any(|it| holds_rows(it, separator, width)) {
            caveats.push(format!(
                "A quotation mark in row {} seems not to be closed, so later rows count as part \
                 of that cell. Close it in the file.",
                rows.len() + 1
            ));
        }
        rows.push(record.iter().map(Cell::text).collect());
    }
    Book {
        sheets: vec![Sheet {
            rows,
            ..Sheet::default()
        }],
        caveats,
        is_partial: false,
        suggests_decimal_comma: separator == b';',
    }
}

fn reader(text: &str, separator: u8) -> Reader<&[u8]> {
    let mut builder = ReaderBuilder::new();
    builder.delimiter(separator).has_headers(false);
    builder.flexible(true).from_reader(text.as_bytes())
}

/// What a first line such as `sep=;` names, and the text after that line.
fn declared_separator(text: &str) -> Option<(u8, &str)> {
    let (line, rest) = text.split_once('\n')?;
    let separator = line.trim_start_matches('"').strip_prefix("sep=")?;
    Some((separator.bytes().next().filter(u8::is_ascii)?, rest))
}

/// The one that gives the most rows the same number of cells.
fn separator(text: &str) -> u8 {
    if is_one_column_of_numbers(text) {
        return b';';
    }
    let fit = |separator: &u8| {
        let records = reader(text, *separator).into_records().flatten();
        let widths = records.take(SAMPLE_ROWS).map(|record| record.len());
        let counts = widths.filter(|width| *width > 1).counts().into_iter();
        Reverse(counts.map(|(width, rows)| (rows, width)).max())
    };
    SEPARATORS.into_iter().min_by_key(fit).unwrap_or(b',')
}

/// A comma is then part of each number.
fn is_one_column_of_numbers(text: &str) -> bool {
    let mut lines = text.lines().filter(|it| !it.is_empty()).take(SAMPLE_ROWS);
    lines
        .next()
        .is_some_and(|name| !name.contains([',', '\t', '|']))
        && lines.all(|line| numbers::parse(line, DecimalMark::Comma).is_some())
}

/// Whether a cell's later lines look like rows of this width.
fn holds_rows(cell: &str, separator: u8, width: usize) -> bool {
    let is_row = |line: &str| line.split(char::from(separator)).count() == width;
    width > 1 && cell.contains('\n') && cell.lines().skip(1).any(is_row)
}
