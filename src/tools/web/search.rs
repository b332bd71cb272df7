//! `WebSearch`: the first results from the owner's SearXNG.

use async_trait::async_trait;
use itertools::Itertools;
use reqwest::Client;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use url::Url;

use super::{TIME_LIMIT, USER_AGENT, WebError, read_body};
use crate::{
    domain::{message::ToolSpec, tool_names},
    tools::{Call, Tool, ToolResult, spec_of},
    util::text,
};

const MAX_RESULTS: usize = 6;
const MAX_FIELD_CHARACTERS: usize = 300;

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

    async fn run(&self, call: &Call) -> ToolResult {
        let Arguments { query } = call.parse()?;
        let Some(searxng) = &call.context.config.searxng_url else {
            return Err("No search engine is set up.".into());
        };
        Ok(search_web(searxng, &query).await?.into())
    }
}

/// The first results, each as a title, a URL and a snippet.
pub async fn search_web(searxng: &Url, query: &str) -> Result<String, String> {
    let answer = ask(search_url(searxng, query)).await.map_err(|error| {
        format!(
            "The search failed. {error} The owner should check web.searxng_url, and that \
             SearXNG's `search.formats` lists json."
        )
    })?;
    match answer["results"].as_array() {
        Some(results) if !results.is_empty() => {
            Ok(results.iter().take(MAX_RESULTS).map(describe).join("\n\n"))
        }
        _ => Ok("No results. Try other words.".to_owned()),
    }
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

fn describe(result: &Value) -> String {
    let field = |key: &str| {
        let line = text::one_line(result[key].as_str().unwrap_or_default());
        text::clip(&line, MAX_FIELD_CHARACTERS)
    };
    ["title", "url", "content"].map(field).join("\n")
}
