//! `model` and `models` into models. An alias inherits from `model`, and that from the defaults.

use std::{
    collections::{BTreeMap, HashMap},
    path::Path,
    time::Duration,
};

use serde_json::{Map, Value};
use url::Url;

use super::{Model, Think};
use crate::{
    config::{
        file::{ModelFile, Provider, ToolCalling},
        problem::{KeyLocation, Source},
        syntax::{
            env::Env,
            read::{List, Scalar},
            values,
        },
    },
    util::{coerce, secrets::Secret, text, time},
};

const OLLAMA_PORT: u16 = 11434;
const DEFAULT_BASE_URL: &str = "http://localhost:11434/";
const DEFAULT_WINDOW: usize = 8192;
const DEFAULT_IDLE_TIMEOUT: Duration = Duration::from_mins(10);
const KEEP_FOR_EVER: i64 = -1;

/// The models that the settings define.
#[derive(Clone, Debug)]
pub struct Catalog {
    /// The orchestrator's, from `model`.
    pub main: Model,
    /// From `models`.
    pub aliases: BTreeMap<String, Model>,
}

impl Catalog {
    /// An alias, or else the model of that name on the main host.
    pub fn named(&self, name: &str) -> Model {
        match self.aliases.get(name) {
            Some(model) => model.clone(),
            None => Model {
                name: name.to_owned(),
                ..self.main.clone()
            },
        }
    }

    pub(in crate::config) fn resolve(
        main_file: &ModelFile,
        alias_files: &BTreeMap<String, ModelFile>,
        root: &KeyLocation,
        env: &Env,
    ) -> Self {
        let at_main = root.key("model");
        let at_aliases = root.key("models");
        let name = main_file.name.as_deref().unwrap_or_default();
        if name.trim().is_empty() {
            at_main.key("name").error(
                "is missing. Name a model that your Ollama has, such as \
                `model: {name: qwen3.5:4b}`.",
            );
        }

        let mut defaults = defaults();
        if main_file.base_url.is_none()
            && let Some(url) = ollama_host(&at_main, env)
        {
            defaults.base_url = url;
        }
        let main = overlay(&defaults, main_file, &at_main, env);
        let mut aliases = BTreeMap::new();
        for (alias, file) in alias_files {
            let model = overlay(&main, file, &at_aliases.key(alias), env);
            aliases.insert(alias.clone(), model);
        }
        let mut plain = Self { main, aliases };
        plain.agree_on_parallel();

        let main = plain.with_fallback(&plain.main, main_file.fallback.as_ref(), &at_main);
        let mut aliases = BTreeMap::new();
        for (alias, model) in &plain.aliases {
            let model = match &alias_files[alias].fallback {
                Some(own) => plain.with_fallback(model, Some(own), &at_aliases.key(alias)),
                None => plain.with_fallback(model, main_file.fallback.as_ref(), &at_main),
            };
            aliases.insert(alias.clone(), model);
        }
        Self { main, aliases }
    }

    /// Gives the models of each host the lowest `parallel` among them.
    fn agree_on_parallel(&mut self) {
        let mut lowest: HashMap<Url, usize> = HashMap::new();
        for model in self.aliases.values().chain([&self.main]) {
            let limit = lowest.entry(model.base_url.clone()).or_insert(usize::MAX);
            *limit = model.parallel.min(*limit);
        }
        for model in self.aliases.values_mut().chain([&mut self.main]) {
            model.parallel = lowest[&model.base_url];
        }
    }

    /// An inherited list may name the model itself, which is left out.
    fn with_fallback(&self, model: &Model, aliases: Option<&List>, at: &KeyLocation) -> Model {
        let mut fallback = Vec::new();
        for name in aliases.map(List::names).unwrap_or_default() {
            match self.aliases.get(name) {
                Some(other) if other == model => {}
                Some(other) => fallback.push(other.clone()),
                None => {
                    let suggestion = text::suggest(name, self.aliases.keys());
                    let message = format!("`{name}` is not under `models`. {suggestion}");
                    at.key("fallback").error(message);
                }
            }
        }
        Model {
            fallback,
            ..model.clone()
        }
    }
}

/// The model host of a home that has no settings yet.
pub fn default_host(home: &Path) -> Model {
    let source = Source::new(home, "");
    let env = Env::load(home, &mut Vec::new());
    let catalog = Catalog::resolve(
        &ModelFile::default(),
        &BTreeMap::new(),
        &source.root(),
        &env,
    );
    catalog.main
}

fn defaults() -> Model {
    Model {
        provider: Provider::Ollama,
        name: String::new(),
        base_url: Url::parse(DEFAULT_BASE_URL).expect("valid"),
        api_key: None,
        window: DEFAULT_WINDOW,
        temperature: None,
        think: Think::Off,
        tool_calling: ToolCalling::Auto,
        vision: None,
        keep_alive: None,
        options: Map::new(),
        parallel: 1,
        idle_timeout: DEFAULT_IDLE_TIMEOUT,
        preload: true,
        auto_pull: false,
        fallback: Vec::new(),
    }
}

fn ollama_host(at: &KeyLocation, env: &Env) -> Option<Url> {
    let Ok(Some(host)) = env.get("OLLAMA_HOST") else {
        return None;
    };
    at.ok(host_url(&host).map_err(|error| format!("OLLAMA_HOST: {error}")))
}

/// `base` with whatever the file sets, and without fallbacks.
fn overlay(base: &Model, file: &ModelFile, at: &KeyLocation, env: &Env) -> Model {
    let base_url = base_url(file, at, env).unwrap_or_else(|| base.base_url.clone());
    if let Some(password) = base_url.password() {
        env.add_secret(password);
    }
    let api_key = match api_key(file, at, env) {
        Some(key) if key.is_empty() => None,
        Some(key) => Some(Secret(key)),
        // A key is never sent to another host than the one it was written for.
        None if base_url == base.base_url => base.api_key.clone(),
        None => None,
    };
    let options = options(file, at).unwrap_or_else(|| base.options.clone());
    let name = name(file, at, env).unwrap_or_else(|| base.name.clone());
    let window = values::window(file.context_window.as_ref(), &at.key("context_window"));
    let think = think(file, at);
    let keep_alive = keep_alive(file, at);
    let idle_timeout = values::limit(file.idle_timeout.as_ref(), &at.key("idle_timeout"));
    Model {
        provider: file.provider.unwrap_or(base.provider),
        name,
        base_url,
        api_key,
        window: window.unwrap_or(base.window),
        temperature: file.temperature.or(base.temperature),
        think: think.unwrap_or(base.think),
        tool_calling: file.tool_calling.unwrap_or(base.tool_calling),
        vision: file.vision.or(base.vision),
        keep_alive: keep_alive.or(base.keep_alive),
        options,
        parallel: file.parallel.unwrap_or(base.parallel),
        idle_timeout: idle_timeout.unwrap_or(base.idle_timeout),
        preload: file.preload.unwrap_or(base.preload),
        auto_pull: file.auto_pull.unwrap_or(base.auto_pull),
        fallback: Vec::new(),
    }
}

fn name(file: &ModelFile, at: &KeyLocation, env: &Env) -> Option<String> {
    let name = at.key("name").ok(env.expand(file.name.as_ref()?))?;
    Some(name.trim().to_owned())
}

fn base_url(file: &ModelFile, at: &KeyLocation, env: &Env) -> Option<Url> {
    let at = at.key("base_url");
    let text = at.ok(env.expand(file.base_url.as_ref()?))?;
    at.ok(host_url(&text))
}

fn api_key(file: &ModelFile, at: &KeyLocation, env: &Env) -> Option<String> {
    let written = file.api_key.as_ref()?;
    at.key("api_key").ok(env.expand_secret(written))
}

fn options(file: &ModelFile, at: &KeyLocation) -> Option<Map<String, Value>> {
    let mut options = file.options.clone()?;
    if options.shift_remove("num_ctx").is_some() {
        let at = at.key("options").key("num_ctx");
        at.warn("is ignored. Set `context_window` instead.");
    }
    Some(options)
}

fn think(file: &ModelFile, at: &KeyLocation) -> Option<Think> {
    let Scalar(word) = file.think.as_ref()?;
    if let Some(is_on) = coerce::truth(word) {
        return Some(if is_on { Think::On } else { Think::Off });
    }
    if let Ok(effort) = serde_json::from_value(word.to_lowercase().into()) {
        return Some(Think::Level(effort));
    }
    let message = format!("must be true, false, low, medium or high, not `{word}`.");
    at.key("think").error(message);
    None
}

fn keep_alive(file: &ModelFile, at: &KeyLocation) -> Option<i64> {
    let Scalar(text) = file.keep_alive.as_ref()?;
    if text.trim().starts_with('-') {
        return Some(KEEP_FOR_EVER);
    }
    let length = at.key("keep_alive").ok(time::duration(text))?;
    Some(length.as_secs().cast_signed())
}

/// Accepts what Ollama accepts in `OLLAMA_HOST`: the scheme and the port may be left out.
fn host_url(text: &str) -> Result<Url, String> {
    let text = text.trim();
    let mut url = if text.starts_with(':') {
        values::url(&format!("localhost{text}"))?
    } else {
        values::url(text)?
    };
    // A URL forgets a port that is its scheme's default.
    let has_port = url.port().is_some() || text.contains(":80");
    if !has_port && !text.contains("://") {
        let _ = url.set_port(Some(OLLAMA_PORT));
    }
    if !url.path().ends_with('/') {
        url.set_path(&format!("{}/", url.path()));
    }
    Ok(url)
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
        assert!(host_url("ftp://gpu").is_err());
        assert!(host_url("http://").is_err());
    }
}
