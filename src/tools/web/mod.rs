//! `WebFetch` and `WebSearch`, and the way that both read a response.

mod addresses;
mod fetch;
mod findings;
mod search;

use std::time::Duration;

use reqwest::Response;

pub use self::{
    fetch::WebFetch,
    search::{WebSearch, search_web},
};
use super::reach::ClosedRedirect;
use crate::{documents::reader, util::text};

const MAX_PAGE_BYTES: usize = 4 << 20;
const MAX_DOCUMENT_BYTES: usize = 20 << 20;
const TIME_LIMIT: Duration = Duration::from_secs(30);
const USER_AGENT: &str = concat!("llamero/", env!("CARGO_PKG_VERSION"));

/// Why there is no page to read, in words for the model.
#[derive(Debug, thiserror::Error)]
enum WebError {
    #[error("The server could not be reached: {}.", text::root_cause(.0))]
    Unreachable(#[from] reqwest::Error),
    #[error("The server answered {0}.")]
    Status(reqwest::StatusCode),
    #[error("The page is too large: the limit is 4 MiB, or 20 for a document. Try another.")]
    TooLarge,
    #[error("The page is compressed with zstd, which cannot be unpacked. Try another.")]
    Zstd,
    #[error("The page took over 30 seconds. Try another.")]
    TooSlow,
    #[error("Only http and https pages can be read.")]
    NotHttp,
    #[error("The host {0} was not found.")]
    UnknownHost(String),
    #[error("{0} is not a public address. The owner can list it under web.allow_hosts.")]
    PrivateHost(String),
    #[error("The page redirects to something that is not a URL.")]
    BadRedirect,
    #[error(transparent)]
    ClosedRedirect(#[from] ClosedRedirect),
    #[error("The page redirects too many times. Try another.")]
    TooManyRedirects,
    #[error("The answer was not JSON.")]
    NotJson,
}

async fn read_body(mut response: Response) -> Result<Vec<u8>, WebError> {
    if !response.status().is_success() {
        return Err(WebError::Status(response.status()));
    }
    if response.content_length().unwrap_or(0) > MAX_DOCUMENT_BYTES as u64 {
        return Err(WebError::TooLarge);
    }
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        body.extend_from_slice(&chunk);
        let limit = if reader::is_document(&body) {
            MAX_DOCUMENT_BYTES
        } else {
            MAX_PAGE_BYTES
        };
        if body.len() > limit {
            return Err(WebError::TooLarge);
        }
    }
    Ok(body)
}
