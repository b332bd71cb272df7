//! Ollama. Chat has a client of our own, because ollama-rs drops chunks that end inside a character,
//! swallows error lines, and cannot send `truncate` or `shift`.

use std::ops::ControlFlow;

use async_trait::async_trait;
use futures_util::StreamExt;
use ollama_rs::error::OllamaError;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Abilities, Chat, Completion, Loaded, ModelError, OnText, Provider, http};
use crate::{
    config::{Model, Think},
    domain::{
        message::{Message, ToolCall},
        run::Usage,
    },
};

pub struct Ollama;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Line {
    message: Delta,
    error: Option<Value>,
    done: bool,
    done_reason: String,
    prompt_eval_count: u64,
    eval_count: u64,
    load_duration: u64,
    prompt_eval_duration: u64,
    eval_duration: u64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Delta {
    content: String,
    tool_calls: Option<Vec<Value>>,
}

#[async_trait]
impl Provider for Ollama {
    async fn chat(&self, chat: &Chat<'_>, on_text: OnText<'_>) -> Result<Completion, ModelError> {
        let mut completion = Completion::default();
        let body = body(chat).await;
        let ended = http::stream(chat.model, "api/chat", &body, |text| {
            let line: Line = serde_json::from_str(text)
                .map_err(|_| ModelError::reported(chat.model, Some(200), text))?;
            if line.error.is_some() {
                return Err(ModelError::reported(chat.model, Some(200), text));
            }
            on_text(&line.message.content);
            let functions = line
                .message
                .tool_calls
                .iter()
                .flatten()
                .map(|call| &call["function"]);
            completion.calls.extend(functions.map(|f| {
                ToolCall::new(
                    f["name"].as_str().unwrap_or_default(),
                    f["arguments"].clone(),
                )
            }));
            completion.cut_off = line.done_reason == "length";
            completion.usage = Usage {
                prompt_tokens: line.prompt_eval_count,
                output_tokens: line.eval_count,
                queue_ms: 0,
                load_ms: line.load_duration / 1_000_000,
                prefill_ms: line.prompt_eval_duration / 1_000_000,
                generation_ms: line.eval_duration / 1_000_000,
            };
            Ok(if line.done {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            })
        });
        if ended.await? {
            Ok(completion)
        } else {
            Err(ModelError::Garbled("The reply ended early.".to_owned()))
        }
    }

    async fn abilities(&self, model: &Model) -> Result<Abilities, ModelError> {
        let info = http::quickly(model, client(model).show_model_info(model.name.clone()))
            .await?
            .map_err(|e| sort(model, e))?;
        let can = |what: &str| {
            info.capabilities
                .iter()
                .any(|capability| capability == what)
        };
        let architecture = info
            .model_info
            .get("general.architecture")
            .and_then(Value::as_str)
            .unwrap_or_default();
        let trained = info
            .model_info
            .get(&format!("{architecture}.context_length"))
            .and_then(size);
        // Servers from before `capabilities` list none.
        Ok(Abilities {
            tools: can("tools") || info.capabilities.is_empty(),
            thinking: can("thinking"),
            vision: can("vision"),
            trained_window: trained,
        })
    }

    async fn installed(&self, model: &Model) -> Result<Vec<String>, ModelError> {
        let models = http::quickly(model, client(model).list_local_models())
            .await?
            .map_err(|error| sort(model, error))?;
        Ok(models.into_iter().map(|model| model.name).collect())
    }

    async fn pull(
        &self,
        model: &Model,
        progress: &(dyn Fn(u64, u64) + Sync),
    ) -> Result<(), ModelError> {
        let failed = |cause: &str| {
            ModelError::Refused(format!(
                "The model {} could not be fetched: {cause}. Check its name, and the host's internet access and disk.",
                model.name
            ))
        };
        let sorted = |error| match error {
            OllamaError::ReqwestError(error) => ModelError::network(model, &error),
            OllamaError::InternalError(error) => failed(&error.message),
            other => failed(&other.to_string()),
        };
        let (client, patience) = (client(model), model.idle_timeout);
        let mut lines = http::within(
            model,
            patience,
            client.pull_model_stream(model.name.clone(), false),
        )
        .await?
        .map_err(sorted)?;
        while let Some(line) = http::within(model, patience, lines.next()).await? {
            let line = line.map_err(sorted)?;
            if line.message == "success" {
                return Ok(());
            } else if let Some(total) = line.total {
                progress(line.completed.unwrap_or(0), total);
            }
        }
        Err(failed("the download ended early"))
    }

    async fn loaded(&self, model: &Model) -> Result<Vec<Loaded>, ModelError> {
        let listing = http::json(model, "api/ps", None).await?;
        let loaded = |entry: &Value| Loaded {
            name: entry["name"].as_str().unwrap_or_default().to_owned(),
            window: size(&entry["context_length"]),
            spilled: size(&entry["size_vram"])
                .is_some_and(|on_gpu| Some(on_gpu) < size(&entry["size"])),
        };
        Ok(listing["models"]
            .as_array()
            .into_iter()
            .flatten()
            .map(loaded)
            .collect())
    }

    async fn unload(&self, model: &Model) -> Result<(), ModelError> {
        http::json(
            model,
            "api/generate",
            Some(&json!({"model": model.name, "keep_alive": 0, "stream": false})),
        )
        .await
        .map(drop)
    }
}

fn client(model: &Model) -> ollama_rs::Ollama {
    let builder = ollama_rs::Ollama::builder().url(model.base_url.clone());
    builder
        .reqwest_client(http::CLIENT.clone())
        .request_headers(http::headers(model))
        .build()
}

fn sort(model: &Model, error: OllamaError) -> ModelError {
    match error {
        OllamaError::ReqwestError(error) => ModelError::network(model, &error),
        other => ModelError::reported(model, None, &other.to_string()),
    }
}

fn size(value: &Value) -> Option<usize> {
    value.as_u64()?.try_into().ok().filter(|size| *size > 0)
}

async fn body(chat: &Chat<'_>) -> Value {
    let Chat { model, prompt, .. } = chat;
    let mut options = model.options.clone();
    options.insert("num_ctx".into(), chat.num_ctx.into());
    options.extend(
        model
            .temperature
            .map(|temperature| ("temperature".into(), temperature.into())),
    );
    options.extend(
        chat.max_tokens
            .map(|most| ("num_predict".into(), most.into())),
    );
    // A thinking model thinks unless told not to. Only gpt-oss takes a level; others may refuse one.
    let think = match model.think {
        Think::Level(effort) if chat.abilities.thinking && model.name.contains("gpt-oss") => {
            effort.as_str().into()
        }
        think => Value::from(chat.abilities.thinking && think != Think::Off),
    };
    let mut messages = Vec::new();
    for message in &prompt.messages {
        messages.push(wire_message(message).await);
    }
    // Without `truncate` and `shift`, Ollama drops what does not fit and says nothing.
    let mut body = json!({
        "model": model.name, "messages": messages, "options": options,
        "stream": true, "think": think, "truncate": false, "shift": false,
    });
    if !prompt.tools.is_empty() {
        body["tools"] = prompt
            .tools
            .iter()
            .map(|tool| json!({"type": "function", "function": tool}))
            .collect();
    }
    if let Some(seconds) = model.keep_alive {
        body["keep_alive"] = if seconds > 0 && seconds % 60 == 0 {
            format!("{}m", seconds / 60).into()
        } else {
            seconds.into()
        };
    }
    body
}

async fn wire_message(message: &Message) -> Value {
    match message {
        Message::System(text) => json!({"role": "system", "content": text}),
        Message::User { text, images } if images.is_empty() => {
            json!({"role": "user", "content": text})
        }
        Message::User { text, images } => {
            let images: Vec<String> = http::encode(images)
                .await
                .into_iter()
                .map(|(_, data)| data)
                .collect();
            json!({"role": "user", "content": text, "images": images})
        }
        Message::Assistant { text, calls } if calls.is_empty() => {
            json!({"role": "assistant", "content": text})
        }
        Message::Assistant { text, calls } => {
            let calls = calls
                .iter()
                .map(|call| json!({"id": call.id, "function": {"name": call.name, "arguments": call.arguments}}));
            json!({"role": "assistant", "content": text, "tool_calls": calls.collect::<Value>()})
        }
        Message::Tool {
            call_id,
            name,
            text,
        } => {
            json!({"role": "tool", "content": text, "tool_name": name, "tool_call_id": call_id})
        }
    }
}
