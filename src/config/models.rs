//! Models and their hosts.

use std::{collections::BTreeMap, time::Duration};

use serde_json::{Map, Value};
use url::Url;

use super::{
    env::Env,
    file::{Effort, ModelFile, Provider, ToolCalling},
    problem::KeyLocation,
    read::Scalar,
    values,
};
use crate::util::{coerce, secrets::Secret, text, time};

#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    pub provider: Provider,
    pub name: String,
    /// Ends with a slash.
    pub base_url: Url,
    pub api_key: Option<Secret>,
    pub window: usize,
    pub temperature: Option<f64>,
    pub think: Think,
    pub tool_calling: ToolCalling,
    /// None leaves it to the host.
    pub vision: Option<bool>,
    /// In seconds; negative is for ever.
    pub keep_alive: Option<i64>,
    pub options: Map<String, Value>,
    pub parallel: usize,
    pub idle_timeout: Duration,
    pub preload: bool,
    pub auto_pull: bool,
    pub fallback: Vec<Model>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Think {
    Off,
    On,
    Level(Effort),
}

/// What a subagent sets for itself, on top of whichever model it runs on.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tuning {
    pub window: Option<usize>,
    pub temperature: Option<f64>,
    pub effort: Option<Effort>,
    pub tool_calling: Option<ToolCalling>,
}

impl Model {
    pub fn tuned(mut self, tuning: Tuning) -> Self {
        self.window = tuning.window.unwrap_or(self.window);
        self.temperature = tuning.temperature.or(self.temperature);
        self.think = tuning.effort.map_or(self.think, Think::Level);
        self.tool_calling = tuning.tool_calling.unwrap_or(self.tool_calling);
        self.fallback = self
            .fallback
            .into_iter()
            .map(|model| model.tuned(tuning))
            .collect();
        self
    }

    /// Whether its name is that of one of Ollama's cloud models, such as `big:120b-cloud`.
    pub fn is_in_the_cloud(&self) -> bool {
        self.name.ends_with(":cloud") || self.name.ends_with("-cloud")
    }

    /// This model, then those that stand in for it.
    pub fn chain(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(&self.fallback)
    }
}

/// `model` and `models`.
#[derive(Clone, Debug)]
pub struct Catalog {
    pub main: Model,
    pub aliases: BTreeMap<String, Model>,
}

impl Catalog {
    /// An alias, or else the model of that name on the main host.
    pub fn named(&self, name: &str) -> Model {
        self.aliases.get(name).cloned().unwrap_or_else(|| Model {
            name: name.to_owned(),
            ..self.main.clone()
        })
    }

    pub(super) fn resolve(
        main: &ModelFile,
        others: &BTreeMap<String, ModelFile>,
        root: &KeyLocation,
        env: &Env,
    ) -> Self {
        let at = root.key("model");
        if main.name.as_ref().is_none_or(|name| name.trim().is_empty()) {
            at.key("name").error("is missing. Name a model that your Ollama has, such as `model: {name: qwen3.5:4b}`.");
        }
        let base = overlay(&defaults(main.base_url.is_none(), &at, env), main, &at, env);
        let mut plain: BTreeMap<String, Model> = others
            .iter()
            .map(|(alias, file)| {
                (
                    alias.clone(),
                    overlay(&base, file, &root.key("models").key(alias), env),
                )
            })
            .collect();
        let mut base = base;
        let limits: Vec<_> = plain
            .values()
            .chain([&base])
            .map(|model| (model.base_url.clone(), model.parallel))
            .collect();
        for model in plain.values_mut().chain([&mut base]) {
            let on_host = limits.iter().filter(|(url, _)| *url == model.base_url);
            model.parallel = on_host.map(|(_, parallel)| *parallel).min().unwrap_or(1);
        }
        let with_fallback = |model: &Model, file: &ModelFile, at: &KeyLocation| {
            let at = if file.fallback.is_some() {
                at.key("fallback")
            } else {
                root.key("model").key("fallback")
            };
            let names = file
                .fallback
                .as_ref()
                .or(main.fallback.as_ref())
                .map(|list| list.names())
                .unwrap_or_default();
            let find = |name: &str| {
                let unknown = || {
                    format!(
                        "`{name}` is not under `models`. {}",
                        text::suggest(name, plain.keys())
                    )
                };
                at.ok(plain.get(name).cloned().ok_or_else(unknown))
            };
            Model {
                fallback: names
                    .into_iter()
                    .filter_map(find)
                    .filter(|other| other != model)
                    .collect(),
                ..model.clone()
            }
        };
        let alias = |(alias, model): (&String, &Model)| {
            (
                alias.clone(),
                with_fallback(model, &others[alias], &root.key("models").key(alias)),
            )
        };
        Self {
            main: with_fallback(&base, main, &at),
            aliases: plain.iter().map(alias).collect(),
        }
    }
}

fn defaults(use_ollama_host: bool, at: &KeyLocation, env: &Env) -> Model {
    let host = env
        .get("OLLAMA_HOST")
        .ok()
        .flatten()
        .filter(|_| use_ollama_host);
    let host = host
        .and_then(|host| at.ok(host_url(&host).map_err(|error| format!("OLLAMA_HOST: {error}"))));
    Model {
        provider: Provider::Ollama,
        name: String::new(),
        base_url: host.unwrap_or_else(|| Url::parse("http://localhost:11434/").expect("valid")),
        api_key: None,
        window: 8192,
        temperature: None,
        think: Think::Off,
        tool_calling: ToolCalling::Auto,
        vision: None,
        keep_alive: None,
        options: Map::new(),
        parallel: 1,
        idle_timeout: Duration::from_mins(10),
        preload: true,
        auto_pull: false,
        fallback: Vec::new(),
    }
}

fn overlay(base: &Model, file: &ModelFile, at: &KeyLocation, env: &Env) -> Model {
    let expanded = |key: &str, text: &Option<String>| at.key(key).ok(env.expand(text.as_ref()?));
    let base_url = expanded("base_url", &file.base_url)
        .and_then(|text| at.key("base_url").ok(host_url(&text)));
    let base_url = base_url.unwrap_or_else(|| base.base_url.clone());
    if let Some(password) = base_url.password() {
        env.secrets.borrow_mut().add(password);
    }
    let own_key = file
        .api_key
        .as_ref()
        .and_then(|key| at.key("api_key").ok(env.expand_secret(key)));
    let api_key = own_key
        .map(Secret)
        .or_else(|| base.api_key.clone().filter(|_| base_url == base.base_url));
    let mut options = file.options.clone().unwrap_or_else(|| base.options.clone());
    if options.shift_remove("num_ctx").is_some() {
        at.key("options")
            .key("num_ctx")
            .warn("is ignored. Set `context_window` instead.");
    }
    Model {
        provider: file.provider.unwrap_or(base.provider),
        name: expanded("name", &file.name)
            .map_or_else(|| base.name.clone(), |name| name.trim().to_owned()),
        api_key: api_key.filter(|key| !key.0.is_empty()),
        base_url,
        window: values::window(file.context_window.as_ref(), &at.key("context_window"))
            .unwrap_or(base.window),
        temperature: file.temperature.or(base.temperature),
        think: file
            .think
            .as_ref()
            .and_then(|word| at.key("think").ok(think(word)))
            .unwrap_or(base.think),
        tool_calling: file.tool_calling.unwrap_or(base.tool_calling),
        vision: file.vision.or(base.vision),
        keep_alive: file
            .keep_alive
            .as_ref()
            .and_then(|text| at.key("keep_alive").ok(keep_alive(text)))
            .or(base.keep_alive),
        options,
        parallel: file.parallel.unwrap_or(base.parallel),
        idle_timeout: values::limit(file.idle_timeout.as_ref(), &at.key("idle_timeout"))
            .unwrap_or(base.idle_timeout),
        preload: file.preload.unwrap_or(base.preload),
        auto_pull: file.auto_pull.unwrap_or(base.auto_pull),
        fallback: Vec::new(),
    }
}

/// Accepts what Ollama accepts in `OLLAMA_HOST`: the scheme and the port may be left out.
fn host_url(text: &str) -> Result<Url, String> {
    let text = text.trim();
    let mut url = values::url(&if text.starts_with(':') {
        format!("localhost{text}")
    } else {
        text.to_owned()
    })?;
    if !text.contains("://") && url.port().is_none() && !text.contains(":80") {
        let _ = url.set_port(Some(11434));
    }
    if !url.path().ends_with('/') {
        url.set_path(&format!("{}/", url.path()));
    }
    Ok(url)
}

fn think(Scalar(word): &Scalar) -> Result<Think, String> {
    match (
        coerce::truth(word),
        serde_json::from_value(word.to_lowercase().into()),
    ) {
        (Some(true), _) => Ok(Think::On),
        (Some(false), _) => Ok(Think::Off),
        (None, Ok(effort)) => Ok(Think::Level(effort)),
        (None, Err(_)) => Err(format!(
            "must be true, false, low, medium or high, not `{word}`."
        )),
    }
}

fn keep_alive(Scalar(text): &Scalar) -> Result<i64, String> {
    if text.trim().starts_with('-') {
        Ok(-1)
    } else {
        Ok(time::duration(text)?.as_secs().cast_signed())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hosts_are_read_as_ollama_reads_them() {
        for (text, url) in [
            ("gpu:1234", "http://gpu:1234/"),
            ("gpu", "http://gpu:11434/"),
            (":99", "http://localhost:99/"),
            ("https://ai.example/ollama", "https://ai.example/ollama/"),
        ] {
            assert_eq!(host_url(text).unwrap().as_str(), url);
        }
        assert!(host_url("ftp://gpu").is_err() && host_url("http://").is_err());
    }
}
