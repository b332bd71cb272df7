//! MCP servers. A mistake in one costs only that server.

use std::{collections::BTreeMap, path::PathBuf, sync::Arc, time::Duration};

use serde_json::Value;

use super::{
    env::Env,
    file::ServerFile,
    problem::{KeyLocation, Problem, Source},
    read::{self, Entries, Scalar, UnknownKeys},
    values, yaml,
};
use crate::util::{files, secrets::Secret};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Server {
    pub name: String,
    /// The agent that defines it. Two agents' servers of one name are two processes.
    pub owner: String,
    pub transport: Transport,
    pub startup_timeout: Duration,
    pub timeout: Duration,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Transport {
    Stdio {
        command: String,
        args: Vec<String>,
        env: BTreeMap<String, Secret>,
        cwd: PathBuf,
    },
    Http {
        url: String,
        headers: BTreeMap<String, Secret>,
    },
}

/// Servers by name. A skipped one keeps its name, so that what refers to it is no further mistake.
pub type Servers = Vec<(String, Option<Arc<Server>>)>;

/// Adds the servers that `entries` defines, and returns the bare names that it claims.
pub fn read<'a>(
    entries: &Entries<ServerFile>,
    owner: &str,
    at: &KeyLocation<'a>,
    env: &Env,
    servers: &mut Servers,
) -> Vec<(KeyLocation<'a>, String)> {
    let mut claims = Vec::new();
    for (at, entry) in entries.each(at) {
        if let Value::String(names) = &entry {
            claims.extend(
                names
                    .split(',')
                    .map(|name| (at.clone(), name.trim().to_owned())),
            );
            continue;
        }
        let name = entry["name"].as_str().unwrap_or("(unnamed)").to_owned();
        if servers.iter().any(|(known, _)| *known == name) {
            at.skip(format!(
                "{owner} already has an MCP server `{name}`, so this one is skipped. Rename it."
            ));
            continue;
        }
        let skipped = format!("The MCP server `{name}` of {owner} is skipped.");
        let server = at.source.optional(&skipped, || {
            resolve(
                &read::typed(entry, &at, UnknownKeys::Warn)?,
                owner,
                &at,
                env,
            )
        });
        servers.push((name, server.map(Arc::new)));
    }
    claims
}

/// Adds the servers of `mcp.json`, in the form that Claude Desktop uses.
pub fn read_mcp_json(owner: &str, env: &Env, servers: &mut Servers) -> Vec<Problem> {
    let file = env.home.join("mcp.json");
    let text = match files::read_optional(&file) {
        Ok(text) if text.trim().is_empty() => return Vec::new(),
        Ok(text) => text,
        Err(error) => {
            return vec![Problem::skip(
                &file,
                format!("cannot be read: {error}. Its servers are skipped."),
            )];
        }
    };
    // Read as YAML, JSON may have trailing commas. Blanked comments keep the line numbers.
    let lines: Vec<_> = text
        .lines()
        .map(|line| {
            if line.trim_start().starts_with("//") {
                ""
            } else {
                line
            }
        })
        .collect();
    let source = Source::new(&file, &lines.join("\n").replace('\t', " "));
    let parsed = serde_json::from_str::<Value>(&text)
        .or_else(|error| yaml::parse(&Source::new(&file, &source.text)).ok_or(error));
    match parsed.map(|json| json.get("mcpServers").cloned()) {
        Ok(Some(entries)) => drop(read(
            &Entries::new(entries),
            owner,
            &source.root().key("mcpServers"),
            env,
            servers,
        )),
        Ok(None) => source
            .root()
            .warn("has no \"mcpServers\". Write {\"mcpServers\": {\"name\": {\"command\": …}}}."),
        Err(error) => source.root().skip(format!(
            "is not valid JSON: {error}. Its servers are skipped."
        )),
    }
    source.take_problems()
}

fn resolve(file: &ServerFile, owner: &str, at: &KeyLocation, env: &Env) -> Option<Server> {
    if file.disabled {
        return None;
    }
    let name = at.key("name").ok(file
        .name
        .clone()
        .filter(|name| !name.is_empty())
        .ok_or_else(|| "is missing.".to_owned()))?;
    let kind = file
        .transport
        .as_ref()
        .or(file.r#type.as_ref())
        .map(|kind| kind.to_lowercase());
    let expand_all = |key: &str,
                      map: &BTreeMap<String, Scalar>,
                      expand: fn(&Env, &str) -> Result<String, String>| {
        let each = map.iter().filter_map(|(name, text)| {
            Some((
                name.clone(),
                Secret(at.key(key).key(name).ok(expand(env, &text.0))?),
            ))
        });
        each.collect()
    };
    let transport = match (&file.command, &file.url) {
        (None, Some(_)) if kind.as_deref() == Some("sse") => {
            at.error(
                "legacy SSE is not supported. Use its streamable HTTP address, or a bridge: `command: npx`, \
                `args: [-y, mcp-remote, URL]`.",
            );
            return None;
        }
        (Some(command), None) => Transport::Stdio {
            args: file
                .args
                .0
                .iter()
                .filter_map(|arg| Some(env.tilde(&at.key("args").ok(env.expand_private(arg))?)))
                .collect(),
            env: expand_all("env", &file.env, Env::expand_private),
            cwd: at
                .key("cwd")
                .ok(env.path(file.cwd.as_deref().unwrap_or(".")))?,
            command: match env.tilde(&at.key("command").ok(env.expand(command))?) {
                path if path.contains('/') => env.home.join(path).to_string_lossy().into_owned(),
                program => program,
            },
        },
        (None, Some(url)) => Transport::Http {
            headers: expand_all("headers", &file.headers, Env::expand_secret),
            url: at
                .key("url")
                .ok(env.expand_private(url).and_then(|url| values::url(&url)))?
                .into(),
        },
        _ => {
            at.error("needs either a `command` or a `url`.");
            return None;
        }
    };
    Some(Server {
        name,
        owner: owner.to_owned(),
        transport,
        startup_timeout: values::limit(file.startup_timeout.as_ref(), &at.key("startup_timeout"))
            .unwrap_or(Duration::from_mins(1)),
        timeout: values::limit(file.timeout.as_ref(), &at.key("timeout"))
            .unwrap_or(Duration::from_mins(2)),
    })
}
