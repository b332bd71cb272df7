//! Hands the messages of watched bots and webhooks to the engine, as alerts.

use tracing::{debug, warn};

use super::message_text;
use crate::{
    config::Watch,
    domain::{ids::UserId, platform::PlatformError},
    engine::{Alert, AlertError},
    frontends::discord::{bot::Bot, directory::Channel, payload::Message, snowflake},
};

/// Whether any channel's watch lists the message's sender. The bot's own never count.
pub fn is_from_a_watched_author(bot: &Bot, message: &Message) -> bool {
    let gateway = &bot.engine.config().gateway;
    !bot.is_me(&message.author) && senders(message).any(|id| gateway.watches(id))
}

/// Submits the message if its channel watches its sender. It is safe to consider a message again.
pub async fn consider(bot: &Bot, message: &Message) -> Result<(), PlatformError> {
    let channel_id = message.channel_id;
    let in_guild = message.guild_id.is_some();
    let channel = bot.directory.channel(channel_id, in_guild).await?;
    let Some(watch) = bot.engine.config().gateway.rules(&channel.place).watch else {
        return Ok(());
    };
    let is_watched = senders(message).any(|id| watch.authors.contains(&id));
    let parent = message.referenced.as_ref();
    let answers_the_bot = parent.is_some_and(|parent| bot.is_me(&parent.author));
    if !is_watched || answers_the_bot {
        return Ok(());
    }
    let alert = alert_of(bot, message, &channel, &watch);
    if alert.text.trim().is_empty() {
        return Ok(());
    }

    let id = message.id;
    match bot.engine.alert(alert).await {
        Ok(()) => {}
        Err(AlertError::Unplaced(failure)) => return Err(failure),
        Err(AlertError::Store(failure)) => return Err(failure.into()),
        Err(why @ AlertError::Circling) => warn!("The watched message {id} is skipped: {why}."),
        // The channel has been told, and a line for each would fill the log.
        Err(why @ AlertError::TooMany) => debug!("The watched message {id} is skipped: {why}."),
    }
    Ok(())
}

/// A bot that answers a command does so through a webhook, so there may be two ids.
fn senders(message: &Message) -> impl Iterator<Item = UserId> {
    [message.author.id].into_iter().chain(message.webhook_id)
}

fn alert_of(bot: &Bot, message: &Message, channel: &Channel, watch: &Watch) -> Alert {
    // A channel and its threads are one source, with one allowance.
    let parent = channel.place.parent;
    let parent_name = parent.and_then(|parent| bot.directory.channel_name(parent));
    Alert {
        source: format!("#{}", parent_name.as_ref().unwrap_or(&channel.name)),
        channel: message.channel_id,
        agent: watch.agent.clone(),
        prompt: watch.prompt.clone(),
        author: message_text::name(&message.author),
        text: message_text::content(bot, message),
        message: Some(message.id),
        sender_reads_along: message.webhook_id.is_none(),
        at: snowflake::time_of(message.id),
    }
}
