//! What goes to a model and comes back, in no provider's wire format.

use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Debug, PartialEq)]
pub enum Message {
    System(String),
    User {
        text: String,
        images: Vec<std::path::PathBuf>,
    },
    Assistant {
        text: String,
        calls: Vec<ToolCall>,
    },
    Tool {
        call_id: String,
        name: String,
        text: String,
    },
}

impl Message {
    pub fn user(text: impl Into<String>) -> Self {
        Self::User {
            text: text.into(),
            images: Vec::new(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    pub arguments: Value,
}

impl ToolCall {
    /// The id is ours, since servers omit or reuse theirs. Mistral's templates need nine letters or digits.
    pub fn new(name: impl Into<String>, arguments: Value) -> Self {
        Self {
            id: (0..9).map(|_| fastrand::alphanumeric()).collect(),
            name: name.into(),
            arguments,
        }
    }

    pub fn same_as(&self, other: &Self) -> bool {
        self.name == other.name && self.arguments == other.arguments
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ToolSpec {
    pub name: String,
    pub description: String,
    pub parameters: Value,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Prompt {
    pub messages: Vec<Message>,
    pub tools: Vec<ToolSpec>,
}
