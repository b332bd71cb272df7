//! Where in a sheet the table lies: below any title, and without its totals and notes.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::{
    dates::{self, Order},
    numbers::{self, DecimalMark},
    sheet::{Cell, Sheet},
};

const SAMPLE_ROWS: usize = 200;
/// How many rows may stand above a table, if they look like a small table themselves.
const MAX_PREAMBLE_ROWS: usize = 12;

static TOTAL: LazyLock<Regex> = LazyLock::new(|| {
    let words = "(sub|grand)?tota+l[set]?|sum(me|ma|a)?|somme|gesamt(summe)?|zwischensumme|итого";
    Regex::new(&format!(r"(?i)(^|\s)({words}|合計|合计)($|[\s:])")).expect("valid")
});

/// Where a sheet's table starts. Both are the indexes of rows.
pub struct Start {
    /// The row with the names of the columns, if there is one.
    pub names: Option<usize>,
    /// No earlier row holds data.
    pub data: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Figure {
    Year,
    Number,
    Date,
}

pub fn start(sheet: &Sheet) -> Start {
    let rows = &sheet.rows;
    let used = (0..rows.len()).filter(|row| filled(&rows[*row]) > 0);
    let used = used.take(SAMPLE_ROWS).collect_vec();
    let counts = used.iter().map(|row| filled(&rows[*row])).counts();
    let usual = counts
        .into_iter()
        .max_by_key(|(width, rows)| (*rows, *width));
    let usual = usual.map_or(0, |(width, _)| width);
    let is_wide = |at: &usize| distinct(&rows[used[*at]]) >= usual;
    let holds_data = |at: usize| {
        let below = used.get(at + 1).map_or(&[][..], |row| &rows[*row]);
        used.get(at).is_some_and(|row| is_data(&rows[*row], below))
    };
    let Some(mut first) = (0..used.len()).find(is_wide) else {
        let names = used.first().copied();
        let data = names.map_or(0, |row| row + 1);
        return Start { names, data };
    };

    // A bank puts the account and its balance above the table, with an empty row between.
    let follows_gap = |at: &usize| used[*at] > used[*at - 1] + 1;
    let is_real_start = |at: &usize| {
        let has_names = !holds_data(*at) && holds_data(*at + 1);
        let stands_out = follows_gap(at) || distinct(&rows[used[*at]]) > filled(&rows[used[first]]);
        is_wide(at) && has_names && stands_out && rows[used[*at]] != rows[used[first]]
    };
    let later = first + 1..used.len().div_ceil(2).min(MAX_PREAMBLE_ROWS);
    let has_data_above = |at: &usize| (first..*at).filter(|at| holds_data(*at)).count() > 2;
    if let Some(real) = later.filter(|at| !has_data_above(at)).find(is_real_start) {
        first = real;
    }

    // A row of names is narrower than the data if some columns have no name.
    let names_above = first.checked_sub(1).filter(|above| {
        let cells = &rows[used[*above]];
        let lacks_only_first = cells[0].is_empty() && distinct(cells) + 1 == usual;
        let fits = 2 * distinct(cells) >= usual && !holds_data(*above);
        fits && (holds_data(first) || (lacks_only_first && usual > 2))
    });
    let names = names_above.or((!holds_data(first)).then_some(first));
    let names = names.map(|at| used[at]);
    let data = names.map_or(used[first], |row| row + 1);
    Start { names, data }
}

pub fn filled(cells: &[Cell]) -> usize {
    cells.iter().filter(|cell| !cell.is_empty()).count()
}

/// Counts a merged text once.
pub fn distinct(cells: &[Cell]) -> usize {
    let is_spread = |one: &&Cell, next: &&Cell| one == next && figure(one).is_none();
    let cells = cells.iter().dedup_by(is_spread);
    cells.filter(|cell| !cell.is_empty()).count()
}

/// Names of columns are seldom figures, unless they are years, or dates above numbers.
fn is_data(cells: &[Cell], below: &[Cell]) -> bool {
    let years = cells.iter().filter(|it| figure(it) == Some(Figure::Year));
    let has_years = years.count() > 1;
    cells.iter().enumerate().any(|(column, cell)| {
        let under = below.get(column).and_then(figure);
        match figure(cell) {
            None => false,
            Some(Figure::Year) => !has_years && under == Some(Figure::Year),
            Some(Figure::Date) => under != Some(Figure::Number),
            Some(Figure::Number) => true,
        }
    })
}

fn figure(cell: &Cell) -> Option<Figure> {
    let number = match cell {
        Cell::Empty => return None,
        Cell::Number(number, _) => *number,
        Cell::Text(text) => {
            let orders = [Order::DayFirst, Order::MonthFirst];
            if orders.iter().any(|it| dates::parse(text, *it).is_some()) {
                return Some(Figure::Date);
            }
            let marks = [DecimalMark::Point, DecimalMark::Comma];
            marks.iter().find_map(|it| numbers::parse(text, *it))?.0
        }
    };
    let is_year = number.fract() == 0.0 && (1990.0..2060.0).contains(&number);
    Some(if is_year {
        Figure::Year
    } else {
        Figure::Number
    })
}

/// Whether a short text in the row calls it a total.
pub fn says_total(cells: &[Cell]) -> bool {
    // It saves the search in most cells of a long table.
    let may_fit =
        |text: &str| text.len() < 40 && text.contains(['t', 'T', 'm', 'M', 'т', 'Т', '合']);
    let says = |cell: &Cell| matches!(cell, Cell::Text(it) if may_fit(it) && TOTAL.is_match(it));
    cells.iter().any(says)
}

/// Whether the row has one text and otherwise only numbers, as a total has.
pub fn is_label_and_numbers(cells: &[Cell]) -> bool {
    let is_label =
        |cell: &&Cell| !cell.is_empty() && figure(cell).is_none_or(|it| it == Figure::Date);
    let is_formula = |cell: &&Cell| matches!(cell, Cell::Text(it) if it.starts_with('='));
    let labels = cells.iter().dedup().filter(is_label);
    labels.filter(|cell| !is_formula(cell)).count() <= 1
}
