//! Has an embedding model say what passages and queries mean.

use std::{path::Path, sync::Arc, time::Duration};

use async_trait::async_trait;
use parking_lot::Mutex;
use tokio::time::Instant;
use tracing::warn;

use super::{
    index::{self, IndexError, Vector},
    prefixes::Prefixes,
};
use crate::config::Model;

/// A person's request waits for the batch that the host is working on.
const BATCH_SIZE: u32 = 8;
/// Includes the wait in the host's queue.
const QUERY_PATIENCE: Duration = Duration::from_secs(10);
/// How long a model that failed is left alone.
const REST: Duration = Duration::from_mins(1);
/// Shows how near a passage comes to a text that has nothing to do with it.
const UNRELATED: &str = "Hello! How are you?";

/// The way to an embedding model.
#[async_trait]
pub trait Embedder: Send + Sync {
    /// A vector for each text, or what went wrong and what to do about it.
    async fn embed(
        &self,
        model: &Model,
        texts: &[String],
        is_background: bool,
    ) -> Result<Vec<Vec<f32>>, String>;
}

/// What a query means to one model.
pub struct Meaning {
    pub model: String,
    pub query: Vector,
    pub unrelated: Vector,
}

/// An embedder whose failures cost only the meanings: searches then go by words alone.
pub struct Embedding {
    embedder: Arc<dyn Embedder>,
    /// When it last failed, unless it has worked since.
    failed: Mutex<Option<Instant>>,
}

impl Embedding {
    pub fn new(embedder: Arc<dyn Embedder>) -> Self {
        Self {
            embedder,
            failed: Mutex::default(),
        }
    }

    /// Has a failed model tried again at once.
    pub fn forget_failure(&self) {
        *self.failed.lock() = None;
    }

    /// None if the model fails, or its host is busy for long.
    pub async fn meaning(&self, model: &Model, query: &str) -> Option<Meaning> {
        let prefixes = Prefixes::of(&model.name);
        let texts = [query, UNRELATED].map(|text| format!("{}{text}", prefixes.query));
        let vectors = tokio::time::timeout(QUERY_PATIENCE, self.vectors(model, &texts, false));
        let [query, unrelated] = vectors.await.ok()??.try_into().ok()?;
        Some(Meaning {
            model: prefixes.label(&model.name),
            query,
            unrelated,
        })
    }

    /// Embeds some of the passages that have no vector. Returns whether to go on.
    pub async fn next_batch(&self, data_dir: &Path, model: &Model) -> Result<bool, IndexError> {
        let prefixes = Prefixes::of(&model.name);
        let name = prefixes.label(&model.name);
        let missing = index::with(data_dir, move |index| {
            index.keep_vectors_of(&name)?;
            index.without_vectors(BATCH_SIZE)
        });
        let with_prefix = |(id, text)| (id, format!("{}{text}", prefixes.passage));
        let (ids, texts): (Vec<_>, Vec<_>) = missing.await?.into_iter().map(with_prefix).unzip();
        if ids.is_empty() {
            return Ok(false);
        }
        let Some(vectors) = self.vectors(model, &texts, true).await else {
            return Ok(false);
        };
        let name = prefixes.label(&model.name);
        let vectors: Vec<_> = ids.into_iter().zip(vectors).collect();
        index::with(data_dir, move |index| index.set_vectors(&name, &vectors)).await?;
        Ok(true)
    }

    async fn vectors(
        &self,
        model: &Model,
        texts: &[String],
        is_background: bool,
    ) -> Option<Vec<Vector>> {
        let failed = *self.failed.lock();
        if failed.is_some_and(|failed| failed.elapsed() < REST) {
            return None;
        }
        match self.embedder.embed(model, texts, is_background).await {
            Ok(vectors) => {
                self.forget_failure();
                Some(vectors.iter().map(|numbers| Vector::new(numbers)).collect())
            }
            Err(why) => {
                let earlier = self.failed.lock().replace(Instant::now());
                if earlier.is_none() {
                    warn!("Documents are searched by words alone for now. {why}");
                }
                None
            }
        }
    }
}
