//! Reads a request's body, within a size and a time.

use std::time::Duration;

use axum::body::{Body, HttpBody};
use futures_util::StreamExt;
use tokio::time::timeout;

use super::error::ApiError;
use crate::util::text;

const TIME_TO_SEND: Duration = Duration::from_secs(30);

/// The whole body. Its `Content-Type` is not looked at, since many senders get that wrong.
pub async fn read(body: Body, max_bytes: usize) -> Result<Vec<u8>, ApiError> {
    if body.size_hint().lower() > max_bytes as u64 {
        return Err(ApiError::TooLarge { max_bytes });
    }
    match timeout(TIME_TO_SEND, collect(body, max_bytes)).await {
        Ok(bytes) => bytes,
        Err(_elapsed) => Err(ApiError::TooSlow(TIME_TO_SEND)),
    }
}

async fn collect(body: Body, max_bytes: usize) -> Result<Vec<u8>, ApiError> {
    let mut bytes = Vec::new();
    let mut chunks = body.into_data_stream();
    while let Some(chunk) = chunks.next().await {
        let chunk = chunk.map_err(|error| {
            ApiError::Invalid(format!("The body broke off: {error}. Send it again."))
        })?;
        if bytes.len() + chunk.len() > max_bytes {
            return Err(ApiError::TooLarge { max_bytes });
        }
        bytes.extend_from_slice(&chunk);
    }
    Ok(bytes)
}

pub fn as_text(bytes: &[u8]) -> Result<String, ApiError> {
    let advice = "The body is not text. Send JSON or text, without compression.";
    text::decode(bytes).ok_or_else(|| ApiError::Invalid(advice.to_owned()))
}
