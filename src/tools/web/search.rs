//! `WebSearch`: the first results from the owner's SearXNG.

use async_trait::async_trait;
use itertools::Itertools;
use reqwest::{Client, StatusCode};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use url::Url;

use super::{TIME_LIMIT, USER_AGENT, WebError, findings, read_body};
use crate::{
    domain::{message::ToolSpec, tool_names},
    tools::{
        Call, Tool, ToolResult,
        guidance::{self, Purpose},
        spec_of,
    },
    util::secrets::Secrets,
};

/// Searches with the server in `web.searxng_url`.
pub struct WebSearch;

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    query: String,
}

#[async_trait]
impl Tool for WebSearch {
    fn spec(&self) -> ToolSpec {
        spec_of::<Arguments>(tool_names::WEB_SEARCH, "Search the web.")
    }

    fn purpose(&self) -> Option<&'static Purpose> {
        Some(&guidance::WEB_SEARCH)
    }

    async fn run(&self, call: &Call) -> ToolResult {
        let Arguments { query } = call.parse()?;
        let config = &call.context.config;
        let Some(searxng) = &config.searxng_url else {
            return Err("No search engine is set up.".into());
        };
        Ok(search_web(searxng, &query, &config.secrets).await?.into())
    }
}

/// What was found, or why nothing could be.
pub async fn search_web(searxng: &Url, query: &str, secrets: &Secrets) -> Result<String, String> {
    let query = as_plain_words(query);
    if query.is_empty() {
        return Err("`query` is empty. Say what to search for.".to_owned());
    }
    let mut answer = ask(search_url(searxng, &query)).await.map_err(|error| {
        let fix = match error {
            WebError::Status(StatusCode::TOO_MANY_REQUESTS) => {
                "set SearXNG's `server.limiter` to false"
            }
            _ => "check web.searxng_url, and that SearXNG's `search.formats` lists json",
        };
        format!("The search failed. {error} The owner should {fix}.")
    })?;
    // Before anything is cut, which could leave half a secret.
    secrets.mask_json(&mut answer);
    findings::describe(&answer)
}

/// To SearXNG, a word that starts with one of these picks an engine, a language or a time limit,
/// or redirects to another site. In quotes it is only a word.
fn as_plain_words(query: &str) -> String {
    let plain = |word: &str| {
        if word.starts_with(['!', ':', '<']) {
            format!("\"{word}\"")
        } else {
            word.to_owned()
        }
    };
    query.split_whitespace().map(plain).join(" ")
}

/// The setting may or may not end in `/search`.
fn search_url(searxng: &Url, query: &str) -> Url {
    let base = searxng
        .path()
        .trim_end_matches('/')
        .trim_end_matches("/search");
    let mut url = searxng.clone();
    url.set_path(&format!("{base}/search"));
    url.query_pairs_mut()
        .append_pair("q", query)
        .append_pair("format", "json");
    url
}

/// The owner chose this server, so it may be at any address.
async fn ask(url: Url) -> Result<Value, WebError> {
    let client = Client::builder()
        .timeout(TIME_LIMIT)
        .user_agent(USER_AGENT)
        .build()?;
    let response = client.get(url).send().await?;
    let body = read_body(response).await?;
    serde_json::from_slice(&body).map_err(|_| WebError::NotJson)
}
