//! What someone asks for, and the turn that answers it.

use std::{ops::Not, path::PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{
    identity::{Limits, Mention, Person, PersonId, Place, Scope},
    ids::{ConversationId, MessageId, TurnId},
    message::PastMessage,
};

/// Everything that is needed to answer one message, even after a restart.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Request {
    pub person: Person,
    pub place: Place,
    pub mode: Mode,
    /// None is the orchestrator.
    pub agent: Option<String>,
    /// The person's words, after whatever they quote or forward.
    pub text: String,
    /// The attachments, as the model is shown them after the text.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub attached: String,
    /// The part of the text that was spoken, which the answer repeats.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub heard: String,
    /// The people whom the text names with an @.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub mentions: Vec<Mention>,
    /// Saved attachments and pasted blocks, which subagents are handed by path.
    pub files: Vec<PathBuf>,
    pub images: Vec<PathBuf>,
    /// The Discord message to reply to.
    pub message: Option<MessageId>,
    pub at: Timestamp,
    pub limits: Limits,
    /// It carries the words of someone who is not an owner.
    pub shared: bool,
    /// For a background run, the agents that led to it.
    pub chain: Vec<String>,
    /// Set if a watch or a hook made the request.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub alert: Option<AlertOrigin>,
    /// What came before it, from a caller that keeps the history itself.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub history: Vec<PastMessage>,
    /// It is the new text of a message whose turn has begun, and makes no turn of its own.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub is_edit: bool,
}

/// What is needed to make one turn of a burst of alerts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AlertOrigin {
    /// The owner's instruction, with which the request's text begins.
    pub prompt: String,
    /// When it came in, which after downtime is later than when it was sent.
    pub received: Timestamp,
}

impl Request {
    /// A request to the orchestrator, made now, without attachments or limits.
    pub fn new(person: Person, place: Place, mode: Mode, text: String) -> Self {
        let shared = !person.is_owner();
        Self {
            person,
            place,
            mode,
            agent: None,
            text,
            attached: String::new(),
            heard: String::new(),
            mentions: vec![],
            files: vec![],
            images: vec![],
            message: None,
            at: Timestamp::now(),
            limits: Limits::default(),
            shared,
            chain: vec![],
            alert: None,
            history: vec![],
            is_edit: false,
        }
    }

    /// Whose notes and past conversations it sees. A key's job posts elsewhere, but keeps the
    /// key's.
    pub fn scope(&self) -> Scope {
        match self.person.id {
            PersonId::Key(key) => Scope::Key(key),
            _ => self.place.scope(),
        }
    }

    /// The text and its attachments.
    pub fn whole_text(&self) -> String {
        format!("{}{}", self.text, self.attached)
    }

    /// Adds the words of a recording to those that the person typed.
    pub fn add_heard(&mut self, words: &str) {
        push_line(&mut self.text, words);
        push_line(&mut self.heard, words);
    }

    /// Adds a later message, which the same turn will answer.
    pub fn absorb(&mut self, later: Self) {
        let said_already = self.alert.as_ref().map_or("", |alert| &alert.prompt);
        let words = later.text.strip_prefix(said_already).unwrap_or(&later.text);
        self.text.push('\n');
        self.text.push_str(words.trim_start_matches('\n'));
        self.attached.push_str(&later.attached);
        push_line(&mut self.heard, &later.heard);
        self.mentions.extend(later.mentions);
        self.files.extend(later.files);
        self.images.extend(later.images);
        self.message = later.message.or(self.message);
        self.shared |= later.shared;
    }
}

fn push_line(text: &mut String, line: &str) {
    if !text.is_empty() && !line.is_empty() {
        text.push('\n');
    }
    text.push_str(line);
}

/// The messages among these, each with the text of its latest edit.
pub fn as_edited(parts: Vec<Request>) -> Vec<Request> {
    let (edits, mut messages): (Vec<_>, Vec<_>) = parts.into_iter().partition(|part| part.is_edit);
    for edit in edits {
        let edited = messages.iter_mut().find(|one| one.message == edit.message);
        if let Some(message) = edited {
            message.text = edit.text;
            message.mentions = edit.mentions;
            message.shared |= edit.shared;
        }
    }
    messages
}

/// Why a turn that has begun must end. It is stored, so that a crash cannot undo it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Halt {
    /// Its person said so.
    Stopped,
    /// One of its messages is no longer what it was, so the turn must leave no trace.
    Withdrawn,
}

/// How a request relates to its conversation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    /// Part of the conversation, with its history.
    Talk,
    /// Waits its turn but starts afresh. The conversation hears the answer.
    Aside,
    /// Like an aside, but runs beside the conversation and yields to people.
    Background,
}

/// A request that has been accepted into a conversation's queue.
#[derive(Clone, Debug)]
pub struct Turn {
    pub id: TurnId,
    pub conversation: ConversationId,
    pub request: Request,
    /// It is no longer merely queued.
    pub begun: bool,
    /// How often a process has taken it up and not put it down again.
    pub attempts: u32,
}
