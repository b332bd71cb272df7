//! The model host's routes, with the refusals of a real Ollama.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use axum::body::Bytes;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use serde_json::{Value, json};

use super::stream::{self, Dialect};
use super::{Host, Installed, Reply, Request, SUMMARY, chooser, refuse, say};
use crate::support::check::{items, merge, text};

const SIZE: u64 = 4 << 30;

pub(super) fn router(host: Arc<Mutex<Host>>) -> Router {
    Router::new().fallback(serve).with_state(host)
}

async fn serve(
    State(host): State<Arc<Mutex<Host>>>,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let arrived = Instant::now();
    let body: Value = serde_json::from_slice(&body).unwrap_or_default();
    let (request, reply, dialect) = {
        let mut host = host.lock().unwrap();
        let authorization = headers
            .get("authorization")
            .map_or("", |value| value.to_str().unwrap());
        host.hits.push((uri.path().into(), authorization.into()));
        let dialect = match uri.path().trim_start_matches("/proxied") {
            "/api/chat" if !items(&body["messages"]).is_empty() => Dialect::Ollama,
            "/v1/chat/completions" => Dialect::OpenAi,
            path => return host.manage(path, &body),
        };
        let request = Request::new(body, arrived);
        (request.clone(), host.chat(&request, dialect), dialect)
    };
    stream::respond(request, reply, dialect).await
}

impl Host {
    fn manage(&mut self, path: &str, body: &Value) -> Response {
        let name = body["model"]
            .as_str()
            .unwrap_or_else(|| text(&body["name"]));
        let listed = |name: &String| {
            json!({"name": name, "model": name, "id": name, "size": SIZE, "digest": "0".repeat(64),
                   "modified_at": "2025-01-01T00:00:00Z", "details": {"family": "llama"}})
        };
        let answer = match (path, self.installed.get(name)) {
            ("/api/version", _) => json!({"version": "0.24.0"}),
            ("/api/tags", _) => {
                json!({"models": self.installed.keys().map(listed).collect::<Value>()})
            }
            ("/v1/models", _) => {
                json!({"data": self.installed.keys().map(listed).collect::<Value>()})
            }
            ("/api/ps", _) => {
                let in_gpu = if self.spills { SIZE / 2 } else { SIZE };
                let running = self.loaded.iter().map(|(name, window)| {
                    json!({"name": name, "model": name, "size": SIZE, "size_vram": in_gpu, "context_length": window})
                });
                json!({"models": running.collect::<Value>()})
            }
            ("/api/pull", _) => {
                let model = Installed {
                    capabilities: vec!["completion", "tools"],
                    trained_length: 131_072,
                    shown: json!({}),
                };
                self.installed.insert(name.into(), model);
                let progress = json!({"status": "pulling 0", "digest": "sha256:0", "total": SIZE, "completed": SIZE});
                return format!("{progress}\n{}\n", json!({"status": "success"})).into_response();
            }
            ("/api/embed", Some(_)) => json!({"embeddings": self.embed(body)}),
            ("/v1/embeddings", Some(_)) => {
                let entry = |(index, vector)| json!({"index": index, "embedding": vector});
                let entries = self.embed(body).into_iter().enumerate().map(entry);
                json!({"data": entries.rev().collect::<Value>()})
            }
            ("/api/show" | "/api/chat" | "/api/generate" | "/api/embed", None) => {
                return (StatusCode::NOT_FOUND, Json(json!({"error": missing(name)})))
                    .into_response();
            }
            ("/api/show", Some(model)) => {
                let info = json!({"general.architecture": "llama", "llama.context_length": model.trained_length});
                let mut shown = json!({"capabilities": model.capabilities, "model_info": info});
                merge(&mut shown, model.shown.clone());
                shown
            }
            ("/api/chat" | "/api/generate", Some(_)) => {
                if body["keep_alive"] == 0 || body["keep_alive"] == "0s" {
                    self.loaded.remove(name);
                }
                json!({"model": name, "message": {"role": "assistant", "content": ""}, "done": true})
            }
            _ => return (StatusCode::NOT_FOUND, "404 page not found").into_response(),
        };
        Json(answer).into_response()
    }

    /// A dimension for each topic, and a small one that all texts share.
    fn embed(&mut self, body: &Value) -> Vec<Vec<f32>> {
        let mut vectors = Vec::new();
        for input in items(&body["input"]).iter().map(text) {
            self.embedded.push(input.into());
            let is_about = |topic: &&str| topic.split(' ').any(|word| input.contains(word));
            let topics = self.topics.iter().map(|topic| f32::from(is_about(topic)));
            vectors.push(topics.chain([0.2]).collect());
        }
        vectors
    }

    fn chat(&mut self, request: &Request, dialect: Dialect) -> Reply {
        if let Some((status, error)) = self.objection(request, dialect) {
            self.refusals.push(error.clone());
            return refuse(status, &error);
        }
        let before = self.loaded.insert(request.model().into(), request.window());
        self.reloads += usize::from(before.is_some_and(|window| window != request.window()));
        self.requests.push(request.clone());
        self.open.retain(|request| request.outcome.get().is_none());
        self.open.push(request.clone());
        self.most_at_once = self.most_at_once.max(self.open.len());

        if request.is_warm_up() {
            return say("Hi").cut_by_length();
        }
        if request.is_summary() {
            return say(SUMMARY);
        }
        let agent = &if request.is_decision() {
            chooser(&request.agent)
        } else {
            request.agent.clone()
        };
        (self.scripts.get_mut(agent).and_then(VecDeque::pop_front))
            .or_else(|| self.habits.get_mut(agent).map(|habit| habit(request)))
            .unwrap_or_else(|| say(&format!("Plain words from {agent}.")))
    }

    fn objection(&self, request: &Request, dialect: Dialect) -> Option<(u16, String)> {
        let body = &request.body;
        let name = request.model();
        let Some(model) = self.installed.get(name) else {
            return Some((404, missing(name)));
        };
        let lacks = |capability| !model.capabilities.contains(&capability);
        let mut schemas = items(&body["tools"])
            .iter()
            .map(|tool| &tool["function"]["parameters"]);
        let mut calls = request
            .messages()
            .iter()
            .flat_map(|message| items(&message["tool_calls"]));
        let error = if calls
            .any(|call| call["function"]["arguments"].is_string() != (dialect == Dialect::OpenAi))
        {
            "json: cannot unmarshal tool call arguments".into()
        } else if schemas.any(|schema| schema["type"].is_array() || !is_acceptable(schema)) {
            "json: cannot unmarshal into Go struct field ChatRequest.tools.function.parameters"
                .into()
        } else if !request.tools().is_empty() && lacks("tools") {
            format!("{name} does not support tools")
        } else if (body["think"] == true || body["think"].is_string()) && lacks("thinking") {
            format!("{name} does not support thinking")
        } else if body["keep_alive"]
            .as_str()
            .is_some_and(|text| text != "0" && text.parse::<i64>().is_ok())
        {
            "time: missing unit in duration".into()
        } else if body["truncate"] == false
            && request.tokens() > request.window().min(model.trained_length)
        {
            "the input length exceeds the context length".into()
        } else {
            return None;
        };
        Some((400, error))
    }
}

fn missing(model: &str) -> String {
    format!("model '{model}' not found")
}

/// Whether a schema fits the Go structs that Ollama parses it into.
fn is_acceptable(schema: &Value) -> bool {
    let fits = |key: &str, kind: fn(&Value) -> bool| schema[key].is_null() || kind(&schema[key]);
    let properties = schema["properties"]
        .as_object()
        .into_iter()
        .flat_map(serde_json::Map::values);
    schema.is_object()
        && fits("required", Value::is_array)
        && fits("enum", Value::is_array)
        && fits("properties", Value::is_object)
        && fits("description", Value::is_string)
        && properties.chain(items(&schema["anyOf"])).all(is_acceptable)
}
