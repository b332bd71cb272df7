//! What goes to a model and comes back, in no provider's wire format.

use std::{fmt, path::PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Mistral's templates need exactly this many letters or digits.
const CALL_ID_LENGTH: usize = 9;

/// One message of a prompt.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Message {
    System(String),
    User {
        text: String,
        images: Vec<PathBuf>,
    },
    /// What the model said, when it called nothing.
    Assistant(String),
    /// The calls of one reply, with the thinking that led to them. Text beside a call is never
    /// replayed: some templates would drop the call, and others end the turn.
    Calls {
        thinking: String,
        calls: Vec<ToolCall>,
    },
    Tool {
        call_id: String,
        name: String,
        text: String,
    },
}

impl Message {
    /// A user's message without images.
    pub fn user(text: impl Into<String>) -> Self {
        Self::User {
            text: text.into(),
            images: Vec::new(),
        }
    }
}

/// A message of a history that a caller keeps, and sends along with each request.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "role", rename_all = "snake_case")]
pub enum PastMessage {
    User { text: String, images: Vec<PathBuf> },
    Assistant { text: String },
}

impl PastMessage {
    /// A user's message without images.
    pub fn user(text: impl Into<String>) -> Self {
        Self::User {
            text: text.into(),
            images: Vec::new(),
        }
    }

    pub fn text(&self) -> &str {
        match self {
            Self::User { text, .. } | Self::Assistant { text } => text,
        }
    }

    /// As a message of a prompt, whose text is what `prepare` makes of this one's.
    pub fn to_message(&self, prepare: impl Fn(&str) -> String) -> Message {
        match self {
            Self::User { text, images } => Message::User {
                text: prepare(text),
                images: images.clone(),
            },
            Self::Assistant { text } => Message::Assistant(prepare(text)),
        }
    }
}

/// A request to run one tool.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    pub arguments: Value,
}

impl ToolCall {
    /// The id is ours, since servers omit or reuse theirs.
    pub fn new(name: impl Into<String>, arguments: Value) -> Self {
        let id = std::iter::repeat_with(fastrand::alphanumeric).take(CALL_ID_LENGTH);
        Self {
            id: id.collect(),
            name: name.into(),
            arguments,
        }
    }

    /// Whether both ask the same of the same tool.
    pub fn same_as(&self, other: &Self) -> bool {
        self.name == other.name && self.arguments == other.arguments
    }
}

impl fmt::Display for ToolCall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.name, self.arguments)
    }
}

/// A tool as a model is told of it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ToolSpec {
    pub name: String,
    pub description: String,
    /// The JSON Schema of its arguments.
    pub parameters: Value,
}

/// Everything that a model is given in one request.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Prompt {
    pub messages: Vec<Message>,
    pub tools: Vec<ToolSpec>,
    /// The JSON Schema that the reply is held to. A prompt with one has no tools.
    pub schema: Option<Value>,
    /// A length limit below the one that every reply has.
    pub max_tokens: Option<usize>,
    /// Whatever the settings say. Thinking would use up a small length limit.
    pub without_thinking: bool,
}

impl Prompt {
    /// A prompt that asks for plain text.
    pub fn plain(messages: Vec<Message>) -> Self {
        Self {
            messages,
            ..Self::default()
        }
    }

    pub fn has_images(&self) -> bool {
        let has_image = |message: &Message| match message {
            Message::User { images, .. } => !images.is_empty(),
            _ => false,
        };
        self.messages.iter().any(has_image)
    }

    /// The same prompt as a decision: its reply is JSON that fits the schema.
    pub fn held_to(self, schema: Value) -> Self {
        Self {
            schema: Some(schema),
            without_thinking: true,
            ..self
        }
    }

    /// The same prompt, for a reply of at most this length and without thinking.
    pub fn limited_to(self, max_tokens: usize) -> Self {
        Self {
            max_tokens: Some(max_tokens),
            without_thinking: true,
            ..self
        }
    }

    /// The same prompt with one more message from the user.
    pub fn followed_by(mut self, text: impl Into<String>) -> Self {
        self.messages.push(Message::user(text));
        self
    }
}

/// How an agent's next move is decided.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CallMode {
    /// The model is offered tools, and calls them or answers as it likes.
    Native,
    /// The model makes one small choice at a time, each held to a schema.
    Guided,
}

impl CallMode {
    /// The word that the settings use.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Native => "native",
            Self::Guided => "guided",
        }
    }
}
