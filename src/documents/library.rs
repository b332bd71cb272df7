//! Keeps the index in step with the folders, and searches it.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use futures_util::future::join_all;
use itertools::Itertools;
use parking_lot::{Mutex, RwLock};
use tokio::sync::Semaphore;
use tracing::warn;

use super::{
    chore::{Chore, Ticket},
    embedding::{Embedder, Embedding, Meaning},
    index::{self, Index, IndexError},
    probe::Absence,
    ranking::{Found, Query, Ranking},
    shelf::Shelf,
};
use crate::{
    config::{Config, DocumentFolder},
    util::{files, tasks::Tasks},
};

/// Each search looks for changes too. This has new files ready before anyone asks.
const SCAN_INTERVAL: Duration = Duration::from_mins(5);
/// How long a turn waits to learn whether the default folder has been made.
const NOTICE_PATIENCE: Duration = Duration::from_secs(1);
/// A lookup checks the files that it finds, and one of them may lie on a disk that has stalled.
const LOOKUP_TIME_LIMIT: Duration = Duration::from_secs(15);
/// A lookup that has stalled keeps its thread.
const MAX_LOOKUPS: usize = 4;

/// The documents of all agents. Nothing runs until there are some.
pub struct Library {
    tasks: Tasks,
    /// The latest settings, which say what belongs in the index.
    config: RwLock<Arc<Config>>,
    shelves: Mutex<HashMap<PathBuf, Arc<Shelf>>>,
    lookups: Arc<Semaphore>,
    embedding: Embedding,
    embeddings: Chore,
}

/// The folders, by how they stand at the start of a search.
#[derive(Default)]
struct Survey {
    absent: Vec<(PathBuf, Absence)>,
    unchanged: Vec<PathBuf>,
    /// These two may have changed.
    small: Vec<Arc<Shelf>>,
    large: Vec<Arc<Shelf>>,
}

impl Library {
    pub fn new(config: Arc<Config>, embedder: Arc<dyn Embedder>, tasks: Tasks) -> Arc<Self> {
        Arc::new(Self {
            tasks,
            config: RwLock::new(config),
            shelves: Mutex::default(),
            lookups: Arc::new(Semaphore::new(MAX_LOOKUPS)),
            embedding: Embedding::new(embedder),
            embeddings: Chore::default(),
        })
    }

    /// Takes over settings that were read again.
    pub fn set_config(&self, config: Arc<Config>) {
        *self.config.write() = config;
        self.embedding.forget_failure();
    }

    /// Starts to bring the index up to date.
    pub fn refresh(self: &Arc<Self>) {
        let library = self.clone();
        self.tasks.spawn(async move {
            match library.follow_settings().await {
                // The log has said so, and the scans build it again.
                Ok(()) | Err(IndexError::Discarded) => {}
                Err(error) => warn!("{error}"),
            }
            for shelf in library.shelves() {
                library.request_scan(&shelf);
            }
        });
    }

    /// Has the default folder count from now on, if it has been made since the settings were read.
    pub async fn notice_new_folders(&self, config: &Config) {
        for folder in config.all_document_folders().filter(|it| !it.exists()) {
            if self.shelf(&folder.path).is_there(NOTICE_PATIENCE).await {
                folder.mark_as_seen();
            }
        }
    }

    /// The best passages. Files that have changed are waited for, as long as `patience` allows.
    pub async fn search(
        self: &Arc<Self>,
        query: &Query,
        patience: Duration,
    ) -> Result<Found, IndexError> {
        let meaning = Arc::new(self.meaning(query).await);
        let found = self.update_and_look_up(query, &meaning, patience).await;
        if !matches!(found, Err(IndexError::Discarded)) {
            return found;
        }
        for shelf in self.shelves() {
            shelf.distrust_index();
        }
        self.update_and_look_up(query, &meaning, patience).await
    }

    /// The folders that cannot be looked into now.
    pub async fn absent_folders(&self, patience: Duration) -> Vec<(PathBuf, Absence)> {
        self.survey(patience).await.absent
    }

    /// What `choose` makes of the files that could not be read, each with its reason. It may look
    /// at the disk.
    pub async fn failures<T: Send + 'static>(
        &self,
        choose: impl FnOnce(Vec<(PathBuf, String)>) -> T + Send + 'static,
    ) -> Result<T, IndexError> {
        self.in_time(|index| index.failures().map(choose)).await
    }

    fn config(&self) -> Arc<Config> {
        self.config.read().clone()
    }

    fn shelf(&self, folder: &Path) -> Arc<Shelf> {
        let mut shelves = self.shelves.lock();
        let shelf = shelves.entry(folder.to_owned());
        let new = || Arc::new(Shelf::new(folder.to_owned()));
        shelf.or_insert_with(new).clone()
    }

    /// Those of the folders that ought to be there.
    fn shelves(&self) -> Vec<Arc<Shelf>> {
        let config = self.config();
        let folders = config.all_document_folders().filter(|it| it.exists());
        let paths = folders.map(|folder| &folder.path).unique();
        paths.map(|path| self.shelf(path)).collect()
    }

    /// A folder that the index has still counts, even if it is gone. With no folder at all, the
    /// index goes.
    async fn follow_settings(&self) -> Result<(), IndexError> {
        let config = self.config();
        let data_dir = config.data_dir.clone();
        if !files::off_thread(move || index::exists(&data_dir)).await {
            return Ok(());
        }
        let indexed = index::with(&config.data_dir, |index| index.folders()).await?;
        for folder in config.all_document_folders() {
            if indexed.contains(&folder.path) {
                folder.mark_as_seen();
            }
        }
        if !config.has_documents() {
            files::off_thread(move || index::discard(&config.data_dir)).await;
        }
        Ok(())
    }

    async fn meaning(&self, query: &Query) -> Option<Meaning> {
        let config = self.config();
        let model = config.embedding_model.as_ref()?;
        let sentence = query.sentence.as_ref()?;
        self.embedding.meaning(model, sentence).await
    }

    async fn survey(&self, patience: Duration) -> Survey {
        let config = self.config();
        let shelves = self.shelves();
        let findings = join_all(shelves.iter().map(|shelf| shelf.look(patience))).await;
        let mut survey = Survey::default();
        for (shelf, finding) in shelves.into_iter().zip(findings) {
            match finding {
                Err(absence) => survey.absent.push((shelf.folder.clone(), absence)),
                Ok(identity) if shelf.is_unchanged(&config, &identity) => {
                    survey.unchanged.push(shelf.folder.clone());
                }
                Ok(_) if shelf.has_many_files() => survey.large.push(shelf),
                Ok(_) => survey.small.push(shelf),
            }
        }
        survey
    }

    /// A large folder is waited for only if nothing fits well without it.
    async fn update_and_look_up(
        self: &Arc<Self>,
        query: &Query,
        meaning: &Arc<Option<Meaning>>,
        patience: Duration,
    ) -> Result<Found, IndexError> {
        let survey = self.survey(patience).await;
        let mut is_complete = self.wait_for_scans(&survey.small, patience).await;
        if !survey.large.is_empty() {
            let found = self.look_up(query, meaning, &survey, is_complete).await?;
            if has_good_match(&found, query) {
                for shelf in &survey.large {
                    self.request_scan(shelf);
                }
                return Ok(found);
            }
            is_complete &= self.wait_for_scans(&survey.large, patience).await;
        }
        let has_scanned = !survey.small.is_empty() || !survey.large.is_empty();
        if has_scanned && is_complete && meaning.is_some() {
            let ticket = self.request_embeddings();
            self.embeddings.wait(ticket, patience).await;
        }
        self.look_up(query, meaning, &survey, is_complete).await
    }

    /// Whether all have ended in time.
    async fn wait_for_scans(self: &Arc<Self>, shelves: &[Arc<Shelf>], patience: Duration) -> bool {
        let scans = shelves
            .iter()
            .map(|shelf| shelf.scans.wait(self.request_scan(shelf), patience));
        !join_all(scans).await.contains(&false)
    }

    async fn look_up(
        &self,
        query: &Query,
        meaning: &Arc<Option<Meaning>>,
        survey: &Survey,
        is_complete: bool,
    ) -> Result<Found, IndexError> {
        let mut absent = survey.absent.clone();
        let scanned = survey.small.iter().chain(&survey.large);
        let emptied = scanned.filter(|shelf| shelf.is_emptied());
        absent.extend(emptied.map(|shelf| (shelf.folder.clone(), Absence::Emptied)));

        let query = query.outside_of(&absent);
        let meaning = meaning.clone();
        let ranked = self.in_time(move |index| {
            index.at_one_moment(|index| {
                let found = Ranking::new(index, &query).best(Option::as_ref(&meaning))?;
                Ok((found, index.folders()?))
            })
        });
        let (found, indexed) = ranked.await?;
        if !survey.unchanged.iter().all(|it| indexed.contains(it)) {
            // Someone has deleted the index.
            return Err(IndexError::Discarded);
        }
        Ok(Found {
            is_incomplete: !is_complete,
            absent,
            ..found
        })
    }

    /// For a job on the index that also looks at the documents.
    async fn in_time<T: Send + 'static>(
        &self,
        job: impl FnOnce(&mut Index) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T, IndexError> {
        let config = self.config();
        let done = tokio::time::timeout(LOOKUP_TIME_LIMIT, async {
            let permit = self.lookups.clone().acquire_owned().await;
            let holding_permit = move |index: &mut Index| {
                let _permit = permit;
                job(index)
            };
            index::with(&config.data_dir, holding_permit).await
        });
        done.await.unwrap_or(Err(IndexError::Stalled))
    }

    fn request_scan(self: &Arc<Self>, shelf: &Arc<Shelf>) -> Ticket {
        let ticket = shelf.scans.request();
        if ticket.is_first() {
            let library = self.clone();
            let shelf = shelf.clone();
            self.tasks.spawn(async move {
                let scan = || library.scan(&shelf);
                shelf.scans.keep_doing(SCAN_INTERVAL, scan).await;
            });
        }
        ticket
    }

    fn request_embeddings(self: &Arc<Self>) -> Ticket {
        let ticket = self.embeddings.request();
        if ticket.is_first() {
            let library = self.clone();
            self.tasks.spawn(async move {
                let embed = || library.embed();
                library.embeddings.keep_doing(SCAN_INTERVAL, embed).await;
            });
        }
        ticket
    }

    async fn scan(self: &Arc<Self>, shelf: &Shelf) {
        let config = self.config();
        let is_wanted = |folder: &DocumentFolder| folder.path == shelf.folder;
        if !config.all_document_folders().any(is_wanted) {
            return;
        }
        let scanned = match shelf.scan(&config).await {
            Err(IndexError::Discarded) => shelf.scan(&config).await,
            result => result,
        };
        if let Err(error) = scanned {
            warn!("{error}");
        }
        if config.embedding_model.is_some() {
            self.request_embeddings();
        }
    }

    /// Each batch goes by the latest settings, since all of them may take hours.
    async fn embed(&self) {
        loop {
            let config = self.config();
            let model = config.embedding_model.as_ref();
            let Some(model) = model.filter(|_| config.has_documents()) else {
                return;
            };
            match self.embedding.next_batch(&config.data_dir, model).await {
                Ok(true) => {}
                Ok(false) => return,
                Err(error) => return warn!("{error}"),
            }
        }
    }
}

/// Whether a file that has not been read yet could hardly fit better.
fn has_good_match(found: &Found, query: &Query) -> bool {
    let best = found.passages.first();
    best.is_some_and(|best| 2 * best.matched.len() > query.words.len())
}
