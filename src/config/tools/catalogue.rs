//! The servers that can be added by name alone. They are listed in `catalogue.yaml`.

use std::{collections::HashMap, path::Path, sync::LazyLock};

use regex::{Captures, Regex};
use serde::Deserialize;
use serde_json::Value;
use url::Url;

use crate::config::agents::addition::Addition;

/// A server, and what a person must supply for it.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    pub name: String,
    pub description: String,
    #[serde(default)]
    pub needs: Vec<Need>,
    server: Value,
    /// What to check if it does not work.
    pub advice: String,
}

/// A value that a person must supply.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Need {
    pub name: String,
    kind: Kind,
    pub question: String,
}

#[derive(Clone, Copy, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Text,
    Secret,
    /// One that exists.
    Folder,
    /// A web address, whose path is dropped.
    Origin,
}

pub fn entries() -> Vec<Entry> {
    serde_yaml::from_str(include_str!("catalogue.yaml")).expect("a test reads the catalogue")
}

impl Entry {
    /// The name of the value that `--url` gives, if it is only the address of this entry's host.
    pub fn need_met_by(&self, url: &str) -> Option<&str> {
        let need = self.needs.iter().find(|need| need.kind == Kind::Origin)?;
        let is_bare = web_address(url).is_ok_and(|url| url.path() == "/");
        is_bare.then_some(&need.name)
    }

    /// Its entry in `mcp_servers`, given the setting for each need.
    pub fn server(&self, settings: &HashMap<&str, String>) -> Value {
        let mut server = self.server.clone();
        fill_in(&mut server, settings);
        server
    }
}

impl Need {
    pub fn is_secret(&self) -> bool {
        self.kind == Kind::Secret
    }

    /// The value as the agent's file has it.
    pub fn setting(&self, addition: &mut Addition, value: &str) -> Result<String, String> {
        Ok(match self.kind {
            Kind::Secret => addition.secret(&self.name, value),
            Kind::Text => Addition::literal(value),
            Kind::Folder => Addition::literal(&folder(value)?),
            Kind::Origin => Addition::literal(&web_address(value)?.origin().ascii_serialization()),
        })
    }
}

fn folder(written: &str) -> Result<String, String> {
    let expanded = shellexpand::tilde(written);
    match Path::new(expanded.as_ref()).canonicalize() {
        Ok(path) if path.is_dir() => Ok(path.to_string_lossy().into_owned()),
        _ => Err(format!(
            "{written} is not a folder. Create it, or in a container mount it first."
        )),
    }
}

fn web_address(written: &str) -> Result<Url, String> {
    let scheme = if written.contains("://") {
        ""
    } else {
        "http://"
    };
    let url = Url::parse(&format!("{scheme}{written}")).ok();
    url.filter(|url| ["http", "https"].contains(&url.scheme()))
        .ok_or_else(|| format!("{written} is not a web address. Write it as http://HOST:PORT."))
}

fn fill_in(template: &mut Value, settings: &HashMap<&str, String>) {
    static VARIABLE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\$\{(\w+)\}").expect("valid"));
    match template {
        Value::String(text) => {
            let setting = |found: &Captures| settings[&found[1]].clone();
            *text = VARIABLE.replace_all(text, setting).into_owned();
        }
        Value::Array(items) => items.iter_mut().for_each(|it| fill_in(it, settings)),
        Value::Object(fields) => fields.values_mut().for_each(|it| fill_in(it, settings)),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_entry_uses_exactly_what_it_asks_for() {
        for Entry {
            name,
            needs,
            mut server,
            ..
        } in entries()
        {
            let settings = needs
                .iter()
                .map(|it| (it.name.as_str(), format!("<{}>", it.name)));
            let settings: HashMap<_, _> = settings.collect();
            fill_in(&mut server, &settings);
            let filled = server.to_string();
            assert!(settings.values().all(|it| filled.contains(it)), "{name}");
        }
    }
}
