//! Who is calling. A token counts only in the `Authorization` header, which no browser sends by
//! itself and no log of addresses holds.

use axum::{
    extract::FromRequestParts,
    http::{HeaderMap, header::AUTHORIZATION, request::Parts},
};
use subtle::ConstantTimeEq;

use super::error::ApiError;
use crate::{
    config::{Hook, Http, Key},
    engine::EngineHandle,
    util::secrets::Secret,
};

/// The key that a request came with. A handler that takes this is closed to everyone else.
pub struct Caller(pub Key);

impl FromRequestParts<EngineHandle> for Caller {
    type Rejection = ApiError;

    async fn from_request_parts(
        parts: &mut Parts,
        engine: &EngineHandle,
    ) -> Result<Self, ApiError> {
        let config = engine.config();
        let mut keys = config.http.keys.iter();
        match keys.find(|key| bears(&parts.headers, &key.token)) {
            Some(key) => Ok(Self(key.clone())),
            None => Err(ApiError::NoKey),
        }
    }
}

/// The hook of this name, if the request has its token. A stranger does not learn which exist.
pub fn hook(headers: &HeaderMap, settings: &Http, name: &str) -> Result<Hook, ApiError> {
    match settings.hooks.iter().find(|hook| hook.name == name) {
        Some(hook) if bears(headers, &hook.token) => Ok(hook.clone()),
        _ => Err(ApiError::NoHookToken),
    }
}

/// Tells the tokens of all keys and hooks apart, without being a secret.
pub type TokenNumber = usize;

/// Which token the request has, if it has any.
pub fn token_number(headers: &HeaderMap, settings: &Http) -> Option<TokenNumber> {
    let of_keys = settings.keys.iter().map(|key| &key.token);
    let of_hooks = settings.hooks.iter().map(|hook| &hook.token);
    of_keys
        .chain(of_hooks)
        .position(|token| bears(headers, token))
}

/// Whether the request has this token. The time taken does not tell how near a guess came.
fn bears(headers: &HeaderMap, token: &Secret) -> bool {
    match bearer_token(headers) {
        Some(given) => given.as_bytes().ct_eq(token.0.as_bytes()).into(),
        None => false,
    }
}

fn bearer_token(headers: &HeaderMap) -> Option<&str> {
    let value = headers.get(AUTHORIZATION)?.to_str().ok()?;
    let (scheme, token) = value.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}
