//! Sheets as text for a model to read.

use super::{
    super::{
        Document,
        markdown::{Gap, Markdown},
    },
    layout,
    sheet::{Book, Sheet},
};

pub fn document(book: Book) -> Document {
    let mut out = Markdown::default();
    for sheet in &book.sheets {
        out.heading(2, |out| out.words(&sheet.name));
        write_sheet(&mut out, sheet);
    }
    Document {
        caveats: book.caveats,
        is_partial: book.is_partial,
        ..Document::of_text(out.finish())
    }
}

/// What stands above the table is plain text, so that its first row names the columns.
fn write_sheet(out: &mut Markdown, sheet: &Sheet) {
    let start = layout::start(sheet);
    let first_row = start.names.unwrap_or(start.data);
    let mut notes: Vec<_> = sheet.notes.iter().collect();
    notes.sort();
    let mut notes = notes.into_iter().peekable();
    let height = sheet.notes.keys().map(|(row, _)| row + 1).max();
    for row in 0..sheet.rows.len().max(height.unwrap_or(0)) {
        let cells = sheet.rows.get(row).into_iter().flatten();
        let mut cells: Vec<String> = cells.map(ToString::to_string).collect();
        while let Some(((_, column), note)) = notes.next_if(|((at, _), _)| *at == row) {
            cells.resize(cells.len().max(column + 1), String::new());
            cells[*column] = format!("{} [{note}]", cells[*column]);
        }
        if row < first_row {
            cells.dedup();
            out.block(Gap::Line, "", |out| out.words(&cells.join(" ")));
        } else {
            out.row(&cells);
        }
    }
}
