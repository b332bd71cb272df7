//! Model hosts: what they can do, whose turn it is, and the wire to each. It knows nothing of agents or tools.

mod error;
mod host;
mod http;
mod lines;
mod ollama;
mod openai;
mod queue;
mod tokens;

use std::{collections::HashMap, sync::Arc};

use async_trait::async_trait;
use parking_lot::Mutex;
use url::Url;

#[cfg(fuzzing)]
pub use self::lines::Lines;
pub use self::{
    error::ModelError,
    host::Host,
    queue::QueueRequest,
    tokens::{TokenBudget, TokenEstimator},
};
use crate::{
    config::{self, Model},
    domain::{
        message::{Prompt, ToolCall},
        run::Usage,
    },
    util::listeners::Listeners,
};

/// What a model can do, as far as its host says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Abilities {
    pub tools: bool,
    pub thinking: bool,
    pub vision: bool,
    pub trained_window: Option<usize>,
}

pub struct Chat<'a> {
    pub model: &'a Model,
    pub abilities: Abilities,
    pub prompt: &'a Prompt,
    /// The size to load the model at, which may exceed the agent's window.
    pub num_ctx: usize,
    pub max_tokens: Option<usize>,
}

/// A whole reply, apart from its text, which was streamed.
#[derive(Debug, Default)]
pub struct Completion {
    pub calls: Vec<ToolCall>,
    pub cut_off: bool,
    pub usage: Usage,
}

/// A model in a host's memory.
#[derive(Clone, Debug)]
pub struct Loaded {
    pub name: String,
    pub window: Option<usize>,
    /// Part of it is on the GPU and part is not.
    pub spilled: bool,
}

#[derive(Clone, Debug)]
pub struct Download {
    pub model: String,
    pub bytes: u64,
    pub total: u64,
    pub ended: bool,
}

pub type OnText<'a> = &'a mut (dyn FnMut(&str) + Send);

/// One kind of server. Its wire types stay in its own file.
#[async_trait]
trait Provider: Send + Sync {
    async fn chat(&self, chat: &Chat<'_>, on_text: OnText<'_>) -> Result<Completion, ModelError>;

    async fn abilities(&self, model: &Model) -> Result<Abilities, ModelError>;

    async fn installed(&self, model: &Model) -> Result<Vec<String>, ModelError>;

    async fn pull(
        &self,
        model: &Model,
        _progress: &(dyn Fn(u64, u64) + Sync),
    ) -> Result<(), ModelError> {
        Err(ModelError::missing(model))
    }

    async fn loaded(&self, _model: &Model) -> Result<Vec<Loaded>, ModelError> {
        Ok(Vec::new())
    }

    async fn unload(&self, _model: &Model) -> Result<(), ModelError> {
        Ok(())
    }
}

fn provider(model: &Model) -> &'static dyn Provider {
    match model.provider {
        config::Provider::Ollama => &ollama::Ollama,
        config::Provider::OpenAi => &openai::OpenAi,
    }
}

/// Every host met so far. They outlast a reload, so that one machine never has two queues.
#[derive(Default)]
pub struct Hosts {
    by_url: Mutex<HashMap<Url, Arc<Host>>>,
    pub downloads: Listeners<Download>,
}

impl Hosts {
    pub fn of(&self, model: &Model) -> Arc<Host> {
        let mut hosts = self.by_url.lock();
        hosts
            .entry(model.base_url.clone())
            .or_insert_with(|| Arc::new(Host::new(self.downloads.clone())))
            .clone()
    }

    /// Has the models' abilities looked up again.
    pub fn forget(&self) {
        self.by_url.lock().values().for_each(|host| host.forget());
    }
}
