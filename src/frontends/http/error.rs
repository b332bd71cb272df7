//! Why a request is not served, in the shape that OpenAI's clients understand.

use axum::{
    Json,
    http::{HeaderValue, Method, StatusCode, header::WWW_AUTHENTICATE},
    response::{IntoResponse, Response},
};
use serde_json::{Value, json};

use crate::util::logging;

/// A refusal or a failure. Its text names the cause and the fix.
#[derive(Debug, thiserror::Error)]
pub enum ApiError {
    #[error("This needs a key from `http.keys`. Send its token as `Authorization: Bearer TOKEN`.")]
    NoKey,
    #[error("Nothing is served at {0}. The API has /v1/models and /v1/chat/completions.")]
    NoSuchRoute(String),
    #[error("This address does not take {0}. The `Allow` header says what it takes.")]
    WrongMethod(Method),
    #[error("There is no model `{name}`. {suggestion}")]
    NoSuchModel { name: String, suggestion: String },
}

impl ApiError {
    /// The status, and the word by which programs tell this error from others.
    fn status_and_code(&self) -> (StatusCode, &'static str) {
        match self {
            Self::NoKey => (StatusCode::UNAUTHORIZED, "invalid_api_key"),
            Self::NoSuchRoute(_) => (StatusCode::NOT_FOUND, "unknown_url"),
            Self::WrongMethod(_) => (StatusCode::METHOD_NOT_ALLOWED, "method_not_allowed"),
            Self::NoSuchModel { .. } => (StatusCode::NOT_FOUND, "model_not_found"),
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
        // It may quote what was sent.
        let message = logging::masked(&self.to_string());
        json!({"error": {"message": message, "type": kind, "param": null, "code": code}})
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let (status, _) = self.status_and_code();
        let mut response = (status, Json(self.to_json())).into_response();
        let headers = response.headers_mut();
        if status == StatusCode::UNAUTHORIZED {
            headers.insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response
    }
}
