//! The settings for the HTTP server as they are written.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::config::syntax::read::{List, Scalar};

/// The API, hooks, metrics and the console.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct HttpFile {
    /// An address and a port, such as 127.0.0.1:8787. Default: nothing listens.
    pub listen: Option<Scalar>,
    /// Further names by which the console may be reached.
    pub hosts: List,
    /// Who may use the API, by name.
    pub keys: BTreeMap<String, KeyFile>,
    /// Each name is served as /hooks/NAME.
    pub hooks: BTreeMap<String, HookFile>,
}

/// One program's access to the API.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct KeyFile {
    /// Its bearer token, of at least 16 characters.
    pub token: Scalar,
    /// Default: member.
    pub rank: Option<RankFile>,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum RankFile {
    Member,
    Owner,
}

/// A way for another program to start a turn.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct HookFile {
    /// Its bearer token, of at least 16 characters.
    pub token: Scalar,
    /// The Discord channel that gets the answer.
    pub channel_id: Scalar,
    /// A subagent that answers in place of the orchestrator.
    pub agent: Option<String>,
    /// What to do about whatever is posted.
    pub prompt: Option<String>,
}
