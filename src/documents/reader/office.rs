//! Texts, spreadsheets and slides from office programs, and books.

use std::sync::atomic::{AtomicBool, Ordering};

use anydoc::{
    Format,
    model::{Block, CellSlot, Inline, LinkTarget, List, Table, checkbox_text},
};
use regex::bytes::Regex;

use super::{
    Document, ReadError, margins,
    markdown::{Gap, Markdown},
    numbering,
    table::{workbook, written},
};

const PARTLY_DAMAGED: &str = "Parts of this file are damaged, so some text may be missing.";
/// What anydoc misreads without a warning, each with the pattern that gives it away.
const DOUBTFUL_RTF: [(&str, &str); 2] = [
    (
        "Text in tables within tables may be missing or out of order.",
        r"\\nestcell",
    ),
    ("Text in a character style may be missing.", r"\w\\\*\\cs\d"),
];

/// anydoc passes over a sheet, slide or chapter that it cannot read, and says so only in its log.
struct Warnings(AtomicBool);

static WARNINGS: Warnings = Warnings(AtomicBool::new(false));

impl log::Log for Warnings {
    fn enabled(&self, metadata: &log::Metadata) -> bool {
        metadata.target().starts_with("anydoc")
    }

    fn log(&self, record: &log::Record) {
        if self.enabled(record.metadata()) {
            self.0.store(true, Ordering::Relaxed);
        }
    }

    fn flush(&self) {}
}

/// None if it is no office file.
pub fn format(bytes: &[u8], extension: &str) -> Option<Format> {
    let format = Format::from_bytes(bytes).or(Format::from_extension(extension));
    format.filter(|format| !matches!(format, Format::Csv | Format::Pdf))
}

/// It takes the process's logger, so it is only for the child.
pub fn read(bytes: &[u8], extension: &str) -> Result<Document, ReadError> {
    log::set_logger(&WARNINGS).map_err(ReadError::unavailable)?;
    log::set_max_level(log::LevelFilter::Warn);

    let format = format(bytes, extension).ok_or(ReadError::Unsupported)?;
    if matches!(format, Format::Excel | Format::Ods) {
        return Ok(written::document(workbook::read(bytes, format)?));
    }
    let levelled = (format == Format::Docx).then(|| numbering::with_levels(bytes));
    let parsed = anydoc::to_document(levelled.flatten().as_deref().unwrap_or(bytes), format)?;

    let mut out = Markdown::default();
    write_blocks(&mut out, &parsed.blocks, Gap::Paragraph);
    for note in &parsed.notes {
        out.block(Gap::Paragraph, &format!("[^{}]: ", note.id), |out| {
            write_blocks(out, &note.blocks, Gap::Line);
        });
    }
    if matches!(format, Format::Docx | Format::Odt) {
        for margin in margins::read(bytes) {
            out.block(Gap::Paragraph, "", |out| out.words(&margin));
        }
    }
    let mut document = Document::of_text(out.finish());
    if WARNINGS.0.load(Ordering::Relaxed) {
        document.is_partial = true;
        document.caveats.push(PARTLY_DAMAGED.to_owned());
    }
    if format == Format::Rtf {
        for (what, pattern) in DOUBTFUL_RTF {
            let sign = Regex::new(pattern).expect("valid");
            document
                .caveats
                .extend(sign.is_match(bytes).then(|| what.to_owned()));
        }
    }
    Ok(document)
}

fn write_blocks(out: &mut Markdown, blocks: &[Block], gap: Gap) {
    for block in blocks {
        out.block(gap, "", |out| write_block(out, block));
    }
}

fn write_block(out: &mut Markdown, block: &Block) {
    match block {
        Block::Heading { level, content, .. } => {
            out.heading(usize::from(*level), |out| write_inlines(out, content));
        }
        Block::Paragraph(content) => write_inlines(out, content),
        Block::List(list) => write_list(out, list),
        Block::Table(table) => write_table(out, table),
        Block::BlockQuote(blocks) => out.wrap("> ", "", |out| write_blocks(out, blocks, Gap::Line)),
        Block::CodeBlock { text, .. } => out.code(text),
        Block::Math(formula) => out.wrap("$$", "$$", |out| out.words(formula)),
        Block::Rule => {}
    }
}

fn write_list(out: &mut Markdown, list: &List) {
    for (item, position) in list.items.iter().zip(0..) {
        let marker = match &item.marker_label {
            Some(label) => label.clone(),
            None => list.marker.label(list.start.saturating_add(position)),
        };
        out.list_item(&marker, |out| write_blocks(out, &item.blocks, Gap::Line));
    }
}

fn write_table(out: &mut Markdown, table: &Table) {
    let cell_text = |slot: &CellSlot| match slot {
        CellSlot::Origin(cell) => {
            Markdown::one_line(|out| write_blocks(out, &cell.blocks, Gap::Line))
        }
        CellSlot::Covered { .. } => String::new(),
    };
    for row in &table.grid {
        let cells: Vec<String> = row.iter().map(cell_text).collect();
        out.row(&cells);
    }
}

fn write_inlines(out: &mut Markdown, inlines: &[Inline]) {
    for inline in inlines {
        match inline {
            // Of all styles, only this one changes what the text says.
            Inline::Text { text, style } if style.strike => {
                out.wrap("~~", "~~", |out| out.words(text));
            }
            Inline::Text { text, .. } => out.words(text),
            Inline::Link {
                content,
                target: LinkTarget::External(url),
            } => out.link(url, |out| write_inlines(out, content)),
            Inline::Link { content, .. } => write_inlines(out, content),
            Inline::Image { alt, .. } => out.wrap("[Image: ", "]", |out| out.words(alt)),
            Inline::NoteRef(id) => out.verbatim(&format!("[^{id}]")),
            Inline::LineBreak => out.gap(Gap::Line),
            Inline::Math(formula) => out.wrap("$", "$", |out| out.words(formula)),
            Inline::Checkbox(is_checked) => out.verbatim(checkbox_text(*is_checked)),
            Inline::Anchor(_) => {}
        }
    }
}
