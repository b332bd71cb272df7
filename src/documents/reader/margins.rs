//! The headers, footers and comments of a Word or OpenDocument file, which anydoc passes over. A
//! letter's sender and an invoice's bank account stand there.

use std::io::{BufReader, Cursor, Read};

use itertools::Itertools;
use quick_xml::{Reader, escape, events::Event};
use zip::ZipArchive;

use crate::util::text;

/// Each text once, after a word on what it is.
pub fn read(bytes: &[u8]) -> Vec<String> {
    let Ok(mut archive) = ZipArchive::new(Cursor::new(bytes)) else {
        return Vec::new();
    };
    let mut found = Vec::new();
    for index in 0..archive.len() {
        if let Ok(entry) = archive.by_index(index)
            && may_hold_margins(entry.name())
        {
            found.extend(margins_in(entry));
        }
    }
    found.into_iter().unique().collect()
}

fn may_hold_margins(entry: &str) -> bool {
    let of_word = ["word/header", "word/footer", "word/comments.xml"];
    of_word.iter().any(|start| entry.starts_with(start))
        || matches!(entry, "styles.xml" | "content.xml")
}

fn kind(element: &[u8]) -> Option<&'static str> {
    match element {
        b"hdr" | b"header" | b"header-first" | b"header-left" => Some("Header"),
        b"ftr" | b"footer" | b"footer-first" | b"footer-left" => Some("Footer"),
        b"comment" | b"annotation" => Some("Comment"),
        _ => None,
    }
}

fn margins_in(xml: impl Read) -> Vec<String> {
    let mut reader = Reader::from_reader(BufReader::new(xml));
    let mut buffer = Vec::new();
    let mut open_elements: Vec<Vec<u8>> = Vec::new();
    let mut words = String::new();
    let mut found = Vec::new();
    loop {
        buffer.clear();
        // Other elements hold positions, field codes and dates.
        let innermost = open_elements.last().map(Vec::as_slice);
        let is_in_words = matches!(innermost, Some(b"t" | b"p" | b"span" | b"a"));
        match reader.read_event_into(&mut buffer) {
            Ok(Event::Start(element)) => {
                let name = element.local_name().as_ref().to_vec();
                if kind(&name).is_some() {
                    words.clear();
                }
                open_elements.push(name);
            }
            Ok(Event::End(_)) => {
                let name = open_elements.pop().unwrap_or_default();
                if let Some(kind) = kind(&name)
                    && !words.trim().is_empty()
                {
                    found.push(format!("{kind}: {}", text::one_line(&words)));
                } else if name == b"p" {
                    words.push(' ');
                }
            }
            Ok(Event::Empty(element)) => {
                if matches!(
                    element.local_name().as_ref(),
                    b"tab" | b"br" | b"s" | b"line-break"
                ) {
                    words.push(' ');
                }
            }
            Ok(Event::Text(text)) if is_in_words => words += &text.decode().unwrap_or_default(),
            Ok(Event::GeneralRef(name)) if is_in_words => {
                let entity = format!("&{};", name.decode().unwrap_or_default());
                words += &escape::unescape(&entity).unwrap_or_default();
            }
            Ok(Event::Eof) | Err(_) => return found,
            Ok(_) => {}
        }
    }
}
