//! The settings of a server that a person names by its address or its command.

use std::path::{self, Path};

use anyhow::{Result, bail};
use heck::ToShoutySnakeCase;
use itertools::Itertools;
use serde_json::{Map, Value, json};
use url::Url;

use super::values::{self, Given};
use crate::config::Addition;

pub fn at_url(addition: &mut Addition, written: &str, headers: &[Given]) -> Result<Value> {
    let url = Url::parse(written).ok();
    let Some(url) = url.filter(|url| ["http", "https"].contains(&url.scheme())) else {
        bail!("--url is not a web address. Write it as http://HOST:PORT/PATH.");
    };
    let may_hold_a_key = url.query().is_some() || !url.username().is_empty();
    let url = if may_hold_a_key {
        addition.secret(&variable_for(addition, "URL"), written)
    } else {
        Addition::literal(written)
    };
    let mut server = json!({"url": url});
    if !headers.is_empty() {
        server["headers"] = secrets(addition, headers, variable_for)?;
    }
    Ok(server)
}

pub fn of_command(
    addition: &mut Addition,
    program: &str,
    args: &[String],
    variables: &[Given],
) -> Result<Value> {
    // The person's path starts in the current folder, and a setting's in the home.
    let program = if program.contains('/') && !program.starts_with('~') {
        path::absolute(Path::new(program))?
            .to_string_lossy()
            .into_owned()
    } else {
        program.to_owned()
    };
    let args = args.iter().map(|arg| Addition::literal(arg)).collect_vec();
    let mut server = json!({"command": Addition::literal(&program), "args": args});
    if !variables.is_empty() {
        server["env"] = secrets(addition, variables, |_, name| name.to_owned())?;
    }
    Ok(server)
}

/// A map whose values lie in `.env`. One without a value is looked up under `looked_up_as`.
fn secrets(
    addition: &mut Addition,
    all: &[Given],
    looked_up_as: fn(&Addition, &str) -> String,
) -> Result<Value> {
    let mut map = Map::new();
    for Given { name, value } in all {
        let value = if let Some(value) = value {
            value.clone()
        } else {
            let question = format!("The value of {name}");
            values::find(addition, &looked_up_as(addition, name), &question, true)?
        };
        let reference = addition.secret(&variable_for(addition, name), &value);
        map.insert(name.clone(), reference.into());
    }
    Ok(map.into())
}

/// It begins with the agent's name, so that it changes nothing else that reads `.env`.
fn variable_for(addition: &Addition, name: &str) -> String {
    let agent = addition.name.to_shouty_snake_case();
    let name = name.to_shouty_snake_case();
    let rest = name.strip_prefix(&format!("{agent}_")).unwrap_or(&name);
    if agent.starts_with(char::is_alphabetic) {
        format!("{agent}_{rest}")
    } else {
        format!("MCP_{agent}_{rest}")
    }
}
