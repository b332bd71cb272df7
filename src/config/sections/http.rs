//! The HTTP server: where it listens, and the tokens that open it.

use std::{net::Ipv4Addr, sync::Arc};

use super::gateway;
use crate::{
    config::{
        agents::Agent,
        file::{GatewayFile, GatewayProvider, HttpFile, RankFile},
        problem::KeyLocation,
        syntax::{env::Env, read::Scalar, values},
    },
    domain::{
        identity::{KeyId, Person, PersonId, Rank},
        ids::ChannelId,
    },
    util::secrets::Secret,
};

const MIN_TOKEN_CHARACTERS: usize = 16;
const MAX_NAME_CHARACTERS: usize = 64;
const HOW_TO_MAKE_A_TOKEN: &str = "Make one with `openssl rand -hex 24`.";

/// The settings under `http`.
#[derive(Clone, Debug)]
pub struct Http {
    /// A host and a port, as `host:port`. Without it nothing listens.
    pub listen: Option<String>,
    /// The console's further names, as URLs spell them and without a port.
    pub hosts: Vec<String>,
    pub keys: Vec<Key>,
    pub hooks: Vec<Hook>,
}

impl Http {
    /// Whether the person is a key that has since been removed, or given another rank.
    pub fn has_dropped(&self, person: &Person) -> bool {
        let is_key = matches!(person.id, PersonId::Key(_));
        is_key && self.keys.iter().all(|key| key.person() != *person)
    }
}

/// One program's access to the API.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Key {
    pub name: String,
    pub token: Secret,
    pub rank: Rank,
}

impl Key {
    /// It follows from the name, so a key keeps its notes when its token changes.
    pub fn id(&self) -> KeyId {
        KeyId::of_name(&self.name)
    }

    /// Whom its requests are from.
    pub fn person(&self) -> Person {
        Person {
            id: PersonId::Key(self.id()),
            name: self.name.clone(),
            rank: self.rank,
        }
    }
}

/// A way for another program to start a turn, whose answer goes to a channel.
#[derive(Clone, Debug)]
pub struct Hook {
    pub name: String,
    pub token: Secret,
    pub channel: ChannelId,
    /// A subagent that answers in place of the orchestrator.
    pub agent: Option<String>,
    pub prompt: String,
}

impl Http {
    pub(in crate::config) fn resolve(
        file: &HttpFile,
        gateway: &GatewayFile,
        subagents: &[Arc<Agent>],
        at: &KeyLocation,
        env: &Env,
    ) -> Self {
        let keys = keys(file, &at.key("keys"), env);
        let hooks = hooks(file, &keys, subagents, &at.key("hooks"), env);
        if file.listen.is_none() && !(keys.is_empty() && hooks.is_empty()) {
            at.skip("has no `listen`, so nothing is served. Add `listen: 127.0.0.1:8787`.");
        }
        if gateway.provider == Some(GatewayProvider::None) && !hooks.is_empty() {
            at.key("hooks").warn(
                "a hook's answer goes to Discord, which `gateway.provider: none` turns off. Until \
                 that is on, only `llamero trace` and the console show it.",
            );
        }
        Self {
            listen: listen(file, &at.key("listen"), env),
            hosts: hosts(file, &at.key("hosts"), env),
            keys,
            hooks,
        }
    }
}

fn listen(file: &HttpFile, at: &KeyLocation, env: &Env) -> Option<String> {
    let Scalar(written) = file.listen.as_ref()?;
    let text = at.ok(env.expand(written))?;
    if text.trim().is_empty() {
        return None;
    }
    at.ok(host_and_port(text.trim()))
}

/// A port alone is on loopback, so that nothing is exposed by an omission.
fn host_and_port(text: &str) -> Result<String, String> {
    let address = text.trim_start_matches("http://").trim_end_matches('/');
    let (host, port) = address.rsplit_once(':').unwrap_or(("", address));
    let mistake = || {
        format!(
            "`{text}` is not an address with a port. Write 127.0.0.1:8787 for this machine \
             alone, or 0.0.0.0:8787 for every network."
        )
    };
    let port: u16 = port.parse().map_err(|_| mistake())?;
    if host.is_empty() {
        return Ok(format!("{}:{port}", Ipv4Addr::LOCALHOST));
    }
    let host = url::Host::parse(host).map_err(|_| mistake())?;
    Ok(format!("{host}:{port}"))
}

fn hosts(file: &HttpFile, at: &KeyLocation, env: &Env) -> Vec<String> {
    let mut hosts = Vec::new();
    for written in file.hosts.names() {
        if let Some(host) = at.ok(values::host_name(written, env)) {
            hosts.push(host);
        }
    }
    hosts
}

fn keys(file: &HttpFile, at: &KeyLocation, env: &Env) -> Vec<Key> {
    let mut keys = Vec::new();
    for (name, key) in &file.keys {
        let at = at.key(name);
        check_name(name, &at);
        let Some(token) = at.key("token").ok(token(&key.token, &keys, env)) else {
            continue;
        };
        let rank = match key.rank {
            Some(RankFile::Owner) => Rank::Owner,
            Some(RankFile::Member) | None => Rank::Member,
        };
        let name = name.clone();
        keys.push(Key { name, token, rank });
    }
    keys
}

fn hooks(
    file: &HttpFile,
    keys: &[Key],
    subagents: &[Arc<Agent>],
    at: &KeyLocation,
    env: &Env,
) -> Vec<Hook> {
    let mut hooks = Vec::new();
    for (name, hook) in &file.hooks {
        let at = at.key(name);
        check_name(name, &at);
        let token = at.key("token").ok(token(&hook.token, keys, env));
        let channel = values::id(&hook.channel_id.0, &at.key("channel_id"), env);
        let agent = gateway::answering_agent(hook.agent.as_ref(), subagents, &at.key("agent"), env);
        if let (Some(token), Some(channel)) = (token, channel) {
            hooks.push(Hook {
                name: name.clone(),
                token,
                channel: ChannelId(channel),
                agent,
                prompt: hook.prompt.clone().unwrap_or_default(),
            });
        }
    }
    hooks
}

/// A name stands in paths, logs and prompts.
fn check_name(name: &str, at: &KeyLocation) {
    let is_plain = name
        .chars()
        .all(|c| c.is_alphanumeric() || "-_.".contains(c));
    let has_word = name.chars().any(char::is_alphanumeric);
    if !is_plain || !has_word || name.chars().count() > MAX_NAME_CHARACTERS {
        at.error(format!(
            "a name has up to {MAX_NAME_CHARACTERS} letters, digits, hyphens, underscores and \
             dots. Rename it."
        ));
    }
}

/// A token that a key has already would carry that key's rights.
fn token(written: &Scalar, keys: &[Key], env: &Env) -> Result<Secret, String> {
    let token = Secret(env.expand_secret(&written.0)?);
    if !token.0.chars().all(|c| c.is_ascii_graphic()) {
        return Err(format!(
            "has spaces or odd characters, which a header cannot carry. {HOW_TO_MAKE_A_TOKEN}"
        ));
    }
    if token.0.len() < MIN_TOKEN_CHARACTERS {
        return Err(format!(
            "is too short: a token needs at least {MIN_TOKEN_CHARACTERS} characters. \
             {HOW_TO_MAKE_A_TOKEN}"
        ));
    }
    match keys.iter().find(|key| key.token == token) {
        Some(key) => Err(format!(
            "is also the token of the key `{}`, and each needs its own. {HOW_TO_MAKE_A_TOKEN}",
            key.name
        )),
        None => Ok(token),
    }
}
