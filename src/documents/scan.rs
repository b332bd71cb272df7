//! Reads into the index whatever has changed in a folder.

use std::{
    collections::HashSet,
    io, mem,
    path::Path,
    sync::Arc,
    time::{Duration, Instant},
};

use tokio::task::spawn_blocking;
use tracing::{info, warn};

use super::{
    index::{self, Index, IndexError, PageText, ReadFile},
    listing::{self, Entry, ListedFile},
    passages,
    probe::{self, Absence},
    reader::{self, Document, Input, ReadError, Reader},
    watch::Watch,
};
use crate::{
    config::Config,
    util::{files::MIB, text},
};

/// One transaction takes this much text, or whatever was read in this time.
const BATCH_BYTES: u64 = MIB;
const BATCH_TIME: Duration = Duration::from_millis(500);
const MAX_CAVEAT_CHARACTERS: usize = 400;

/// What came of a scan.
pub struct Scanned {
    pub files: usize,
    /// Each file is in the index, and the watch will hear of any change.
    pub is_watched: bool,
}

/// How a folder differs from the index.
struct Difference {
    scanned: Scanned,
    /// The smallest come first, so that most can soon be found.
    to_read: Vec<ListedFile>,
}

/// Files that have not changed are not opened.
pub async fn bring_up_to_date(
    reader: &Reader,
    folder: &Path,
    watch: &Arc<Watch>,
) -> Result<Result<Scanned, Absence>, IndexError> {
    let config = &reader.config;
    let compared = index::with(&config.data_dir, {
        let (config, folder, watch) = (config.clone(), folder.to_owned(), watch.clone());
        move |index| remove_gone_and_list_changed(index, &config, &folder, &watch)
    });
    let Difference {
        mut scanned,
        to_read,
    } = match compared.await? {
        Ok(difference) => difference,
        Err(absence) => return Ok(Err(absence)),
    };
    let changed_count = to_read.len();
    let mut batch = Batch::new();
    for file in to_read {
        match read(file, reader).await {
            Some(read) => batch.add(read),
            None => scanned.is_watched = false,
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
    Ok(Ok(scanned))
}

/// Of an unchanged file only its id is held, since there may be very many.
fn remove_gone_and_list_changed(
    index: &mut Index,
    config: &Config,
    folder: &Path,
    watch: &Watch,
) -> rusqlite::Result<Result<Difference, Absence>> {
    index.set_ocr(config.ocr.as_ref().map_or("", |ocr| ocr.name()))?;
    let wanted: Vec<_> = config.all_document_folders().map(|it| &it.path).collect();
    for other in index.folders()?.iter().filter(|it| !wanted.contains(it)) {
        index.remove_folder(other)?;
    }

    watch.reset();
    let mut is_watched = true;
    let mut is_whole = true;
    let mut unchanged = HashSet::new();
    let mut to_read = Vec::new();
    index.at_one_moment(|index| {
        for entry in listing::list(folder, config) {
            match entry {
                Entry::Folder(path) => is_watched &= watch.add(&path),
                Entry::Failure => is_whole = false,
                Entry::File(file) => match index.id_if_unchanged(&file)? {
                    Some(id) => drop(unchanged.insert(id)),
                    None => to_read.push(file),
                },
            }
        }
        Ok(())
    })?;

    // Only now, since it may have gone during the walk.
    let identity = match probe::identify(folder) {
        Ok(identity) => identity,
        Err(absence) => return Ok(Err(absence)),
    };
    let files = unchanged.len() + to_read.len();
    if files == 0 && index.has_files_of_another(folder, &identity)? {
        return Ok(Err(Absence::Emptied));
    }
    index.set_folder(folder, &identity)?;
    if is_whole {
        index.remove_all_but(folder, &unchanged)?;
    }
    to_read.sort_unstable_by(|one, other| (one.bytes, &one.path).cmp(&(other.bytes, &other.path)));
    let is_watched = is_watched && is_whole;
    let scanned = Scanned { files, is_watched };
    Ok(Ok(Difference { scanned, to_read }))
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
