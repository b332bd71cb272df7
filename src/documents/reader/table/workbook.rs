//! The true values of an Excel or OpenDocument workbook, whatever it hides, filters or colours.

use std::io::Cursor;

use anydoc::Format;
use calamine::{
    Data, Dimensions, ExcelDateTime, Ods, Reader, SheetType, SheetVisible, Sheets, Style, Xls,
    Xlsb, Xlsx,
};
use itertools::Itertools;

use super::{
    super::{ReadError, package::Package},
    extras::{self, Extras},
    numbers::CURRENCY_SIGNS,
    sheet::{Book, Cell, Sheet, address},
};

const MAX_NAMED_CELLS: usize = 3;

type Workbook<'a> = Sheets<Cursor<&'a [u8]>>;
type Failure = calamine::Error;

pub fn read(bytes: &[u8], format: Format) -> Result<Book, ReadError> {
    let mut package = Package::open(bytes);
    let opened = open(bytes, format, package.as_ref());
    let mut workbook = opened.map_err(|_| why_unopened(bytes, format))?;
    let mut book = Book::default();
    for listed in workbook.sheets_metadata().to_vec() {
        let name = &listed.name;
        if listed.typ != SheetType::WorkSheet {
            continue;
        }
        if listed.visible != SheetVisible::Visible {
            book.is_partial = true;
            book.caveats
                .push(format!("The hidden sheet {name} is left out."));
            continue;
        }
        match read_sheet(&mut workbook, package.as_mut(), name, &mut book.caveats) {
            Ok(sheet) if sheet.rows.is_empty() => {}
            Ok(sheet) => book.sheets.push(sheet),
            Err(_) if workbook.sheet_names().len() == 1 => return Err(ReadError::Damaged),
            Err(_) => {
                book.is_partial = true;
                book.caveats
                    .push(format!("The sheet {name} is damaged, and left out."));
            }
        }
    }
    Ok(book)
}

fn open<'a>(
    bytes: &'a [u8],
    format: Format,
    package: Option<&Package>,
) -> Result<Workbook<'a>, Failure> {
    let file = Cursor::new(bytes);
    Ok(match package {
        None => Sheets::Xls(Xls::new(file)?),
        Some(_) if format == Format::Ods => Sheets::Ods(Ods::new(file)?),
        Some(package) if package.0.index_for_name("xl/workbook.bin").is_some() => {
            Sheets::Xlsb(Xlsb::new(file)?)
        }
        Some(_) => Sheets::Xlsx(Xlsx::new(file)?),
    })
}

/// anydoc knows each format's way of being encrypted.
fn why_unopened(bytes: &[u8], format: Format) -> ReadError {
    anydoc::to_document(bytes, format).map_or_else(ReadError::from, |_| ReadError::Damaged)
}

fn read_sheet(
    workbook: &mut Workbook,
    package: Option<&mut Package>,
    name: &str,
    caveats: &mut Vec<String>,
) -> Result<Sheet, Failure> {
    let mut extras = match (&mut *workbook, package) {
        (Sheets::Xlsx(_), Some(package)) => extras::of_xlsx(package, name).unwrap_or_default(),
        (Sheets::Ods(_), Some(package)) => extras::of_ods(package, name),
        (Sheets::Xls(workbook), _) => Extras::merged(workbook.merge_cells_by_sheet_name(name)?),
        (Sheets::Xlsb(workbook), _) => Extras::merged(workbook.merge_cells_by_sheet_name(name)?),
        _ => Extras::default(),
    };
    let mut sheet = Sheet {
        name: name.to_owned(),
        rows: Vec::new(),
        notes: std::mem::take(&mut extras.notes),
    };
    read_cells(workbook, &mut sheet)?;
    if let (Sheets::Xlsx(workbook), true) = (&mut *workbook, extras.has_links) {
        for link in workbook.hyperlinks_by_sheet_name(name)? {
            let (row, column) = link.range.start;
            if let Some(target) = link.target {
                let note = sheet
                    .notes
                    .entry((row as usize, column as usize))
                    .or_default();
                format!("Link: {target} {note}").trim_end().clone_into(note);
            }
        }
    }

    let mut warn = |what: &str, cells: Vec<(usize, usize)>| {
        let named = cells.iter().take(MAX_NAMED_CELLS);
        let named = named.map(|(row, column)| address(*row, *column)).join(", ");
        let more = if cells.len() > MAX_NAMED_CELLS {
            " and more"
        } else {
            ""
        };
        caveats.extend((!cells.is_empty()).then(|| format!("In {name}, {named}{more}: {what}.")));
    };
    if extras.may_lack_results {
        warn(
            "a formula was saved without its result. Open the file in a spreadsheet program, and \
             save it",
            show_bare_formulas(workbook, &mut sheet)?,
        );
    }
    warn(
        "a number covers several merged cells, and is given only in the first",
        spread_merged(&mut sheet, &extras.merged),
    );
    Ok(sheet)
}

fn read_cells(workbook: &mut Workbook, sheet: &mut Sheet) -> Result<(), Failure> {
    // Only this kind is read cell by cell, which takes far less memory, and with its formats.
    if let Sheets::Xlsx(workbook) = workbook {
        let mut cells = workbook.worksheet_cells_reader(&sheet.name)?;
        let looks = cells.styles().iter().map(Look::of).collect_vec();
        while let Some((cell, style)) = cells.next_cell_with_style_id()? {
            let (row, column) = cell.get_position();
            let look = looks.get(style).copied().unwrap_or_default();
            let value = value(cell.get_value().clone().into(), look);
            sheet.set(row as usize, column as usize, value);
        }
        return Ok(());
    }
    let range = workbook.worksheet_range(&sheet.name)?;
    let (top, left) = range.start().unwrap_or_default();
    for (row, column, data) in range.used_cells() {
        let value = value(data.clone(), Look::default());
        sheet.set(top as usize + row, left as usize + column, value);
    }
    Ok(())
}

/// What a number's format adds to its meaning.
#[derive(Clone, Copy, Default)]
struct Look {
    sign: Option<char>,
    /// It is a code of this many digits, such as a postcode.
    digits: Option<usize>,
}

impl Look {
    fn of(style: &Style) -> Self {
        let format = style.number_format.as_ref();
        // `[$€-407]` is a euro sign, and `[$-407]` only a language.
        let code = format.map_or(String::new(), |it| it.format_code.replace("[$", "["));
        let is_percentage = code.contains("0%") || code.contains("0 %");
        let currency = code.chars().find(|c| CURRENCY_SIGNS.contains(*c));
        Self {
            sign: if is_percentage { Some('%') } else { currency },
            digits: (code.len() > 1 && code.bytes().all(|c| c == b'0')).then_some(code.len()),
        }
    }
}

#[expect(clippy::cast_precision_loss, reason = "a workbook holds no more")]
fn value(data: Data, look: Look) -> Cell {
    match (data, look.digits) {
        (Data::Float(number), Some(digits)) => Cell::Text(format!("{number:0digits$}")),
        (Data::Float(number), None) => Cell::Number(number, look.sign),
        (Data::Int(number), _) => value(Data::Float(number as f64), look),
        (Data::DateTime(time), _) => Cell::Text(as_iso(&time)),
        (Data::DateTimeIso(time), _) => Cell::Text(time.replace("T00:00:00", "").replace('T', " ")),
        (Data::DurationIso(length), _) => match length.parse::<jiff::SignedDuration>() {
            Ok(length) => Cell::Text(as_clock(length.as_secs_f64())),
            Err(_) => Cell::Text(length),
        },
        (Data::String(text), _) => Cell::text(&text),
        (other, _) => Cell::text(&other.to_string()),
    }
}

fn as_iso(time: &ExcelDateTime) -> String {
    if time.is_duration() || time.as_f64() < 1.0 {
        return as_clock(time.as_f64() * 86_400.0);
    }
    let (year, month, day, hour, minute, second, _) = time.to_ymd_hms_milli();
    let date = format!("{year:04}-{month:02}-{day:02}");
    match (hour, minute, second) {
        (0, 0, 0) => date,
        _ => format!("{date} {hour:02}:{minute:02}:{second:02}"),
    }
}

fn as_clock(seconds: f64) -> String {
    let sign = if seconds < 0.0 { "-" } else { "" };
    let seconds = seconds.abs().round();
    let hours = (seconds / 3600.0).floor();
    let minutes = (seconds % 3600.0 / 60.0).floor();
    format!("{sign}{hours:02}:{minutes:02}:{:02}", seconds % 60.0)
}

/// Puts each formula that has no result into its cell, and returns where.
fn show_bare_formulas(
    workbook: &mut Workbook,
    sheet: &mut Sheet,
) -> Result<Vec<(usize, usize)>, Failure> {
    let formulas = workbook.worksheet_formula(&sheet.name)?;
    let (top, left) = formulas.start().unwrap_or_default();
    let mut bare = Vec::new();
    for (row, column, formula) in formulas.used_cells() {
        let (row, column) = (top as usize + row, left as usize + column);
        if sheet.cell(row, column).is_empty() {
            sheet.set(row, column, Cell::Text(format!("={formula}")));
            bare.push((row, column));
        }
    }
    Ok(bare)
}

/// Repeats a text in each cell that it covers. A number would then be summed twice, so those that
/// cover several rows are returned.
fn spread_merged(sheet: &mut Sheet, areas: &[Dimensions]) -> Vec<(usize, usize)> {
    let height = sheet.rows.len();
    let width = sheet.rows.iter().map(Vec::len).max().unwrap_or(0);
    let mut numbers = Vec::new();
    for Dimensions { start, end } in areas {
        let (top, left) = (start.0 as usize, start.1 as usize);
        let rows = top..height.min(end.0 as usize + 1);
        let columns = left..width.min(end.1 as usize + 1);
        match sheet.cell(top, left).clone() {
            text @ Cell::Text(_) => {
                for (row, column) in rows.cartesian_product(columns) {
                    sheet.set(row, column, text.clone());
                }
            }
            Cell::Number(..) if rows.len() > 1 => numbers.push((top, left)),
            _ => {}
        }
    }
    numbers
}
