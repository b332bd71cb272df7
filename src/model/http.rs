//! HTTP to a model host, with its key and its time limits.

use std::{ops::ControlFlow, path::PathBuf, sync::LazyLock, time::Duration};

use base64::{Engine, prelude::BASE64_STANDARD};
use reqwest::{
    Client, Response,
    header::{AUTHORIZATION, HeaderMap, HeaderValue},
};
use serde_json::Value;

use super::{ModelError, lines::Lines};
use crate::{config::Model, util::time};

/// For requests that involve no generating.
const QUICK: Duration = Duration::from_secs(15);

/// Fails only where TLS cannot be set up at all, and then so would the default client.
pub static CLIENT: LazyLock<Client> = LazyLock::new(|| {
    Client::builder()
        .connect_timeout(Duration::from_secs(3))
        .build()
        .unwrap_or_default()
});

pub fn headers(model: &Model) -> HeaderMap {
    let key = model
        .api_key
        .as_ref()
        .and_then(|key| HeaderValue::try_from(format!("Bearer {}", key.0)).ok());
    let sensitive = key.map(|mut value| {
        value.set_sensitive(true);
        (AUTHORIZATION, value)
    });
    sensitive.into_iter().collect()
}

pub async fn within<T>(
    model: &Model,
    limit: Duration,
    request: impl Future<Output = T>,
) -> Result<T, ModelError> {
    tokio::time::timeout(limit, request)
        .await
        .map_err(|_| ModelError::down(model, &format!("silent for {}", time::short(limit))))
}

pub async fn quickly<T>(model: &Model, request: impl Future<Output = T>) -> Result<T, ModelError> {
    within(model, QUICK.min(model.idle_timeout), request).await
}

/// GETs `route`, or with a body POSTs it, and reads the JSON answer.
pub async fn json(model: &Model, route: &str, body: Option<&Value>) -> Result<Value, ModelError> {
    let answer = async {
        send(model, route, body)
            .await?
            .text()
            .await
            .map_err(|error| ModelError::network(model, &error))
    };
    let text = quickly(model, answer).await??;
    serde_json::from_str(&text).map_err(|_| ModelError::reported(model, None, &text))
}

/// Feeds each line of the answer to `read` until it breaks. Returns whether it did.
pub async fn stream(
    model: &Model,
    route: &str,
    body: &Value,
    mut read: impl FnMut(&str) -> Result<ControlFlow<()>, ModelError>,
) -> Result<bool, ModelError> {
    let mut response = within(model, model.idle_timeout, send(model, route, Some(body))).await??;
    let mut lines = Lines::default();
    // A connection that drops is an unfinished stream. If the host is gone, the next request finds out.
    while let Ok(Some(chunk)) = within(model, model.idle_timeout, response.chunk()).await? {
        for line in lines
            .push(&chunk)
            .ok_or_else(|| ModelError::Garbled("The reply had an endless line.".to_owned()))?
        {
            if read(&line)?.is_break() {
                return Ok(true);
            }
        }
    }
    lines
        .finish()
        .map_or(Ok(false), |line| Ok(read(&line)?.is_break()))
}

async fn send(model: &Model, route: &str, body: Option<&Value>) -> Result<Response, ModelError> {
    let url = format!("{}{route}", model.base_url);
    let request = body.map_or_else(|| CLIENT.get(&url), |body| CLIENT.post(&url).json(body));
    let response = request
        .headers(headers(model))
        .send()
        .await
        .map_err(|error| ModelError::network(model, &error))?;
    if response.status().is_success() {
        return Ok(response);
    }
    let status = response.status().as_u16();
    Err(ModelError::reported(
        model,
        Some(status),
        &response.text().await.unwrap_or_default(),
    ))
}

/// The images in base64. One that retention has removed is left out.
pub async fn encode(images: &[PathBuf]) -> Vec<(&PathBuf, String)> {
    let mut encoded = Vec::new();
    for path in images {
        encoded.extend(
            tokio::fs::read(path)
                .await
                .ok()
                .map(|bytes| (path, BASE64_STANDARD.encode(bytes))),
        );
    }
    encoded
}
