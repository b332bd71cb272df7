//! The settings for Discord as they are written.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::config::syntax::read::{List, Scalar};

/// Discord: the token, who is let in, and how each channel behaves.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct GatewayFile {
    /// `none` runs without Discord. Default: discord.
    pub provider: Option<GatewayProvider>,
    /// Default: the variable DISCORD_BOT_TOKEN.
    pub token: Option<String>,
    /// User ids. Default: the application's owner, or its team.
    pub owners: List,
    /// Matching any one of these ids makes a member.
    pub allow: AllowFile,
    /// Settings per channel id. Threads inherit them.
    pub channels: BTreeMap<String, ChannelFile>,
    /// How far back to look for missed messages. Default: 6h.
    pub catch_up: Option<Scalar>,
    /// An API proxy or a test server, used in place of Discord.
    pub api_url: Option<String>,
}

/// The chat service that the bot logs in to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum GatewayProvider {
    Discord,
    None,
}

/// The ids that make someone a member.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct AllowFile {
    pub users: List,
    pub roles: List,
    pub channels: List,
    pub guilds: List,
}

/// How one channel behaves.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ChannelFile {
    /// A subagent that answers here in place of the orchestrator.
    pub agent: Option<String>,
    /// Default: true.
    pub require_mention: Option<bool>,
    /// Open a thread for each request.
    pub auto_thread: bool,
    /// Start a turn for each message from these bots or webhooks.
    pub watch: Option<WatchFile>,
}

/// Whose alerts are looked into in a channel, and how.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct WatchFile {
    /// The ids of bots or webhooks.
    pub authors: List,
    /// What to do about each alert.
    pub prompt: Option<String>,
    /// The subagent that does it. Default: the channel's.
    pub agent: Option<String>,
}
