//! A Discord user's standing with the bot. The engine decides it, and we supply their roles.

use super::{bot::Bot, payload::User, receive::message_text};
use crate::domain::{
    identity::{Person, PersonId, Place, Rank},
    ids::{RoleId, UserId},
    platform::PlatformError,
};

/// None is a stranger. `roles` is None where Discord did not send them, as with fetched messages.
pub async fn person(
    bot: &Bot,
    user: &User,
    roles: Option<&[RoleId]>,
    place: &Place,
) -> Result<Option<Person>, PlatformError> {
    let id = user.id;
    let held_roles = async {
        match roles {
            Some(roles) => Ok(roles.to_vec()),
            None => fetch_roles(bot, id, place).await,
        }
    };
    let Some(rank) = bot.engine.rank(id, place, held_roles).await? else {
        return Ok(None);
    };
    Ok(Some(Person {
        id: PersonId::Discord(id),
        name: message_text::name(user),
        rank,
    }))
}

/// By the roles that they hold now. None is a stranger.
pub async fn rank(bot: &Bot, user: UserId, place: &Place) -> Result<Option<Rank>, PlatformError> {
    let held_roles = fetch_roles(bot, user, place);
    bot.engine.rank(user, place, held_roles).await
}

async fn fetch_roles(bot: &Bot, user: UserId, place: &Place) -> Result<Vec<RoleId>, PlatformError> {
    let Some(guild) = place.guild else {
        return Ok(Vec::new());
    };
    match bot.rest.held_roles(guild, user).await {
        Ok(roles) => Ok(roles),
        // They have left.
        Err(PlatformError::Refused(..)) => Ok(Vec::new()),
        Err(failure) => Err(failure),
    }
}
