//! A conversation's own files: attachments, pasted blocks, and results too long to show.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    io,
    path::{Path, PathBuf},
};

use super::excerpt;
use crate::{
    documents::reader,
    domain::ids::ConversationId,
    model::TokenBudget,
    util::{files, secrets::Secrets},
};

const MAX_NAME_CHARACTERS: usize = 48;

/// The folder that holds one conversation's files. Its runs may read there, and no others.
#[derive(Clone, Debug)]
pub struct ConversationFiles(pub PathBuf);

impl ConversationFiles {
    /// The name that every pasted block is saved under.
    pub const PASTE: &str = "paste.txt";

    /// Where the folders of all conversations are.
    pub fn root(data_dir: &Path) -> PathBuf {
        data_dir.join("files")
    }

    pub fn of(data_dir: &Path, conversation: ConversationId) -> Self {
        Self(Self::root(data_dir).join(conversation.to_string()))
    }

    /// The latest conversation that has a folder, whether or not the database knows it.
    pub fn last_owner(data_dir: &Path) -> Option<ConversationId> {
        let folders = files::entries(&Self::root(data_dir)).into_iter();
        let ids = folders.filter_map(|folder| folder.file_name()?.to_str()?.parse().ok());
        ids.max().map(ConversationId)
    }

    /// The path follows from the content, so that saving twice gives the same result.
    pub async fn save(&self, name: &str, bytes: Vec<u8>) -> io::Result<PathBuf> {
        let file_name = format!("{:08x}-{}", short_hash(&bytes), safe_name(name));
        let path = self.0.join(file_name);
        let write = move || {
            files::write_atomically(&path, &bytes)?;
            Ok(path)
        };
        tokio::task::spawn_blocking(write).await?
    }

    /// Saves a file from elsewhere. An image gets the extension of its real format, by which hosts
    /// are told its type.
    pub async fn save_masked(
        &self,
        name: &str,
        bytes: Vec<u8>,
        secrets: &Secrets,
    ) -> io::Result<PathBuf> {
        let mut name = PathBuf::from(safe_name(name));
        if let Some(extension) = reader::image_extension(&bytes) {
            name.set_extension(extension);
        }
        let secrets = secrets.clone();
        let bytes = tokio::task::spawn_blocking(move || secrets.mask_bytes(bytes)).await?;
        self.save(&name.to_string_lossy(), bytes).await
    }

    /// The name that a file was saved under, without the folder or the hash.
    pub fn given_name(saved: &Path) -> String {
        let file_name = saved.file_name().unwrap_or_default().to_string_lossy();
        let (_hash, name) = file_name.split_once('-').unwrap_or_default();
        name.to_owned()
    }

    /// Whether this is the saved file's path, or the name that it came with.
    pub fn was_sent_as(saved: &Path, name: &str) -> bool {
        let spelled = |name: &str| name.to_lowercase().replace(".jpg", ".jpeg");
        saved == Path::new(name) || spelled(&Self::given_name(saved)) == spelled(&safe_name(name))
    }

    /// Like `fit`, but with the passages that fit these words, if any do.
    pub async fn fit_to(
        &self,
        words: &str,
        name: &str,
        text: String,
        budget: TokenBudget,
    ) -> String {
        if !budget.holds(&text)
            && let Ok(path) = self.save(name, text.clone().into_bytes()).await
            && let Some(passages) = excerpt::for_words(
                &text,
                words,
                &format!("Read {} for all.", path.display()),
                budget,
            )
            .await
        {
            return passages;
        }
        self.fit(name, text, budget).await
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

fn short_hash(bytes: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    bytes.hash(&mut hasher);
    hasher.finish() >> 32
}

/// A long name loses its start, since its end has the extension.
fn safe_name(name: &str) -> String {
    let name = name.replace(|c: char| !c.is_alphanumeric() && !".-".contains(c), "_");
    let surplus = name.chars().count().saturating_sub(MAX_NAME_CHARACTERS);
    name.chars().skip(surplus).collect()
}
