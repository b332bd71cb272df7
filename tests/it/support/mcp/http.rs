//! The fake server over streamable HTTP.

use std::collections::HashSet;
use std::convert::Infallible;
use std::sync::{Arc, Mutex};

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::response::sse::Event;
use axum::response::{IntoResponse, Response, Sse};
use axum::{Json, Router, routing};
use serde_json::{Value, json};
use tokio::sync::mpsc;

use super::oauth::Authority;
use super::protocol::{Protocol, describe_call};
use crate::support::check::{Yaml, merge};
use crate::support::server::Server;

struct Remote {
    quirks: Value,
    protocol: Protocol,
    authority: Option<Authority>,
    seen: Mutex<Seen>,
}

#[derive(Default)]
struct Seen {
    sessions: HashSet<String>,
    received: Vec<Value>,
    authorizations: HashSet<String>,
}

/// A streamable HTTP server. Its quirks are a map of those of [`Protocol`], and of these:
///
/// - `streams`: answers with events, not with one JSON body
/// - `no_404`: answers an unknown session with 400, as the official `everything` server does
/// - `oauth`: the quirks of the [`Authority`] whose tokens it wants
///
/// A tool called `whoami` returns the `Authorization` header.
pub struct HttpMcp {
    remote: Arc<Remote>,
    server: Server,
}

impl HttpMcp {
    pub fn new() -> Self {
        Self::with("")
    }

    pub fn with(quirks: impl Yaml) -> Self {
        let quirks = quirks.value();
        let remote = Arc::new(Remote {
            protocol: Protocol::new(quirks.clone()),
            authority: quirks.get("oauth").cloned().map(Authority::new),
            quirks,
            seen: Mutex::default(),
        });
        let mut router = Router::new()
            .route("/mcp", routing::post(serve))
            .route("/api/mcp/assist", routing::post(serve))
            .with_state(remote.clone());
        if let Some(authority) = &remote.authority {
            router = router.merge(authority.routes());
        }
        Self {
            remote,
            server: Server::new(router),
        }
    }

    pub fn url(&self) -> String {
        self.server.url() + "/mcp"
    }

    /// Its entry in a list of `mcp_servers`.
    pub fn entry_with(&self, name: &str, fields: impl Yaml) -> Value {
        let mut entry = json!({"name": name, "url": self.url()});
        merge(&mut entry, fields.value());
        entry
    }

    pub fn authority(&self) -> &Authority {
        self.remote.authority.as_ref().unwrap()
    }

    /// Every message that it let in.
    pub fn received(&self) -> Vec<Value> {
        self.remote.seen.lock().unwrap().received.clone()
    }

    pub fn calls(&self) -> Vec<String> {
        self.received().iter().filter_map(describe_call).collect()
    }

    /// Each distinct `Authorization` header; "" for a request without one.
    pub fn authorizations(&self) -> Vec<String> {
        let seen = self.remote.seen.lock().unwrap();
        seen.authorizations.iter().cloned().collect()
    }

    pub fn expire_sessions(&self) {
        self.remote.seen.lock().unwrap().sessions.clear();
    }
}

pub fn header<'a>(headers: &'a HeaderMap, name: &str) -> &'a str {
    let value = headers.get(name);
    value.map_or("", |value| value.to_str().unwrap())
}

async fn serve(
    State(remote): State<Arc<Remote>>,
    headers: HeaderMap,
    Json(mut request): Json<Value>,
) -> Response {
    let authorization = header(&headers, "authorization");
    let mut session = header(&headers, "mcp-session-id").to_owned();
    {
        let mut seen = remote.seen.lock().unwrap();
        seen.authorizations.insert(authorization.to_owned());
        if let Some(authority) = &remote.authority
            && let Some(refusal) = authority.refusal(&headers, &request)
        {
            return refusal;
        }
        if request["method"] == "initialize" {
            session = fastrand::u64(..).to_string();
            seen.sessions.insert(session.clone());
        }
        if !remote.protocol.is_stateless() && !seen.sessions.contains(&session) {
            return unknown_session(&remote.quirks, &request);
        }
        seen.received.push(request.clone());
    }
    if let Some(refusal) = remote.protocol.version_refusal(&request) {
        return (StatusCode::BAD_REQUEST, Json(refusal)).into_response();
    }
    if request.get("id").is_none() {
        return StatusCode::ACCEPTED.into_response();
    }
    if request["params"]["name"] == "whoami" {
        request["params"]["arguments"] = json!({"you": authorization});
    }
    let mut response = respond(&remote, &request).await;
    if !session.is_empty() {
        let headers = response.headers_mut();
        headers.insert("mcp-session-id", session.parse().unwrap());
    }
    response
}

fn unknown_session(quirks: &Value, request: &Value) -> Response {
    if quirks["no_404"] != true {
        return StatusCode::NOT_FOUND.into_response();
    }
    let error = json!({"code": -32000, "message": "Bad Request: No valid session ID provided"});
    let refusal = json!({"jsonrpc": "2.0", "id": request["id"], "error": error});
    (StatusCode::BAD_REQUEST, Json(refusal)).into_response()
}

async fn respond(remote: &Remote, request: &Value) -> Response {
    let (sender, mut lines) = mpsc::unbounded_channel();
    let send = move |line| {
        // The client may have hung up.
        let _ = sender.send(line);
    };
    remote.protocol.serve(request, Arc::new(send));
    if remote.quirks["streams"] != true && request["method"] != "subscriptions/listen" {
        let body = lines.recv().await.unwrap();
        return ([("content-type", "application/json")], body).into_response();
    }
    let event = |line: String| Ok::<_, Infallible>(Event::default().data(line));
    let events = futures_util::stream::poll_fn(move |context| {
        lines.poll_recv(context).map(|line| line.map(event))
    });
    Sse::new(events).into_response()
}
