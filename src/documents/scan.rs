//! Reads into the index whatever has changed in the folders.

use std::{
    io, mem,
    sync::Arc,
    time::{Duration, Instant},
};

use tokio::task::spawn_blocking;
use tracing::{info, warn};

use super::{
    index::{self, IndexError, PageText, ReadFile},
    listing::{self, ListedFile},
    passages,
    reader::{self, Document, Input, ReadError, Reader},
};
use crate::{
    config::Config,
    util::{files::MIB, text},
};

/// One transaction takes this much text, or whatever was read in this time.
const BATCH_BYTES: u64 = MIB;
const BATCH_TIME: Duration = Duration::from_millis(500);
const MAX_CAVEAT_CHARACTERS: usize = 400;

/// Returns how many files there are. Those that have not changed are not opened.
pub async fn bring_up_to_date(reader: &Reader) -> Result<usize, IndexError> {
    let config = &reader.config;
    if !config.has_documents() {
        index::discard(&config.data_dir);
        return Ok(0);
    }
    let (count, changed) = remove_gone_and_list_changed(config).await?;
    let changed_count = changed.len();
    let mut batch = Batch::new();
    for file in changed {
        if let Some(read) = read(file, reader).await {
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
        index.set_ocr(settings.ocr.as_ref().map_or("", |ocr| ocr.name()))?;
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

/// Why a file gives no passages.
#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error("{0}")]
    Opening(#[from] io::Error),
    #[error(transparent)]
    Reading(#[from] ReadError),
}

impl Failure {
    /// Whether it will be the same until the file changes. New permissions are such a change.
    fn is_lasting(&self) -> bool {
        match self {
            Self::Opening(error) => error.kind() == io::ErrorKind::PermissionDenied,
            Self::Reading(error) => !matches!(error, ReadError::Unavailable(_)),
        }
    }
}

/// None if a later try may go better.
async fn read(file: ListedFile, reader: &Reader) -> Option<ReadFile> {
    let failure = match passages_of(&file, reader).await {
        Ok(read) => return Some(read),
        // Photos and empty files lie among documents, and nobody expects them to be found.
        Err(Failure::Reading(ReadError::Unsupported | ReadError::NoText)) => None,
        Err(why) => {
            warn!(
                "The document {} cannot be read: {why}.",
                file.path.display()
            );
            if !why.is_lasting() {
                return None;
            }
            Some(format!("was not searched: {why}."))
        }
    };
    Some(ReadFile {
        file,
        passages: Vec::new(),
        caveats: String::new(),
        failure,
    })
}

async fn passages_of(file: &ListedFile, reader: &Reader) -> Result<ReadFile, Failure> {
    if file.bytes > reader::MAX_BYTES {
        return Err(ReadError::TooLarge.into());
    }
    let opened = file.clone();
    let bytes = spawn_blocking(move || opened.read(reader::MAX_BYTES + 1));
    let bytes = bytes.await.map_err(io::Error::from)??;
    let name = file.path.to_string_lossy().into_owned();
    let input = Input {
        tidies_tables: true,
        ..Input::file(&name, bytes)
    };
    let document = reader.read(input).await?;
    let caveats = text::clip(&document.caveats.join(" "), MAX_CAVEAT_CHARACTERS);
    let failure = document.is_partial.then(|| {
        warn!("Of the document {name}, not all can be searched. {caveats}");
        format!("was not searched in full. {caveats}")
    });
    let passages = spawn_blocking(move || cut(&document));
    Ok(ReadFile {
        file: file.clone(),
        passages: passages.await.map_err(io::Error::from)?,
        caveats,
        failure,
    })
}

fn cut(document: &Document) -> Vec<PageText> {
    let mut all = Vec::new();
    for page in &document.pages {
        let texts = passages::cut(&page.text);
        let page = page.number;
        all.extend(texts.into_iter().map(|text| PageText { page, text }));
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
