//! Calls to Discord's REST API, with the time limit and the retries that serenity lacks.

use std::time::Duration;

use jiff::Timestamp;
use serenity::{
    all as api,
    http::{DiscordJsonSingleError, Http, HttpBuilder, HttpError, MessagePagination},
};

use crate::{
    config::Gateway,
    domain::{ids::ChannelId, platform::PlatformError},
    store::StoreError,
    util::{secrets::Secret, text, time},
};

pub const UNKNOWN_MESSAGE: isize = 10008;
pub const ARCHIVED_THREAD: isize = 50083;
pub const REPLY_NEEDS_HISTORY: isize = 160_002;
pub const THREAD_EXISTS: isize = 160_004;
/// Discord's own code for a 401 is 0.
pub const UNAUTHORIZED: isize = 401;

const DISCORD_EPOCH_MS: i64 = 1_420_070_400_000;
const RETRY_WAITS_MS: [u64; 4] = [1000, 1000, 2000, 4000];

pub fn client(gateway: &Gateway, token: &Secret) -> Http {
    let client = reqwest::Client::builder()
        .connect_timeout(Duration::from_secs(10))
        .timeout(Duration::from_mins(1));
    let builder = HttpBuilder::new(&token.0).client(client.build().unwrap_or_default());
    match &gateway.api_url {
        // With its rate limiter on, serenity ignores the proxy and calls Discord.
        Some(url) => builder
            .proxy(
                url.as_str()
                    .trim_end_matches('/')
                    .trim_end_matches("/api/v10"),
            )
            .ratelimiter_disabled(true)
            .build(),
        None => with_warnings(builder.build()),
    }
}

/// serenity's limiter waits as long as Discord says, without a word.
fn with_warnings(mut http: Http) -> Http {
    if let Some(limiter) = &mut http.ratelimiter {
        limiter.set_ratelimit_callback(Box::new(|limit| {
            if limit.timeout > Duration::from_secs(10) {
                tracing::warn!(
                    "Discord's rate limit holds messages back for {}.",
                    time::short(limit.timeout)
                );
            }
        }));
    }
    http
}

/// Makes a request that is safe to repeat.
pub async fn retrying<T, F: Future<Output = serenity::Result<T>>>(
    request: impl Fn() -> F,
) -> Result<T, PlatformError> {
    let mut waits = RETRY_WAITS_MS.into_iter();
    loop {
        match (request().await.map_err(|error| sort(&error)), waits.next()) {
            (Err(PlatformError::Temporary(_)), Some(wait)) => {
                tokio::time::sleep(Duration::from_millis(wait)).await
            }
            (result, _) => return result,
        }
    }
}

/// The error's own text is left out: it has the URL, and an interaction's token is in that.
pub fn sort(error: &serenity::Error) -> PlatformError {
    match error {
        serenity::Error::Http(HttpError::UnsuccessfulRequest(response)) => {
            match response.status_code.as_u16() {
                status @ (408 | 429 | 500..) => {
                    PlatformError::Temporary(format!("status {status}"))
                }
                401 => PlatformError::Refused(UNAUTHORIZED, "the token is not valid".to_owned()),
                _ => {
                    let with_detail = |all, detail: &DiscordJsonSingleError| {
                        format!("{all}; {}: {}", detail.path, detail.message)
                    };
                    let error = &response.error;
                    PlatformError::Refused(
                        error.code,
                        error.errors.iter().fold(error.message.clone(), with_detail),
                    )
                }
            }
        }
        serenity::Error::Http(HttpError::Request(error)) if !error.is_decode() => {
            PlatformError::Temporary(
                std::error::Error::source(error)
                    .map_or_else(|| "no connection".to_owned(), text::root_cause),
            )
        }
        other => PlatformError::Refused(-1, text::root_cause(other)),
    }
}

impl From<StoreError> for PlatformError {
    fn from(error: StoreError) -> Self {
        tracing::error!("{error}");
        Self::Temporary("the database failed".to_owned())
    }
}

pub fn channel(id: ChannelId) -> api::ChannelId {
    api::ChannelId::new(id.0.max(1))
}

/// Ids begin with their time, so they can stand for it.
pub fn first_id_at(time: Timestamp) -> api::MessageId {
    api::MessageId::new(
        ((time.as_millisecond() - DISCORD_EPOCH_MS)
            .max(1)
            .unsigned_abs())
            << 22,
    )
}

pub fn time_of(id: api::MessageId) -> Timestamp {
    Timestamp::from_millisecond((id.get() >> 22).cast_signed() + DISCORD_EPOCH_MS)
        .unwrap_or_default()
}

/// Shows `visit` the messages from `first` on, oldest first. Returns false if there were over `pages` hundred.
pub async fn each_message(
    http: &Http,
    id: ChannelId,
    first: api::MessageId,
    pages: usize,
    mut visit: impl FnMut(api::Message),
) -> Result<bool, PlatformError> {
    let mut after = api::MessageId::new(first.get().max(2) - 1);
    for _ in 0..pages {
        let mut page = retrying(|| {
            http.get_messages(
                channel(id),
                Some(MessagePagination::After(after)),
                Some(100),
            )
        })
        .await?;
        page.sort_by_key(|message| message.id);
        let last = page
            .last()
            .filter(|_| page.len() == 100)
            .map(|last| last.id);
        page.into_iter().for_each(&mut visit);
        let Some(last) = last else { return Ok(true) };
        after = last;
    }
    Ok(false)
}
