//! The headers, footers and comments of a Word or OpenDocument file, which anydoc passes over. A
//! letter's sender and an invoice's bank account stand there.

use itertools::Itertools;

use super::package::{self, Node, Package};

/// Each text once, after a word on what it is.
pub fn read(bytes: &[u8]) -> Vec<String> {
    let Some(mut package) = Package::open(bytes) else {
        return Vec::new();
    };
    let parts = package.0.file_names().filter(|name| may_hold_margins(name));
    let parts = parts.map(str::to_owned).collect_vec();
    let margins = parts
        .iter()
        .flat_map(|part| margins_in(&package.part(part)));
    margins.unique().collect()
}

fn may_hold_margins(part: &str) -> bool {
    let of_word = ["word/header", "word/footer", "word/comments.xml"];
    of_word.iter().any(|start| part.starts_with(start))
        || matches!(part, "styles.xml" | "content.xml")
}

fn kind(element: &str) -> Option<&'static str> {
    match element {
        "hdr" | "header" | "header-first" | "header-left" => Some("Header"),
        "ftr" | "footer" | "footer-first" | "footer-left" => Some("Footer"),
        "comment" | "annotation" => Some("Comment"),
        _ => None,
    }
}

fn margins_in(xml: &str) -> Vec<String> {
    let mut found = Vec::new();
    let mut nodes = package::nodes(xml);
    while let Some(node) = nodes.next() {
        if let Node::Open(tag) = node
            && let Some(kind) = kind(tag.name())
        {
            let words = package::words(&mut nodes);
            found.extend((!words.is_empty()).then(|| format!("{kind}: {words}")));
        }
    }
    found
}
