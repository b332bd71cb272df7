//! Gets a request to Discord's REST API and its answer back, with the time limits and the retries
//! that serenity lacks.

use std::{error::Error, time::Duration};

use reqwest::{Response, StatusCode};
use serde_json::Value;
use serenity::http::{HttpError, RatelimitInfo, Ratelimiter, Request};
use tracing::{error, warn};
use url::Url;

use crate::{
    domain::platform::PlatformError,
    engine::StoreError,
    frontends::discord::payload,
    util::{secrets::Secret, text, time},
};

/// Discord's own code for a 401 is 0.
pub const UNAUTHORIZED: isize = 401;
/// For a failure that did not come from Discord.
pub const NO_CODE: isize = -1;
/// Discord could be reached, but a file did not get through.
pub const BROKEN_UPLOAD: isize = -2;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const REQUEST_TIMEOUT: Duration = Duration::from_mins(1);
/// 128 kbit/s.
const SLOWEST_UPLOAD_BYTES_A_SECOND: u64 = 16_000;
const NOTABLE_RATE_LIMIT: Duration = Duration::from_secs(10);
const RETRY_WAITS: [Duration; 4] = [
    Duration::from_secs(1),
    Duration::from_secs(1),
    Duration::from_secs(2),
    Duration::from_secs(4),
];

/// The bot's way to Discord, or to what stands in for it.
pub struct Transport {
    client: reqwest::Client,
    limiter: Ratelimiter,
    authorization: Secret,
    /// Takes the place of `https://discord.com`.
    proxy: Option<String>,
}

impl Transport {
    pub fn new(token: &Secret, api_url: Option<&Url>) -> Self {
        let proxy = api_url.map(|url| {
            let base = url.as_str().trim_end_matches('/');
            base.trim_end_matches("/api/v10").to_owned()
        });
        let authorization = Secret(format!("Bot {}", token.0));
        Self::with_timeout(authorization, proxy, REQUEST_TIMEOUT)
    }

    fn with_timeout(authorization: Secret, proxy: Option<String>, timeout: Duration) -> Self {
        let client = reqwest::Client::builder()
            .connect_timeout(CONNECT_TIMEOUT)
            .timeout(timeout)
            .build()
            .unwrap_or_default();
        let mut limiter = Ratelimiter::new(client.clone(), &authorization.0);
        limiter.set_ratelimit_callback(Box::new(|limit| warn_if_long(&limit)));
        Self {
            client,
            limiter,
            authorization,
            proxy,
        }
    }

    /// Makes a request that is safe to repeat.
    pub async fn retrying(&self, request: Request<'_>) -> Result<Value, PlatformError> {
        for wait in RETRY_WAITS {
            match self.once(request.clone()).await {
                Err(PlatformError::Temporary(_)) => tokio::time::sleep(wait).await,
                result => return result,
            }
        }
        self.once(request).await
    }

    /// Makes a request that must not be repeated. An empty answer is null.
    pub async fn once(&self, request: Request<'_>) -> Result<Value, PlatformError> {
        let sent = Box::pin(self.send(request)).await;
        read(sent.map_err(|error| classify(&error))?).await
    }

    /// Makes a request once, with the time that a file of this size may need.
    pub async fn upload(&self, request: Request<'_>, bytes: u64) -> Result<Value, PlatformError> {
        let timeout = REQUEST_TIMEOUT + Duration::from_secs(bytes / SLOWEST_UPLOAD_BYTES_A_SECOND);
        // serenity's limiter knows only its client's time limit.
        let patient = Self::with_timeout(self.authorization.clone(), self.proxy.clone(), timeout);
        match Box::pin(patient.send(request)).await {
            Ok(response) => read(response).await,
            Err(serenity::Error::Http(HttpError::Request(error))) if !error.is_connect() => {
                let why = format!("the upload broke off: {}", cause(&error));
                Err(PlatformError::Refused(BROKEN_UPLOAD, why))
            }
            Err(error) => Err(classify(&error)),
        }
    }

    async fn send(&self, request: Request<'_>) -> serenity::Result<Response> {
        let Some(proxy) = &self.proxy else {
            return self.limiter.perform(request).await;
        };
        // The limiter knows no proxy, and would call Discord.
        let request = request.build(&self.client, &self.authorization.0, Some(proxy))?;
        Ok(request.send().await?)
    }
}

/// serenity's limiter waits as long as Discord says, without a word.
fn warn_if_long(limit: &RatelimitInfo) {
    if limit.timeout > NOTABLE_RATE_LIMIT {
        let wait = time::short(limit.timeout);
        warn!("Discord's rate limit holds messages back for {wait}.");
    }
}

/// An answer that broke off, or is not from Discord at all, is worth asking for again.
async fn read(response: Response) -> Result<Value, PlatformError> {
    let status = response.status();
    let body = response.text().await;
    let body = body.map_err(|error| PlatformError::Temporary(cause(&error)))?;
    match payload::parse(&body) {
        json if !status.is_success() => Err(failure(status, &json.unwrap_or_default())),
        Some(json) => Ok(json),
        None if status == StatusCode::NO_CONTENT => Ok(Value::Null),
        None => Err(PlatformError::Temporary("its answer is no JSON".to_owned())),
    }
}

fn failure(status: StatusCode, body: &Value) -> PlatformError {
    let status = status.as_u16();
    match status {
        408 | 429 | 500.. => PlatformError::Temporary(format!("status {status}")),
        401 => PlatformError::Refused(UNAUTHORIZED, "the token is not valid".to_owned()),
        _ => {
            let code = body["code"].as_i64().and_then(|code| code.try_into().ok());
            let mut reasons = match body["message"].as_str() {
                Some(message) => vec![message.to_owned()],
                None => vec![format!("status {status}")],
            };
            reasons.extend(field_errors(&body["errors"], &[]));
            PlatformError::Refused(code.unwrap_or(NO_CODE), reasons.join("; "))
        }
    }
}

/// What is wrong with each field of a request, which Discord tells in the request's own shape.
fn field_errors(errors: &Value, path: &[&str]) -> Vec<String> {
    let here = payload::list(&errors["_errors"], |error| {
        Some(format!(
            "{}: {}",
            path.join("."),
            error["message"].as_str()?
        ))
    });
    let fields = errors.as_object().into_iter().flatten();
    let below = fields.flat_map(|(name, inner)| field_errors(inner, &[path, &[name]].concat()));
    here.into_iter().chain(below).collect()
}

fn classify(error: &serenity::Error) -> PlatformError {
    match error {
        serenity::Error::Http(HttpError::Request(error)) => PlatformError::Temporary(cause(error)),
        other => PlatformError::Refused(NO_CODE, text::root_cause(other)),
    }
}

/// The error's own text is left out: it has the URL, and an interaction's token is in that.
fn cause(error: &reqwest::Error) -> String {
    match error.source() {
        Some(cause) => text::root_cause(cause),
        None => "no connection".to_owned(),
    }
}

impl From<StoreError> for PlatformError {
    fn from(error: StoreError) -> Self {
        error!("{error}");
        Self::Temporary("the database failed".to_owned())
    }
}
