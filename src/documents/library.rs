//! Keeps the index in step with the folders, and searches it.

use std::{
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use parking_lot::RwLock;
use tracing::warn;

use super::{
    chore::{Chore, Ticket},
    embedding::{Embedder, Embedding, Meaning},
    index::{self, IndexError},
    ranking::{Found, Query, Ranking},
    reader::{Reader, Viewer},
    scan,
};
use crate::{config::Config, util::tasks::Tasks};

/// Each search looks for changes too. This has new files ready before anyone asks.
const SCAN_INTERVAL: Duration = Duration::from_mins(5);
/// Looking over this many files takes longer than a search.
const MANY_FILES: usize = 1000;

/// The documents of all agents. Nothing runs until there are some.
pub struct Library {
    tasks: Tasks,
    /// The latest settings, which say what belongs in the index.
    config: RwLock<Arc<Config>>,
    embedding: Embedding,
    viewer: Arc<dyn Viewer>,
    scans: Chore,
    embeddings: Chore,
    has_many_files: AtomicBool,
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
            embedding: Embedding::new(models.clone()),
            viewer: models,
            scans: Chore::default(),
            embeddings: Chore::default(),
            has_many_files: AtomicBool::new(false),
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
        let config = self.config();
        if config.has_documents() || index::exists(&config.data_dir) {
            self.request_scan();
        }
    }

    /// The best passages. Files that have changed are waited for, as long as `patience` allows.
    pub async fn search(
        self: &Arc<Self>,
        query: &Query,
        patience: Duration,
    ) -> Result<Found, IndexError> {
        let meaning = Arc::new(self.meaning(query).await);
        if self.has_many_files.load(Ordering::Relaxed)
            && let Ok(found) = self.look_up(query, &meaning).await
            && has_good_match(&found, query)
        {
            self.request_scan();
            return Ok(found);
        }
        match self.update_and_look_up(query, &meaning, patience).await {
            Err(IndexError::Discarded) => self.update_and_look_up(query, &meaning, patience).await,
            result => result,
        }
    }

    /// The files that could not be read, and why.
    pub async fn failures(&self) -> Result<Vec<(PathBuf, String)>, IndexError> {
        index::with(&self.config().data_dir, |index| index.failures()).await
    }

    fn config(&self) -> Arc<Config> {
        self.config.read().clone()
    }

    async fn meaning(&self, query: &Query) -> Option<Meaning> {
        let config = self.config();
        let model = config.embedding_model.as_ref()?;
        let sentence = query.sentence.as_ref()?;
        self.embedding.meaning(model, sentence).await
    }

    async fn update_and_look_up(
        self: &Arc<Self>,
        query: &Query,
        meaning: &Arc<Option<Meaning>>,
        patience: Duration,
    ) -> Result<Found, IndexError> {
        let is_complete = self.scans.wait(self.request_scan(), patience).await;
        if is_complete && meaning.is_some() {
            let ticket = self.request_embeddings();
            self.embeddings.wait(ticket, patience).await;
        }
        Ok(Found {
            is_incomplete: !is_complete,
            ..self.look_up(query, meaning).await?
        })
    }

    async fn look_up(
        &self,
        query: &Query,
        meaning: &Arc<Option<Meaning>>,
    ) -> Result<Found, IndexError> {
        let query = query.clone();
        let meaning = meaning.clone();
        index::with(&self.config().data_dir, move |index| {
            index.at_one_moment(|index| Ranking::new(index, &query).best(Option::as_ref(&meaning)))
        })
        .await
    }

    fn request_scan(self: &Arc<Self>) -> Ticket {
        let ticket = self.scans.request();
        if ticket.is_first() {
            let library = self.clone();
            self.tasks.spawn(async move {
                let scan = || library.scan();
                library.scans.keep_doing(SCAN_INTERVAL, scan).await;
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

    async fn scan(self: &Arc<Self>) {
        let config = self.config();
        let reader = self.reader(&config);
        let scanned = match scan::bring_up_to_date(&reader).await {
            Err(IndexError::Discarded) => scan::bring_up_to_date(&reader).await,
            result => result,
        };
        match scanned {
            Ok(files) => {
                let are_many = files >= MANY_FILES;
                self.has_many_files.store(are_many, Ordering::Relaxed);
            }
            Err(error) => warn!("{error}"),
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
