//! Finds out what became of the open requests' messages while we were away. Discord replays no
//! edit and no deletion to a new session.

use std::sync::Arc;

use tracing::{debug, warn};

use super::intake;
use crate::{
    domain::{identity::Place, ids::MessageId, platform::PlatformError},
    frontends::discord::{bot::Bot, connect::rest, payload::Message},
};

/// Passes each edit and deletion on to the engine. A message that cannot be fetched stands.
pub async fn open_messages(bot: Arc<Bot>) {
    if let Err(failure) = check_all(&bot).await {
        warn!("Waiting messages could not be checked for edits: {failure}.");
    }
    bot.engine.messages_are_checked();
}

async fn check_all(bot: &Bot) -> Result<(), PlatformError> {
    for (place, id) in bot.engine.open_messages().await? {
        match fetch(bot, place, id).await {
            Ok(mut message) if message.is_edited => {
                // Fetched messages do not say where they are from.
                message.guild_id = place.guild;
                intake::consider(bot, &message).await?;
            }
            Ok(_) => {}
            Err(PlatformError::Refused(rest::UNKNOWN_MESSAGE, _)) => bot.engine.delete(id).await?,
            Err(refusal @ PlatformError::Refused(..)) => {
                debug!("Message {id} could not be checked for edits: {refusal}.");
            }
            Err(failure) => return Err(failure),
        }
    }
    Ok(())
}

async fn fetch(bot: &Bot, place: Place, id: MessageId) -> Result<Message, PlatformError> {
    let channel = rest::needed(place.channel())?;
    let fetched = bot.rest.message(channel, id).await;
    match (fetched, place.parent) {
        // A thread has the id of the message that it starts from, which lies outside it.
        (Err(PlatformError::Refused(..)), Some(parent)) if channel.0 == id.0 => {
            bot.rest.message(parent, id).await
        }
        (fetched, _) => fetched,
    }
}
