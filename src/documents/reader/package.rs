//! The XML parts of a zipped office file, for what the libraries pass over.

use std::io::{self, Cursor};

use quick_xml::{
    Reader, escape,
    events::{BytesStart, Event},
};
use zip::ZipArchive;

/// An office file that is a zip archive.
pub struct Package<'a>(pub ZipArchive<Cursor<&'a [u8]>>);

/// A piece of XML. Names are without their prefixes.
pub enum Node<'a> {
    Open(Tag<'a>),
    Close(String),
    Text(String),
}

/// The start of an element.
pub struct Tag<'a>(BytesStart<'a>);

impl<'a> Package<'a> {
    pub fn open(bytes: &'a [u8]) -> Option<Self> {
        // An old Excel file may have an archive inside it.
        let archive = ZipArchive::new(Cursor::new(bytes)).ok();
        archive.filter(|_| bytes.starts_with(b"PK")).map(Self)
    }

    /// Empty if there is no such part.
    pub fn part(&mut self, name: &str) -> String {
        let entry = self.0.by_name(name).ok();
        let text = entry.and_then(|entry| io::read_to_string(entry).ok());
        text.unwrap_or_default()
    }

    /// The name of the first part that `part` links to by a link that is wanted.
    pub fn linked(&mut self, part: &str, is_wanted: impl Fn(&Tag) -> bool) -> Option<String> {
        let (folder, file) = part.rsplit_once('/')?;
        let links = self.part(&format!("{folder}/_rels/{file}.rels"));
        let target = tags(&links, "Relationship")
            .find(is_wanted)?
            .get("Target")?;
        let folder = url::Url::parse(&format!("file:///{folder}/")).ok()?;
        Some(folder.join(&target).ok()?.path()[1..].to_owned())
    }
}

impl Tag<'_> {
    pub fn name(&self) -> &str {
        str::from_utf8(self.0.local_name().into_inner()).unwrap_or_default()
    }

    /// The value of an attribute.
    pub fn get(&self, name: &str) -> Option<String> {
        let mut attributes = self.0.attributes();
        let mut attributes = attributes.with_checks(false).flatten();
        let found = attributes.find(|it| it.key.local_name().as_ref() == name.as_bytes())?;
        let value = escape::unescape(str::from_utf8(&found.value).ok()?).ok()?;
        Some(value.into_owned())
    }
}

/// The pieces of a part, up to its end or its first fault.
pub fn nodes(xml: &str) -> impl Iterator<Item = Node<'_>> {
    let mut reader = Reader::from_str(xml);
    reader.config_mut().expand_empty_elements = true;
    std::iter::from_fn(move || {
        Some(match reader.read_event().ok()? {
            Event::Start(start) => Node::Open(Tag(start)),
            Event::End(end) => {
                Node::Close(String::from_utf8_lossy(end.local_name().as_ref()).into())
            }
            Event::Text(text) => Node::Text(text.decode().unwrap_or_default().into()),
            Event::GeneralRef(name) => {
                let entity = format!("&{};", name.decode().unwrap_or_default());
                Node::Text(escape::unescape(&entity).unwrap_or_default().into())
            }
            Event::Eof => return None,
            _ => Node::Text(String::new()),
        })
    })
}

/// The elements of one name.
pub fn tags<'a>(xml: &'a str, name: &'a str) -> impl Iterator<Item = Tag<'a>> {
    nodes(xml).filter_map(move |node| match node {
        Node::Open(tag) if tag.name() == name => Some(tag),
        _ => None,
    })
}

/// The words of the element that has just been opened, on one line. It is read to its end.
pub fn words<'a>(nodes: &mut impl Iterator<Item = Node<'a>>) -> String {
    let mut open_elements = Vec::new();
    let mut words = String::new();
    for node in nodes {
        match node {
            Node::Open(tag) => {
                if matches!(tag.name(), "p" | "tab" | "br" | "s" | "line-break") {
                    words.push(' ');
                }
                // Other elements hold positions, field codes and dates.
                open_elements.push(matches!(tag.name(), "t" | "p" | "span" | "a"));
            }
            Node::Close(_) => {
                if open_elements.pop().is_none() {
                    break;
                }
            }
            Node::Text(text) if open_elements.last() == Some(&true) => words += &text,
            Node::Text(_) => {}
        }
    }
    crate::util::text::one_line(&words)
}
