//! The line of time and speaker that heads each request, and that a small model copies.

/// How it begins. `a` stands for any letter, and `0` for any digit.
const SHAPE: &str = "[aaa 0000-00-00 00:00";
/// No more than this is looked at, however long a line is.
const MAX_BYTES: usize = 160;

/// Whether a line of a reply is a header.
pub enum Line {
    /// It is too early to say.
    Unclear,
    /// Its length includes the line break.
    Header {
        length: usize,
    },
    Other,
}

impl Line {
    /// The first line of this text. `has_ended` says that no more will come.
    pub fn first_of(text: &str, has_ended: bool) -> Self {
        if !starts_like_header(text) {
            return Self::Other;
        }
        let start = &text[..text.floor_char_boundary(MAX_BYTES)];
        let line = match start.find('\n') {
            Some(end) => &start[..=end],
            None if text.len() >= MAX_BYTES => return Self::Other,
            None if has_ended => text,
            None => return Self::Unclear,
        };
        if without_header(line).is_empty() {
            Self::Header { length: line.len() }
        } else {
            Self::Other
        }
    }
}

/// The text without a header that a model has copied to its start.
fn without_header(text: &str) -> &str {
    match text.split_once(']') {
        Some((header, rest)) if header.len() >= SHAPE.len() && starts_like_header(header) => {
            rest.trim_start()
        }
        _ => text,
    }
}

/// Whether the text has the header's shape as far as both go.
fn starts_like_header(text: &str) -> bool {
    let mut pairs = text.chars().zip(SHAPE.chars());
    pairs.all(|(found, wanted)| match wanted {
        'a' => found.is_ascii_alphabetic(),
        '0' => found.is_ascii_digit(),
        _ => found == wanted,
    })
}
