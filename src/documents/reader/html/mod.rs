//! A web page as Markdown: its main part first, and without its menus and scripts.

mod clutter;
mod elements;

use std::iter;

use dom_query::NodeRef;
use html5ever::{ParseOpts, tendril::TendrilSink};
use url::Url;

use self::elements::Writer;
use super::{
    Document, ReadError,
    markdown::{Gap, Markdown},
};

/// The time that parsing takes grows with the square of the nesting.
const MAX_DEPTH: usize = 2000;
/// The depth is looked at after each piece of this size.
const PIECE_BYTES: usize = 8 << 10;
const NEVER_SHOWN: &str = "script, style, noscript, svg, iframe, template, head, noembed, noframes";

pub fn read(html: &str, url: Option<&str>) -> Result<Document, ReadError> {
    let page = parse(html)?;
    let title = page.select_single("head > title").text();
    let base = base_url(&page, url);
    page.select(NEVER_SHOWN).remove();
    clutter::remove(&page);

    let writer = Writer { base };
    let mut out = Markdown::default();
    if !page.select_single("h1").exists() {
        out.heading(1, |out| out.words(&title));
    }
    // A model may be shown only the start.
    if let Some(main) = page.select_single("main, [role=main]").nodes().first() {
        writer.write(&mut out, main);
        out.gap(Gap::Paragraph);
        main.remove_from_parent();
    }
    writer.write(&mut out, &page.root());
    let text = out.finish();
    if text.is_empty() && url.is_none() {
        // A file without words is a template or a program, and its source is what it says.
        return Ok(Document::of_text(html.to_owned()));
    }
    Ok(Document {
        from_markup: true,
        ..Document::of_text(text)
    })
}

/// All the text of a piece of HTML.
pub fn fragment(html: &str) -> String {
    let Ok(page) = parse(html) else {
        return html.to_owned();
    };
    page.select(NEVER_SHOWN).remove();
    let mut out = Markdown::default();
    Writer { base: None }.write(&mut out, &page.root());
    out.finish()
}

fn parse(html: &str) -> Result<dom_query::Document, ReadError> {
    let mut parser =
        html5ever::parse_document(dom_query::Document::default(), ParseOpts::default());
    let mut rest = html;
    while !rest.is_empty() {
        let (piece, after) = rest.split_at(rest.floor_char_boundary(PIECE_BYTES));
        parser.process(piece.into());
        let so_far = &parser.tokenizer.sink.sink;
        let open_elements = iter::successors(Some(so_far.root()), NodeRef::last_child);
        if open_elements.count() > MAX_DEPTH {
            return Err(ReadError::TooComplex);
        }
        rest = after;
    }
    Ok(parser.finish())
}

fn base_url(page: &dom_query::Document, url: Option<&str>) -> Option<Url> {
    let url = Url::parse(url?).ok()?;
    match page.select_single("base[href]").attr("href") {
        Some(base) => url.join(&base).ok(),
        None => Some(url),
    }
}
