//! Tells what kind of file this is, without parsing it. Its content counts for more than its name.

use std::{io::Read, path::Path, sync::LazyLock};

use anydoc::Format;
use encoding_rs::Encoding;
use flate2::read::MultiGzDecoder;
use regex::{Regex, bytes};

use super::{Input, MAX_BYTES, MAX_TEXT_BYTES, ReadError, child::Job};
use crate::util::text;

const GZIP: &[u8] = b"\x1f\x8b\x08";
const PDF: &[u8] = b"%PDF-";
const CALENDAR: &[u8] = b"BEGIN:VCALENDAR";
/// Zip, the container of older Office files, and RTF.
const OFFICE: [&[u8]; 3] = [b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"{\\rtf"];
const AUDIO_EXTENSIONS: [&str; 9] = [
    "ogg", "oga", "opus", "mp3", "m4a", "wav", "flac", "aac", "weba",
];
/// How far into a file its kind and its encoding are looked for.
const HEAD_BYTES: usize = 8 << 10;

/// The name of the first element, after any declaration, comments and processing instructions.
static ROOT_ELEMENT: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?s)^\s*(?:(?:<\?.*?\?>|<!--.*?-->)\s*)*<(?:!(?i-u:doctype)\s+)?([A-Za-z:]+)";
    Regex::new(pattern).expect("valid")
});
/// The encoding that an XML declaration or a `<meta>` tag names.
static DECLARATION: LazyLock<bytes::Regex> = LazyLock::new(|| {
    let pattern = r#"(?i-u)<(?:\?xml[^>]*\sencoding|meta\s[^>]*charset)\s*=\s*["']?\s*([\w:.-]+)"#;
    bytes::Regex::new(pattern).expect("valid")
});

static MAIL_START: LazyLock<bytes::Regex> = LazyLock::new(|| {
    bytes::Regex::new(r"(?-u)^(?:\xef\xbb\xbf)?(?:[\w-]+:|From )").expect("valid")
});
/// Headers from the start of the file, up to the one that names the version of MIME.
static MIME: LazyLock<bytes::Regex> = LazyLock::new(|| {
    bytes::Regex::new(r"(?i-u)^(?:(?:[\w-]+:|[ \t]).*\n)+MIME-Version:").expect("valid")
});

/// What is left to do with a file.
pub enum Content {
    Text(String),
    Photo(Vec<u8>),
    ToParse(Job, Vec<u8>),
}

/// Whether a file that starts so is a PDF, or may be an office file or a book.
pub fn is_document(start: &[u8]) -> bool {
    start.starts_with(PDF) || OFFICE.iter().any(|signature| start.starts_with(signature))
}

/// The extension of an image in a format that models take.
pub fn image_extension(bytes: &[u8]) -> Option<&'static str> {
    if bytes.starts_with(b"\x89PNG") {
        Some("png")
    } else if bytes.starts_with(b"\xff\xd8\xff") {
        Some("jpeg")
    } else if bytes.starts_with(b"RIFF") && bytes.get(8..12) == Some(b"WEBP") {
        Some("webp")
    } else {
        None
    }
}

/// The extension of a recording.
pub fn audio_extension(name: &str, bytes: &[u8]) -> Option<&'static str> {
    if is_opus(bytes) {
        return Some("ogg");
    }
    let own = extension(name);
    AUDIO_EXTENSIONS.into_iter().find(|known| *known == own)
}

pub fn is_opus(bytes: &[u8]) -> bool {
    bytes.starts_with(b"OggS") && bytes.get(28..36) == Some(b"OpusHead")
}

/// In lower case.
pub fn extension(name: &str) -> String {
    let extension = Path::new(name).extension().unwrap_or_default();
    extension.to_string_lossy().to_lowercase()
}

pub fn recognise(mut input: Input, home_zone: Option<String>) -> Result<Content, ReadError> {
    if input.bytes.starts_with(GZIP) {
        input.bytes = unpack(&input.bytes)?;
        input
            .name
            .truncate(input.name.trim_end_matches(".gz").len());
    }
    if input.bytes.len() as u64 > MAX_BYTES {
        return Err(ReadError::TooLarge);
    }
    let extension = extension(&input.name);
    if is_pdf(&input, &extension) {
        return Ok(Content::ToParse(Job::Pdf, input.bytes));
    }
    if is_document(&input.bytes) {
        return Ok(Content::ToParse(Job::Office { extension }, input.bytes));
    }
    if image_extension(&input.bytes).is_some() {
        return Ok(Content::Photo(input.bytes));
    }
    // Each part of a mail has an encoding of its own.
    if is_mail(&input.name, &input.bytes) && !input.keeps_markup {
        return Ok(Content::ToParse(Job::Mail, input.bytes));
    }

    let Some(text) = text::decode_declared(&input.bytes, declared_encoding(&input)) else {
        return Err(match Format::from_extension(&extension) {
            None | Some(Format::Csv) => ReadError::Unsupported,
            Some(_) => ReadError::Damaged,
        });
    };
    if input.bytes.len() as u64 > MAX_TEXT_BYTES {
        return Err(ReadError::TooMuchText);
    }
    let job = if is_calendar(text.as_bytes()) {
        Some(Job::Calendar { home_zone })
    } else if input.tidies_tables && matches!(extension.as_str(), "csv" | "tsv") {
        Some(Job::Csv)
    } else {
        markup_job(&input, &extension, &text)
    };
    match job {
        Some(job) if !input.keeps_markup => Ok(Content::ToParse(job, text.into_bytes())),
        _ => Ok(Content::Text(text)),
    }
}

/// Whether it is a text that says little as it is written.
pub fn is_mail_or_calendar(name: &str, bytes: &[u8]) -> bool {
    is_mail(name, bytes) || is_calendar(bytes)
}

/// A note may start with "From:" too, so a file of another name needs what only programs write.
fn is_mail(name: &str, bytes: &[u8]) -> bool {
    MAIL_START.is_match(head(bytes)) && (extension(name) == "eml" || MIME.is_match(head(bytes)))
}

fn is_calendar(bytes: &[u8]) -> bool {
    let start = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let start = start.trim_ascii_start().get(..CALENDAR.len());
    start.is_some_and(|start| start.eq_ignore_ascii_case(CALENDAR))
}

fn unpack(packed: &[u8]) -> Result<Vec<u8>, ReadError> {
    let mut bytes = Vec::new();
    let mut unpacking = MultiGzDecoder::new(packed).take(MAX_BYTES + 1);
    match unpacking.read_to_end(&mut bytes) {
        Ok(_) => Ok(bytes),
        Err(_) => Err(ReadError::Damaged),
    }
}

/// Some programs write a few bytes before the signature. A text about PDFs may have it there too.
fn is_pdf(input: &Input, extension: &str) -> bool {
    let is_said_to_be = extension == "pdf" || media_type(input) == "application/pdf";
    let mut places = head(&input.bytes).windows(PDF.len());
    input.bytes.starts_with(PDF) || (is_said_to_be && places.any(|place| place == PDF))
}

fn head(bytes: &[u8]) -> &[u8] {
    bytes.get(..HEAD_BYTES).unwrap_or(bytes)
}

/// The content type without its parameters. Empty for a file that was not served.
fn media_type(input: &Input) -> String {
    let content_type = input.content_type.as_deref().unwrap_or_default();
    let media_type = content_type.split(';').next().unwrap_or_default();
    media_type.trim().to_lowercase()
}

fn declared_encoding(input: &Input) -> Option<&'static Encoding> {
    let served = input.content_type.as_deref().and_then(charset_parameter);
    served.or_else(|| charset_in_markup(head(&input.bytes)))
}

fn charset_parameter(content_type: &str) -> Option<&'static Encoding> {
    let content_type = content_type.to_lowercase();
    let (_, rest) = content_type.split_once("charset=")?;
    let label = rest.split(';').next()?.trim_matches(['"', '\'', ' ']);
    Encoding::for_label_no_replacement(label.as_bytes())
}

fn charset_in_markup(head: &[u8]) -> Option<&'static Encoding> {
    if !head.trim_ascii_start().starts_with(b"<") {
        return None;
    }
    let declaration = DECLARATION.captures(head)?;
    let encoding = Encoding::for_label_no_replacement(&declaration[1])?;
    // A declaration that reads as ASCII is not in UTF-16, whatever it says.
    Some(encoding.output_encoding())
}

/// None if the text is neither a web page nor a feed.
fn markup_job(input: &Input, extension: &str, text: &str) -> Option<Job> {
    let url = input.url.as_ref().map(ToString::to_string);
    let head = &text[..text.floor_char_boundary(HEAD_BYTES)];
    let root = ROOT_ELEMENT.captures(head);
    let root = root.map(|found| found[1].to_lowercase());
    let media_type = media_type(input);

    let is_xml_feed = matches!(root.as_deref(), Some("rss" | "feed" | "rdf:rdf"));
    let is_json_feed = head.trim_start().starts_with('{') && head.contains("jsonfeed.org");
    if is_xml_feed || is_json_feed {
        return Some(Job::Feed { url });
    }
    let is_page = match media_type.as_str() {
        "text/html" | "application/xhtml+xml" => true,
        // Code hosts serve a page's source so.
        "text/plain" => false,
        _ => matches!(extension, "html" | "htm" | "xhtml") || root.as_deref() == Some("html"),
    };
    is_page.then_some(Job::Html { url })
}
