//! `POST /hooks/NAME`: whatever is posted becomes an alert.

use axum::{
    Json,
    body::Body,
    extract::{Path, State},
    http::{HeaderMap, Method, StatusCode},
};
use jiff::Timestamp;
use serde_json::{Value, json};
use tracing::warn;

use super::{auth, body, error::ApiError};
use crate::engine::{Alert, EngineHandle};

const MAX_BODY_BYTES: usize = 256 * 1024;

/// Answers 202 only once the alert outlasts a crash.
pub async fn receive(
    State(engine): State<EngineHandle>,
    Path(name): Path<String>,
    method: Method,
    headers: HeaderMap,
    body: Body,
) -> Result<(StatusCode, Json<Value>), ApiError> {
    let hook = auth::hook(&headers, &engine.config().http, &name)?;
    if method != Method::POST {
        return Err(ApiError::WrongMethod(method));
    }
    let bytes = body::read(body, MAX_BODY_BYTES).await?;
    let alert = Alert {
        source: format!("hook {name}"),
        channel: hook.channel,
        agent: hook.agent,
        prompt: hook.prompt,
        author: hook.name,
        text: readable(body::as_text(&bytes)?),
        message: None,
        sender_reads_along: false,
        at: Timestamp::now(),
    };
    if let Err(error) = engine.alert(alert).await {
        // Few senders show the response to anyone.
        warn!("An alert for the hook {name} was refused: {error}.");
        return Err(error.into());
    }
    Ok((StatusCode::ACCEPTED, Json(json!({"status": "accepted"}))))
}

/// JSON loses its indentation and its `\u` escapes, which cost tokens and hide words.
fn readable(text: String) -> String {
    match serde_json::from_str(&text) {
        Ok(Value::String(words)) => words,
        Ok(json @ (Value::Object(_) | Value::Array(_))) => json.to_string(),
        _ if text.trim().is_empty() => "(The hook was called without any text.)".to_owned(),
        _ => text,
    }
}
