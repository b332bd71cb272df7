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
    reader::{Reader, Viewer},
    tracked_folder::TrackedFolder,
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
    folders: Mutex<HashMap<PathBuf, Arc<TrackedFolder>>>,
    lookups: Arc<Semaphore>,
    embedding: Embedding,
    viewer: Arc<dyn Viewer>,
    embeddings: Chore,
}

/// The folders, by how they stand at the start of a search.
#[derive(Default)]
struct Survey {
    absent: Vec<(PathBuf, Absence)>,
    unchanged: Vec<PathBuf>,
    /// These two may have changed.
    small: Vec<Arc<TrackedFolder>>,
    large: Vec<Arc<TrackedFolder>>,
}

impl Library {
    pub fn new(
        config: Arc<Config>,
        models: Arc<impl Embedder + Viewer + 'static>,
        tasks: Tasks,
    ) -> Arc<Self> {
        Arc::new(Self {
            tasks,
            config: RwLock::new(config),
            folders: Mutex::default(),
            lookups: Arc::new(Semaphore::new(MAX_LOOKUPS)),
            embedding: Embedding::new(models.clone()),
            viewer: models,
            embeddings: Chore::default(),
        })
    }

    /// For any file, among the documents or not.
    pub fn reader(&self, config: &Arc<Config>) -> Reader {
        Reader {
            config: config.clone(),
            viewer: self.viewer.clone(),
        }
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
            for tracked in library.all_tracked() {
                library.request_scan(&tracked);
            }
        });
    }

    /// Has the default folder count from now on, if it has been made since the settings were read.
    pub async fn notice_new_folders(&self, config: &Config) {
        for folder in config.all_document_folders().filter(|it| !it.exists()) {
            if self.tracked(&folder.path).is_there(NOTICE_PATIENCE).await {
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
        for tracked in self.all_tracked() {
            tracked.distrust_index();
        }
        self.update_and_look_up(query, &meaning, patience).await
    }

    /// The folders that cannot be looked into now.
    pub async fn absent_folders(&self, patience: Duration) -> Vec<(PathBuf, Absence)> {
        self.survey(patience).await.absent
    }

    /// The files that pass, unless the index has more than `most` in all. `passes` may look at the disk.
    pub async fn few_files(
        &self,
        most: u32,
        passes: impl Fn(&Path) -> bool + Send + 'static,
    ) -> Result<Vec<PathBuf>, IndexError> {
        self.in_time(move |index| {
            let mut paths = index.paths(most + 1)?;
            let are_few = paths.len() <= most as usize;
            paths.retain(|path| are_few && passes(path));
            Ok(paths)
        })
        .await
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

    fn tracked(&self, folder: &Path) -> Arc<TrackedFolder> {
        let mut folders = self.folders.lock();
        let tracked = folders.entry(folder.to_owned());
        let new = || Arc::new(TrackedFolder::new(folder.to_owned()));
        tracked.or_insert_with(new).clone()
    }

    /// Those of the folders that ought to be there.
    fn all_tracked(&self) -> Vec<Arc<TrackedFolder>> {
        let config = self.config();
        let folders = config.all_document_folders().filter(|it| it.exists());
        let paths = folders.map(|folder| &folder.path).unique();
        paths.map(|path| self.tracked(path)).collect()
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
        let folders = self.all_tracked();
        let findings = join_all(folders.iter().map(|tracked| tracked.look(patience))).await;
        let mut survey = Survey::default();
        for (tracked, finding) in folders.into_iter().zip(findings) {
            match finding {
                Err(absence) => survey.absent.push((tracked.folder.clone(), absence)),
                Ok(identity) if tracked.is_unchanged(&config, &identity) => {
                    survey.unchanged.push(tracked.folder.clone());
                }
                Ok(_) if tracked.has_many_files() => survey.large.push(tracked),
                Ok(_) => survey.small.push(tracked),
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
                for tracked in &survey.large {
                    self.request_scan(tracked);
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
    async fn wait_for_scans(
        self: &Arc<Self>,
        folders: &[Arc<TrackedFolder>],
        patience: Duration,
    ) -> bool {
        let scans = folders
            .iter()
            .map(|tracked| tracked.scans.wait(self.request_scan(tracked), patience));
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
        let emptied = scanned.filter(|tracked| tracked.is_emptied());
        absent.extend(emptied.map(|tracked| (tracked.folder.clone(), Absence::Emptied)));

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

    fn request_scan(self: &Arc<Self>, tracked: &Arc<TrackedFolder>) -> Ticket {
        let ticket = tracked.scans.request();
        if ticket.is_first() {
            let library = self.clone();
            let tracked = tracked.clone();
            self.tasks.spawn(async move {
                let scan = || library.scan(&tracked);
                tracked.scans.keep_doing(SCAN_INTERVAL, scan).await;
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

    async fn scan(self: &Arc<Self>, tracked: &TrackedFolder) {
        let config = self.config();
        let is_wanted = |folder: &DocumentFolder| folder.path == tracked.folder;
        if !config.all_document_folders().any(is_wanted) {
            return;
        }
        let reader = self.reader(&config);
        let scanned = match tracked.scan(&reader).await {
            Err(IndexError::Discarded) => tracked.scan(&reader).await,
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
