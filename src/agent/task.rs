//! What an agent is asked to do.

use std::path::PathBuf;

use crate::domain::{reading::Kind, request::Request};

/// A person's message, or what a parent hands to a subagent.
#[derive(Clone)]
pub struct Task {
    /// What the model is told before the words, so that it understands them.
    pub background: String,
    /// What the person or the parent wrote.
    pub words: String,
    /// What the model is told of the attachments, after the words.
    pub attached: String,
    pub images: Vec<PathBuf>,
    /// What the words want, if the parent has read that.
    pub kind: Option<Kind>,
}

impl Task {
    pub fn of_request(request: &Request) -> Self {
        Self {
            background: String::new(),
            kind: None,
            words: request.text.clone(),
            attached: request.attached.clone(),
            images: request.images.clone(),
        }
    }

    pub fn whole_text(&self) -> String {
        format!("{}{}{}", self.background, self.words, self.attached)
    }
}
