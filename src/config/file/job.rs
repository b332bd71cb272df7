//! A recurring job as it is written.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::config::syntax::read::Scalar;

/// The front matter of a file in `schedules/`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct JobFile {
    pub schedule: String,
    pub channel_id: Option<Scalar>,
    pub user_id: Option<Scalar>,
    pub enabled: Option<bool>,
    pub timezone: Option<String>,
    pub agent: Option<String>,
}
