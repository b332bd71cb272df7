//! Why a request is not served, in the shape that OpenAI's clients understand.

use std::time::Duration;

use axum::{
    Json,
    http::{HeaderValue, Method, StatusCode},
    response::{IntoResponse, Response},
};
use serde_json::{Value, json};

use crate::{
    engine::StoreError,
    engine::{AlertError, ChatError},
    util::{logging, text},
};

/// A message may quote what was sent, which can be of any length.
const MAX_MESSAGE_CHARACTERS: usize = 1000;

/// A refusal or a failure. Its text names the cause and the fix.
#[derive(Debug, thiserror::Error)]
pub enum ApiError {
    #[error("This needs a key from `http.keys`. Send its token as `Authorization: Bearer TOKEN`.")]
    NoKey,
    #[error("This needs a key with `rank: owner`.")]
    NoOwnersKey,
    #[error(
        "This needs the name of a hook in `http.hooks`, and its token as `Authorization: Bearer \
         TOKEN`."
    )]
    NoHookToken,
    #[error("Nothing is served at {0}. The API has /v1/models and /v1/chat/completions.")]
    NoSuchRoute(String),
    #[error("This address does not take {0}. Post to a hook or a chat, and get everything else.")]
    WrongMethod(Method),
    #[error("There is no model `{name}`. {suggestion}")]
    NoSuchModel { name: String, suggestion: String },
    #[error("The `permissions` do not let this key use `{0}`. /v1/models lists what it may.")]
    ForbiddenModel(String),
    #[error("The body is over the limit of {} KiB. Send less.", .max_bytes / 1024)]
    TooLarge { max_bytes: usize },
    #[error("The body did not arrive within {} seconds. Send it again.", .0.as_secs())]
    TooSlow(Duration),
    #[error("The body is not JSON that can be used: {0}.")]
    Malformed(#[from] serde_json::Error),
    #[error("{0}")]
    Invalid(String),
    #[error("This key has {0} requests open, which is its limit. Try again when one has ended.")]
    TooManyOpen(usize),
    #[error(transparent)]
    Chat(#[from] ChatError),
    #[error("The alert was not stored: {0}.")]
    Alert(#[from] AlertError),
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl ApiError {
    /// The status, and the word by which programs tell this error from others.
    fn status_and_code(&self) -> (StatusCode, &'static str) {
        match self {
            Self::NoKey | Self::NoOwnersKey | Self::NoHookToken => {
                (StatusCode::UNAUTHORIZED, "invalid_api_key")
            }
            Self::NoSuchRoute(_) => (StatusCode::NOT_FOUND, "unknown_url"),
            Self::WrongMethod(_) => (StatusCode::METHOD_NOT_ALLOWED, "method_not_allowed"),
            Self::NoSuchModel { .. } => (StatusCode::NOT_FOUND, "model_not_found"),
            Self::ForbiddenModel(_) => (StatusCode::FORBIDDEN, "model_forbidden"),
            Self::TooLarge { .. } => (StatusCode::PAYLOAD_TOO_LARGE, "request_too_large"),
            Self::TooSlow(_) => (StatusCode::REQUEST_TIMEOUT, "request_timeout"),
            Self::Malformed(_) | Self::Invalid(_) => (StatusCode::BAD_REQUEST, "invalid_request"),
            Self::TooManyOpen(_)
            | Self::Chat(ChatError::TooMany)
            | Self::Alert(AlertError::TooMany | AlertError::Circling) => {
                (StatusCode::TOO_MANY_REQUESTS, "rate_limit_exceeded")
            }
            Self::Chat(ChatError::Paused) => (StatusCode::SERVICE_UNAVAILABLE, "paused"),
            Self::Chat(ChatError::Stopped) => (StatusCode::SERVICE_UNAVAILABLE, "stopped"),
            Self::Chat(ChatError::Failed(_)) => (StatusCode::BAD_GATEWAY, "turn_failed"),
            Self::Alert(AlertError::Unplaced(_)) => (StatusCode::BAD_GATEWAY, "unknown_channel"),
            Self::Store(_)
            | Self::Chat(ChatError::Store(_))
            | Self::Alert(AlertError::Store(_)) => {
                (StatusCode::INTERNAL_SERVER_ERROR, "storage_failed")
            }
        }
    }

    /// The header that tells a client what to do next.
    fn advice(&self) -> Option<(&'static str, &'static str)> {
        match self {
            Self::NoKey | Self::NoOwnersKey | Self::NoHookToken => {
                Some(("www-authenticate", "Bearer"))
            }
            Self::TooManyOpen(_) => Some(("retry-after", "5")),
            Self::Chat(ChatError::TooMany) => Some(("retry-after", "60")),
            Self::Alert(AlertError::TooMany) => Some(("retry-after", "600")),
            // OpenAI's clients would ask again by themselves, and tools would then run twice.
            Self::Chat(_) => Some(("x-should-retry", "false")),
            _ => None,
        }
    }

    /// A response's body, or the last event of a stream.
    pub fn to_json(&self) -> Value {
        let (status, code) = self.status_and_code();
        let kind = match status {
            StatusCode::TOO_MANY_REQUESTS => "rate_limit_error",
            _ if status.is_server_error() => "server_error",
            _ => "invalid_request_error",
        };
        let message = text::clip(&logging::masked(&self.to_string()), MAX_MESSAGE_CHARACTERS);
        json!({"error": {"message": message, "type": kind, "param": null, "code": code}})
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let (status, _) = self.status_and_code();
        let mut response = (status, Json(self.to_json())).into_response();
        if let Some((name, value)) = self.advice() {
            let value = HeaderValue::from_static(value);
            response.headers_mut().insert(name, value);
        }
        response
    }
}
