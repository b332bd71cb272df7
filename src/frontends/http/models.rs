//! `GET /v1/models`. To a client, the whole team is one model and each subagent another.

use axum::{
    Json,
    extract::{Path, State},
};
use itertools::Itertools;
use serde_json::{Value, json};

use super::{auth::Caller, error::ApiError};
use crate::{config::Config, engine::EngineHandle, util::text};

/// The orchestrator's name as a model.
const TEAM: &str = "llamero";

pub async fn list(_: Caller, State(engine): State<EngineHandle>) -> Json<Value> {
    let config = engine.config();
    let models: Vec<Value> = names(&config).map(describe).collect();
    Json(json!({"object": "list", "data": models}))
}

pub async fn show(
    _: Caller,
    State(engine): State<EngineHandle>,
    Path(name): Path<String>,
) -> Result<Json<Value>, ApiError> {
    let subagent = subagent(&engine.config(), &name)?;
    Ok(Json(describe(subagent.as_deref().unwrap_or(TEAM))))
}

/// The subagent that a model's name stands for. None is the orchestrator.
pub fn subagent(config: &Config, model: &str) -> Result<Option<String>, ApiError> {
    if model == TEAM {
        return Ok(None);
    }
    match config.agent(model) {
        Ok(agent) if agent.name != config.main.name => Ok(Some(agent.name.clone())),
        _ => Err(ApiError::NoSuchModel {
            name: text::label(model),
            suggestion: text::suggest(model, names(config)),
        }),
    }
}

fn names(config: &Config) -> impl Iterator<Item = &str> {
    let subagents = config.subagents.iter().map(|agent| agent.name.as_str());
    std::iter::once(TEAM).chain(subagents).unique()
}

fn describe(name: &str) -> Value {
    json!({"id": name, "object": "model", "created": 0, "owned_by": TEAM})
}
