//! The body of a request for a completion. Fields that are not named here are passed over.

use serde::Deserialize;

use super::content::Content;
use crate::{
    engine::{Attachment, ChatMessage, MAX_PROMPT_BYTES},
    frontends::http::{body, error::ApiError},
    util::files::MIB,
};

const MAX_MESSAGES: usize = 10_000;

#[derive(Deserialize)]
#[serde(expecting = "an object with `model` and `messages`")]
struct Written {
    model: String,
    messages: Vec<WrittenMessage>,
    stream: Option<bool>,
    stream_options: Option<StreamOptions>,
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
    /// The last message.
    pub text: String,
    pub attachments: Vec<Attachment>,
    pub streams: bool,
    /// Whether a stream ends with an event of its own for `usage`.
    pub streams_usage: bool,
}

impl CompletionRequest {
    pub fn parse(bytes: &[u8]) -> Result<Self, ApiError> {
        let written: Written = serde_json::from_str(&body::as_text(bytes)?)?;
        let (instructions, mut earlier) = sort_out(written.messages)?;
        let Some(ChatMessage::User { text, attachments }) = earlier.pop() else {
            return invalid("`messages` must end with a message whose role is `user`.");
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
            streams: written.stream == Some(true),
            streams_usage: options.is_some_and(|options| options.include_usage == Some(true)),
        })
    }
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
