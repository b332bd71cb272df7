//! `WebFetch`: one page, as text.

use async_trait::async_trait;
use reqwest::{
    Client, Response,
    header::{CONTENT_ENCODING, CONTENT_TYPE, HeaderName, LOCATION},
    redirect::Policy,
};
use schemars::JsonSchema;
use serde::Deserialize;
use url::Url;

use super::{TIME_LIMIT, USER_AGENT, WebError, addresses, read_body};
use crate::{
    documents::reader::Input,
    domain::{effect::Effect, message::ToolSpec, message_link, tool_names},
    tools::{
        Call, Context, Intent, Tool, ToolError, ToolResult,
        guidance::{self, Purpose},
        reach, spec_of,
    },
};

const MAX_REDIRECTS: usize = 5;
const NOT_A_PAGE: &str = "That is a Discord message, not a web page. If it may be read here, it is \
    quoted in the message that links to it.";

/// Reads a page at a public address. Pages, feeds and documents become Markdown.
pub struct WebFetch;

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    url: String,
}

#[async_trait]
impl Tool for WebFetch {
    fn spec(&self) -> ToolSpec {
        spec_of::<Arguments>(tool_names::WEB_FETCH, "Read a web page.")
    }

    fn purpose(&self) -> Option<&'static Purpose> {
        Some(&guidance::WEB_PAGE)
    }

    fn intent(&self, call: &Call) -> Result<Intent, ToolError> {
        let Arguments { url } = call.parse()?;
        let url = parse_url(&url)?;
        if message_link::all_in(url.as_str()).next().is_some() {
            return Err(NOT_A_PAGE.into());
        }
        Ok(Intent::new(Effect::Read, url))
    }

    async fn run(&self, call: &Call) -> ToolResult {
        let Arguments { url } = call.parse()?;
        let fetching = fetch(parse_url(&url)?, &call.context);
        let fetched = tokio::time::timeout(TIME_LIMIT, fetching)
            .await
            .unwrap_or(Err(WebError::TooSlow));
        let page = fetched.map_err(|error| error.to_string())?;

        match call.context.reader().read(page).await {
            Ok(document) => Ok(document.text().into()),
            Err(why) => Err(format!("The page cannot be read: {why}.").into()),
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
async fn fetch(mut url: Url, context: &Context) -> Result<Input, WebError> {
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
        return download(url, response).await;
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

async fn download(url: Url, response: Response) -> Result<Input, WebError> {
    let content_type = header(&response, &CONTENT_TYPE);
    // The client takes this header away when it unpacks, and the reader unpacks gzip too.
    let packing = header(&response, &CONTENT_ENCODING);
    let bytes = read_body(response).await?;
    if packing.as_deref() == Some("zstd") {
        return Err(WebError::Zstd);
    }
    Ok(Input {
        name: url.path().to_owned(),
        bytes,
        content_type,
        url: Some(url),
        ..Input::default()
    })
}

fn header(response: &Response, name: &HeaderName) -> Option<String> {
    let value = response.headers().get(name)?;
    Some(String::from_utf8_lossy(value.as_bytes()).into_owned())
}
