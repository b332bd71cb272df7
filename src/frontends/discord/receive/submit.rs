//! Hands a request to the engine, also when the disk is full.
//!
//! A message is never given up here. That it was could not be recorded either, so catching up after
//! a restart would answer it all the same.

use std::time::Duration;

use tracing::error;

use crate::{
    domain::{ids::ChannelId, request::Request},
    engine::Attachment,
    frontends::discord::bot::Bot,
};

const NOT_STORED_YET: &str = "I cannot store your message yet, and will keep trying. The owner \
    will find the reason in the log.";
const FIRST_DELAY: Duration = Duration::from_secs(1);
const MAX_DELAY: Duration = Duration::from_secs(10);

/// Tries for as long as it takes, and says so once in the channel.
pub async fn until_stored(
    bot: &Bot,
    channel: ChannelId,
    request: Request,
    attachments: Vec<Attachment>,
) {
    let submit = || bot.engine.submit(request.clone(), attachments.clone());
    let Err(failure) = submit().await else {
        return;
    };
    error!("{failure}");
    bot.sender.say_unrecorded(channel, NOT_STORED_YET).await;

    let mut delay = FIRST_DELAY;
    loop {
        tokio::time::sleep(delay).await;
        if submit().await.is_ok() {
            return;
        }
        delay = MAX_DELAY.min(delay * 2);
    }
}
