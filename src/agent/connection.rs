//! Reaching a model: through a pause, a queue, fallbacks and outages.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use tracing::warn;

use super::{AgentRun, RunError};
use crate::{
    config::{Model, Provider},
    domain::{
        event::{EventKind, Wait},
        message::Prompt,
        outbox::Topic,
        request::Mode,
        run::Usage,
    },
    model::{Abilities, Completion, Host, ModelError, OnText, QueueRequest, TokenBudget},
    store::Pause,
    util::time,
};

const POLL: Duration = Duration::from_secs(1);
const MAX_RETRY_DELAY: Duration = Duration::from_secs(10);

/// A model whose host has answered.
pub struct ModelConnection {
    model: Model,
    host: Arc<Host>,
    pub abilities: Abilities,
}

impl ModelConnection {
    pub fn window(&self) -> TokenBudget {
        TokenBudget {
            estimator: self.host.estimator(&self.model),
            tokens: self.abilities.window(&self.model),
        }
    }
}

impl AgentRun {
    /// Makes the attempt with the agent's model, or else with each fallback. The bot waits for a host to return.
    pub(super) async fn with_model<T, F: Future<Output = Result<T, RunError>>>(
        &self,
        attempt: impl Fn(ModelConnection) -> F,
    ) -> Result<T, RunError> {
        let (mut down_since, mut wait) = (None, POLL);
        loop {
            self.sit_out_pause().await?;
            let mut chain: Vec<_> = self
                .model
                .chain()
                .map(|model| (model, self.services.hosts.of(model)))
                .collect();
            chain.sort_by_key(|(_, host)| host.is_resting());
            let mut failures = Vec::new();
            for (model, host) in chain {
                match async { attempt(self.connection(model, host).await?).await }.await {
                    Err(RunError::Model(ModelError::Down(why))) => failures.push(why),
                    result => return result,
                }
            }
            let (why, patience) = (failures.join(" "), self.registry.config.outage_timeout);
            if !self.is_patient() {
                return Err(ModelError::Down(why).into());
            } else if down_since.is_none() {
                warn!("{why}");
            }
            let left =
                patience.saturating_sub(down_since.get_or_insert_with(Instant::now).elapsed());
            if left.is_zero() {
                let waited = time::short(patience);
                return Err(RunError::Other(format!(
                    "I gave up after waiting {waited} for the model host. Ask again when the owner has it running."
                )));
            }
            let notice = "The model host is not answering. I have your message, and will reply when it is back.";
            self.hold(Topic::Outage, notice.to_owned(), wait.min(left))
                .await?;
            wait = (wait * 2).min(MAX_RETRY_DELAY);
        }
    }

    async fn connection(
        &self,
        model: &Model,
        host: Arc<Host>,
    ) -> Result<ModelConnection, RunError> {
        let abilities = host
            .prepare(model, || self.emit_wait(Wait::Download(model.name.clone())))
            .await?;
        let connection = ModelConnection {
            model: model.clone(),
            host,
            abilities,
        };
        *self.window.lock() = connection.window();
        Ok(connection)
    }

    /// One request. The slot is held only this long, so a parent that waits for a child holds none.
    pub(super) async fn send(
        &self,
        connection: &ModelConnection,
        prompt: &Prompt,
        max_tokens: Option<usize>,
        on_text: OnText<'_>,
    ) -> Result<Completion, RunError> {
        let (
            ModelConnection {
                model,
                host,
                abilities,
            },
            turn,
        ) = (connection, &self.context.turn);
        let claim = QueueRequest {
            conversation: turn.conversation,
            background: self.idle || turn.request.mode == Mode::Background,
        };
        let (slot, queue_ms) = loop {
            let joined = Instant::now();
            let slot = host
                .enter(model, claim, |place| self.emit_wait(Wait::Queue(place)))
                .await;
            if self.pause().await?.is_none() {
                break (slot, time::millis(joined.elapsed()));
            }
            drop(slot);
            self.sit_out_pause().await?;
        };
        self.emit(EventKind::Thinking);
        let working = self.clock.working();
        let completion = tokio::select! {
            completion = host.chat(model, *abilities, prompt, max_tokens, on_text) => completion?,
            never = self.report_loading(connection) => match never {},
        };
        drop((working, slot));
        *self.window.lock() = connection.window();
        let (run, name, usage) = (
            self.run.id,
            model.name.clone(),
            Usage {
                queue_ms,
                ..completion.usage
            },
        );
        self.services
            .store
            .write(move |db| db.charge(run, &name, usage))
            .await?;
        Ok(completion)
    }

    /// Ollama sends nothing while it loads a model, so a slow start is looked into.
    async fn report_loading(
        &self,
        ModelConnection { model, host, .. }: &ModelConnection,
    ) -> std::convert::Infallible {
        let is_loading = async || {
            tokio::time::sleep(2 * POLL).await;
            model.provider == Provider::Ollama && matches!(host.loaded(model).await, Ok(None))
        };
        if is_loading().await {
            self.emit_wait(Wait::ModelLoad);
            while is_loading().await {}
            self.emit(EventKind::Thinking);
        }
        std::future::pending().await
    }

    /// Another process may end the pause, so it is polled, but only while someone waits.
    async fn sit_out_pause(&self) -> Result<(), RunError> {
        while let Some(Pause { until }) = self.pause().await? {
            let until = until.map_or_else(
                || "an owner resumes it".to_owned(),
                |end| time::local(end, &self.registry.config.zone),
            );
            if !self.is_patient() {
                return Err(RunError::Other(format!(
                    "llamero is paused until {until}. Run `llamero resume` to go on."
                )));
            }
            let notice = format!(
                "The bot is paused until {until}. I have your message, and will reply then."
            );
            self.hold(Topic::Pause, notice, POLL).await?;
        }
        Ok(())
    }

    async fn pause(&self) -> Result<Option<Pause>, RunError> {
        Ok(self.services.store.read(|db| db.pause()).await?)
    }

    async fn hold(&self, topic: Topic, notice: String, length: Duration) -> Result<(), RunError> {
        self.emit(EventKind::Held);
        let address = self.context.turn.request.place.address;
        self.services
            .store
            .write(move |db| db.tell_waiting(address, topic, &notice))
            .await?;
        tokio::time::sleep(length).await;
        self.check_lateness();
        Ok(())
    }

    fn is_patient(&self) -> bool {
        self.services.waits_for_model(&self.context.turn) && !self.idle
    }
}
