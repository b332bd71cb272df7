//! Reads into the index whatever has changed in the folders.

use std::{
    mem,
    sync::Arc,
    time::{Duration, Instant},
};

use tokio::task::spawn_blocking;
use tracing::{info, warn};

use super::{
    index::{self, IndexError, PageText, ReadFile},
    listing::{self, ListedFile},
    passages,
    reader::{self, Document, ReadError},
};
use crate::{
    config::Config,
    util::{files::MIB, text},
};

/// One transaction takes this much text, or whatever was read in this time.
const BATCH_BYTES: u64 = MIB;
const BATCH_TIME: Duration = Duration::from_millis(500);

/// Returns how many files there are. Those that have not changed are not opened.
pub async fn bring_up_to_date(config: &Arc<Config>) -> Result<usize, IndexError> {
    if !config.has_documents() {
        index::discard(&config.data_dir);
        return Ok(0);
    }
    let (count, changed) = remove_gone_and_list_changed(config).await?;
    let changed_count = changed.len();
    let mut batch = Batch::new();
    for file in changed {
        if let Some(read) = read(file, config).await {
            batch.add(read);
        }
        if batch.is_full() {
            mem::replace(&mut batch, Batch::new()).store(config).await?;
        }
    }
    if changed_count > 0 {
        batch.store(config).await?;
        let files = text::plural(changed_count, "new or changed file");
        info!("The document index has taken in {files}.");
    }
    Ok(count)
}

/// The number of all files, and those to be read. The smallest come first, so that most can soon
/// be found.
async fn remove_gone_and_list_changed(
    config: &Arc<Config>,
) -> Result<(usize, Vec<ListedFile>), IndexError> {
    let settings = config.clone();
    index::with(&config.data_dir, move |index| {
        let stamps = index.stamps()?;
        let listed = listing::list(&settings);
        let gone = stamps.keys().filter(|path| !listed.contains_key(*path));
        let gone: Vec<_> = gone.cloned().collect();
        if !gone.is_empty() {
            index.remove(&gone)?;
        }
        let count = listed.len();
        let mut changed: Vec<_> = listed.into_values().collect();
        changed.retain(|file| stamps.get(&file.path) != Some(&file.stamp));
        changed.sort_by(|one, other| (one.bytes, &one.path).cmp(&(other.bytes, &other.path)));
        Ok((count, changed))
    })
    .await
}

/// None if a later try may go better.
async fn read(file: ListedFile, config: &Config) -> Option<ReadFile> {
    let path = file.path.display();
    let passages = match document(&file, config).await {
        Ok(document) => Ok(spawn_blocking(move || cut(&document)).await.ok()?),
        // Photos and empty files lie among documents, and nobody expects them to be found.
        Err(ReadError::Unsupported | ReadError::NoText) => Ok(Vec::new()),
        Err(why) => {
            warn!("The document {path} cannot be read: {why}.");
            if matches!(why, ReadError::Unavailable(_)) {
                return None;
            }
            Err(why.to_string())
        }
    };
    Some(ReadFile { file, passages })
}

async fn document(file: &ListedFile, config: &Config) -> Result<Document, ReadError> {
    if file.bytes > reader::MAX_BYTES {
        return Err(ReadError::TooLarge);
    }
    let unavailable = |cause: String| ReadError::Unavailable(cause);
    let opened = file.clone();
    let bytes = spawn_blocking(move || opened.read(reader::MAX_BYTES + 1))
        .await
        .map_err(|error| unavailable(error.to_string()))?
        .map_err(|error| unavailable(error.to_string()))?;
    reader::read(&file.path.to_string_lossy(), bytes, &config.secrets).await
}

fn cut(document: &Document) -> Vec<PageText> {
    let mut all = Vec::new();
    for page in &document.pages {
        let on_page = |text| PageText {
            page: page.number,
            text,
        };
        all.extend(passages::cut(&page.text).into_iter().map(on_page));
    }
    all
}

/// Files that have been read, and are yet to be stored.
struct Batch {
    files: Vec<ReadFile>,
    bytes: u64,
    began: Instant,
}

impl Batch {
    fn new() -> Self {
        Self {
            files: Vec::new(),
            bytes: 0,
            began: Instant::now(),
        }
    }

    fn add(&mut self, read: ReadFile) {
        self.bytes += read.file.bytes;
        self.files.push(read);
    }

    fn is_full(&self) -> bool {
        self.bytes >= BATCH_BYTES || self.began.elapsed() >= BATCH_TIME
    }

    async fn store(self, config: &Config) -> Result<(), IndexError> {
        index::with(&config.data_dir, move |index| index.replace(&self.files)).await
    }
}
