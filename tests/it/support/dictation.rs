//! Puts words in a real model's mouth.
//!
//! Every prompt holds the time, so a model's own words change by the minute, even at temperature 0.
//! They decide which requests follow, which a test of the host must not depend on.

use axum::Router;
use axum::body::Bytes;
use axum::extract::State;
use axum::http::{Method, StatusCode, Uri};
use reqwest::Client;
use serde_json::{Value, json};

use super::home::Home;
use super::real::real;
use super::server::Server;

/// Holds the home's model to this reply, through a relay to Ollama that lasts as long as the result.
/// The prompts stay as they are, and the model still reads them.
#[must_use]
pub fn dictate(home: &Home, reply: &str) -> Server {
    let schema = json!({"enum": [reply]});
    let server = Server::new(Router::new().fallback(relay).with_state(schema));
    home.set(json!({"model": {"base_url": server.url()}}));
    server
}

async fn relay(
    State(schema): State<Value>,
    method: Method,
    uri: Uri,
    mut body: Bytes,
) -> (StatusCode, Bytes) {
    if uri.path() == "/api/chat" {
        let mut chat: Value = serde_json::from_slice(&body).unwrap();
        chat["format"] = schema;
        body = chat.to_string().into();
    }
    let client = Client::builder().no_proxy().build().unwrap();
    let url = format!("{}{uri}", real("REAL_OLLAMA_URL"));
    let response = client.request(method, url).body(body).send().await.unwrap();
    (response.status(), response.bytes().await.unwrap())
}
