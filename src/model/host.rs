//! One machine that serves models, and what we have learned about it.

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use tracing::{info, warn};

use super::{
    abilities::Abilities,
    embedding,
    error::ModelError,
    http,
    learned::Learned,
    ollama::Ollama,
    openai::OpenAi,
    provider::{Chat, LoadedModel, Provider},
    queue::{Queue, QueueLoad, QueueRequest, Slot},
    reply_stream::{Completion, OnText, ReplyStream},
    tokens::TokenEstimator,
};
use crate::{
    config::{self, Model},
    domain::message::Prompt,
    util::listeners::Listeners,
};

/// A host that took this long to fail is passed over for a while, if another can stand in.
const SLOW_FAILURE: Duration = Duration::from_secs(2);
const REST: Duration = Duration::from_mins(1);
/// Services with large windows refuse a length limit above their own.
const MAX_REPLY_TOKENS: usize = 16_384;

/// How far a host has come in fetching a model.
#[derive(Clone, Debug)]
pub struct Download {
    pub model: String,
    pub bytes: u64,
    pub total: u64,
    pub ended: bool,
}

/// A model server, with its queue.
pub struct Host {
    queue: Arc<Queue>,
    learned: Mutex<HashMap<String, Learned>>,
    resting_until: Mutex<Option<Instant>>,
    pulling: tokio::sync::Mutex<()>,
    downloads: Listeners<Download>,
}

impl Host {
    pub(super) fn new(downloads: Listeners<Download>) -> Self {
        Self {
            queue: Arc::default(),
            learned: Mutex::default(),
            resting_until: Mutex::default(),
            pulling: tokio::sync::Mutex::default(),
            downloads,
        }
    }

    /// What the model can do. With `auto_pull`, a missing one is fetched first.
    pub async fn prepare(
        &self,
        model: &Model,
        on_pull: impl Fn(),
    ) -> Result<Abilities, ModelError> {
        if let Some(abilities) = self.known_abilities(model) {
            return Ok(abilities);
        }
        let abilities = match self.watch(provider(model).abilities(model)).await {
            Err(ModelError::Missing(_)) if model.auto_pull => {
                on_pull();
                self.pull(model).await?
            }
            other => other?,
        };
        let earlier = self.learned(model).abilities.replace(abilities.clone());
        if earlier.is_none() {
            for shortfall in abilities.shortfalls(model) {
                warn!("{shortfall}");
            }
        }
        Ok(with_overrides(abilities, model))
    }

    /// Asks afresh what the model can do, and fetches nothing.
    pub async fn abilities(&self, model: &Model) -> Result<Abilities, ModelError> {
        let abilities = provider(model).abilities(model).await?;
        Ok(with_overrides(abilities, model))
    }

    /// What the model can do, if the host has said so already.
    pub fn known_abilities(&self, model: &Model) -> Option<Abilities> {
        let abilities = self.learned(model).abilities.clone()?;
        Some(with_overrides(abilities, model))
    }

    /// The names of all the models here.
    pub async fn installed(&self, model: &Model) -> Result<Vec<String>, ModelError> {
        provider(model).installed(model).await
    }

    /// The host's release, if it tells.
    pub async fn version(&self, model: &Model) -> Result<Option<String>, ModelError> {
        provider(model).version(model).await
    }

    /// The model as it lies in memory, if it does.
    pub async fn loaded(&self, model: &Model) -> Result<Option<LoadedModel>, ModelError> {
        let names = [model.name.clone(), format!("{}:latest", model.name)];
        let all = provider(model).loaded(model).await?;
        Ok(all.into_iter().find(|loaded| names.contains(&loaded.name)))
    }

    /// Every model in its memory, ours or not.
    pub async fn all_loaded(&self, model: &Model) -> Result<Vec<LoadedModel>, ModelError> {
        provider(model).loaded(model).await
    }

    pub async fn unload(&self, model: &Model) -> Result<(), ModelError> {
        provider(model).unload(model).await
    }

    /// Waits for a slot. `on_place` is told each new place in the queue.
    pub async fn enter(
        &self,
        model: &Model,
        request: QueueRequest,
        on_place: impl Fn(usize),
    ) -> Slot {
        self.queue
            .enter(request, &model.name, model.parallel, on_place)
            .await
    }

    /// Sends one request, for which the caller holds a slot.
    pub async fn chat(
        &self,
        model: &Model,
        abilities: &Abilities,
        prompt: &Prompt,
        on_text: OnText<'_>,
    ) -> Result<Completion, ModelError> {
        let estimate = self.estimator(model).prompt(prompt);
        let chat = self.sized(model, abilities, prompt).await;
        let reply = ReplyStream::new(on_text, prompt.schema.is_some());
        match self.watch(provider(model).chat(&chat, reply)).await {
            Ok(mut completion) => {
                self.learned(model).note_reply(&chat, &completion);
                if completion.usage.prompt_tokens == 0 {
                    // The host's count comes last, and we may have hung up before it.
                    completion.usage.prompt_tokens = estimate as u64;
                }
                Ok(completion)
            }
            Err(error) => Err(self.learned(model).note_failure(&chat, error)),
        }
    }

    /// Like [`Self::chat`], for a schema that a caller has written. Nothing is learned from it, or
    /// one bad schema would count against the host for everyone.
    pub async fn chat_for_a_caller(
        &self,
        model: &Model,
        abilities: &Abilities,
        prompt: &Prompt,
    ) -> Result<Completion, ModelError> {
        let chat = self.sized(model, abilities, prompt).await;
        let mut ignore = |_: &str| {};
        let reply = ReplyStream::new(&mut ignore, true);
        provider(model).chat(&chat, reply).await
    }

    /// The request with its window, and the room that is left for its reply.
    async fn sized<'a>(
        &self,
        model: &'a Model,
        abilities: &'a Abilities,
        prompt: &'a Prompt,
    ) -> Chat<'a> {
        let window = abilities.window(model);
        let estimate = self.estimator(model).prompt(prompt);
        let num_ctx = self.num_ctx(model, window).await;
        self.learned(model).num_ctx = Some(num_ctx);
        Chat {
            model,
            abilities,
            prompt,
            num_ctx,
            room: room_for_reply(window, estimate),
        }
    }

    /// A vector for each text, when it is this request's turn. With `auto_pull`, a missing model is
    /// fetched, for which no slot is held.
    pub async fn embed(
        &self,
        model: &Model,
        request: QueueRequest,
        texts: &[String],
    ) -> Result<Vec<Vec<f32>>, ModelError> {
        let embed = || async {
            let _slot = self.enter(model, request, |_| ()).await;
            let vectors = provider(model).embed(model, texts);
            if request.background {
                vectors.await
            } else {
                http::within(model, embedding::MAX_QUERY_TIME, vectors).await?
            }
        };
        match embed().await {
            Err(ModelError::Missing(_)) if model.auto_pull => {
                self.pull(model).await?;
                embed().await
            }
            result => result,
        }
    }

    /// Loads the model, and gives the prompt as its template lays it out, if the host shows that.
    pub async fn render(
        &self,
        model: &Model,
        abilities: &Abilities,
        prompt: &Prompt,
    ) -> Result<Option<String>, ModelError> {
        let chat = Chat {
            model,
            abilities,
            prompt,
            num_ctx: abilities.window(model),
            room: 1,
        };
        provider(model).render(&chat).await
    }

    pub fn estimator(&self, model: &Model) -> TokenEstimator {
        self.learned(model).estimator
    }

    /// Whether this process has sent the model a request.
    pub fn has_served(&self, model: &Model) -> bool {
        self.learned(model).num_ctx.is_some()
    }

    /// Whether it was slow to fail a moment ago.
    pub fn is_resting(&self) -> bool {
        let until = *self.resting_until.lock();
        until.is_some_and(|until| until > Instant::now())
    }

    pub fn load(&self) -> QueueLoad {
        self.queue.load()
    }

    pub(super) fn forget(&self) {
        for learned in self.learned.lock().values_mut() {
            learned.abilities = None;
        }
    }

    /// Any change of `num_ctx` reloads the model, so a larger size that we have loaded is kept.
    async fn num_ctx(&self, model: &Model, window: usize) -> usize {
        let last_size = self.learned(model).num_ctx.unwrap_or(0);
        if last_size > window
            && let Ok(Some(loaded)) = self.loaded(model).await
            && !loaded.is_spilled()
            && loaded.window.is_none_or(|size| size >= last_size)
        {
            return last_size;
        }
        window
    }

    async fn pull(&self, model: &Model) -> Result<Abilities, ModelError> {
        let _alone = self.pulling.lock().await;
        let provider = provider(model);
        if let Ok(pulled_meanwhile) = provider.abilities(model).await {
            return Ok(pulled_meanwhile);
        }
        info!("Fetching the model {}.", model.name);
        let tell = |bytes, total, ended| {
            self.downloads.tell(&Download {
                model: model.name.clone(),
                bytes,
                total,
                ended,
            });
        };
        let progress = |bytes, total| tell(bytes, total, false);
        let pulled = provider.pull(model, &progress).await;
        tell(0, 0, true);
        pulled?;
        provider.abilities(model).await
    }

    /// Lets the host rest if the request is slow to fail.
    async fn watch<T>(
        &self,
        request: impl Future<Output = Result<T, ModelError>>,
    ) -> Result<T, ModelError> {
        let began = Instant::now();
        let result = request.await;
        *self.resting_until.lock() = match result {
            Err(ModelError::Down(_)) if began.elapsed() > SLOW_FAILURE => {
                Some(Instant::now() + REST)
            }
            _ => None,
        };
        result
    }

    fn learned(&self, model: &Model) -> MappedMutexGuard<'_, Learned> {
        MutexGuard::map(self.learned.lock(), |all| {
            all.entry(model.name.clone()).or_default()
        })
    }
}

fn with_overrides(abilities: Abilities, model: &Model) -> Abilities {
    Abilities {
        vision: model.vision.unwrap_or(abilities.vision),
        ..abilities
    }
}

/// Some hosts refuse a limit that could pass the window, so the estimate is given a margin.
fn room_for_reply(window: usize, prompt_tokens: usize) -> usize {
    let left = window.saturating_sub(prompt_tokens + prompt_tokens / 8);
    left.max(window / 8).min(MAX_REPLY_TOKENS)
}

fn provider(model: &Model) -> &'static dyn Provider {
    match model.provider {
        config::Provider::Ollama => &Ollama,
        config::Provider::OpenAi => &OpenAi,
    }
}
