//! `GET /v1/models`. To a client, the whole team is one model and each subagent another.

use axum::{
    Json,
    extract::{Path, State},
};
use serde_json::{Value, json};

use super::{auth::Caller, error::ApiError};
use crate::{config::Key, engine::EngineHandle, util::text};

/// The orchestrator's name as a model.
const TEAM: &str = "llamero";

pub async fn list(Caller(key): Caller, State(engine): State<EngineHandle>) -> Json<Value> {
    let names = names(&engine, &key);
    let models: Vec<Value> = names.iter().map(|name| describe(name)).collect();
    Json(json!({"object": "list", "data": models}))
}

pub async fn show(
    Caller(key): Caller,
    State(engine): State<EngineHandle>,
    Path(name): Path<String>,
) -> Result<Json<Value>, ApiError> {
    let subagent = subagent(&engine, &key, &name)?;
    Ok(Json(describe(subagent.as_deref().unwrap_or(TEAM))))
}

/// The subagent that a model's name stands for. None is the orchestrator.
pub fn subagent(engine: &EngineHandle, key: &Key, model: &str) -> Result<Option<String>, ApiError> {
    if model == TEAM {
        return Ok(None);
    }
    let config = engine.config();
    let name = match config.agent(model) {
        Ok(agent) if agent.name != config.main.name => agent.name.clone(),
        _ => {
            let name = text::label(model);
            let suggestion = text::suggest(&name, names(engine, key));
            return Err(ApiError::NoSuchModel { name, suggestion });
        }
    };
    if !engine.may_ask(key, &name) {
        return Err(ApiError::ForbiddenModel(name));
    }
    Ok(Some(name))
}

/// The models that this key may use.
fn names(engine: &EngineHandle, key: &Key) -> Vec<String> {
    let mut names = vec![TEAM.to_owned()];
    for agent in &engine.config().subagents {
        if agent.name != TEAM && engine.may_ask(key, &agent.name) {
            names.push(agent.name.clone());
        }
    }
    names
}

fn describe(name: &str) -> Value {
    json!({"id": name, "object": "model", "created": 0, "owned_by": TEAM})
}
