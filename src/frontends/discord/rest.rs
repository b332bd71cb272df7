//! Calls to Discord's REST API, with the time limit and the retries that serenity lacks.

use std::{error::Error, iter, time::Duration};

use itertools::Itertools;
use serenity::{
    all as api,
    http::{ErrorResponse, Http, HttpBuilder, HttpError, MessagePagination, RatelimitInfo},
};
use tracing::{error, warn};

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
/// For a failure that did not come from Discord.
const NO_CODE: isize = -1;

/// The most messages that Discord gives at a time.
pub const PAGE_SIZE: u8 = 100;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const REQUEST_TIMEOUT: Duration = Duration::from_mins(1);
const NOTABLE_RATE_LIMIT: Duration = Duration::from_secs(10);
const RETRY_WAITS: [Duration; 4] = [
    Duration::from_secs(1),
    Duration::from_secs(1),
    Duration::from_secs(2),
    Duration::from_secs(4),
];

pub fn client(gateway: &Gateway, token: &Secret) -> Http {
    let client = reqwest::Client::builder()
        .connect_timeout(CONNECT_TIMEOUT)
        .timeout(REQUEST_TIMEOUT)
        .build()
        .unwrap_or_default();
    let builder = HttpBuilder::new(&token.0).client(client);
    if let Some(url) = &gateway.api_url {
        let base = url.as_str().trim_end_matches('/');
        let proxy = base.trim_end_matches("/api/v10");
        // With its rate limiter on, serenity ignores the proxy and calls Discord.
        return builder.proxy(proxy).ratelimiter_disabled(true).build();
    }

    let mut http = builder.build();
    if let Some(limiter) = &mut http.ratelimiter {
        limiter.set_ratelimit_callback(Box::new(|limit| warn_if_long(&limit)));
    }
    http
}

/// serenity's limiter waits as long as Discord says, without a word.
fn warn_if_long(limit: &RatelimitInfo) {
    if limit.timeout > NOTABLE_RATE_LIMIT {
        let wait = time::short(limit.timeout);
        warn!("Discord's rate limit holds messages back for {wait}.");
    }
}

/// Makes a request that is safe to repeat.
pub async fn retrying<T, F: Future<Output = serenity::Result<T>>>(
    request: impl Fn() -> F,
) -> Result<T, PlatformError> {
    for wait in RETRY_WAITS {
        match once(request()).await {
            Err(PlatformError::Temporary(_)) => tokio::time::sleep(wait).await,
            result => return result,
        }
    }
    once(request()).await
}

/// Makes a request that must not be repeated.
pub async fn once<T>(
    request: impl Future<Output = serenity::Result<T>>,
) -> Result<T, PlatformError> {
    request.await.map_err(|error| classify(&error))
}

/// The error's own text is left out: it has the URL, and an interaction's token is in that.
pub fn classify(error: &serenity::Error) -> PlatformError {
    match error {
        serenity::Error::Http(HttpError::UnsuccessfulRequest(response)) => {
            classify_response(response)
        }
        serenity::Error::Http(HttpError::Request(error)) if !error.is_decode() => {
            let why = match error.source() {
                Some(cause) => text::root_cause(cause),
                None => "no connection".to_owned(),
            };
            PlatformError::Temporary(why)
        }
        other => PlatformError::Refused(NO_CODE, text::root_cause(other)),
    }
}

fn classify_response(response: &ErrorResponse) -> PlatformError {
    match response.status_code.as_u16() {
        status @ (408 | 429 | 500..) => PlatformError::Temporary(format!("status {status}")),
        401 => PlatformError::Refused(UNAUTHORIZED, "the token is not valid".to_owned()),
        _ => {
            let error = &response.error;
            let details = error
                .errors
                .iter()
                .map(|detail| format!("{}: {}", detail.path, detail.message));
            let why = iter::once(error.message.clone()).chain(details).join("; ");
            PlatformError::Refused(error.code, why)
        }
    }
}

impl From<StoreError> for PlatformError {
    fn from(error: StoreError) -> Self {
        error!("{error}");
        Self::Temporary("the database failed".to_owned())
    }
}

/// serenity panics at an id of 0.
pub fn channel(id: ChannelId) -> api::ChannelId {
    api::ChannelId::new(id.0.max(1))
}

/// Up to [`PAGE_SIZE`] messages, oldest first. Without `from` they are the channel's newest.
pub async fn page(
    http: &Http,
    id: ChannelId,
    from: Option<MessagePagination>,
) -> Result<Vec<api::Message>, PlatformError> {
    let mut page = retrying(|| http.get_messages(channel(id), from, Some(PAGE_SIZE))).await?;
    page.sort_by_key(|message| message.id);
    Ok(page)
}

/// Whether there may be more messages beyond a page.
pub fn is_full(page: &[api::Message]) -> bool {
    page.len() == usize::from(PAGE_SIZE)
}

/// Reads a channel's messages from an id on, oldest first.
pub struct Pages<'a> {
    http: &'a Http,
    channel: ChannelId,
    /// None once the newest message has been read.
    after: Option<api::MessageId>,
    remaining: usize,
}

impl<'a> Pages<'a> {
    pub fn new(
        http: &'a Http,
        channel: ChannelId,
        first: api::MessageId,
        max_pages: usize,
    ) -> Self {
        let before_first = api::MessageId::new(first.get().max(2) - 1);
        Self {
            http,
            channel,
            after: Some(before_first),
            remaining: max_pages,
        }
    }

    pub async fn next(&mut self) -> Result<Option<Vec<api::Message>>, PlatformError> {
        let after = match self.after {
            Some(after) if self.remaining > 0 => MessagePagination::After(after),
            _ => return Ok(None),
        };
        let page = page(self.http, self.channel, Some(after)).await?;
        self.remaining -= 1;
        self.after = match page.last() {
            Some(newest) if is_full(&page) => Some(newest.id),
            _ => None,
        };
        Ok(Some(page))
    }

    /// False if the pages ran out before the messages did.
    pub fn reached_the_end(&self) -> bool {
        self.after.is_none()
    }
}
