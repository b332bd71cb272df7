//! What means something only at the very start of a reply.

/// No more than this is looked at, however long a model goes on with blank lines.
const MAX_OPENING_BYTES: usize = 160;
const JSON_FENCE: &str = "```json";

/// What a reply opens with.
pub enum Opening {
    /// It is too early to say.
    Unclear,
    /// A JSON object, bare, in a list or in a fence. It may be a call.
    Json,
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
            Self::Json
        } else {
            Self::Text
        }
    }
}

fn without_fence(text: &str) -> &str {
    text.strip_prefix(JSON_FENCE)
        .or_else(|| text.strip_prefix("```"))
        .unwrap_or(text)
}
