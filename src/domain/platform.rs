//! What the lower layers need to ask of Discord. The Discord front end answers.

use async_trait::async_trait;
use jiff::Timestamp;

use super::{
    identity::{Place, Rank},
    ids::{ChannelId, UserId},
};

/// The chat service that the bot is logged in to.
#[async_trait]
pub trait Platform: Send + Sync {
    /// Up to `limit` of the newest messages since a time, oldest first.
    async fn history(
        &self,
        place: &Place,
        since: Timestamp,
        limit: usize,
    ) -> Result<Vec<ChannelMessage>, PlatformError>;

    /// The person's standing there now. None is a stranger.
    async fn rank(&self, user: UserId, place: &Place) -> Result<Option<Rank>, PlatformError>;

    /// Where a channel lies.
    async fn place_of_channel(&self, channel: ChannelId) -> Result<Place, PlatformError>;

    /// Where the bot and a user talk privately.
    async fn place_of_dm(&self, user: UserId) -> Result<Place, PlatformError>;
}

/// Why the platform did not do what it was asked.
#[derive(Clone, Debug, thiserror::Error)]
pub enum PlatformError {
    /// Trying again later may work.
    #[error("Discord is not answering ({0})")]
    Temporary(String),
    /// With Discord's error code.
    #[error("Discord refused ({1})")]
    Refused(isize, String),
}

/// One message from a channel's history.
pub struct ChannelMessage {
    pub at: Timestamp,
    pub speaker: String,
    /// None is a stranger. The bot's own words count as a member's, since they may repeat one's.
    pub rank: Option<Rank>,
    pub text: String,
}
