//! The cases that `eval` runs.

use std::{collections::BTreeMap, path::Path};

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::{
    config::{
        problem::{KeyLocation, SettingsError, Source},
        resolved::Config,
        syntax::{
            read::{self, List, Scalar, UnknownKeys},
            yaml,
        },
    },
    util::{files, json, text},
};

const NO_LIST: &str =
    "must be a list of cases, each like `- prompt: …` with `agent`, `tools` or `contains`.";

/// One message, and what should come of it.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Case {
    pub name: Option<String>,
    /// Messages that are sent first, in the same conversation, and are not judged.
    #[serde(default)]
    pub after: List,
    pub prompt: String,
    /// The subagent of the first decision, or `none`.
    pub agent: Option<String>,
    /// Tools that some agent must call. An empty list means that none may be called.
    pub tools: Option<List>,
    /// Calls that some agent must make.
    #[serde(default)]
    pub calls: Vec<ExpectedCall>,
    /// Texts that the answer must have, in any case.
    #[serde(default)]
    pub contains: List,
}

/// A call, with some of its arguments.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ExpectedCall {
    pub tool: String,
    /// For each of these arguments, a text that it must have, in any case.
    #[serde(default)]
    pub arguments: BTreeMap<String, Scalar>,
}

impl Case {
    /// What `agent` says for a message that should not be delegated.
    pub const NO_AGENT: &str = "none";

    /// Reads a YAML list of cases, which may stand under a `cases` key.
    pub fn read_all(path: &Path, config: &Config) -> Result<Vec<Self>, SettingsError> {
        let text = files::read_text(path);
        let source = Source::new(path, text.as_deref().unwrap_or_default());
        let mut cases = Vec::new();
        if let Err(error) = &text {
            source.root().error(format!("cannot be read: {error}."));
        } else if let Some(file) = yaml::parse(&source) {
            cases = match file.get("cases") {
                Some(list) => Self::read_list(list, &source.root().key("cases"), config),
                None => Self::read_list(&file, &source.root(), config),
            };
        }
        let problems = source.take_problems();
        if problems.is_empty() {
            Ok(cases)
        } else {
            Err(SettingsError(problems))
        }
    }

    fn read_list(list: &Value, at: &KeyLocation, config: &Config) -> Vec<Self> {
        let entries = json::items(list);
        if entries.is_empty() {
            at.error(NO_LIST);
        }
        let mut cases = Vec::new();
        for (position, entry) in entries.iter().enumerate() {
            let at = at.key(position);
            if let Some(case) = read::typed::<Self>(entry.clone(), &at, UnknownKeys::Refuse) {
                case.check(&at, config);
                cases.push(case);
            }
        }
        cases
    }

    fn check(&self, at: &KeyLocation, config: &Config) {
        let subagents = config.subagents.iter().map(|agent| agent.name.as_str());
        let choices: Vec<&str> = subagents.chain([Self::NO_AGENT]).collect();
        if let Some(name) = &self.agent
            && !choices.contains(&name.as_str())
        {
            let advice = text::suggest(name, choices);
            at.key("agent")
                .error(format!("`{name}` is not a subagent. {advice}"));
        }
        if self.agent.is_none()
            && self.tools.is_none()
            && self.calls.is_empty()
            && self.contains.0.is_empty()
        {
            at.error("expects nothing. Add `agent`, `tools`, `calls` or `contains`.");
        }
    }
}
