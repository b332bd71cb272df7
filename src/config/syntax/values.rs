//! Single settings, from text to what they mean. Those that are given a place report their own
//! mistake there, and give None.

use std::{net::Ipv6Addr, ops::RangeInclusive, time::Duration};

use url::Url;

use super::{
    env::Env,
    read::{List, Scalar},
};
use crate::{config::problem::KeyLocation, util::time};

const TOKENS_PER_K: usize = 1024;
const WINDOW_RANGE: RangeInclusive<usize> = 512..=16_384 * TOKENS_PER_K;
/// What surrounds an id that was pasted as a mention, such as `<@123>`.
const MENTION_MARKS: [char; 6] = ['<', '>', '@', '#', '&', '!'];

/// A context window in tokens.
pub fn window(text: Option<&Scalar>, at: &KeyLocation) -> Option<usize> {
    let text = text?.0.trim().to_lowercase();
    match token_count(&text) {
        Some(tokens) if WINDOW_RANGE.contains(&tokens) => Some(tokens),
        _ => {
            at.error(format!(
                "must be a number of tokens from 512 to 16384k, such as 32768 or 32k, not `{text}`."
            ));
            None
        }
    }
}

fn token_count(text: &str) -> Option<usize> {
    let (digits, unit) = match text.strip_suffix('k') {
        Some(digits) => (digits, TOKENS_PER_K),
        None => (text, 1),
    };
    let count: usize = digits.replace(['_', ',', ' '], "").parse().ok()?;
    count.checked_mul(unit)
}

pub fn duration(text: Option<&Scalar>, at: &KeyLocation) -> Option<Duration> {
    at.ok(time::duration(&text?.0))
}

/// A duration for which zero would mean that nothing ever works.
pub fn limit(text: Option<&Scalar>, at: &KeyLocation) -> Option<Duration> {
    let length = duration(text, at)?;
    if length.is_zero() {
        at.error("must be longer than zero, such as 10m.");
        return None;
    }
    Some(length)
}

/// A web address, whose scheme may be left out.
pub fn url(text: &str) -> Result<Url, String> {
    let text = text.trim();
    let parsed = if text.contains("://") {
        Url::parse(text)
    } else {
        Url::parse(&format!("http://{text}"))
    };
    match parsed {
        Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(url),
        _ => Err(format!(
            "`{text}` is not an address. Write it like http://localhost:11434."
        )),
    }
}

/// A host as URLs spell it. Any scheme or port that was written is dropped.
pub fn host_name(text: &str, env: &Env) -> Result<String, String> {
    let mut text = env.expand(text)?;
    if text.parse::<Ipv6Addr>().is_ok() {
        text = format!("[{text}]");
    }
    let address = url(&text)?;
    Ok(address.host_str().unwrap_or_default().to_owned())
}

/// A Discord id.
pub fn id(text: &str, at: &KeyLocation, env: &Env) -> Option<u64> {
    let text = at.ok(env.expand(text))?;
    let digits = text.trim().trim_matches(MENTION_MARKS);
    match digits.parse::<i64>() {
        Ok(id) if id > 0 => Some(id.cast_unsigned()),
        _ => {
            at.error(format!(
                "`{text}` is not a Discord id. Turn on Developer Mode in Discord, right-click the \
                name and choose Copy ID."
            ));
            None
        }
    }
}

/// A variable may hold several ids, or with `${VAR:-}` none.
pub fn ids<T>(list: &List, at: &KeyLocation, env: &Env, typed: fn(u64) -> T) -> Vec<T> {
    let mut expanded = Vec::new();
    for entry in &list.0 {
        if let Some(text) = at.ok(env.expand(entry)) {
            expanded.push(text);
        }
    }
    let words = expanded.iter().flat_map(|text| text.split([',', ' ']));
    let mut ids = Vec::new();
    for word in words.filter(|word| !word.is_empty()) {
        if let Some(id) = id(word, at, env) {
            ids.push(typed(id));
        }
    }
    ids
}
