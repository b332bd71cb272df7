//! A PDF, page by page.

use std::{collections::HashSet, iter};

use itertools::Itertools;
use pdf_inspector::{
    OCR_REASON_INVISIBLE_TEXT_LAYER, OCR_REASON_SCANNED, OCR_REASON_SUSPECTED_GARBLED_TEXT,
    PageMarkdown, PdfError, RegionText,
};
use regex::Regex;
use serde::{Deserialize, Serialize};

use super::{Document, Page, ReadError};

/// In points, and larger than any page.
const WHOLE_PAGE: [f32; 4] = [-20_000.0, -20_000.0, 20_000.0, 20_000.0];
const MAX_NAMED_PAGES: usize = 20;
/// A PDF has only marks at positions, from which these cannot be put together with certainty. Each
/// has the pattern that gives it away.
const DOUBTFUL_LAYOUTS: [(&str, &str); 3] = [
    (
        "A table has merged or empty cells, so a value may be in the wrong one",
        r"(?m)^\|(?:.*\|)? *\|",
    ),
    (
        "Symbols, fractions and powers in formulas may be wrong",
        r"</sub>|[∀-∑√∫-∮⊂⊃⊆⊇\u{1D400}-\u{1D7FF}]",
    ),
    (
        "Vowel marks may be on the wrong letters",
        r"[\u{64B}-\u{652}\u{5B0}-\u{5BC}]",
    ),
];

/// What a PDF says without OCR.
#[derive(Serialize, Deserialize)]
pub struct Pdf {
    pub document: Document,
    /// The numbers of the pages that gave no text.
    pub unread: Vec<u32>,
    /// Some page has fonts that do not say which letters they draw.
    pub is_garbled: bool,
}

pub fn read(bytes: &[u8]) -> Result<Pdf, ReadError> {
    let mut pages = pdf_inspector::extract_pages_markdown_mem(bytes, None)?.pages;
    if pages.is_empty() {
        return Err(ReadError::Damaged);
    }
    complete(bytes, &mut pages)?;

    let (unread, read): (Vec<_>, Vec<_>) = pages.iter().partition(|page| page.markdown.is_empty());
    let numbers = |pages: &[&PageMarkdown]| pages.iter().map(|page| page.page + 1).collect_vec();
    let mut pictured = read.clone();
    pictured.retain(|page| {
        has_reason(page, OCR_REASON_SCANNED) || has_reason(page, OCR_REASON_INVISIBLE_TEXT_LAYER)
    });
    let is_a_picture = "Scanned or mostly a picture, so text may be missing";
    let mut caveats = vec![caveat(is_a_picture, &numbers(&pictured))];
    for (what, pattern) in DOUBTFUL_LAYOUTS {
        let sign = Regex::new(pattern).expect("valid");
        let mut doubtful = read.clone();
        doubtful.retain(|page| sign.is_match(&page.markdown));
        caveats.push(caveat(what, &numbers(&doubtful)));
    }
    let as_page = |page: &PageMarkdown| Page {
        number: Some(page.page + 1),
        text: page.markdown.trim().to_owned(),
    };
    let is_garbled = |page| has_reason(page, OCR_REASON_SUSPECTED_GARBLED_TEXT);
    Ok(Pdf {
        document: Document {
            pages: read.into_iter().map(as_page).collect(),
            caveats: caveats.into_iter().flatten().collect(),
            is_partial: !pictured.is_empty(),
            from_markup: false,
        },
        unread: numbers(&unread),
        is_garbled: pages.iter().any(is_garbled),
    })
}

/// Adds what the library leaves out of its Markdown, from each page's bare text.
fn complete(bytes: &[u8], pages: &mut [PageMarkdown]) -> Result<(), ReadError> {
    let regions = pages.iter().map(|page| (page.page, vec![WHOLE_PAGE]));
    let found = pdf_inspector::extract_text_in_regions_mem(bytes, &regions.collect_vec())?;
    // What the library puts in place of a picture.
    let picture = Regex::new(r"\[Image: \S+\]").expect("valid");
    for (page, found) in pages.iter_mut().zip(found) {
        let Some(region) = found.regions.into_iter().find(is_legible) else {
            continue;
        };
        let bare = picture.replace_all(&region.text, "");
        if page.needs_ocr {
            // A letter on a printed background, or a scan to which the scanner has added its text.
            bare.trim().clone_into(&mut page.markdown);
        } else {
            let lost = lines_with_lost_numbers(page, &bare);
            page.markdown = format!("{}\n\n{lost}", page.markdown.trim_end());
        }
    }
    Ok(())
}

/// The library also doubts a page that is mostly dots or blanks to fill in.
fn is_legible(region: &RegionText) -> bool {
    let is_filler = |c: &char| c.is_whitespace() || "._-·…".contains(*c);
    let marks = region.text.chars().filter(|c| !is_filler(c));
    let (letters, others): (Vec<char>, Vec<char>) = marks.partition(|c| c.is_alphanumeric());
    !region.needs_ocr || (region.ocr_reason.is_none() && letters.len() > others.len())
}

/// The library takes any number that stands alone for a page number, though it may be a sum, a year
/// or a door code. Such a number comes with the line before it, which says what it is.
fn lines_with_lost_numbers(page: &PageMarkdown, bare: &str) -> String {
    let page_number = (page.page + 1).to_string();
    let mut kept: HashSet<&str> = page.markdown.split(|c: char| !c.is_ascii_digit()).collect();
    kept.insert(&page_number);
    let is_lost = |word: &str| word.bytes().all(|c| c.is_ascii_digit()) && !kept.contains(word);

    let mut lost = Vec::new();
    for (before, line) in iter::once("").chain(bare.lines()).tuple_windows() {
        if line.split_whitespace().any(is_lost) {
            if is_lost(line.trim()) {
                lost.push(before);
            }
            lost.push(line);
        }
    }
    lost.into_iter().dedup().join("\n")
}

fn has_reason(page: &PageMarkdown, reason: &str) -> bool {
    page.ocr_reason.as_deref() == Some(reason)
}

/// None if it is true of no page.
pub fn caveat(what: &str, pages: &[u32]) -> Option<String> {
    let numbers = pages.iter().take(MAX_NAMED_PAGES).join(", ");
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_doubtful_layout_is_told_from_ordinary_text() {
        let doubtful = ["|Rent||900|", "x ∈ R2", "حَبيبي"];
        let ordinary = "|Rent|900|\n|---|---|\nIt is −5 °C. حبيبي";
        for ((_, pattern), text) in DOUBTFUL_LAYOUTS.iter().zip(doubtful) {
            let sign = Regex::new(pattern).unwrap();
            assert!(sign.is_match(text) && !sign.is_match(ordinary), "{text}");
        }
    }
}
