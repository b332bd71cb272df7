//! The body of a request for a completion. Fields that are not named here are passed over.

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::content::Content;
use crate::{
    engine::{Attachment, ChatMessage, MAX_PROMPT_BYTES, Wanted},
    frontends::http::{body, error::ApiError},
    util::files::MIB,
};

const MAX_MESSAGES: usize = 10_000;
/// The model must read it twice.
const MAX_SCHEMA_BYTES: usize = 32 * 1024;

#[derive(Deserialize)]
#[serde(expecting = "an object with `model` and `messages`")]
struct Written {
    model: String,
    messages: Vec<WrittenMessage>,
    stream: Option<bool>,
    stream_options: Option<StreamOptions>,
    response_format: Option<ResponseFormat>,
}

#[derive(Deserialize)]
#[serde(expecting = "a `response_format` with a `type`")]
struct ResponseFormat {
    r#type: String,
    json_schema: Option<NamedSchema>,
}

#[derive(Deserialize)]
#[serde(expecting = "a `response_format.json_schema` with a `schema`")]
struct NamedSchema {
    schema: Option<Map<String, Value>>,
}

impl ResponseFormat {
    fn wanted(self) -> Result<Wanted, ApiError> {
        let schema = self.json_schema.and_then(|named| named.schema);
        match (self.r#type.as_str(), schema.map(Value::Object)) {
            ("text", _) => Ok(Wanted::Text),
            ("json_object", _) => Ok(Wanted::Json(json!({"type": "object"}))),
            ("json_schema", Some(schema)) if schema.to_string().len() > MAX_SCHEMA_BYTES => {
                let limit = MAX_SCHEMA_BYTES / 1024;
                invalid(format!(
                    "The schema of `response_format` is over {limit} KiB. Send a smaller one."
                ))
            }
            ("json_schema", Some(schema)) => Ok(Wanted::Json(schema)),
            ("json_schema", None) => invalid("`response_format` needs `json_schema.schema`."),
            _ => invalid("`response_format.type` must be `text`, `json_object` or `json_schema`."),
        }
    }
}

#[derive(Deserialize)]
#[serde(expecting = "an object with `include_usage`")]
struct StreamOptions {
    include_usage: Option<bool>,
}

#[derive(Deserialize)]
#[serde(expecting = "a message with `role` and `content`")]
struct WrittenMessage {
    role: Role,
    content: Option<Content>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Role {
    #[serde(alias = "developer")]
    System,
    User,
    Assistant,
    /// What one of the client's own tools gave, in a chat that began with another model.
    #[serde(alias = "function")]
    Tool,
}

/// What a client asks for.
pub struct CompletionRequest {
    pub model: String,
    /// The system messages.
    pub instructions: String,
    pub earlier: Vec<ChatMessage>,
    /// The user's last message.
    pub text: String,
    pub attachments: Vec<Attachment>,
    pub streams: bool,
    /// Whether a stream ends with an event of its own for `usage`.
    pub streams_usage: bool,
    pub wanted: Wanted,
}

impl CompletionRequest {
    pub fn parse(bytes: &[u8]) -> Result<Self, ApiError> {
        let written: Written = serde_json::from_str(&body::as_text(bytes)?)?;
        let (instructions, mut earlier) = sort_out(written.messages)?;
        let format = written.response_format;
        let formatted = format.map_or(Ok(Wanted::Text), ResponseFormat::wanted)?;
        let wanted = match (take_begun_answer(&mut earlier), formatted) {
            (None, formatted) => formatted,
            (Some(begun), Wanted::Text) => Wanted::RestOf(begun),
            (Some(_), _) => {
                return invalid(
                    "With `response_format`, `messages` must end with a message whose role is `user`.",
                );
            }
        };
        let Some(ChatMessage::User { text, attachments }) = earlier.pop() else {
            return invalid("`messages` must have a message whose role is `user`.");
        };
        if text.is_empty() && attachments.is_empty() {
            return invalid("The last message is empty. Say what you want.");
        }
        if text.len() as u64 > MAX_PROMPT_BYTES {
            return invalid(format!(
                "The last message is over the limit of {} MiB. Send less.",
                MAX_PROMPT_BYTES / MIB
            ));
        }
        let options = written.stream_options;
        Ok(Self {
            model: written.model,
            instructions,
            earlier,
            text,
            attachments,
            wanted,
            streams: written.stream == Some(true),
            streams_usage: options.is_some_and(|options| options.include_usage == Some(true)),
        })
    }
}

/// Takes the assistant's messages off the end, as one text.
fn take_begun_answer(messages: &mut Vec<ChatMessage>) -> Option<String> {
    let is_answer = |message: &mut ChatMessage| matches!(message, ChatMessage::Assistant(_));
    let mut parts = Vec::new();
    while let Some(ChatMessage::Assistant(text)) = messages.pop_if(is_answer) {
        parts.push(text);
    }
    parts.reverse();
    (!parts.is_empty()).then(|| parts.join("\n\n"))
}

/// The system messages as one text, and the others in order.
fn sort_out(messages: Vec<WrittenMessage>) -> Result<(String, Vec<ChatMessage>), ApiError> {
    if messages.len() > MAX_MESSAGES {
        return invalid(format!(
            "`messages` has more than {MAX_MESSAGES} entries. Send only the newest."
        ));
    }
    let mut instructions = Vec::new();
    let mut others = Vec::new();
    for WrittenMessage { role, content } in messages {
        let Content { text, attachments } = content.unwrap_or_default();
        match role {
            Role::System | Role::Assistant if text.is_empty() => {}
            Role::System => instructions.push(text),
            Role::Assistant => others.push(ChatMessage::Assistant(text)),
            Role::User => others.push(ChatMessage::User { text, attachments }),
            Role::Tool => {
                let text = format!("[A tool's result]\n{text}");
                others.push(ChatMessage::User { text, attachments });
            }
        }
    }
    Ok((instructions.join("\n\n"), others))
}

fn invalid<T>(why: impl Into<String>) -> Result<T, ApiError> {
    Err(ApiError::Invalid(why.into()))
}
