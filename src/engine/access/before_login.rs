//! What the bot can tell without the platform.

use async_trait::async_trait;
use jiff::Timestamp;

use crate::{
    domain::{
        identity::{Place, Rank},
        ids::{ChannelId, UserId},
        platform::{ChannelMessage, Platform, PlatformError},
    },
    engine::{Engine, access},
};

/// Confirms a rank from the settings and the database. All else fails as in an outage, so that the
/// work is put off and not dropped.
pub struct BeforeLogin<'a>(pub &'a Engine);

fn not_logged_in<T>() -> Result<T, PlatformError> {
    let why = "the bot has not logged in yet";
    Err(PlatformError::Temporary(why.to_owned()))
}

#[async_trait]
impl Platform for BeforeLogin<'_> {
    async fn history(
        &self,
        _: &Place,
        _: Timestamp,
        _: usize,
    ) -> Result<Vec<ChannelMessage>, PlatformError> {
        not_logged_in()
    }

    async fn rank(&self, user: UserId, place: &Place) -> Result<Option<Rank>, PlatformError> {
        // While no owner is known, one could be taken for a member.
        if access::owners(self.0).is_empty() {
            return not_logged_in();
        }
        let roles = async { not_logged_in() };
        match access::rank(self.0, user, place, roles).await? {
            Some(rank) => Ok(Some(rank)),
            // They may have come to own the application since the last login.
            None => not_logged_in(),
        }
    }

    async fn place_of_channel(&self, _: ChannelId) -> Result<Place, PlatformError> {
        not_logged_in()
    }

    async fn place_of_dm(&self, _: UserId) -> Result<Place, PlatformError> {
        not_logged_in()
    }
}
