//! A file's sheets as a SQLite database in memory.

use std::cmp::Reverse;

use anydoc::Format;
use itertools::Itertools;
use rusqlite::{Connection, MAIN_DB, Result, params_from_iter, types::ValueRef};

use super::{
    super::{ReadError, format, office},
    columns::Reading,
    delimited,
    numbers::DecimalMark,
    records::{self, Records},
    shape::{Column, Kind, Shape, Table, sql_name},
    sheet::{Book, Cell},
    workbook,
};
use crate::util::text;

const FIRST_TABLE: &str = "data";
const SHOWN_ROWS: usize = 3;
/// A column with more values than this does not list them.
const MAX_VALUES: usize = 20;

/// The shape of the tables, and the bytes of their database.
pub fn build(file: Vec<u8>, extension: &str) -> Result<(Shape, Vec<u8>), ReadError> {
    let book = open(&file, extension)?;
    drop(file);
    let mark = if book.suggests_decimal_comma {
        DecimalMark::Comma
    } else {
        DecimalMark::Point
    };
    let mut database = Connection::open_in_memory().map_err(ReadError::unavailable)?;
    // On large pages a text lies in one piece, so a secret in it can be found and overwritten.
    let paged = database.pragma_update(None, "page_size", 65536);
    paged.map_err(ReadError::unavailable)?;
    let mut names = vec![FIRST_TABLE.to_owned()];
    let mut tables = Vec::new();
    for sheet in book.sheets {
        let records = records::of(&sheet, mark);
        if records.columns.is_empty() {
            continue;
        }
        let is_first = tables.is_empty();
        let is_nameless = sheet.name.is_empty() || sheet.name.eq_ignore_ascii_case(FIRST_TABLE);
        let own_name = records::unused(&sheet.name, names.iter());
        names.push(own_name.clone());
        drop(sheet);
        let table = if is_first {
            describe(
                &records,
                FIRST_TABLE.to_owned(),
                (!is_nameless).then_some(own_name),
            )
        } else {
            describe(&records, own_name, None)
        };
        // SQLite takes up to 2,000 columns.
        insert(&mut database, &table, &records).map_err(|_| ReadError::TooComplex)?;
        tables.push(table);
    }
    if tables.is_empty() {
        return Err(ReadError::NoTable);
    }
    let bytes = database
        .serialize(MAIN_DB)
        .map_err(ReadError::unavailable)?;
    let caveats = book.caveats;
    Ok((Shape { tables, caveats }, bytes.to_vec()))
}

/// Banks often give a text file the extension of a workbook.
fn open(file: &[u8], extension: &str) -> Result<Book, ReadError> {
    if format::is_document(file) {
        return match office::format(file, extension) {
            Some(format @ (Format::Excel | Format::Ods)) => workbook::read(file, format),
            _ => Err(ReadError::NoTable),
        };
    }
    let text = text::decode(file).filter(|text| !text.trim_start().starts_with(['<', '{']));
    Ok(delimited::read(&text.ok_or(ReadError::NoTable)?))
}

fn insert(database: &mut Connection, table: &Table, records: &Records) -> Result<()> {
    // Every number is REAL, since SQL drops the remainder when it divides integers.
    let declare = |column: &Column| match column.kind {
        Kind::Number => format!("{} REAL", sql_name(&column.name)),
        _ => format!("{} TEXT COLLATE NOCASE", sql_name(&column.name)),
    };
    let name = sql_name(&table.name);
    let columns = table.columns.iter().map(declare).join(", ");
    let transaction = database.transaction()?;
    transaction.execute(&format!("CREATE TABLE {name} ({columns})"), [])?;
    if let Some(alias) = table.alias.as_deref().map(sql_name) {
        transaction.execute(&format!("CREATE VIEW {alias} AS SELECT * FROM {name}"), [])?;
    }
    let places = table.columns.iter().map(|_| "?").join(", ");
    let mut statement = transaction.prepare(&format!("INSERT INTO {name} VALUES ({places})"))?;
    for row in 0..table.rows {
        let values = records.columns.iter().map(|(_, it)| match &it.values[row] {
            Cell::Empty => ValueRef::Null,
            Cell::Text(text) => ValueRef::Text(text.as_bytes()),
            Cell::Number(number, _) => ValueRef::Real(*number),
        });
        statement.execute(params_from_iter(values))?;
    }
    drop(statement);
    transaction.commit()
}

fn describe(records: &Records, name: String, alias: Option<String>) -> Table {
    let columns = &records.columns;
    let rows = columns[0].1.values.len();
    let row = |row: usize| {
        columns
            .iter()
            .map(|(_, it)| it.values[row].to_string())
            .collect()
    };
    Table {
        name,
        alias,
        rows,
        columns: columns
            .iter()
            .map(|(name, it)| describe_column(name, it))
            .collect(),
        first_rows: (0..rows.min(SHOWN_ROWS)).map(row).collect(),
        remarks: records.remarks.clone(),
    }
}

fn describe_column(name: &str, reading: &Reading) -> Column {
    let given = reading.values.iter().filter(|cell| !cell.is_empty());
    let range = given.minmax_by(|one, other| match (one, other) {
        (Cell::Number(one, _), Cell::Number(other, _)) => one.total_cmp(other),
        (Cell::Text(one), Cell::Text(other)) => one.cmp(other),
        _ => std::cmp::Ordering::Equal,
    });
    let is_text = reading.kind == Kind::Text;
    let range = range.into_option().filter(|_| !is_text);
    let sentence = |doubt| format!("The column {} {doubt}.", sql_name(name));
    Column {
        name: name.to_owned(),
        kind: reading.kind,
        unit: reading.unit.clone(),
        values: if is_text {
            few_values(&reading.values)
        } else {
            Vec::new()
        },
        range: range.map(|(least, greatest)| (least.to_string(), greatest.to_string())),
        doubts: reading.doubts.iter().map(sentence).collect(),
    }
}

fn few_values(cells: &[Cell]) -> Vec<String> {
    let mut counts: Vec<(&String, usize)> = Vec::new();
    for cell in cells {
        let Cell::Text(text) = cell else { continue };
        match counts
            .iter()
            .position(|(it, _)| it.eq_ignore_ascii_case(text))
        {
            Some(known) => counts[known].1 += 1,
            None if counts.len() == MAX_VALUES => return Vec::new(),
            None => counts.push((text, 1)),
        }
    }
    counts.sort_by_key(|(_, count)| Reverse(*count));
    counts.into_iter().map(|(text, _)| text.clone()).collect()
}
