//! MCP servers. A mistake in one costs only that server.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use itertools::Itertools;
use serde_json::Value;

use crate::{
    config::{
        file::{MemberAccess, ServerFile},
        problem::KeyLocation,
        syntax::{
            entries::Entries,
            env::{self, Env},
            read::{self, Scalar, UnknownKeys},
            values,
        },
    },
    util::{secrets::Secret, text},
};

const DEFAULT_STARTUP_TIMEOUT: Duration = Duration::from_mins(1);
const DEFAULT_CALL_TIMEOUT: Duration = Duration::from_mins(2);

/// How to reach one MCP server.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Server {
    pub name: String,
    /// The agent that defines it. Two agents' servers of one name are two processes.
    pub owner: String,
    pub transport: Transport,
    /// How long it may take to start and greet.
    pub startup_timeout: Duration,
    /// For each call.
    pub timeout: Duration,
    pub members: MemberAccess,
    pub prompt: ServerPrompt,
    /// Whether its listing tools may be called before a model asks for them.
    pub lookups: bool,
    pub folder: Option<Folder>,
}

/// The only folder among a server's arguments. Its tools may want that path in every call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Folder {
    pub path: String,
    /// The flag before it, without its dashes. It may be empty.
    pub flag: String,
}

impl Folder {
    fn of(transport: &Transport) -> Option<Self> {
        let Transport::Stdio { args, .. } = transport else {
            return None;
        };
        let is_folder = |arg: &String| Path::new(arg).is_absolute() && Path::new(arg).is_dir();
        let position = args.iter().positions(is_folder).exactly_one().ok()?;
        let flag = args[..position].last().and_then(|it| it.strip_prefix("--"));
        Some(Self {
            path: args[position].clone(),
            flag: flag.unwrap_or_default().to_owned(),
        })
    }
}

/// Which of a server's prompts its agent gets.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ServerPrompt {
    /// Its only one, if that takes no arguments.
    Only,
    Named(String),
    None,
}

/// A program to start, or the address of a streamable HTTP server.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Transport {
    Stdio {
        command: String,
        args: Vec<String>,
        /// Added to a short base environment.
        env: BTreeMap<String, Secret>,
        cwd: PathBuf,
    },
    Http {
        url: String,
        headers: BTreeMap<String, Secret>,
    },
}

/// The servers of one agent, or those of the top level.
#[derive(Clone, Default)]
pub struct Servers(Vec<Listed>);

#[derive(Clone)]
struct Listed {
    name: String,
    /// None if it is skipped. It keeps its name, so that what refers to it is no further mistake.
    server: Option<Arc<Server>>,
}

/// A bare name in a list of servers, which asks for the top-level server of that name.
pub struct Claim<'a> {
    pub name: String,
    pub at: KeyLocation<'a>,
}

impl Servers {
    /// Adds the servers that `entries` defines, and returns the bare names among them.
    pub fn read<'a>(
        &mut self,
        entries: &Entries<ServerFile>,
        owner: &str,
        at: &KeyLocation<'a>,
        env: &Env,
    ) -> Vec<Claim<'a>> {
        let mut claims = Vec::new();
        for (at, entry) in entries.each(at) {
            match entry {
                Value::String(names) => {
                    for name in names.split(',') {
                        claims.push(Claim {
                            name: name.trim().to_owned(),
                            at: at.clone(),
                        });
                    }
                }
                definition => self.define(definition, owner, &at, env),
            }
        }
        claims
    }

    /// Adds the top-level server that is claimed, or warns that there is none.
    pub fn claim(&mut self, claim: &Claim, top_level: &Self) {
        let Claim { name, at } = claim;
        if let Some(listed) = top_level.find(name) {
            self.0.push(listed.clone());
        } else {
            let suggestion = text::suggest(name, top_level.names());
            at.warn(format!(
                "`{name}` is not a top-level MCP server. {suggestion}"
            ));
        }
    }

    /// These servers without those that an agent has claimed, or that are withheld by name.
    pub fn unclaimed(&self, of_agents: &[Self], withheld: &[String]) -> Self {
        let is_claimed = |server: &Arc<Server>| {
            let mut owned = of_agents.iter().flat_map(Self::usable);
            owned.any(|own| Arc::ptr_eq(own, server))
        };
        let mut unclaimed = self.0.clone();
        unclaimed.retain(|listed| !listed.server.as_ref().is_some_and(is_claimed));
        unclaimed.retain(|listed| !withheld.contains(&listed.name));
        Self(unclaimed)
    }

    /// These servers without those whose name is also in `own`, even if it is skipped there.
    pub fn not_hidden_by(&self, own: &Self) -> Self {
        let mut visible = self.0.clone();
        visible.retain(|listed| own.find(&listed.name).is_none());
        Self(visible)
    }

    /// Of skipped servers too.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|listed| listed.name.as_str())
    }

    /// Those that are not skipped.
    pub fn usable(&self) -> impl Iterator<Item = &Arc<Server>> {
        self.0.iter().filter_map(|listed| listed.server.as_ref())
    }

    fn find(&self, name: &str) -> Option<&Listed> {
        self.0.iter().find(|listed| listed.name == name)
    }

    fn define(&mut self, definition: Value, owner: &str, at: &KeyLocation, env: &Env) {
        let name = definition["name"]
            .as_str()
            .unwrap_or("(unnamed)")
            .to_owned();
        if self.find(&name).is_some() {
            at.skip(format!(
                "{owner} already has an MCP server `{name}`, so this one is skipped. Rename it."
            ));
            return;
        }
        let skipped = format!("The MCP server `{name}` of {owner} is skipped.");
        let server = at.source.optional(&skipped, || {
            let file = read::typed(definition, at, UnknownKeys::Warn)?;
            resolve(&file, owner, at, env)
        });
        self.0.push(Listed {
            name,
            server: server.map(Arc::new),
        });
    }
}

fn resolve(file: &ServerFile, owner: &str, at: &KeyLocation, env: &Env) -> Option<Server> {
    if let Some(Ok(path)) = file.env_file.as_ref().map(|written| env.path(written)) {
        env.add_secret_file(&path);
    }
    if file.disabled {
        return None;
    }
    let name = file.name.clone().unwrap_or_default();
    if name.is_empty() {
        at.key("name").error("is missing.");
        return None;
    }
    let url = file.url.as_ref().or(file.server_url.as_ref());
    let transport = match (&file.command, url) {
        (Some(command), None) => stdio(command, file, at, env)?,
        (None, Some(url)) => http(url, file, at, env)?,
        _ => {
            at.error("needs either a `command` or a `url`.");
            return None;
        }
    };
    let startup_timeout = values::limit(file.startup_timeout.as_ref(), &at.key("startup_timeout"));
    let timeout = values::limit(file.timeout.as_ref(), &at.key("timeout"));
    Some(Server {
        name,
        owner: owner.to_owned(),
        folder: Folder::of(&transport),
        transport,
        startup_timeout: startup_timeout.unwrap_or(DEFAULT_STARTUP_TIMEOUT),
        timeout: timeout.unwrap_or(DEFAULT_CALL_TIMEOUT),
        members: file.members,
        prompt: match file.prompt.as_deref().map(str::trim) {
            None => ServerPrompt::Only,
            Some("none" | "false" | "") => ServerPrompt::None,
            Some(name) => ServerPrompt::Named(name.to_owned()),
        },
        lookups: file.lookups.unwrap_or(true),
    })
}

fn stdio(command: &str, file: &ServerFile, at: &KeyLocation, env: &Env) -> Option<Transport> {
    let mut args = Vec::new();
    for written in &file.args.0 {
        if let Some(arg) = at.key("args").ok(env.expand_private(written)) {
            args.push(env.tilde(&arg));
        }
    }
    let mut variables = match &file.env_file {
        Some(written) => variables_in(written, &at.key("env_file"), env)?,
        None => BTreeMap::new(),
    };
    variables.extend(expand_all(&file.env, &at.key("env"), |text| {
        env.expand_private(text)
    }));
    let cwd = file.cwd.as_deref().unwrap_or(".");
    let cwd = at.key("cwd").ok(env.path(cwd))?;

    let command = at.key("command").ok(env.expand(command))?;
    let mut command = env.tilde(&command);
    // A bare name is left to PATH.
    if command.contains('/') {
        command = env.home.join(command).to_string_lossy().into_owned();
    }
    Some(Transport::Stdio {
        command,
        args,
        env: variables,
        cwd,
    })
}

fn variables_in(written: &str, at: &KeyLocation, env: &Env) -> Option<BTreeMap<String, Secret>> {
    let file = at.ok(env.path(written))?;
    if !file.exists() {
        at.error(format!(
            "{} does not exist. Create it, or remove this key.",
            file.display()
        ));
        return None;
    }
    let mut problems = Vec::new();
    let values = env.read_file(&file, &mut problems).into_iter();
    for problem in problems {
        at.source.report(problem);
    }
    Some(values.map(|(name, value)| (name, Secret(value))).collect())
}

fn http(url: &str, file: &ServerFile, at: &KeyLocation, env: &Env) -> Option<Transport> {
    let kind = file.transport.as_ref().or(file.r#type.as_ref());
    if kind.is_some_and(|kind| kind.eq_ignore_ascii_case("sse")) {
        at.error(
            "legacy SSE is not supported. Use its streamable HTTP address, or a bridge: \
            `command: npx`, `args: [-y, mcp-remote, URL]`.",
        );
        return None;
    }
    let headers = expand_all(&file.headers, &at.key("headers"), |text| {
        env.expand_secret(text)
    });
    let at = at.key("url");
    let url = at.ok(env.expand_private(url))?;
    let url = at.ok(values::url(&url))?;
    Some(Transport::Http {
        url: url.into(),
        headers,
    })
}

fn expand_all(
    written: &BTreeMap<String, Scalar>,
    at: &KeyLocation,
    expand: impl Fn(&str) -> Result<String, String>,
) -> BTreeMap<String, Secret> {
    let mut expanded = BTreeMap::new();
    for (name, Scalar(text)) in written {
        let at = at.key(name);
        let Some(value) = at.ok(expand(text)) else {
            continue;
        };
        if env::has_unknown_form(text) {
            at.warn(
                "has a `${…}` that is no variable, and is sent as it stands. Write ${NAME}, or $$ \
                for a dollar sign.",
            );
        }
        expanded.insert(name.clone(), Secret(value));
    }
    expanded
}
