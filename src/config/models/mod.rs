//! A model and its host, with every setting resolved.

pub mod catalog;
pub mod ocr;
pub mod speech;

use std::{iter, time::Duration};

use serde_json::{Map, Value};
use url::{Position, Url};

use super::file::{Effort, Provider, ToolCalling};
use crate::util::secrets::Secret;

/// One model on one host, and how it is to be asked.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    pub provider: Provider,
    /// As its host knows it.
    pub name: String,
    /// Ends with a slash.
    pub base_url: Url,
    /// Sent as a bearer token.
    pub api_key: Option<Secret>,
    /// The context window, in tokens.
    pub window: usize,
    /// None leaves it to the host.
    pub temperature: Option<f64>,
    pub think: Think,
    pub tool_calling: ToolCalling,
    /// Whether it sees images. None leaves it to the host.
    pub vision: Option<bool>,
    /// How long Ollama keeps it loaded, in seconds; negative is for ever.
    pub keep_alive: Option<i64>,
    /// Passed to the host as they are.
    pub options: Map<String, Value>,
    /// The most requests at once on its host. All models of a host agree on it.
    pub parallel: usize,
    /// The longest silence from the host.
    pub idle_timeout: Duration,
    /// Whether the orchestrator's prompt is warmed at start.
    pub preload: bool,
    /// Whether it is fetched if the host lacks it.
    pub auto_pull: bool,
    /// Tried in order when the host is down. These have no fallback of their own.
    pub fallback: Vec<Model>,
}

/// Whether a model is asked to think before it answers, and how hard.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Think {
    Off,
    On,
    Level(Effort),
}

/// What a subagent sets for itself, on top of whichever model it runs on.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tuning {
    pub window: Option<usize>,
    pub temperature: Option<f64>,
    pub effort: Option<Effort>,
    pub tool_calling: Option<ToolCalling>,
}

impl Model {
    /// The model and its fallbacks, with whatever `tuning` sets.
    pub fn tuned(mut self, tuning: Tuning) -> Self {
        self.window = tuning.window.unwrap_or(self.window);
        self.temperature = tuning.temperature.or(self.temperature);
        self.think = tuning.effort.map_or(self.think, Think::Level);
        self.tool_calling = tuning.tool_calling.unwrap_or(self.tool_calling);
        self.fallback = self
            .fallback
            .into_iter()
            .map(|model| model.tuned(tuning))
            .collect();
        self
    }

    /// Whether its name is that of one of Ollama's cloud models, such as `big:120b-cloud`.
    pub fn is_in_the_cloud(&self) -> bool {
        self.name.ends_with(":cloud") || self.name.ends_with("-cloud")
    }

    /// Its host's name and port, without any password or path that the address has.
    pub fn host_name(&self) -> String {
        self.base_url[Position::BeforeHost..Position::AfterPort].to_owned()
    }

    /// This model, then those that stand in for it.
    pub fn chain(&self) -> impl Iterator<Item = &Self> {
        iter::once(self).chain(&self.fallback)
    }
}
