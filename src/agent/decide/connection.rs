//! Reaching a model: through a pause, a queue, fallbacks and outages.

use std::{
    borrow::Cow,
    convert::Infallible,
    sync::Arc,
    time::{Duration, Instant},
};

use serde::de::DeserializeOwned;
use tracing::warn;

use super::{
    attempt::{Said, Slip},
    recording::{Outgoing, Recording},
};
use crate::{
    agent::{agent_run::AgentRun, error::RunError, team::decisions::Decisions},
    config::{Model, Provider},
    domain::{
        event::{EventKind, Wait},
        message::{Message, Prompt},
        outbox::Topic,
        request::Mode,
        run::Usage,
    },
    model::{Abilities, Completion, Host, ModelError, OnText, QueueRequest, Slot, TokenBudget},
    store::Pause,
    util::{json, time},
};

const POLL: Duration = Duration::from_secs(1);
const MAX_RETRY_DELAY: Duration = Duration::from_secs(10);
const OUTAGE_NOTICE: &str =
    "The model host is not answering. I have your message, and will reply when it is back.";

/// A run's line to a model whose host has answered.
#[derive(Clone)]
pub struct ModelConnection<'a> {
    agent_run: &'a AgentRun,
    host: Arc<Host>,
    pub model: &'a Model,
    pub abilities: Abilities,
}

/// Makes the attempt with the agent's model, or else with each fallback. The bot waits for a host
/// to return.
pub async fn with_model<'a, T, F: Future<Output = Result<T, RunError>>>(
    agent_run: &'a AgentRun,
    attempt: impl Fn(ModelConnection<'a>) -> F,
) -> Result<T, RunError> {
    let patience = agent_run.config().outage_timeout;
    let mut down_since = None;
    let mut delay = POLL;
    loop {
        sit_out_pause(agent_run).await?;
        let why = match with_each_fallback(agent_run, &attempt).await {
            Err(RunError::Model(ModelError::Down(why))) if is_patient(agent_run) => why,
            result => return result,
        };
        if down_since.is_none() {
            warn!("{why}");
        }
        let waited = down_since.get_or_insert_with(Instant::now).elapsed();
        let left = patience.saturating_sub(waited);
        if left.is_zero() {
            return Err(RunError::Other(format!(
                "I gave up after waiting {} for the model host. Ask again when the owner has it \
                 running.",
                time::short(patience)
            )));
        }
        let notice = OUTAGE_NOTICE.to_owned();
        hold(agent_run, Topic::Outage, notice, delay.min(left)).await?;
        delay = (delay * 2).min(MAX_RETRY_DELAY);
    }
}

async fn with_each_fallback<'a, T, F: Future<Output = Result<T, RunError>>>(
    agent_run: &'a AgentRun,
    attempt: &impl Fn(ModelConnection<'a>) -> F,
) -> Result<T, RunError> {
    let mut models: Vec<&Model> = agent_run.model.chain().collect();
    models.sort_by_key(|model| agent_run.services.hosts.of(model).is_resting());
    let mut failures = Vec::new();
    for model in models {
        match with_one_model(agent_run, model, attempt).await {
            Err(RunError::Model(ModelError::Down(why))) => failures.push(why),
            result => return result,
        }
    }
    Err(ModelError::Down(failures.join(" ")).into())
}

async fn with_one_model<'a, T, F: Future<Output = Result<T, RunError>>>(
    agent_run: &'a AgentRun,
    model: &'a Model,
    attempt: &impl Fn(ModelConnection<'a>) -> F,
) -> Result<T, RunError> {
    loop {
        let connection = ModelConnection::open(agent_run, model).await?;
        match attempt(connection).await {
            // The host has noted what it refuses, and the next connection does without.
            Err(RunError::Model(ModelError::Unsupported(..))) => {}
            result => return result,
        }
    }
}

impl<'a> ModelConnection<'a> {
    /// Asks for a choice, in a prompt that is held to a schema.
    pub async fn ask_for_json<T: DeserializeOwned>(
        &self,
        prompt: &Prompt,
    ) -> Result<Said<T>, RunError> {
        let completion = match self.send(prompt, &mut |_| ()).await {
            Err(RunError::Model(ModelError::Garbled(why))) => {
                return Ok(Said::Slip(Slip::Garbled(why)));
            }
            sent => sent?,
        };
        Ok(match json::first_object(&completion.text) {
            Some(decision) => Said::Usable(decision),
            None if completion.cut_off => Said::Slip(Slip::CutOffCall),
            None => Said::Slip(Slip::NoChoice),
        })
    }

    /// What models have decided under the current settings.
    pub fn decisions(&self) -> &Decisions {
        &self.agent_run.registry.decisions
    }

    async fn open(agent_run: &'a AgentRun, model: &'a Model) -> Result<Self, ModelError> {
        let host = agent_run.services.hosts.of(model);
        let on_pull = || agent_run.emit_wait(Wait::Download(model.name.clone()));
        let abilities = host.prepare(model, on_pull).await?;
        let connection = Self {
            agent_run,
            host,
            model,
            abilities,
        };
        agent_run.set_window(connection.window());
        Ok(connection)
    }

    pub fn window(&self) -> TokenBudget {
        TokenBudget {
            estimator: self.host.estimator(self.model),
            tokens: self.abilities.window(self.model),
        }
    }

    /// One request. The slot is held only this long, so a parent that waits for a child holds none.
    pub async fn send(&self, prompt: &Prompt, on_text: OnText<'_>) -> Result<Completion, RunError> {
        let agent_run = self.agent_run;
        let prompt = self.as_seen(prompt);
        let (slot, queued_for) = self.wait_for_slot().await?;
        agent_run.emit(EventKind::Thinking);
        let working = agent_run.clock.working();
        let outgoing = Outgoing {
            run: Some(agent_run.run.id),
            model: self.model,
            abilities: &self.abilities,
            prompt: &prompt,
            queued_for,
        };
        let recording = Recording::begin(agent_run.store(), agent_run.config(), outgoing);
        let chat = self
            .host
            .chat(self.model, &self.abilities, &prompt, on_text);
        let result = tokio::select! {
            result = chat => result,
            never = self.report_loading() => match never {},
        };
        recording.end(&result);
        let completion = result?;
        drop(working);
        drop(slot);
        agent_run.set_window(self.window());

        let run = agent_run.run.id;
        let model = self.model.name.clone();
        let usage = Usage {
            queue_ms: time::millis(queued_for),
            ..completion.usage
        };
        let counters = &agent_run.services.counters;
        counters.count_usage(&agent_run.agent().name, &model, usage);
        let charge = agent_run
            .store()
            .write(move |db| db.charge(run, &model, usage));
        charge.await?;
        Ok(completion)
    }

    /// The history may hold images that another model saw.
    fn as_seen<'p>(&self, prompt: &'p Prompt) -> Cow<'p, Prompt> {
        if self.abilities.vision || !prompt.has_images() {
            return Cow::Borrowed(prompt);
        }
        let mut prompt = prompt.clone();
        for message in &mut prompt.messages {
            if let Message::User { images, .. } = message {
                images.clear();
            }
        }
        Cow::Owned(prompt)
    }

    /// A slot outside any pause, and the time spent in the queue for it.
    async fn wait_for_slot(&self) -> Result<(Slot, Duration), RunError> {
        let agent_run = self.agent_run;
        let request = QueueRequest {
            conversation: agent_run.context.turn.conversation,
            background: agent_run.idle || agent_run.request().mode == Mode::Background,
        };
        let on_place = |place| agent_run.emit_wait(Wait::Queue(place));
        loop {
            let joined = Instant::now();
            let slot = self.host.enter(self.model, request, on_place).await;
            if pause(agent_run).await?.is_none() {
                return Ok((slot, joined.elapsed()));
            }
            drop(slot);
            sit_out_pause(agent_run).await?;
        }
    }

    /// Ollama sends nothing while it loads a model, so a slow start is looked into.
    async fn report_loading(&self) -> Infallible {
        let is_loaded_here =
            self.model.provider == Provider::Ollama && !self.model.is_in_the_cloud();
        if is_loaded_here && self.is_still_loading().await {
            self.agent_run.emit_wait(Wait::ModelLoad);
            while self.is_still_loading().await {}
            self.agent_run.emit(EventKind::Thinking);
        }
        std::future::pending().await
    }

    async fn is_still_loading(&self) -> bool {
        tokio::time::sleep(2 * POLL).await;
        matches!(self.host.loaded(self.model).await, Ok(None))
    }
}

/// Another process may end the pause, so it is polled, but only while someone waits.
async fn sit_out_pause(agent_run: &AgentRun) -> Result<(), RunError> {
    while let Some(Pause { until }) = pause(agent_run).await? {
        let until = match until {
            Some(end) => time::local(end, &agent_run.config().zone),
            None => "an owner resumes it".to_owned(),
        };
        if !is_patient(agent_run) {
            return Err(RunError::Other(format!(
                "llamero is paused until {until}. Run `llamero resume` to go on."
            )));
        }
        let notice =
            format!("The bot is paused until {until}. I have your message, and will reply then.");
        hold(agent_run, Topic::Pause, notice, POLL).await?;
    }
    Ok(())
}

async fn pause(agent_run: &AgentRun) -> Result<Option<Pause>, RunError> {
    Ok(agent_run.store().read(|db| db.pause()).await?)
}

/// Tells the person once why they wait, and waits.
async fn hold(
    agent_run: &AgentRun,
    topic: Topic,
    notice: String,
    length: Duration,
) -> Result<(), RunError> {
    agent_run.emit(EventKind::Held);
    let address = agent_run.request().place.address;
    let tell = agent_run
        .store()
        .write(move |db| db.tell_waiting(address, topic, &notice));
    tell.await?;
    tokio::time::sleep(length).await;
    agent_run.check_lateness();
    Ok(())
}

/// Whether the turn waits out a pause or an outage. At a terminal or over HTTP it fails at once.
fn is_patient(agent_run: &AgentRun) -> bool {
    let address = agent_run.request().place.address;
    agent_run.services.is_bot() && !address.is_one_exchange() && !agent_run.idle
}
