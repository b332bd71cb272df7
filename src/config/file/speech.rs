//! The host that turns voice into words, as it is written.

use schemars::JsonSchema;
use serde::Deserialize;

/// An OpenAI-compatible host that transcribes voice messages and audio files.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SpeechFile {
    /// Such as `http://localhost:8080/v1`.
    pub base_url: Option<String>,
    /// The model's name on that host.
    pub model: Option<String>,
    /// Sent as a bearer token.
    pub api_key: Option<String>,
}
