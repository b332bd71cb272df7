//! `WebFetch`: one page, as text.

use async_trait::async_trait;
use encoding_rs::Encoding;
use reqwest::{
    Client, Response,
    header::{CONTENT_TYPE, HeaderName, LOCATION},
    redirect::Policy,
};
use schemars::JsonSchema;
use serde::Deserialize;
use url::Url;

use super::{TIME_LIMIT, USER_AGENT, WebError, addresses, html, read_body};
use crate::{
    domain::{effect::Effect, message::ToolSpec, tool_names},
    tools::{Call, Context, Intent, Tool, ToolError, ToolResult, reach, spec_of},
    util::text,
};

const MAX_REDIRECTS: usize = 5;
/// A content type with one of these in it may be text.
const TEXT_TYPES: [&str; 6] = ["text/", "json", "xml", "javascript", "yaml", "octet-stream"];

/// Reads a page at a public address. HTML becomes Markdown.
pub struct WebFetch;

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    url: String,
}

struct Page {
    /// Where the redirects led.
    url: Url,
    /// In lower case, and empty if the server gave none.
    content_type: String,
    body: Vec<u8>,
}

#[async_trait]
impl Tool for WebFetch {
    fn spec(&self) -> ToolSpec {
        spec_of::<Arguments>(tool_names::WEB_FETCH, "Read a web page.")
    }

    fn intent(&self, call: &Call) -> Result<Intent, ToolError> {
        let Arguments { url } = call.parse()?;
        Ok(Intent::new(Effect::Read, parse_url(&url)?))
    }

    async fn run(&self, call: &Call) -> ToolResult {
        let Arguments { url } = call.parse()?;
        let fetching = fetch(parse_url(&url)?, &call.context);
        let fetched = tokio::time::timeout(TIME_LIMIT, fetching)
            .await
            .unwrap_or(Err(WebError::TooSlow));
        let page = fetched.map_err(|error| error.to_string())?;

        let Some(text) = page.text() else {
            let kind = page.content_type;
            return Err(
                format!("That is a binary file ({kind}), and only text can be read.").into(),
            );
        };
        if !page.content_type.contains("html") {
            return Ok(text.into());
        }
        match tokio::task::spawn_blocking(move || html::to_markdown(&text, &page.url)).await {
            Ok(Some(markdown)) => Ok(markdown.into()),
            Ok(None) | Err(_) => Err("The page has no readable text. Try another.".into()),
        }
    }
}

/// Also takes a URL without a scheme, and one in the `<>` that Discord users put around it.
fn parse_url(text: &str) -> Result<Url, String> {
    let text = text.trim().trim_matches(['<', '>']);
    let parsed = if text.contains("://") {
        Url::parse(text)
    } else {
        Url::parse(&format!("https://{text}"))
    };
    parsed.map_err(|error| format!("That is not a URL: {error}."))
}

/// Follows redirects by hand, so that every hop is checked.
async fn fetch(mut url: Url, context: &Context) -> Result<Page, WebError> {
    let named = url.clone();
    for _ in 0..=MAX_REDIRECTS {
        let response = get(&url, &context.config.allow_hosts).await?;
        if response.status().is_redirection()
            && let Some(location) = header(&response, &LOCATION)
        {
            url = url.join(&location).map_err(|_| WebError::BadRedirect)?;
            reach::check_redirect(context, &named, &url)?;
            continue;
        }
        let content_type = header(&response, &CONTENT_TYPE).unwrap_or_default();
        return Ok(Page {
            url,
            content_type: content_type.to_lowercase(),
            body: read_body(response).await?,
        });
    }
    Err(WebError::TooManyRedirects)
}

/// Connects to the very addresses that were checked, since a second look-up could give others.
async fn get(url: &Url, allowed_hosts: &[String]) -> Result<Response, WebError> {
    let addresses = addresses::permitted(url, allowed_hosts).await?;
    let client = Client::builder()
        .no_proxy()
        .redirect(Policy::none())
        .user_agent(USER_AGENT)
        .resolve_to_addrs(url.host_str().unwrap_or_default(), &addresses)
        .build()?;
    Ok(client.get(url.clone()).send().await?)
}

fn header(response: &Response, name: &HeaderName) -> Option<String> {
    let value = response.headers().get(name)?;
    Some(String::from_utf8_lossy(value.as_bytes()).into_owned())
}

impl Page {
    /// None if it is binary.
    fn text(&self) -> Option<String> {
        let kind = &self.content_type;
        let may_be_text = kind.is_empty() || TEXT_TYPES.iter().any(|part| kind.contains(part));
        if !may_be_text {
            return None;
        }
        match self.charset() {
            Some(charset) => {
                let (text, ..) = charset.decode(&self.body);
                Some(text.into_owned())
            }
            None => text::decode(&self.body),
        }
    }

    fn charset(&self) -> Option<&'static Encoding> {
        let (_, label) = self.content_type.split_once("charset=")?;
        Encoding::for_label(label.trim_matches('"').as_bytes())
    }
}
