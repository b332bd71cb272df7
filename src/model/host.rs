//! One machine that serves models, and what we have learned about it.

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use tracing::{info, warn};

use super::{
    Abilities, Chat, Completion, Download, Loaded, ModelError, OnText, QueueRequest,
    TokenEstimator, provider,
    queue::{Queue, Slot},
};
use crate::{config::Model, domain::message::Prompt, util::listeners::Listeners};

/// A host that was slow to fail is passed over for this long, if another can stand in.
const REST: Duration = Duration::from_mins(1);

#[derive(Clone, Copy, Default)]
struct Learned {
    abilities: Option<Abilities>,
    estimator: TokenEstimator,
    /// The size at which we last had it loaded.
    num_ctx: Option<usize>,
}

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
        if let Some(known) = self.learn(model, |learned| learned.abilities) {
            return Ok(known);
        }
        let abilities = match self.watch(self.abilities(model)).await {
            Err(ModelError::Missing(_)) if model.auto_pull => {
                on_pull();
                self.pull(model).await?
            }
            other => other?,
        };
        if self
            .learn(model, |learned| learned.abilities.replace(abilities))
            .is_none()
        {
            abilities
                .shortfalls(model)
                .iter()
                .for_each(|shortfall| warn!("{shortfall}"));
        }
        Ok(abilities)
    }

    pub async fn abilities(&self, model: &Model) -> Result<Abilities, ModelError> {
        provider(model).abilities(model).await
    }

    pub async fn installed(&self, model: &Model) -> Result<Vec<String>, ModelError> {
        provider(model).installed(model).await
    }

    pub async fn loaded(&self, model: &Model) -> Result<Option<Loaded>, ModelError> {
        let is_it = |loaded: &Loaded| {
            [model.name.clone(), format!("{}:latest", model.name)].contains(&loaded.name)
        };
        Ok(provider(model).loaded(model).await?.into_iter().find(is_it))
    }

    pub async fn unload(&self, model: &Model) -> Result<(), ModelError> {
        provider(model).unload(model).await
    }

    pub async fn enter(
        &self,
        model: &Model,
        claim: QueueRequest,
        on_place: impl Fn(usize),
    ) -> Slot {
        self.queue
            .enter(claim, &model.name, model.parallel, on_place)
            .await
    }

    /// Sends one request, for which the caller holds a slot.
    pub async fn chat(
        &self,
        model: &Model,
        abilities: Abilities,
        prompt: &Prompt,
        max_tokens: Option<usize>,
        on_text: OnText<'_>,
    ) -> Result<Completion, ModelError> {
        let chat = Chat {
            model,
            abilities,
            prompt,
            max_tokens,
            num_ctx: self.num_ctx(model, abilities.window(model)).await,
        };
        self.learn(model, |learned| learned.num_ctx = Some(chat.num_ctx));
        let result = self.watch(provider(model).chat(&chat, on_text)).await;
        self.learn(model, |learned| match &result {
            Ok(done) => {
                learned.estimator = learned
                    .estimator
                    .corrected(prompt, done.usage.prompt_tokens.try_into().unwrap_or(0));
            }
            Err(ModelError::Overflow) => learned.estimator = learned.estimator.after_overflow(),
            Err(ModelError::Missing(_)) => learned.abilities = None,
            Err(ModelError::NoTools(why)) => {
                warn!("{why}");
                learned.abilities = Some(Abilities {
                    tools: false,
                    ..abilities
                });
            }
            Err(_) => {}
        });
        result
    }

    pub fn estimator(&self, model: &Model) -> TokenEstimator {
        self.learn(model, |learned| learned.estimator)
    }

    pub fn has_served(&self, model: &Model) -> bool {
        self.learn(model, |learned| learned.num_ctx.is_some())
    }

    pub fn is_resting(&self) -> bool {
        self.resting_until
            .lock()
            .is_some_and(|until| until > Instant::now())
    }

    pub fn load(&self) -> (usize, usize) {
        self.queue.load()
    }

    pub(super) fn forget(&self) {
        self.learned
            .lock()
            .values_mut()
            .for_each(|learned| learned.abilities = None);
    }

    /// Any change of `num_ctx` reloads the model, so a larger size that we have loaded is kept.
    async fn num_ctx(&self, model: &Model, window: usize) -> usize {
        let Some(larger) = self
            .learn(model, |learned| learned.num_ctx)
            .filter(|size| *size > window)
        else {
            return window;
        };
        let loaded = self.loaded(model).await.ok().flatten();
        if loaded.is_some_and(|loaded| {
            !loaded.spilled && loaded.window.is_none_or(|size| size >= larger)
        }) {
            larger
        } else {
            window
        }
    }

    async fn pull(&self, model: &Model) -> Result<Abilities, ModelError> {
        let _alone = self.pulling.lock().await;
        if let Ok(pulled_meanwhile) = self.abilities(model).await {
            return Ok(pulled_meanwhile);
        }
        info!("Fetching the model {}.", model.name);
        let tell = |bytes, total, ended| {
            self.downloads.tell(&Download {
                model: model.name.clone(),
                bytes,
                total,
                ended,
            })
        };
        let pulled = provider(model)
            .pull(model, &|bytes, total| tell(bytes, total, false))
            .await;
        tell(0, 0, true);
        pulled?;
        self.abilities(model).await
    }

    async fn watch<T>(
        &self,
        request: impl Future<Output = Result<T, ModelError>>,
    ) -> Result<T, ModelError> {
        let began = Instant::now();
        let result = request.await;
        let slow_to_fail =
            matches!(result, Err(ModelError::Down(_))) && began.elapsed() > Duration::from_secs(2);
        *self.resting_until.lock() = slow_to_fail.then(|| Instant::now() + REST);
        result
    }

    fn learn<T>(&self, model: &Model, look: impl FnOnce(&mut Learned) -> T) -> T {
        look(self.learned.lock().entry(model.name.clone()).or_default())
    }
}

impl Abilities {
    /// The window that the model really gets.
    pub fn window(self, model: &Model) -> usize {
        self.trained_window
            .map_or(model.window, |trained| trained.min(model.window))
    }

    /// What the settings ask of the model that it cannot give.
    pub fn shortfalls(self, model: &Model) -> Vec<String> {
        let (name, window) = (&model.name, self.window(model));
        let all = [
            (
                !self.tools,
                format!(
                    "The model {name} cannot call tools, so it only chats. Choose one with tool support."
                ),
            ),
            (
                window < model.window,
                format!(
                    "The model {name} was trained on {window} tokens, so that is its window, not {}. Lower \
                     `context_window`.",
                    model.window
                ),
            ),
        ];
        all.into_iter()
            .filter_map(|(applies, text)| applies.then_some(text))
            .collect()
    }
}
