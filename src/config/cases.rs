//! The cases that `eval` runs.

use std::path::Path;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::{
    Config,
    problem::{KeyLocation, SettingsError, Source},
    read::{self, List, UnknownKeys},
    yaml,
};
use crate::util::{files, text};

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Case {
    pub name: Option<String>,
    pub prompt: String,
    /// The subagent of the first decision, or `none`.
    pub agent: Option<String>,
    /// Tools that some agent must call. An empty list means that none may be called.
    pub tools: Option<List>,
    /// Texts that the answer must have, in any case.
    #[serde(default)]
    pub contains: List,
}

impl Case {
    pub const NO_AGENT: &str = "none";

    /// Reads a YAML list of cases, which may stand under a `cases` key.
    pub fn read_all(path: &Path, config: &Config) -> Result<Vec<Self>, SettingsError> {
        let text = files::read_text(path);
        let source = Source::new(path, text.as_deref().unwrap_or_default());
        let root = source.root();
        let value = root
            .ok(text.map_err(|error| format!("cannot be read: {error}.")))
            .and_then(|_| yaml::parse(&source));
        let (at, list) = match &value {
            Some(value) if value.get("cases").is_some() => (root.key("cases"), value.get("cases")),
            value => (root, value.as_ref()),
        };
        let cases = match list {
            Some(Value::Array(all)) if !all.is_empty() => {
                all.iter().enumerate().filter_map(|(n, case)| Self::read(case, &at.key(n), config)).collect()
            }
            Some(_) => at
                .ok(Err(
                    "must be a list of cases, each like `- prompt: …` with `agent`, `tools` or `contains`.".to_owned()
                ))
                .unwrap_or_default(),
            None => Vec::new(),
        };
        let problems = source.take_problems();
        if problems.is_empty() {
            Ok(cases)
        } else {
            Err(SettingsError(problems))
        }
    }

    fn read(value: &Value, at: &KeyLocation, config: &Config) -> Option<Self> {
        let case: Self = read::typed(value.clone(), at, UnknownKeys::Refuse)?;
        let agents = || {
            config
                .subagents
                .iter()
                .map(|agent| agent.name.as_str())
                .chain([Self::NO_AGENT])
        };
        if let Some(name) = case
            .agent
            .as_ref()
            .filter(|name| !agents().any(|agent| agent == *name))
        {
            at.key("agent").error(format!(
                "`{name}` is not a subagent. {}",
                text::suggest(name, agents())
            ));
        }
        if case.agent.is_none() && case.tools.is_none() && case.contains.0.is_empty() {
            at.error("expects nothing. Add `agent`, `tools` or `contains`.");
        }
        Some(case)
    }
}
