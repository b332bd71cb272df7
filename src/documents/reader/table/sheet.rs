//! Cells as a file has them, before any is taken for a name, a number or a date.

use std::{collections::HashMap, fmt};

use unicode_normalization::UnicodeNormalization;

use crate::util::text;

/// The sheets of a file. A CSV file has one, without a name.
#[derive(Default)]
pub struct Book {
    pub sheets: Vec<Sheet>,
    /// Sentences on what the file holds that the sheets do not.
    pub caveats: Vec<String>,
    /// Some sheet is left out.
    pub is_partial: bool,
    /// Its separator suggests that its numbers have a decimal comma.
    pub suggests_decimal_comma: bool,
}

/// Rows and columns count from 0. Empty rows are there too, and rows differ in length.
#[derive(Default)]
pub struct Sheet {
    pub name: String,
    pub rows: Vec<Vec<Cell>>,
    /// A cell's comment or link, by row and column.
    pub notes: HashMap<(usize, usize), String>,
}

/// A workbook's dates are text, in ISO form.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Cell {
    #[default]
    Empty,
    Text(String),
    /// With the sign of its currency, or `%`.
    Number(f64, Option<char>),
}

impl Sheet {
    pub fn cell(&self, row: usize, column: usize) -> &Cell {
        let cell = self.rows.get(row).and_then(|cells| cells.get(column));
        cell.unwrap_or(&Cell::Empty)
    }

    pub fn set(&mut self, row: usize, column: usize, cell: Cell) {
        if cell.is_empty() {
            return;
        }
        if self.rows.len() <= row {
            self.rows.resize_with(row + 1, Vec::new);
        }
        let cells = &mut self.rows[row];
        if cells.len() <= column {
            cells.resize(column + 1, Cell::Empty);
        }
        cells[column] = cell;
    }
}

impl Cell {
    pub fn text(text: &str) -> Self {
        match text.trim() {
            "" => Self::Empty,
            text if text.is_ascii() => Self::Text(text.to_owned()),
            // Or an accent that is stored apart from its letter would not equal one that is typed.
            text => Self::Text(text.nfc().collect()),
        }
    }

    pub fn is_empty(&self) -> bool {
        matches!(self, Self::Empty)
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Empty => Ok(()),
            Self::Text(words) => f.write_str(&text::one_line(words)),
            Self::Number(number, None) => write!(f, "{}", rounded(*number)),
            Self::Number(number, Some('%')) => write!(f, "{}%", rounded(number * 100.0)),
            Self::Number(number, Some(sign)) => write!(f, "{} {sign}", rounded(*number)),
        }
    }
}

/// To the 15 digits that a spreadsheet shows. What lies past them is noise from binary fractions.
pub fn rounded(number: f64) -> f64 {
    format!("{number:.14e}").parse().unwrap_or(number) + 0.0
}

/// Such as B7.
pub fn address(row: usize, column: usize) -> String {
    let mut address = (row + 1).to_string();
    let mut rest = column + 1;
    while rest > 0 {
        address.insert(0, ('A'..='Z').nth((rest - 1) % 26).unwrap_or('A'));
        rest = (rest - 1) / 26;
    }
    address
}
