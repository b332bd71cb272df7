//! RSS, Atom and JSON feeds.

use feed_rs::{
    model::{Entry, Feed, Text},
    parser,
};

use super::{
    Document, html,
    markdown::{Gap, Markdown},
};

/// A longer list of headlines goes without links, so that a small window still holds all of it.
const MAX_LINKED_HEADLINES_BYTES: usize = 3000;

/// One entry of a feed.
struct Story {
    headline: String,
    /// Empty if it has none, as are the others.
    link: String,
    date: String,
    text: String,
}

/// What looked like a feed and is none stays as it is.
pub fn read(source: &str, url: Option<&str>) -> Document {
    let parser = parser::Builder::new().base_uri(url).build();
    match parser.parse(without_declaration(source).as_bytes()) {
        Ok(feed) if !feed.entries.is_empty() => Document {
            from_markup: true,
            ..Document::of_text(write(&feed))
        },
        _ => Document::of_text(source.to_owned()),
    }
}

/// The text is UTF-8 by now, whatever its declaration says.
fn without_declaration(source: &str) -> &str {
    let source = source.trim_start();
    match source.split_once("?>") {
        Some((_, rest)) if source.starts_with("<?xml") => rest,
        _ => source,
    }
}

/// All headlines come first, since a model may be shown only the start.
fn write(feed: &Feed) -> String {
    let stories: Vec<Story> = feed.entries.iter().map(Story::of).collect();
    let mut out = Markdown::default();
    out.heading(1, |out| out.words(&plain(feed.title.as_ref())));

    let linked_length = |story: &Story| story.headline.len() + story.link.len();
    let has_room = stories.iter().map(linked_length).sum::<usize>() <= MAX_LINKED_HEADLINES_BYTES;
    for story in &stories {
        let link = if has_room { story.link.as_str() } else { "" };
        out.list_item("-", |out| out.words(&format!("{} {link}", story.headline)));
    }
    for story in &stories {
        out.heading(2, |out| out.words(&story.headline));
        out.words(&format!("{} {}", story.date, story.link));
        out.block(Gap::Line, "", |out| out.verbatim(&story.text));
    }
    out.finish()
}

impl Story {
    fn of(entry: &Entry) -> Self {
        let mut links = entry.links.iter();
        let page = links.find(|link| link.rel.as_deref().is_none_or(|rel| rel == "alternate"));
        let link = page.or(entry.links.first()).map(|link| link.href.clone());
        let date = entry.published.or(entry.updated);
        let date = date.map(|date| date.format("%Y-%m-%d %H:%M UTC").to_string());

        let content = entry.content.as_ref();
        let body = content.and_then(|content| content.body.as_deref());
        let of_media = entry
            .media
            .iter()
            .find_map(|media| media.description.as_ref());
        let summary = entry.summary.as_ref().or(of_media);
        let summary = summary.map(|summary| summary.content.as_str());
        Self {
            headline: plain(entry.title.as_ref()),
            link: link.unwrap_or_default(),
            date: date.unwrap_or_default(),
            text: html::fragment(body.or(summary).unwrap_or_default()),
        }
    }
}

fn plain(text: Option<&Text>) -> String {
    match text {
        Some(text) if text.content_type.as_str().contains("html") => html::fragment(&text.content),
        Some(text) => text.content.clone(),
        None => String::new(),
    }
}
