//! Any OpenAI-compatible server, such as vLLM or llama.cpp.

use std::{
    collections::BTreeMap,
    ops::ControlFlow,
    time::{Duration, Instant},
};

use async_trait::async_trait;
use serde_json::{Value, json};

use super::{Abilities, Chat, Completion, ModelError, OnText, Provider, http};
use crate::{
    config::{Model, Think},
    domain::{
        message::{Message, ToolCall},
        run::Usage,
    },
    util::time,
};

pub struct OpenAi;

/// A reply so far. Calls arrive in fragments, by index.
#[derive(Default)]
struct Draft {
    calls: BTreeMap<u64, (String, String)>,
    finish_reason: Option<String>,
    usage: Usage,
}

impl Draft {
    fn add(&mut self, chunk: &Value) {
        let choice = &chunk["choices"][0];
        for (position, fragment) in (0..).zip(
            choice["delta"]["tool_calls"]
                .as_array()
                .into_iter()
                .flatten(),
        ) {
            let (name, arguments) = self
                .calls
                .entry(fragment["index"].as_u64().unwrap_or(position))
                .or_default();
            if let Some(given) = fragment["function"]["name"]
                .as_str()
                .filter(|given| given != name)
            {
                name.push_str(given);
            }
            match &fragment["function"]["arguments"] {
                Value::Null => {}
                Value::String(text) => arguments.push_str(text),
                whole => *arguments = whole.to_string(),
            }
        }
        if let Some(reason) = choice["finish_reason"].as_str() {
            self.finish_reason = Some(reason.to_owned());
        }
        self.usage.prompt_tokens = chunk["usage"]["prompt_tokens"]
            .as_u64()
            .unwrap_or(self.usage.prompt_tokens);
        self.usage.output_tokens = chunk["usage"]["completion_tokens"]
            .as_u64()
            .unwrap_or(self.usage.output_tokens);
    }

    fn complete(self, prefill: Duration, generation: Duration) -> Result<Completion, ModelError> {
        let cut_off = self
            .finish_reason
            .ok_or_else(|| ModelError::Garbled("The reply ended early.".to_owned()))?
            == "length";
        let call = |(name, arguments): (String, String)| {
            let parsed = serde_json::from_str(if arguments.trim().is_empty() && !cut_off {
                "{}"
            } else {
                &arguments
            });
            Ok(ToolCall::new(
                name,
                parsed.map_err(|_| {
                    ModelError::Garbled("A tool call was cut off or malformed.".to_owned())
                })?,
            ))
        };
        let usage = Usage {
            prefill_ms: time::millis(prefill),
            generation_ms: time::millis(generation),
            ..self.usage
        };
        Ok(Completion {
            calls: self
                .calls
                .into_values()
                .map(call)
                .collect::<Result<_, _>>()?,
            cut_off,
            usage,
        })
    }
}

#[async_trait]
impl Provider for OpenAi {
    async fn chat(&self, chat: &Chat<'_>, on_text: OnText<'_>) -> Result<Completion, ModelError> {
        let (mut draft, began, mut first_chunk) = (Draft::default(), Instant::now(), None);
        http::stream(chat.model, "chat/completions", &body(chat).await, |line| {
            let data = match line.split_once(':') {
                Some(("data", data)) if data.trim() == "[DONE]" => {
                    return Ok(ControlFlow::Break(()));
                }
                Some(("data" | "error", data)) => data,
                _ => return Ok(ControlFlow::Continue(())),
            };
            let chunk = serde_json::from_str::<Value>(data)
                .ok()
                .filter(|chunk| chunk["error"].is_null() && line.starts_with("data"));
            let chunk = chunk.ok_or_else(|| ModelError::reported(chat.model, Some(200), data))?;
            first_chunk.get_or_insert_with(|| began.elapsed());
            on_text(
                chunk["choices"][0]["delta"]["content"]
                    .as_str()
                    .unwrap_or_default(),
            );
            draft.add(&chunk);
            Ok(ControlFlow::Continue(()))
        })
        .await?;
        let prefill = first_chunk.unwrap_or_default();
        draft.complete(prefill, began.elapsed().saturating_sub(prefill))
    }

    /// The protocol tells little, so tools are assumed. The name is not checked: llama.cpp accepts any.
    async fn abilities(&self, model: &Model) -> Result<Abilities, ModelError> {
        let listing = match http::json(model, "models", None).await {
            Err(error @ ModelError::Down(_)) => return Err(error),
            listing => listing.unwrap_or_default(),
        };
        let entry = listing["data"]
            .as_array()
            .into_iter()
            .flatten()
            .find(|entry| entry["id"] == *model.name);
        let window = entry.and_then(|entry| {
            entry["max_model_len"]
                .as_u64()
                .or(entry["meta"]["n_ctx_train"].as_u64())
        });
        let vision = listing["models"][0]["capabilities"]
            .as_array()
            .is_some_and(|all| all.contains(&"multimodal".into()));
        Ok(Abilities {
            tools: true,
            thinking: true,
            vision,
            trained_window: window.and_then(|tokens| tokens.try_into().ok()),
        })
    }

    async fn installed(&self, model: &Model) -> Result<Vec<String>, ModelError> {
        let listing = http::json(model, "models", None).await?;
        Ok(listing["data"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(|entry| Some(entry["id"].as_str()?.to_owned()))
            .collect())
    }
}

async fn body(chat: &Chat<'_>) -> Value {
    let Chat { model, prompt, .. } = chat;
    let mut messages: Vec<Value> = Vec::new();
    for message in &prompt.messages {
        push_merging(&mut messages, wire_message(message).await);
    }
    let mut body = model.options.clone();
    let mut set =
        |key: &str, value: Option<Value>| body.extend(value.map(|value| (key.to_owned(), value)));
    set("model", Some(json!(model.name)));
    set("messages", Some(messages.into()));
    set("stream", Some(true.into()));
    set("stream_options", Some(json!({"include_usage": true})));
    set("temperature", model.temperature.map(Value::from));
    set("max_tokens", chat.max_tokens.map(Value::from));
    let tools = prompt
        .tools
        .iter()
        .map(|tool| json!({"type": "function", "function": tool}));
    set("tools", (!prompt.tools.is_empty()).then(|| tools.collect()));
    let effort = match model.think {
        Think::Off => None,
        Think::On => Some("medium"),
        Think::Level(effort) => Some(effort.as_str()),
    };
    set("reasoning_effort", effort.map(Value::from));
    body.into()
}

/// Several chat templates insist that roles alternate.
fn push_merging(messages: &mut Vec<Value>, next: Value) {
    if let Some(last) = messages
        .last_mut()
        .filter(|last| last["role"] == "user" && next["role"] == "user")
        && let (Some(first), Some(second)) = (last["content"].as_str(), next["content"].as_str())
    {
        last["content"] = format!("{first}\n\n{second}").into();
    } else {
        messages.push(next);
    }
}

async fn wire_message(message: &Message) -> Value {
    match message {
        Message::System(text) => json!({"role": "system", "content": text}),
        Message::User { text, images } if images.is_empty() => {
            json!({"role": "user", "content": text})
        }
        Message::User { text, images } => {
            let images = http::encode(images).await.into_iter().map(|(path, data)| {
                let kind = path.extension().unwrap_or_default().to_string_lossy();
                json!({"type": "image_url", "image_url": {"url": format!("data:image/{kind};base64,{data}")}})
            });
            json!({"role": "user", "content": std::iter::once(json!({"type": "text", "text": text})).chain(images).collect::<Value>()})
        }
        Message::Assistant { text, calls } if calls.is_empty() => {
            json!({"role": "assistant", "content": text})
        }
        Message::Assistant { text, calls } => {
            let call = |call: &ToolCall| {
                let function = json!({"name": call.name, "arguments": call.arguments.to_string()});
                json!({"id": call.id, "type": "function", "function": function})
            };
            json!({"role": "assistant", "content": text, "tool_calls": calls.iter().map(call).collect::<Value>()})
        }
        Message::Tool { call_id, text, .. } => {
            json!({"role": "tool", "content": text, "tool_call_id": call_id})
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn draft(fragments: &[&str], finish_reason: &str) -> Result<Completion, ModelError> {
        let mut draft = Draft::default();
        for (n, fragment) in fragments.iter().enumerate() {
            let function = json!({"name": (n == 0).then_some("Bash"), "arguments": fragment});
            draft.add(&json!({"choices": [{"delta": {"tool_calls": [{"index": 0, "function": function}]}}]}));
        }
        draft.add(&json!({"choices": [{"finish_reason": finish_reason}]}));
        draft.complete(Duration::ZERO, Duration::ZERO)
    }

    #[test]
    fn fragments_are_joined_but_a_cut_off_call_is_not_mended() {
        assert_eq!(
            draft(&["{\"command\":", "\"ls\"}"], "tool_calls")
                .unwrap()
                .calls[0]
                .arguments,
            json!({"command": "ls"})
        );
        assert!(
            draft(&["{\"command\":", "\"rm -r /tmp"], "length").is_err()
                && draft(&[""], "length").is_err()
        );
    }
}
