//! Ollama. Only pulling goes through ollama-rs: its chat drops chunks that end inside a
//! character, swallows error lines and cannot send `truncate`, and its errors lose their status.

mod reply;
mod request;
mod show;

use std::ops::ControlFlow;

use async_trait::async_trait;
use futures_util::StreamExt;
use ollama_rs::error::OllamaError;
use serde_json::{Value, json};

use super::{
    abilities::Abilities,
    embedding,
    error::ModelError,
    http,
    provider::{Chat, LoadedModel, Provider},
    reply_stream::{Completion, ReplyStream},
};
use crate::{config::Model, util::json};

/// Speaks Ollama's own API.
pub struct Ollama;

#[async_trait]
impl Provider for Ollama {
    async fn chat(
        &self,
        chat: &Chat<'_>,
        reply: ReplyStream<'_>,
    ) -> Result<Completion, ModelError> {
        let body = request::body(chat).await;
        let mut draft = reply::Draft::new(chat.model, reply);
        http::stream(chat.model, "api/chat", &body, |line| draft.add(line)).await?;
        draft.finish()
    }

    async fn render(&self, chat: &Chat<'_>) -> Result<Option<String>, ModelError> {
        let mut body = request::body(chat).await;
        body["_debug_render_only"] = true.into();
        let mut rendered = None;
        let read = |line: &str| {
            let line: Value = serde_json::from_str(line).unwrap_or_default();
            rendered = line["_debug_info"]["rendered_template"]
                .as_str()
                .map(str::to_owned);
            Ok(ControlFlow::Break(()))
        };
        http::stream(chat.model, "api/chat", &body, read).await?;
        Ok(rendered)
    }

    async fn embed(&self, model: &Model, texts: &[String]) -> Result<Vec<Vec<f32>>, ModelError> {
        let mut body = json!({"model": model.name, "input": texts});
        if let Some(seconds) = model.keep_alive {
            body["keep_alive"] = request::keep_alive(seconds);
        }
        let answer = embedding::ask(model, "api/embed", &body).await?;
        embedding::vectors(model, json::items(&answer["embeddings"]).iter(), texts)
    }

    async fn abilities(&self, model: &Model) -> Result<Abilities, ModelError> {
        let body = json!({"model": model.name});
        let shown = http::json(model, "api/show", Some(&body)).await?;
        Ok(show::abilities(model, &shown))
    }

    async fn installed(&self, model: &Model) -> Result<Vec<String>, ModelError> {
        let listing = http::json(model, "api/tags", None).await?;
        Ok(json::items(&listing["models"]).iter().map(name).collect())
    }

    async fn pull(
        &self,
        model: &Model,
        progress: &(dyn Fn(u64, u64) + Sync),
    ) -> Result<(), ModelError> {
        let sorted = |error| match error {
            OllamaError::ReqwestError(error) => ModelError::network(model, &error),
            OllamaError::InternalError(error) => pull_failure(model, &error.message),
            other => pull_failure(model, &other.to_string()),
        };
        let client = ollama_rs::Ollama::builder()
            .url(model.base_url.clone())
            .reqwest_client(http::CLIENT.clone())
            .request_headers(http::headers(model))
            .build();
        let patience = model.idle_timeout;
        let pull = client.pull_model_stream(model.name.clone(), false);
        let mut lines = http::within(model, patience, pull).await?.map_err(sorted)?;
        while let Some(line) = http::within(model, patience, lines.next()).await? {
            let line = line.map_err(sorted)?;
            if line.message == "success" {
                return Ok(());
            }
            if let Some(total) = line.total {
                progress(line.completed.unwrap_or(0), total);
            }
        }
        Err(pull_failure(model, "the download ended early"))
    }

    async fn version(&self, model: &Model) -> Result<Option<String>, ModelError> {
        let answer = http::json(model, "api/version", None).await?;
        Ok(answer["version"].as_str().map(str::to_owned))
    }

    async fn loaded(&self, model: &Model) -> Result<Vec<LoadedModel>, ModelError> {
        let listing = http::json(model, "api/ps", None).await?;
        let loaded = |entry: &Value| LoadedModel {
            name: name(entry),
            window: http::size(&entry["context_length"]),
            bytes: entry["size"].as_u64().unwrap_or(0),
            gpu_bytes: entry["size_vram"].as_u64().unwrap_or(0),
        };
        Ok(json::items(&listing["models"]).iter().map(loaded).collect())
    }

    async fn unload(&self, model: &Model) -> Result<(), ModelError> {
        let body = json!({"model": model.name, "keep_alive": 0, "stream": false});
        http::json(model, "api/generate", Some(&body)).await?;
        Ok(())
    }
}

fn name(entry: &Value) -> String {
    entry["name"].as_str().unwrap_or_default().to_owned()
}

fn pull_failure(model: &Model, cause: &str) -> ModelError {
    ModelError::Refused(format!(
        "The model {} could not be fetched: {cause}. Check its name, and the host's internet \
         access and disk.",
        model.name
    ))
}
