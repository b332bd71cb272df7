//! HTTP to a model host, with its key and its time limits.

use std::{ops::ControlFlow, path::Path, sync::LazyLock, time::Duration};

use base64::{Engine, prelude::BASE64_STANDARD};
use reqwest::{
    Client, Response,
    header::{AUTHORIZATION, HeaderMap, HeaderValue},
};
use serde_json::Value;

use super::{error::ModelError, lines::Lines};
use crate::{config::Model, util::time};

/// For requests that involve no generating.
const QUICK: Duration = Duration::from_secs(15);

/// Fails only where TLS cannot be set up at all, and then so would the default client.
pub static CLIENT: LazyLock<Client> = LazyLock::new(|| {
    Client::builder()
        .connect_timeout(Duration::from_secs(3))
        // llama.cpp closes a connection just after a stream, and a request that is sent on it at
        // once is lost. A new one costs nothing beside a model's answer.
        .pool_max_idle_per_host(0)
        .build()
        .unwrap_or_default()
});

/// The model's key, if it has one.
pub fn headers(model: &Model) -> HeaderMap {
    let mut headers = HeaderMap::new();
    if let Some(key) = &model.api_key
        && let Ok(mut bearer) = HeaderValue::try_from(format!("Bearer {}", key.0))
    {
        bearer.set_sensitive(true);
        headers.insert(AUTHORIZATION, bearer);
    }
    headers
}

/// A host that is silent for longer than `limit` counts as down.
pub async fn within<T>(
    model: &Model,
    limit: Duration,
    request: impl Future<Output = T>,
) -> Result<T, ModelError> {
    let answer = tokio::time::timeout(limit, request).await;
    answer.map_err(|_| ModelError::down(model, &format!("silent for {}", time::short(limit))))
}

/// GETs `route`, or with a body POSTs it, and reads the JSON answer.
pub async fn json(model: &Model, route: &str, body: Option<&Value>) -> Result<Value, ModelError> {
    json_within(model, route, body, QUICK).await
}

/// Like `json`, for an answer that may take this long.
pub async fn json_within(
    model: &Model,
    route: &str,
    body: Option<&Value>,
    limit: Duration,
) -> Result<Value, ModelError> {
    let answer = async {
        let response = send(model, route, body).await?;
        let text = response.text().await;
        text.map_err(|error| ModelError::network(model, &error))
    };
    let text = within(model, limit.min(model.idle_timeout), answer).await??;
    serde_json::from_str(&text).map_err(|_| ModelError::not_a_model_host(model, &text))
}

/// Feeds each line of the answer to `read`, until that breaks or the answer ends.
pub async fn stream(
    model: &Model,
    route: &str,
    body: &Value,
    mut read: impl FnMut(&str) -> Result<ControlFlow<()>, ModelError>,
) -> Result<(), ModelError> {
    let patience = model.idle_timeout;
    let mut response = within(model, patience, send(model, route, Some(body))).await??;
    let mut lines = Lines::default();
    // A connection that drops is an unfinished stream. If the host is gone, the next request
    // finds out.
    while let Ok(Some(chunk)) = within(model, patience, response.chunk()).await? {
        let Some(whole_lines) = lines.push(&chunk) else {
            let endless = "The reply had an endless line.";
            return Err(ModelError::Garbled(endless.to_owned()));
        };
        for line in whole_lines {
            if read(&line)?.is_break() {
                return Ok(());
            }
        }
    }
    match lines.finish() {
        Some(last_line) => read(&last_line).map(drop),
        None => Ok(()),
    }
}

async fn send(model: &Model, route: &str, body: Option<&Value>) -> Result<Response, ModelError> {
    let url = format!("{}{route}", model.base_url);
    let request = match body {
        Some(body) => CLIENT.post(&url).json(body),
        None => CLIENT.get(&url),
    };
    let sent = request.headers(headers(model)).send().await;
    let response = sent.map_err(|error| ModelError::network(model, &error))?;
    let status = response.status();
    if status.is_success() {
        return Ok(response);
    }
    let said = response.text().await.unwrap_or_default();
    Err(ModelError::reported(model, status.as_u16(), &said))
}

/// An image in base64. None if retention has removed it.
pub async fn encode(image: &Path) -> Option<String> {
    let bytes = tokio::fs::read(image).await.ok()?;
    Some(BASE64_STANDARD.encode(bytes))
}

/// A size that a host reports. Zero stands for unknown.
pub fn size(value: &Value) -> Option<usize> {
    match value.as_u64()? {
        0 => None,
        size => size.try_into().ok(),
    }
}

#[cfg(test)]
mod tests {
    use std::{
        io::{BufRead, BufReader, Write},
        net::{TcpListener, TcpStream},
        thread,
    };

    use super::*;

    /// Answers one request, and hangs up when a second one comes.
    fn answer_once(mut connection: &TcpStream) {
        let mut lines = BufReader::new(connection).lines().map_while(Result::ok);
        lines.find(String::is_empty);
        let answer = b"HTTP/1.1 200 OK\r\ncontent-length: 0\r\n\r\n";
        connection.write_all(answer).unwrap();
        lines.next();
    }

    #[tokio::test]
    async fn a_host_that_hangs_up_after_each_answer_loses_no_request() {
        let host = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", host.local_addr().unwrap());
        thread::spawn(move || {
            for connection in host.incoming().take(3) {
                answer_once(&connection.unwrap());
            }
        });
        for _ in 0..3 {
            let response = CLIENT.get(&url).send().await.unwrap();
            assert_eq!(response.text().await.unwrap(), "");
        }
    }
}
