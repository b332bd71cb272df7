//! The HTTP front end: an OpenAI-compatible API, hooks, metrics and the console.
//!
//! `server` accepts connections and bounds them. A route learns who is calling from `auth`, and
//! refuses with an `error` in OpenAI's shape.

mod auth;
mod body;
mod completions;
pub mod console;
mod error;
mod hooks;
mod metrics;
mod models;
mod server;

use std::sync::Arc;

use axum::{
    Extension, Router,
    extract::State,
    http::{HeaderMap, Method, StatusCode, Uri},
    response::{IntoResponse, Response},
    routing::{any, get, post},
};

pub use self::server::{ListenError, Server};
use self::{auth::Caller, completions::OpenRequests, error::ApiError};
use crate::engine::EngineHandle;

fn routes(engine: &EngineHandle) -> Router {
    let open_requests = Extension(Arc::<OpenRequests>::default());
    Router::new()
        .route("/v1/models", get(models::list))
        .route("/v1/models/{name}", get(models::show))
        .route("/v1/chat/completions", post(completions::create))
        .route("/hooks/{name}", any(hooks::receive))
        .route("/metrics", get(metrics::show))
        .route("/healthz", get(health))
        .method_not_allowed_fallback(wrong_method)
        .fallback(no_such_route)
        .layer(open_requests)
        .with_state(engine.clone())
        .merge(console::router(engine))
}

async fn health(State(engine): State<EngineHandle>) -> (StatusCode, String) {
    match engine.health().await {
        Ok(state) => (StatusCode::OK, format!("{state}\n")),
        Err(why) => (StatusCode::SERVICE_UNAVAILABLE, format!("{why}\n")),
    }
}

/// Like [`no_such_route`], it tells a stranger nothing.
async fn wrong_method(_: Caller, method: Method) -> ApiError {
    ApiError::WrongMethod(method)
}

async fn no_such_route(caller: Result<Caller, ApiError>, headers: HeaderMap, uri: Uri) -> Response {
    match caller {
        Ok(_) => ApiError::NoSuchRoute(uri.path().to_owned()).into_response(),
        Err(error) => {
            console::not_found_for_a_browser(&headers).unwrap_or_else(|| error.into_response())
        }
    }
}
