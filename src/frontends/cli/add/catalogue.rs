//! The servers that can be added by name alone. They are listed in `catalogue.yaml`.

use std::{collections::HashMap, path::Path, sync::LazyLock};

use anyhow::{Result, anyhow, bail};
use itertools::Itertools;
use regex::{Captures, Regex};
use serde::Deserialize;
use serde_json::Value;
use url::Url;

use super::values::{self, Given};
use crate::{config::Addition, util::text};

/// A server, and what a person must supply for it.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    pub name: String,
    pub description: String,
    #[serde(default)]
    needs: Vec<Need>,
    server: Value,
    /// What to check if it does not work.
    pub advice: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Need {
    name: String,
    kind: Kind,
    question: String,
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

    /// Its server's settings, with all that it needs filled in.
    pub fn server(&self, addition: &mut Addition, given: &[Given]) -> Result<Value> {
        let names = self
            .needs
            .iter()
            .map(|need| need.name.as_str())
            .collect_vec();
        if let Some(odd) = given.iter().find(|it| !names.contains(&it.name.as_str())) {
            let suggestion = text::suggest(&odd.name, names);
            bail!("{} takes no value {}. {suggestion}", self.name, odd.name);
        }
        let mut settings = HashMap::new();
        for need in &self.needs {
            settings.insert(need.name.as_str(), need.setting(addition, given)?);
        }
        let mut server = self.server.clone();
        fill_in(&mut server, &settings);
        Ok(server)
    }
}

impl Need {
    /// Its value, as the agent's file has it.
    fn setting(&self, addition: &mut Addition, given: &[Given]) -> Result<String> {
        let flag = given.iter().rfind(|it| it.name == self.name);
        let value = match flag.and_then(|flag| flag.value.clone()) {
            Some(value) => value,
            None => values::find(
                addition,
                &self.name,
                &self.question,
                self.kind == Kind::Secret,
            )?,
        };
        Ok(match self.kind {
            Kind::Secret => addition.secret(&self.name, &value),
            Kind::Text => Addition::literal(&value),
            Kind::Folder => Addition::literal(&folder(&value)?),
            Kind::Origin => Addition::literal(&web_address(&value)?.origin().ascii_serialization()),
        })
    }
}

fn folder(written: &str) -> Result<String> {
    let expanded = shellexpand::tilde(written);
    match Path::new(expanded.as_ref()).canonicalize() {
        Ok(path) if path.is_dir() => Ok(path.to_string_lossy().into_owned()),
        _ => bail!("{written} is not a folder. Create it, or in a container mount it first."),
    }
}

fn web_address(written: &str) -> Result<Url> {
    let scheme = if written.contains("://") {
        ""
    } else {
        "http://"
    };
    let url = Url::parse(&format!("{scheme}{written}")).ok();
    url.filter(|url| ["http", "https"].contains(&url.scheme()))
        .ok_or_else(|| anyhow!("{written} is not a web address. Write it as http://HOST:PORT."))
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
