//! A sheet as a table of records: named columns of one kind each, and only rows of data.

use itertools::Itertools;

use super::{
    columns::{self, Reading},
    layout,
    numbers::DecimalMark,
    shape::Kind,
    sheet::{Cell, Sheet},
};

const MAX_NAMED_ROWS: usize = 4;
/// A total may have been rounded to cents.
const ROUNDING: f64 = 0.006;

/// The columns all have as many values.
pub struct Records {
    pub columns: Vec<(String, Reading)>,
    /// Sentences on the rows that are left out, or that may not belong.
    pub remarks: Vec<String>,
}

pub fn of(sheet: &Sheet, usual_mark: DecimalMark) -> Records {
    let start = layout::start(sheet);
    let names = start.names.map_or(&[][..], |row| &sheet.rows[row]);
    let mut remarks = Vec::new();
    let mut remark = |what: &str, rows: &[usize]| remarks.extend(about(sheet, what, rows));
    let is_used = |row: &usize| layout::filled(&sheet.rows[*row]) > 0;
    let titles = (0..start.names.unwrap_or(start.data)).filter(is_used);
    remark("Above the table, and left out", &titles.collect_vec());

    let rows = (start.data..sheet.rows.len()).filter(is_used);
    let mut rows = rows.filter(|row| sheet.rows[*row] != names).collect_vec();
    let notes = rows.split_off(rows.len() - count_notes(sheet, &rows));
    remark("Below the table, and left out", &notes);

    let mut columns = read_columns(sheet, start.names, &rows, usual_mark);
    let (totals, doubtful) = totals(sheet, &rows, &columns);
    if !totals.is_empty() {
        rows.retain(|row| totals.binary_search(row).is_err());
        columns = read_columns(sheet, start.names, &rows, usual_mark);
    }
    remark("Totals, and so left out", &totals);
    remark("Counted as data, though it may be a total", &doubtful);
    if start.names.is_some() {
        let beyond_names = |row: &usize| sheet.rows[*row].get(names.len()..).unwrap_or_default();
        rows.retain(|row| layout::filled(beyond_names(row)) > 0);
        remark(
            "More cells than names, so values may be in the wrong column",
            &rows,
        );
    }
    Records { columns, remarks }
}

/// How many of the last rows are lone texts, set apart from the table by an empty row.
fn count_notes(sheet: &Sheet, rows: &[usize]) -> usize {
    let is_lone = |row: usize| layout::distinct(&sheet.rows[row]) == 1;
    let lone = rows.iter().rev().take_while(|row| is_lone(**row)).count();
    let gap = |count: &usize| rows[rows.len() - count] > rows[rows.len() - count - 1] + 1;
    if lone == rows.len() {
        return 0;
    }
    (1..=lone).rev().find(gap).unwrap_or(0)
}

fn read_columns(
    sheet: &Sheet,
    names: Option<usize>,
    rows: &[usize],
    usual_mark: DecimalMark,
) -> Vec<(String, Reading)> {
    let width = sheet.rows.iter().map(Vec::len).max().unwrap_or(0);
    let mut columns: Vec<(String, Reading)> = Vec::new();
    for column in 0..width {
        let cells = rows
            .iter()
            .map(|row| sheet.cell(*row, column))
            .collect_vec();
        let name = names.map(|row| name_of(sheet, row, column));
        let name = match name.filter(|name| !name.is_empty()) {
            Some(name) => name,
            None if cells.iter().all(|cell| cell.is_empty()) => continue,
            None => format!("column{}", column + 1),
        };
        let name = unused(&name, columns.iter().map(|(name, _)| name));
        let reading = columns::read(&name, &cells, usual_mark);
        columns.push((name, reading));
    }
    columns
}

/// A name that stands twice in its row gets the heading above it, such as a year.
fn name_of(sheet: &Sheet, row: usize, column: usize) -> String {
    let name = sheet.cell(row, column);
    let is_repeated = sheet.rows[row].iter().filter(|it| *it == name).count() > 1;
    let above = row.checked_sub(1).map_or(&[][..], |row| &sheet.rows[row]);
    let heading = above.iter().take(column + 1).rfind(|it| !it.is_empty());
    match heading {
        Some(heading) if is_repeated && layout::distinct(above) > 1 => {
            format!("{heading} {name}").trim().to_owned()
        }
        _ => name.to_string(),
    }
}

/// The name, with a number after it if SQL would confuse it with one of the others.
pub fn unused<'a>(name: &str, taken: impl Iterator<Item = &'a String>) -> String {
    let taken = taken.collect_vec();
    let mut free = name.to_owned();
    let mut number = 1;
    while taken.iter().any(|taken| taken.eq_ignore_ascii_case(&free)) {
        number += 1;
        free = format!("{name}_{number}");
    }
    free
}

/// The rows that sum up others, and those that only say so.
fn totals(
    sheet: &Sheet,
    rows: &[usize],
    columns: &[(String, Reading)],
) -> (Vec<usize>, Vec<usize>) {
    let numeric = columns.iter().filter(|(_, it)| it.kind == Kind::Number);
    let mut sums = numeric.map(|(_, it)| Sums::of(&it.values)).collect_vec();
    let mut totals = Vec::new();
    let mut doubtful = Vec::new();
    for (at, &row) in rows.iter().enumerate() {
        let cells = &sheet.rows[row];
        let adds_up = at > 0 && sums.iter().any(|sums| sums.add_up_to(at));
        let is_last = at + 1 == rows.len() && at > 1;
        let is_sparse =
            is_last && layout::filled(cells) < layout::filled(&sheet.rows[rows[at - 1]]);
        let is_named = layout::says_total(cells);
        let looks_so = is_named && !sums.is_empty() && layout::is_label_and_numbers(cells);
        let is_total = (adds_up && (is_named || is_sparse)) || (looks_so && is_last);
        if is_total {
            totals.push(row);
        } else if looks_so {
            doubtful.push(row);
        }
        for sums in &mut sums {
            sums.pass(at, is_total);
        }
    }
    (totals, doubtful)
}

/// The running sums of a column.
struct Sums<'a> {
    values: &'a [Cell],
    of_all: f64,
    since_last_total: f64,
}

impl<'a> Sums<'a> {
    fn of(values: &'a [Cell]) -> Self {
        Self {
            values,
            of_all: 0.0,
            since_last_total: 0.0,
        }
    }

    fn add_up_to(&self, at: usize) -> bool {
        let Cell::Number(number, _) = self.values[at] else {
            return false;
        };
        let is_near = |sum: f64| (sum - number).abs() < ROUNDING;
        !is_near(0.0) && (is_near(self.of_all) || is_near(self.since_last_total))
    }

    fn pass(&mut self, at: usize, is_total: bool) {
        if is_total {
            self.since_last_total = 0.0;
        } else if let Cell::Number(number, _) = self.values[at] {
            self.of_all += number;
            self.since_last_total += number;
        }
    }
}

/// None if there are no such rows.
fn about(sheet: &Sheet, what: &str, rows: &[usize]) -> Option<String> {
    let name = |row: &usize| {
        let first = sheet.rows[*row].iter().find(|cell| !cell.is_empty());
        format!(
            "row {} ({})",
            row + 1,
            columns::quoted(first.unwrap_or(&Cell::Empty))
        )
    };
    let named = rows.iter().take(MAX_NAMED_ROWS).map(name).join(", ");
    match rows.len() {
        0 => None,
        1..=MAX_NAMED_ROWS => Some(format!("{what}: {named}.")),
        count => Some(format!("{what}: {count} rows, first {named}.")),
    }
}
