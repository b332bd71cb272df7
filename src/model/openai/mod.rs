//! Any OpenAI-compatible server, such as vLLM or llama.cpp.

mod reply;
mod request;

use async_trait::async_trait;
use itertools::Itertools;
use serde_json::{Value, json};

use super::{
    abilities::{Abilities, SchemaSupport},
    embedding,
    error::ModelError,
    family::Family,
    http,
    provider::{Chat, Provider},
    reply_stream::{Completion, ReplyStream},
};
use crate::{config::Model, util::json};

/// Speaks the chat completions protocol.
pub struct OpenAi;

#[async_trait]
impl Provider for OpenAi {
    async fn chat(
        &self,
        chat: &Chat<'_>,
        reply: ReplyStream<'_>,
    ) -> Result<Completion, ModelError> {
        let body = request::body(chat).await;
        let mut draft = reply::Draft::new(reply);
        let read = |line: &str| draft.add_line(chat.model, line);
        http::stream(chat.model, "chat/completions", &body, read).await?;
        draft.finish()
    }

    async fn embed(&self, model: &Model, texts: &[String]) -> Result<Vec<Vec<f32>>, ModelError> {
        let body = json!({"model": model.name, "input": texts});
        let answer = embedding::ask(model, "embeddings", &body).await?;
        let entries = json::items(&answer["data"]).iter();
        let in_order = entries.sorted_by_key(|entry| entry["index"].as_u64());
        embedding::vectors(model, in_order.map(|entry| &entry["embedding"]), texts)
    }

    /// The protocol tells little, so whatever is not denied is tried.
    async fn abilities(&self, model: &Model) -> Result<Abilities, ModelError> {
        let listing = match http::json(model, "models", None).await {
            Err(error @ ModelError::Down(_)) => return Err(error),
            listing => listing.unwrap_or_default(),
        };
        let entry = entry_of(model, &listing).unwrap_or(&Value::Null);
        let windows = [
            &entry["max_model_len"],
            &entry["meta"]["n_ctx"],
            &entry["meta"]["n_ctx_train"],
        ];
        let capabilities = listing["models"][0]["capabilities"].as_array();
        Ok(Abilities {
            tools: true,
            vision: capabilities.is_none_or(|all| all.contains(&"multimodal".into())),
            schemas: SchemaSupport::Followed,
            thinking_levels: vec![false.into(), "low".into(), "medium".into(), "high".into()],
            max_window: windows.into_iter().find_map(http::size),
            parameters: entry["meta"]["n_params"].as_u64(),
            family: Family::unknown(),
        })
    }

    async fn installed(&self, model: &Model) -> Result<Vec<String>, ModelError> {
        let listing = http::json(model, "models", None).await?;
        let entries = json::items(&listing["data"]).iter();
        let names = entries.filter_map(|entry| entry["id"].as_str());
        Ok(names.map(str::to_owned).collect())
    }
}

/// llama.cpp serves its one model under any name.
fn entry_of<'a>(model: &Model, listing: &'a Value) -> Option<&'a Value> {
    match json::items(&listing["data"]) {
        [only] if only["meta"].is_object() => Some(only),
        entries => entries.iter().find(|entry| entry["id"] == *model.name),
    }
}
