//! What means something only at the very start of a reply.

/// How the line of time and speaker begins. `a` stands for any letter, and `0` for any digit.
const HEADER_SHAPE: &str = "[aaa 0000-00-00 00:00";
/// No more than this is looked at, however long a model goes on with blank lines.
const MAX_OPENING_BYTES: usize = 160;
const JSON_FENCE: &str = "```json";

/// What a reply opens with.
pub enum Opening {
    /// It is too early to say.
    Unclear,
    /// A JSON object, bare, in a list or in a fence. It may be a call.
    Json,
    /// The line of time and speaker, which the model has copied from a request.
    Header { length: usize },
    /// Anything else.
    Text,
}

impl Opening {
    /// `has_ended` says that no more text will come.
    pub fn of(text: &str, has_ended: bool) -> Self {
        let has_ended = has_ended || text.len() >= MAX_OPENING_BYTES;
        let text = &text[..text.floor_char_boundary(MAX_OPENING_BYTES)];
        let content = without_fence(text).trim_start();
        let content = content.strip_prefix('[').unwrap_or(content).trim_start();
        let is_too_short = content.is_empty() || JSON_FENCE.starts_with(text);
        if is_too_short && !has_ended {
            return Self::Unclear;
        }
        if content.starts_with('{') {
            return Self::Json;
        }
        if !starts_like_header(text) {
            return Self::Text;
        }
        match text.find('\n') {
            Some(length) if ends_at_first_bracket(&text[..length]) => Self::Header { length },
            None if !has_ended => Self::Unclear,
            _ => Self::Text,
        }
    }
}

fn without_fence(text: &str) -> &str {
    text.strip_prefix(JSON_FENCE)
        .or_else(|| text.strip_prefix("```"))
        .unwrap_or(text)
}

/// Whether the text has the header's shape as far as both go.
fn starts_like_header(text: &str) -> bool {
    let mut pairs = text.chars().zip(HEADER_SHAPE.chars());
    pairs.all(|(found, wanted)| match wanted {
        'a' => found.is_ascii_alphabetic(),
        '0' => found.is_ascii_digit(),
        _ => found == wanted,
    })
}

fn ends_at_first_bracket(line: &str) -> bool {
    matches!(line.trim_end().split_once(']'), Some((_, "")))
}

/// The text without a line of time and speaker that a model has copied to its start.
pub fn without_header(text: &str) -> &str {
    match text.split_once(']') {
        Some((header, rest))
            if header.len() >= HEADER_SHAPE.len() && starts_like_header(header) =>
        {
            rest.trim_start()
        }
        _ => text,
    }
}
