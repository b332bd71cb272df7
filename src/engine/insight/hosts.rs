//! The model hosts. They are asked in the background, and only while someone is looking.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use itertools::Itertools;
use parking_lot::Mutex;
use tokio::time::timeout;
use url::Url;

use super::Insight;
use crate::{
    config::{Model, Provider},
    model::{Host, LoadedModel, ModelError, QueueLoad},
};

/// What is in Ollama's memory changes often. Other hosts may be a paid service far away.
const OLLAMA_FRESH_FOR: Duration = Duration::from_secs(5);
const OTHERS_FRESH_FOR: Duration = Duration::from_mins(1);
const PATIENCE: Duration = Duration::from_secs(4);

/// One host, as far as is known without waiting for it.
pub struct HostReport {
    pub name: String,
    pub provider: Provider,
    /// Those that the settings name.
    pub models: Vec<String>,
    pub slots: usize,
    pub load: QueueLoad,
    pub sighting: Sighting,
}

/// What a host said when it was last asked.
#[derive(Clone, Debug, Default)]
pub enum Sighting {
    #[default]
    NotYet,
    /// With the models in its memory. Only Ollama tells them.
    Up(Vec<LoadedModel>),
    Down(String),
}

/// The latest sighting of each host.
#[derive(Default)]
pub(super) struct Sightings(Mutex<HashMap<Url, Watch>>);

#[derive(Default)]
struct Watch {
    asked: Option<Instant>,
    sighting: Sighting,
}

impl Insight {
    pub(super) fn hosts(&self) -> Vec<HostReport> {
        let config = self.config();
        let models = config.all_models();
        let report = |first: &&Model| {
            let here = models.iter().filter(|it| it.base_url == first.base_url);
            HostReport {
                name: config.secrets.mask(&first.host_name()),
                provider: first.provider,
                models: here.map(|model| model.name.clone()).collect(),
                slots: first.parallel,
                load: self.engine.services.hosts.of(first).load(),
                sighting: self.sighting(first),
            }
        };
        let one_of_each_host = models.iter().unique_by(|model| model.base_url.as_str());
        one_of_each_host.map(report).collect()
    }

    /// The latest one. If that is old, the next look will find a newer.
    fn sighting(&self, model: &Model) -> Sighting {
        let fresh_for = match model.provider {
            Provider::Ollama => OLLAMA_FRESH_FOR,
            Provider::OpenAi => OTHERS_FRESH_FOR,
        };
        let mut watches = self.sightings.0.lock();
        let watch = watches.entry(model.base_url.clone()).or_default();
        if watch.asked.is_none_or(|asked| asked.elapsed() > fresh_for) {
            watch.asked = Some(Instant::now());
            self.engine.tasks.spawn(self.clone().sight(model.clone()));
        }
        watch.sighting.clone()
    }

    async fn sight(self, model: Model) {
        let host = self.engine.services.hosts.of(&model);
        let sighting = match timeout(PATIENCE, loaded_models(&host, &model)).await {
            Ok(Ok(loaded)) => Sighting::Up(loaded),
            Ok(Err(error)) => Sighting::Down(self.config().secrets.mask(&error.to_string())),
            Err(_) => Sighting::Down("It has not answered for some seconds.".to_owned()),
        };
        let mut watches = self.sightings.0.lock();
        watches.entry(model.base_url).or_default().sighting = sighting;
    }
}

async fn loaded_models(host: &Host, model: &Model) -> Result<Vec<LoadedModel>, ModelError> {
    if model.provider == Provider::OpenAi {
        // Its list of loaded models is empty without a request, which would prove nothing.
        host.installed(model).await?;
    }
    host.all_loaded(model).await
}
