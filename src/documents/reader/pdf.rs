//! A PDF, page by page.

use itertools::Itertools;
use pdf_inspector::{
    OCR_REASON_INVISIBLE_TEXT_LAYER, OCR_REASON_SCANNED, OCR_REASON_SUSPECTED_GARBLED_TEXT,
    PageMarkdown, PdfError,
};
use regex::Regex;

use super::{Document, Page, ReadError};

/// In points, and larger than any page.
const WHOLE_PAGE: [f32; 4] = [-20_000.0, -20_000.0, 20_000.0, 20_000.0];
const MAX_NAMED_PAGES: usize = 20;

pub fn read(bytes: &[u8]) -> Result<Document, ReadError> {
    let mut pages = pdf_inspector::extract_pages_markdown_mem(bytes, None)?.pages;
    if pages.is_empty() {
        return Err(ReadError::Damaged);
    }
    add_withheld_text(bytes, &mut pages)?;

    let (unread, read): (Vec<_>, Vec<_>) = pages.iter().partition(|page| page.markdown.is_empty());
    if read.is_empty() {
        let is_garbled = |page| has_reason(page, OCR_REASON_SUSPECTED_GARBLED_TEXT);
        if pages.iter().any(is_garbled) {
            return Err(ReadError::Garbled);
        }
        return Err(ReadError::Scanned);
    }
    let mut pictured = read.clone();
    pictured.retain(|page| {
        has_reason(page, OCR_REASON_SCANNED) || has_reason(page, OCR_REASON_INVISIBLE_TEXT_LAYER)
    });
    let caveats = [
        caveat("Scanned, blank or unreadable, and so left out", &unread),
        caveat(
            "Scanned or mostly a picture, so text may be missing",
            &pictured,
        ),
    ];
    let as_page = |page: &PageMarkdown| Page {
        number: Some(page.page + 1),
        text: page.markdown.trim().to_owned(),
    };
    Ok(Document {
        pages: read.into_iter().map(as_page).collect(),
        caveats: caveats.into_iter().flatten().collect(),
        from_markup: false,
    })
}

/// The library withholds the text of a page that it would rather have OCR read: a letter on a
/// printed background, or a scan to which the scanner has added its own text.
fn add_withheld_text(bytes: &[u8], pages: &mut [PageMarkdown]) -> Result<(), ReadError> {
    let mut withheld: Vec<_> = pages.iter_mut().filter(|page| page.needs_ocr).collect();
    if withheld.is_empty() {
        return Ok(());
    }
    let regions = withheld.iter().map(|page| (page.page, vec![WHOLE_PAGE]));
    let found = pdf_inspector::extract_text_in_regions_mem(bytes, &regions.collect_vec())?;
    // What the library puts in place of a picture.
    let picture = Regex::new(r"\[Image: \S+\]").expect("valid");
    for (page, found) in withheld.iter_mut().zip(found) {
        if let Some(region) = found.regions.into_iter().find(|region| !region.needs_ocr) {
            let text = picture.replace_all(&region.text, "");
            text.trim().clone_into(&mut page.markdown);
        }
    }
    Ok(())
}

fn has_reason(page: &PageMarkdown, reason: &str) -> bool {
    page.ocr_reason.as_deref() == Some(reason)
}

/// None if it is true of no page.
fn caveat(what: &str, pages: &[&PageMarkdown]) -> Option<String> {
    let mut numbers = pages.iter().take(MAX_NAMED_PAGES).map(|page| page.page + 1);
    let numbers = numbers.join(", ");
    match pages.len() {
        0 => None,
        1 => Some(format!("{what}: page {numbers}.")),
        2..=MAX_NAMED_PAGES => Some(format!("{what}: pages {numbers}.")),
        count => Some(format!("{what}: {count} pages, first {numbers}.")),
    }
}

impl From<PdfError> for ReadError {
    fn from(error: PdfError) -> Self {
        match error {
            PdfError::Encrypted => Self::Encrypted,
            _ => Self::Damaged,
        }
    }
}
