//! What an agent is asked to do.

use std::path::PathBuf;

use crate::domain::request::Request;

/// A person's message, or what a parent hands to a subagent.
#[derive(Clone)]
pub struct Task {
    /// What the person or the parent wrote.
    pub words: String,
    /// What the model is told of the attachments, after the words.
    pub attached: String,
    pub images: Vec<PathBuf>,
}

impl Task {
    pub fn of_request(request: &Request) -> Self {
        Self {
            words: request.text.clone(),
            attached: request.attached.clone(),
            images: request.images.clone(),
        }
    }

    pub fn whole_text(&self) -> String {
        format!("{}{}", self.words, self.attached)
    }
}
