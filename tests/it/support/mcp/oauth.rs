//! An OAuth authorization server, which shares its address with the MCP server that it guards.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::{Form, Json, Router, routing};
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use url::Url;

use super::http::header;

type Fields = HashMap<String, String>;

/// It checks PKCE, the client's secret and the resource, and lets each refresh token work once.
/// `add` needs the scope `write`. Its quirks are a map:
///
/// - `expires_in`: the seconds that it claims a token lasts
/// - `closed`: registers no client, and knows only [`Authority::APP`]
/// - `lazy`: wants a token only for calls
#[derive(Clone)]
pub struct Authority {
    quirks: Value,
    ledger: Arc<Mutex<Ledger>>,
}

#[derive(Default)]
struct Ledger {
    /// The request that each code and each refresh token goes back to.
    grants: HashMap<String, Fields>,
    /// The scopes of each access token that still works.
    access: HashMap<String, String>,
    issued: Vec<String>,
    refreshes: usize,
    is_down: bool,
}

impl Authority {
    pub const APP: &str = "the-owners-app";
    /// Of every client.
    pub const SECRET: &str = "the-clients-secret";

    pub(super) fn new(quirks: Value) -> Self {
        Self {
            quirks,
            ledger: Arc::default(),
        }
    }

    /// Says yes at the link, and returns the address that the browser is sent to.
    pub fn approve(&self, link: &str) -> String {
        let asked = query(link);
        let code = format!("code-{}", fastrand::u64(..));
        let address = format!(
            "{}?code={code}&state={}",
            asked["redirect_uri"], asked["state"]
        );
        self.ledger.lock().unwrap().grants.insert(code, asked);
        address
    }

    /// Says no at the link, and returns the address that the browser is sent to.
    pub fn deny(link: &str) -> String {
        let asked = query(link);
        let back = &asked["redirect_uri"];
        format!("{back}?error=access_denied&state={}", asked["state"])
    }

    pub fn expire_access_tokens(&self) {
        self.ledger.lock().unwrap().access.clear();
    }

    pub fn revoke_everything(&self) {
        self.expire_access_tokens();
        self.ledger.lock().unwrap().grants.clear();
    }

    /// While it is down, its token endpoint answers 503.
    pub fn set_down(&self, is_down: bool) {
        self.ledger.lock().unwrap().is_down = is_down;
    }

    /// Every access and refresh token so far.
    pub fn issued(&self) -> Vec<String> {
        self.ledger.lock().unwrap().issued.clone()
    }

    pub fn refreshes(&self) -> usize {
        self.ledger.lock().unwrap().refreshes
    }

    /// The MCP server's answer to a request that may not pass.
    pub(super) fn refusal(&self, headers: &HeaderMap, request: &Value) -> Option<Response> {
        if self.quirks["lazy"] == true && request["method"] != "tools/call" {
            return None;
        }
        let token = header(headers, "authorization").trim_start_matches("Bearer ");
        let (status, details) = match self.ledger.lock().unwrap().access.get(token) {
            None => (StatusCode::UNAUTHORIZED, r#"scope="read""#),
            Some(scopes) if request["params"]["name"] == "add" && !scopes.contains("write") => {
                let details = r#"error="insufficient_scope", scope="write""#;
                (StatusCode::FORBIDDEN, details)
            }
            Some(_) => return None,
        };
        let metadata = format!("{}/.well-known/oauth-protected-resource", origin(headers));
        let challenge = format!(r#"Bearer {details}, resource_metadata="{metadata}""#);
        Some((status, [("www-authenticate", challenge)]).into_response())
    }

    pub(super) fn routes(&self) -> Router {
        let resource = routing::get(resource_metadata);
        let server = routing::get(server_metadata);
        Router::new()
            .route("/.well-known/oauth-protected-resource", resource)
            .route("/.well-known/oauth-authorization-server", server)
            .route("/register", routing::post(register))
            .route("/token", routing::post(token))
            .with_state(self.clone())
    }
}

fn query(link: &str) -> Fields {
    let link = Url::parse(link).unwrap();
    link.query_pairs().into_owned().collect()
}

fn origin(headers: &HeaderMap) -> String {
    format!("http://{}", header(headers, "host"))
}

/// The resource is not the server's `url`, so a client has to take it from here.
async fn resource_metadata(headers: HeaderMap) -> Json<Value> {
    let origin = origin(&headers);
    Json(json!({
        "resource": origin,
        "authorization_servers": [origin],
        "scopes_supported": ["read"],
    }))
}

async fn server_metadata(State(authority): State<Authority>, headers: HeaderMap) -> Json<Value> {
    let origin = origin(&headers);
    let mut metadata = json!({
        "issuer": origin,
        "authorization_endpoint": format!("{origin}/authorize"),
        "token_endpoint": format!("{origin}/token"),
        "code_challenge_methods_supported": ["S256"],
    });
    if authority.quirks["closed"] != true {
        metadata["registration_endpoint"] = format!("{origin}/register").into();
    }
    Json(metadata)
}

async fn register(Json(mut client): Json<Value>) -> Json<Value> {
    client["client_id"] = format!("client-{}", fastrand::u64(..)).into();
    client["client_secret"] = Authority::SECRET.into();
    Json(client)
}

async fn token(
    State(authority): State<Authority>,
    headers: HeaderMap,
    Form(form): Form<Fields>,
) -> Response {
    let refuse = |error| (StatusCode::BAD_REQUEST, Json(json!({"error": error}))).into_response();
    let mut ledger = authority.ledger.lock().unwrap();
    if ledger.is_down {
        return StatusCode::SERVICE_UNAVAILABLE.into_response();
    }
    let proof = form.get("code").or(form.get("refresh_token")).unwrap();
    let Some(asked) = ledger.grants.remove(proof) else {
        return refuse("invalid_grant");
    };
    let client = BASE64_STANDARD.encode(format!("{}:{}", asked["client_id"], Authority::SECRET));
    if header(&headers, "authorization") != format!("Basic {client}") {
        return refuse("invalid_client");
    }
    if form["resource"] != origin(&headers) {
        return refuse("invalid_target");
    }
    if form.contains_key("code") {
        let challenge = BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(&form["code_verifier"]));
        if challenge != asked["code_challenge"] {
            return refuse("invalid_grant");
        }
    } else {
        ledger.refreshes += 1;
    }
    let access = format!("access-{}", fastrand::u64(..));
    let refresh = format!("refresh-{}", fastrand::u64(..));
    ledger.access.insert(access.clone(), asked["scope"].clone());
    ledger.grants.insert(refresh.clone(), asked);
    ledger.issued.extend([access.clone(), refresh.clone()]);
    let tokens = json!({
        "token_type": "Bearer",
        "access_token": access,
        "refresh_token": refresh,
        "expires_in": authority.quirks["expires_in"].as_u64().unwrap_or(3600),
    });
    Json(tokens).into_response()
}
