//! `WebFetch` and `WebSearch`.

use std::{
    net::{IpAddr, SocketAddr},
    time::Duration,
};

use async_trait::async_trait;
use reqwest::{Client, Response, header, redirect::Policy};
use serde_json::Value;
use url::{Host, Url};

use super::{Call, Intent, Tool, ToolError, ToolResult, html, spec};
use crate::{
    domain::{effect::Effect, message::ToolSpec, tool_names},
    util::text,
};

const MAX_PAGE_BYTES: usize = 4 << 20;
const MAX_REDIRECTS: usize = 5;
const TIME_LIMIT: Duration = Duration::from_secs(30);
const USER_AGENT: &str = concat!("llamero/", env!("CARGO_PKG_VERSION"));

pub struct WebFetch;

fn address(call: &Call) -> Result<Url, String> {
    let text = call.text("url").trim().trim_matches(['<', '>']);
    Url::parse(&if text.contains("://") {
        text.to_owned()
    } else {
        format!("https://{text}")
    })
    .map_err(|error| format!("That is not a URL: {error}."))
}

#[async_trait]
impl Tool for WebFetch {
    fn spec(&self) -> ToolSpec {
        spec(tool_names::WEB_FETCH, "Read a web page.", &["url"])
    }

    fn intent(&self, call: &Call) -> Result<Intent, ToolError> {
        Ok(Intent::new(Effect::Read, address(call)?))
    }

    async fn run(&self, call: &Call) -> ToolResult {
        let fetched = tokio::time::timeout(
            TIME_LIMIT,
            fetch(address(call)?, &call.context.config.allow_hosts),
        )
        .await;
        let (url, kind, bytes) =
            fetched.map_err(|_| "The page took over 30 seconds. Try another.")??;
        let charset = kind.split_once("charset=").and_then(|(_, label)| {
            encoding_rs::Encoding::for_label(label.trim_matches('"').as_bytes())
        });
        let text = charset.map_or_else(
            || text::decode(&bytes),
            |charset| Some(charset.decode(&bytes).0.into_owned()),
        );
        let textual = kind.is_empty()
            || ["text/", "json", "xml", "javascript", "yaml", "octet-stream"]
                .iter()
                .any(|part| kind.contains(part));
        let text = text
            .filter(|_| textual)
            .ok_or_else(|| format!("That is a binary file ({kind}), and only text can be read."))?;
        if !kind.contains("html") {
            return Ok(text.into());
        }
        let markdown = tokio::task::spawn_blocking(move || html::to_markdown(&text, &url))
            .await
            .ok()
            .flatten();
        Ok(markdown
            .ok_or("The page has no readable text. Try another.")?
            .into())
    }
}

/// Follows redirects by hand, so that every hop is checked and then reached at the address that was checked.
async fn fetch(mut url: Url, allowed: &[String]) -> Result<(Url, String, Vec<u8>), String> {
    for _ in 0..=MAX_REDIRECTS {
        let addresses = checked_addresses(&url, allowed).await?;
        let client = Client::builder()
            .no_proxy()
            .redirect(Policy::none())
            .user_agent(USER_AGENT);
        let client = client
            .resolve_to_addrs(url.host_str().unwrap_or_default(), &addresses)
            .build()
            .map_err(|error| unreachable(&error))?;
        let response = client
            .get(url.clone())
            .send()
            .await
            .map_err(|error| unreachable(&error))?;
        let field = |name| {
            response
                .headers()
                .get(name)
                .map(|value| String::from_utf8_lossy(value.as_bytes()).into_owned())
        };
        match field(header::LOCATION).filter(|_| response.status().is_redirection()) {
            Some(next) => {
                url = url
                    .join(&next)
                    .map_err(|_| "The page redirects to something that is not a URL.")?
            }
            None => {
                return Ok((
                    url,
                    field(header::CONTENT_TYPE)
                        .unwrap_or_default()
                        .to_lowercase(),
                    body(response).await?,
                ));
            }
        }
    }
    Err("The page redirects too many times. Try another.".to_owned())
}

async fn checked_addresses(url: &Url, allowed: &[String]) -> Result<Vec<SocketAddr>, String> {
    let (Some(host), Some(port), "http" | "https") =
        (url.host(), url.port_or_known_default(), url.scheme())
    else {
        return Err("Only http and https pages can be read.".to_owned());
    };
    let addresses: Vec<SocketAddr> = match host {
        Host::Domain(name) => tokio::net::lookup_host((name, port))
            .await
            .map_err(|_| format!("The host {name} was not found."))?
            .collect(),
        Host::Ipv4(ip) => vec![(ip, port).into()],
        Host::Ipv6(ip) => vec![(ip, port).into()],
    };
    let listed = |ip: IpAddr| {
        allowed
            .iter()
            .any(|entry| entry.trim_matches(['[', ']']).parse() == Ok(ip))
    };
    let named = allowed.contains(&host.to_string());
    let usable: Vec<_> = addresses
        .into_iter()
        .filter(|address| named || is_public(address.ip()) || listed(address.ip()))
        .collect();
    if usable.is_empty() {
        Err(format!(
            "{host} is not a public address. The owner can list it under web.allow_hosts."
        ))
    } else {
        Ok(usable)
    }
}

fn is_public(ip: IpAddr) -> bool {
    match ip.to_canonical() {
        IpAddr::V4(ip) => !matches!(
            ip.octets(),
            [0 | 10 | 127 | 224.., ..]
                | [100, 64..128, ..]
                | [169, 254, ..]
                | [172, 16..32, ..]
                | [192, 168, ..]
                | [192, 0, 0 | 2, _]
                | [198, 18 | 19, ..]
                | [198, 51, 100, _]
                | [203, 0, 113, _]
        ),
        IpAddr::V6(ip) => match ip.segments() {
            // NAT64 and 6to4 carry an IPv4 address.
            [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
                is_public(IpAddr::V4((u32::from(high) << 16 | u32::from(low)).into()))
            }
            [0x2001, ..0x200 | 0xdb8, ..] => false,
            [first, ..] => (0x2000..0x3fff).contains(&first),
        },
    }
}

async fn body(mut response: Response) -> Result<Vec<u8>, String> {
    if !response.status().is_success() {
        return Err(format!("The server answered {}.", response.status()));
    }
    let (mut bytes, announced) = (Vec::new(), response.content_length().unwrap_or(0));
    while announced <= MAX_PAGE_BYTES as u64 && bytes.len() <= MAX_PAGE_BYTES {
        match response
            .chunk()
            .await
            .map_err(|error| unreachable(&error))?
        {
            Some(chunk) => bytes.extend_from_slice(&chunk),
            None => return Ok(bytes),
        }
    }
    Err("The page is too large: the limit is 4 MiB. Try another.".to_owned())
}

fn unreachable(error: &reqwest::Error) -> String {
    format!(
        "The server could not be reached: {}.",
        text::root_cause(error)
    )
}

pub struct WebSearch;

#[async_trait]
impl Tool for WebSearch {
    fn spec(&self) -> ToolSpec {
        spec(tool_names::WEB_SEARCH, "Search the web.", &["query"])
    }

    async fn run(&self, call: &Call) -> ToolResult {
        let searxng = call
            .context
            .config
            .searxng_url
            .as_ref()
            .ok_or("No search engine is set up.")?;
        Ok(search_web(searxng, call.text("query")).await?.into())
    }
}

/// The owner chose this server, so it may be at any address.
pub async fn search_web(searxng: &Url, query: &str) -> Result<String, String> {
    let mut url = searxng.clone();
    url.set_path(&format!(
        "{}/search",
        searxng
            .path()
            .trim_end_matches('/')
            .trim_end_matches("/search")
    ));
    url.query_pairs_mut()
        .append_pair("q", query)
        .append_pair("format", "json");
    let client = Client::builder()
        .timeout(TIME_LIMIT)
        .user_agent(USER_AGENT)
        .build()
        .map_err(|error| unreachable(&error))?;
    let failed = |why: String| {
        format!(
            "The search failed. {why} The owner should check web.searxng_url, and that SearXNG's `search.formats` \
             lists json."
        )
    };
    let bytes = async {
        body(
            client
                .get(url)
                .send()
                .await
                .map_err(|error| unreachable(&error))?,
        )
        .await
    }
    .await
    .map_err(failed)?;
    let found: Value = serde_json::from_slice(&bytes)
        .map_err(|_| failed("The answer was not JSON.".to_owned()))?;
    let field = |result: &Value, key: &str| {
        text::clip(
            &text::one_line(result[key].as_str().unwrap_or_default()),
            300,
        )
    };
    let results = found["results"].as_array().into_iter().flatten().take(6);
    let results: Vec<_> = results
        .map(|result| {
            format!(
                "{}\n{}\n{}",
                field(result, "title"),
                field(result, "url"),
                field(result, "content")
            )
        })
        .collect();
    Ok(if results.is_empty() {
        "No results. Try other words.".to_owned()
    } else {
        results.join("\n\n")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_public_addresses_pass() {
        let private = "0.0.0.0 10.1.2.3 127.9.9.9 100.64.0.1 169.254.169.254 172.31.0.1 192.168.1.1 198.18.0.1 224.0.0.1 \
                       255.255.255.255 :: ::1 fe80::1 fd00::1 ff02::1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:7f00:1:: \
                       2001::1 2001:db8::1";
        let public = "1.1.1.1 100.128.0.1 172.32.0.1 2606:4700::1 ::ffff:1.1.1.1 64:ff9b::101:101";
        for (list, wanted) in [(private, false), (public, true)] {
            for ip in list.split_whitespace() {
                assert_eq!(is_public(ip.parse().unwrap()), wanted, "{ip}");
            }
        }
    }
}
