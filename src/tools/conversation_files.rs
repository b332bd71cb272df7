//! A conversation's own files: attachments, pasted blocks, and results too long to show.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    io,
    path::{Path, PathBuf},
};

use crate::{domain::ids::ConversationId, model::TokenBudget, util::files};

#[derive(Clone, Debug)]
pub struct ConversationFiles(pub PathBuf);

impl ConversationFiles {
    pub fn root(data_dir: &Path) -> PathBuf {
        data_dir.join("files")
    }

    pub fn of(data_dir: &Path, conversation: ConversationId) -> Self {
        Self(Self::root(data_dir).join(conversation.to_string()))
    }

    /// The path follows from the content, so that saving twice gives the same result.
    pub async fn save(&self, name: &str, bytes: Vec<u8>) -> io::Result<PathBuf> {
        let mut hasher = DefaultHasher::new();
        bytes.hash(&mut hasher);
        let name: Vec<char> = name
            .chars()
            .map(|c| {
                if c.is_alphanumeric() || ".-".contains(c) {
                    c
                } else {
                    '_'
                }
            })
            .collect();
        let name: String = name[name.len().saturating_sub(48)..].iter().collect();
        let path = self.0.join(format!("{:08x}-{name}", hasher.finish() >> 32));
        tokio::task::spawn_blocking(move || files::write_atomically(&path, &bytes).map(|()| path))
            .await?
    }

    /// The text if it fits, and otherwise its start, its end and the path of the whole.
    pub async fn fit(&self, name: &str, text: String, budget: TokenBudget) -> String {
        if budget.holds(&text) {
            return text;
        }
        let gap = match self.save(name, text.clone().into_bytes()).await {
            Ok(path) => format!(
                "[… Shortened. Read {} for all {} lines. …]",
                path.display(),
                text.lines().count()
            ),
            Err(error) => format!("[… Shortened, and the whole could not be saved: {error} …]"),
        };
        budget.ends_of(&text, &gap)
    }
}
