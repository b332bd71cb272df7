//! Single settings, from text to what they mean. Each reports its own mistake and gives None.

use std::time::Duration;

use url::Url;

use super::{
    env::Env,
    problem::KeyLocation,
    read::{List, Scalar},
};
use crate::util::time;

pub fn window(text: Option<&Scalar>, at: &KeyLocation) -> Option<usize> {
    let text = text?.0.trim().to_lowercase();
    let (digits, unit) = text
        .strip_suffix('k')
        .map_or((text.as_str(), 1), |digits| (digits, 1024));
    let tokens = digits
        .replace(['_', ',', ' '], "")
        .parse::<usize>()
        .ok()
        .and_then(|count| count.checked_mul(unit));
    let wrong = || {
        format!(
            "must be a number of tokens from 512 to 16384k, such as 32768 or 32k, not `{text}`."
        )
    };
    at.ok(tokens
        .filter(|tokens| (512..=1 << 24).contains(tokens))
        .ok_or_else(wrong))
}

pub fn duration(text: Option<&Scalar>, at: &KeyLocation) -> Option<Duration> {
    at.ok(time::duration(&text?.0))
}

/// A duration for which zero would mean that nothing ever works.
pub fn limit(text: Option<&Scalar>, at: &KeyLocation) -> Option<Duration> {
    let length = duration(text, at)?;
    at.ok(if length.is_zero() {
        Err("must be longer than zero, such as 10m.".to_owned())
    } else {
        Ok(length)
    })
}

pub fn url(text: &str) -> Result<Url, String> {
    let text = text.trim();
    let parsed = Url::parse(&if text.contains("://") {
        text.to_owned()
    } else {
        format!("http://{text}")
    });
    let web = parsed
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"));
    web.ok_or_else(|| format!("`{text}` is not an address. Write it like http://localhost:11434."))
}

pub fn id(text: &str, at: &KeyLocation, env: &Env) -> Option<u64> {
    let text = at.ok(env.expand(text))?;
    let id = text
        .trim()
        .trim_matches(['<', '>', '@', '#', '&', '!'])
        .parse::<i64>()
        .ok()
        .filter(|id| *id > 0);
    let wrong = || {
        format!(
            "`{text}` is not a Discord id. Turn on Developer Mode in Discord, right-click the name and choose Copy ID."
        )
    };
    at.ok(id.map(i64::cast_unsigned).ok_or_else(wrong))
}

/// A variable may hold several ids, or with `${VAR:-}` none.
pub fn ids<T>(list: &List, at: &KeyLocation, env: &Env, typed: fn(u64) -> T) -> Vec<T> {
    let expanded: Vec<String> = list
        .0
        .iter()
        .filter_map(|entry| at.ok(env.expand(entry)))
        .collect();
    let each = expanded
        .iter()
        .flat_map(|entry| entry.split([',', ' ']))
        .filter(|text| !text.is_empty());
    each.filter_map(|text| id(text, at, env))
        .map(typed)
        .collect()
}
