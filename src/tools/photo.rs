//! What an agent gets of a photo that it reads or is sent.

use std::path::PathBuf;

use super::ConversationFiles;
use crate::{
    config::{Agent, Ocr},
    documents::reader::{self, Input, ReadError, Reader},
};

/// A photo, made ready for a model that may or may not see.
pub struct Photo {
    /// The saved photo, or a smaller copy beside it.
    pub shown: PathBuf,
    /// What `runtime.ocr` has read in it, or why that failed.
    pub words: Option<String>,
}

/// `saved` is where the bytes lie among the conversation's files.
pub async fn look_at(
    name: &str,
    bytes: Vec<u8>,
    saved: PathBuf,
    files: &ConversationFiles,
    reader: &Reader,
    agent: &Agent,
) -> Photo {
    let mut shown = saved;
    if let Some(smaller) = reader::scaled_down(&bytes).await
        && let Ok(copy) = files
            .save_masked(name, smaller, &reader.config.secrets)
            .await
    {
        shown = copy;
    }
    let ocr_model = reader.config.ocr.as_ref().and_then(Ocr::model);
    if ocr_model.is_some_and(|model| model.name == agent.model.name) {
        return Photo { shown, words: None };
    }
    let words = match reader.read(Input::file(name, bytes)).await {
        Ok(document) => Some(document.text()),
        Err(why @ ReadError::Unavailable(_)) => Some(format!("[Its words were not read: {why}.]")),
        Err(_) => None,
    };
    Photo { shown, words }
}
