//! Word numbers a paragraph at the level that its style names. anydoc knows the level only if the
//! list names the style in turn, or if the paragraph names the level. So the paragraphs are made to.

use std::{
    collections::HashMap,
    io::{Cursor, Write},
    iter,
};

use regex::{Captures, Regex};
use zip::{CompressionMethod, ZipWriter, write::SimpleFileOptions};

use super::package::{self, Node, Package};

const BODY: &str = "word/document.xml";
/// Ends a circle of styles.
const MAX_ANCESTORS: usize = 10;

/// What a style says of its numbering.
#[derive(Default)]
struct Style {
    level: Option<u8>,
    based_on: Option<String>,
}

/// The same Word file, with the level in each numbered paragraph. None if it needs no change.
pub fn with_levels(bytes: &[u8]) -> Option<Vec<u8>> {
    let mut package = Package::open(bytes)?;
    let levels = unbound_levels(&mut package);
    if levels.is_empty() {
        return None;
    }
    let properties = Regex::new(r"(?s)<(\w+):pPr>(.*?)</\w+:pPr>").expect("valid");
    let body = package.part(BODY);
    let body = properties.replace_all(&body, |found: &Captures| {
        let (whole, [w, inner]) = found.extract();
        let style = package::tags(inner, "pStyle").find_map(|tag| tag.get("val"));
        match style.and_then(|style| levels.get(&style)) {
            Some(level) if !inner.contains(":numPr") => format!(
                "<{w}:pPr><{w}:numPr><{w}:ilvl {w}:val='{level}'/></{w}:numPr>{inner}</{w}:pPr>"
            ),
            _ => whole.to_owned(),
        }
    });

    let mut changed = ZipWriter::new(Cursor::new(Vec::new()));
    for index in 0..package.0.len() {
        let entry = package.0.by_index_raw(index).ok()?;
        if entry.name() != BODY {
            changed.raw_copy_file(entry).ok()?;
        }
    }
    let stored = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    changed.start_file(BODY, stored).ok()?;
    changed.write_all(body.as_bytes()).ok()?;
    Some(changed.finish().ok()?.into_inner())
}

/// The level of each style that no list names, unless it is the first.
fn unbound_levels(package: &mut Package) -> HashMap<String, u8> {
    let styles = styles(&package.part("word/styles.xml"));
    let level_of = |style| {
        let parent = |style: &&Style| styles.get(style.based_on.as_ref()?);
        let mut lineage = iter::successors(Some(style), parent).take(MAX_ANCESTORS);
        lineage.find_map(|style| style.level)
    };
    let mut levels = HashMap::new();
    for (id, style) in &styles {
        if let Some(level @ 1..) = level_of(style) {
            levels.insert(id.clone(), level);
        }
    }
    for bound in package::tags(&package.part("word/numbering.xml"), "pStyle") {
        levels.remove(&bound.get("val").unwrap_or_default());
    }
    levels
}

fn styles(xml: &str) -> HashMap<String, Style> {
    let mut styles: Vec<(String, Style)> = Vec::new();
    for node in package::nodes(xml) {
        let Node::Open(tag) = node else { continue };
        match (tag.name(), styles.last_mut()) {
            ("style", _) => styles.push((tag.get("styleId").unwrap_or_default(), Style::default())),
            ("basedOn", Some((_, style))) => style.based_on = tag.get("val"),
            ("numPr", Some((_, style))) => style.level = Some(0),
            ("ilvl", Some((_, style))) => {
                style.level = tag.get("val").and_then(|it| it.parse().ok());
            }
            _ => {}
        }
    }
    styles.into_iter().collect()
}
