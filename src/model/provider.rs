//! What every kind of model server is asked to do.

use async_trait::async_trait;
use serde_json::{Value, json};

use super::{
    abilities::{Abilities, SchemaSupport},
    error::ModelError,
    reply_stream::{Completion, ReplyStream},
};
use crate::{
    config::{Model, Think},
    domain::message::{Message, Prompt},
};

/// One kind of server. Its wire format stays in its own module.
#[async_trait]
pub trait Provider: Send + Sync {
    /// Sends one request, and feeds its reply to the stream.
    async fn chat(&self, chat: &Chat<'_>, reply: ReplyStream<'_>)
    -> Result<Completion, ModelError>;

    /// A vector for each text.
    async fn embed(&self, model: &Model, texts: &[String]) -> Result<Vec<Vec<f32>>, ModelError>;

    /// What the host says of the model.
    async fn abilities(&self, model: &Model) -> Result<Abilities, ModelError>;

    /// The names of the models on this model's host.
    async fn installed(&self, model: &Model) -> Result<Vec<String>, ModelError>;

    /// Loads the model, and gives the request as its template lays it out. None if the host cannot
    /// show that.
    async fn render(&self, _chat: &Chat<'_>) -> Result<Option<String>, ModelError> {
        Ok(None)
    }

    /// Fetches the model. `progress` is given the bytes so far, and their total.
    async fn pull(
        &self,
        model: &Model,
        _progress: &(dyn Fn(u64, u64) + Sync),
    ) -> Result<(), ModelError> {
        Err(ModelError::missing(model))
    }

    /// The release of this model's host, if it tells.
    async fn version(&self, _model: &Model) -> Result<Option<String>, ModelError> {
        Ok(None)
    }

    /// The models in the memory of this model's host.
    async fn loaded(&self, _model: &Model) -> Result<Vec<LoadedModel>, ModelError> {
        Ok(Vec::new())
    }

    /// Frees the model's memory.
    async fn unload(&self, _model: &Model) -> Result<(), ModelError> {
        Ok(())
    }
}

/// One request to a model.
pub struct Chat<'a> {
    pub model: &'a Model,
    pub abilities: &'a Abilities,
    pub prompt: &'a Prompt,
    /// The size to load the model at, which may exceed the agent's window.
    pub num_ctx: usize,
    /// As long a reply as the window has room for.
    pub room: usize,
}

impl Chat<'_> {
    /// The messages, as the model's family needs them.
    pub fn messages(&self) -> Vec<Message> {
        let has_tools = !self.prompt.tools.is_empty();
        let family = self.abilities.family;
        family.messages(&self.prompt.messages, has_tools)
    }

    /// The tools, in the form that both protocols share.
    pub fn tools(&self) -> Option<Value> {
        if self.prompt.tools.is_empty() {
            return None;
        }
        let family = self.abilities.family;
        let tools = self.prompt.tools.iter().map(|tool| family.tool(tool));
        Some(
            tools
                .map(|tool| json!({"type": "function", "function": tool}))
                .collect(),
        )
    }

    /// The schema to hold the reply to, unless the host would refuse it.
    pub fn schema(&self) -> Option<&Value> {
        match self.abilities.schemas {
            SchemaSupport::Followed | SchemaSupport::Ignored => self.prompt.schema.as_ref(),
            SchemaSupport::Refused => None,
        }
    }

    pub fn think(&self) -> Think {
        if self.prompt.without_thinking {
            Think::Off
        } else {
            self.model.think
        }
    }

    /// A decision is the likeliest one, however lively the owner wants the words.
    pub fn temperature(&self) -> Option<f64> {
        match self.prompt.schema {
            Some(_) => Some(0.0),
            None => self.model.temperature,
        }
    }

    /// The reply's length limit, given what the owner's own option says. A negative option is
    /// Ollama's way to say "none".
    pub fn length_limit(&self, own_option: Option<i64>) -> i64 {
        let signed = |tokens: usize| i64::try_from(tokens).unwrap_or(i64::MAX);
        match (self.prompt.max_tokens.map(signed), own_option) {
            (Some(limit), Some(own)) if own > 0 => limit.min(own),
            (Some(limit), _) | (None, Some(limit)) => limit,
            (None, None) => signed(self.room),
        }
    }
}

/// A model in a host's memory.
#[derive(Clone, Debug)]
pub struct LoadedModel {
    pub name: String,
    pub window: Option<usize>,
    /// The memory that it takes, with its window.
    pub bytes: u64,
    /// How much of that is the GPU's.
    pub gpu_bytes: u64,
}

impl LoadedModel {
    /// Whether part of it is on the GPU and part is not.
    pub fn is_spilled(&self) -> bool {
        self.gpu_bytes > 0 && self.gpu_bytes < self.bytes
    }
}
