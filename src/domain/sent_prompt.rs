//! A prompt as a model was sent it, and where it parts from the one before.

use std::{fmt, ops::Not};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::message::{Message, ToolSpec};
use crate::util::{secrets::Secrets, text};

/// What a model was sent, and what it wrote back.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SentPrompt {
    /// In the order that most templates lay them out: the system prompt, the tools, the rest.
    pub parts: Vec<Part>,
    /// What the reply was held to. The model does not read it.
    pub schema: Option<Value>,
    /// As the model wrote it, before any repair.
    pub reply: String,
}

/// One message or tool of a prompt.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Part {
    pub role: Role,
    pub text: String,
}

/// What a part of a prompt is.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    System,
    /// The description of this tool.
    Tool(String),
    User,
    Assistant,
    Calls,
    /// What this tool returned.
    Result(String),
}

/// The first place at which a prompt is not the one before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fork {
    /// How many whole parts both begin with.
    pub part: usize,
    /// How many bytes of the next part they share.
    pub offset: usize,
}

/// How much of a prompt a host could have kept from an earlier one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Overlap {
    /// Of the later prompt's text.
    pub percent: u64,
    /// The part that first differed. None if the prompt only added to the one before.
    pub differs_in: Option<Role>,
    /// The host was sent other prompts between the two.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub others_between: bool,
}

impl SentPrompt {
    pub fn new(messages: &[Message], tools: &[ToolSpec], schema: Option<Value>) -> Self {
        let is_system = |message: &&Message| matches!(message, Message::System(_));
        let (system, rest) = messages.split_at(messages.iter().take_while(is_system).count());
        let parts = system
            .iter()
            .map(Part::of_message)
            .chain(tools.iter().map(Part::of_tool))
            .chain(rest.iter().map(Part::of_message));
        Self {
            parts: parts.collect(),
            schema,
            reply: String::new(),
        }
    }

    pub fn masked(mut self, secrets: &Secrets) -> Self {
        for part in &mut self.parts {
            part.text = secrets.mask(&part.text);
        }
        if let Some(schema) = &mut self.schema {
            secrets.mask_json(schema);
        }
        self.reply = secrets.mask(&self.reply);
        self
    }

    pub fn fork_from(&self, earlier: &Self) -> Fork {
        let pairs = self.parts.iter().zip(&earlier.parts);
        let part = pairs.take_while(|(now, before)| now == before).count();
        let offset = match (self.parts.get(part), earlier.parts.get(part)) {
            (Some(now), Some(before)) if now.role == before.role => {
                shared_bytes(&now.text, &before.text)
            }
            _ => 0,
        };
        Fork { part, offset }
    }

    pub fn overlap_with(&self, earlier: &Self) -> Overlap {
        let fork = self.fork_from(earlier);
        let bytes = |parts: &[Part]| parts.iter().map(|part| part.text.len()).sum::<usize>();
        let shared = bytes(&self.parts[..fork.part]) + fork.offset;
        let differing = self.parts.get(fork.part).zip(earlier.parts.get(fork.part));
        Overlap {
            percent: (shared * 100 / bytes(&self.parts).max(1)) as u64,
            differs_in: differing.map(|(now, _)| now.role.clone()),
            others_between: false,
        }
    }
}

fn shared_bytes(one: &str, other: &str) -> usize {
    let pairs = one.chars().zip(other.chars());
    let shared = pairs.take_while(|(one, other)| one == other);
    shared.map(|(character, _)| character.len_utf8()).sum()
}

impl Part {
    fn of_tool(tool: &ToolSpec) -> Self {
        Self {
            role: Role::Tool(tool.name.clone()),
            text: format!("{}\n{}", tool.description, tool.parameters),
        }
    }

    /// Images and thinking are only named, since neither is kept or shown.
    fn of_message(message: &Message) -> Self {
        let (role, text) = match message {
            Message::System(text) => (Role::System, text.clone()),
            Message::User { text, images } => {
                let mut lines = vec![text.clone()];
                lines.extend(images.iter().map(|at| format!("[Image: {}]", at.display())));
                (Role::User, lines.join("\n"))
            }
            Message::Assistant(text) => (Role::Assistant, text.clone()),
            Message::Calls { thinking, calls } => {
                let mut lines = Vec::new();
                if !thinking.is_empty() {
                    let length = text::plural(thinking.chars().count(), "character");
                    lines.push(format!("[{length} of thinking]"));
                }
                lines.extend(calls.iter().map(ToString::to_string));
                (Role::Calls, lines.join("\n"))
            }
            Message::Tool { name, text, .. } => (Role::Result(name.clone()), text.clone()),
        };
        Self { role, text }
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::System => f.write_str("the system prompt"),
            Self::Tool(name) => write!(f, "the tool {name}"),
            Self::User => f.write_str("a user message"),
            Self::Assistant => f.write_str("an earlier answer"),
            Self::Calls => f.write_str("an earlier call"),
            Self::Result(name) => write!(f, "a result of {name}"),
        }
    }
}
