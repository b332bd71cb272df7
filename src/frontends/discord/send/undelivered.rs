//! What becomes of an outbox item that Discord refuses for good.
//!
//! It is recorded, and the owners are told of the channel. Nobody is watching for a reminder or a
//! job's answer, so whoever set that up gets it in a DM instead.

use tracing::warn;

use super::outbox::may_pass;
use crate::{
    domain::{
        identity::Address,
        ids::{ChannelId, UserId},
        outbox::OutboxItem,
        platform::PlatformError,
    },
    engine::Undelivered,
    frontends::discord::bot::Bot,
};

/// A reminder or a job's answer.
struct Scheduled {
    /// Such as "the answer of the job `feed`".
    what: String,
    text: String,
    /// None for the owners' own files, keys and terminal.
    creator: Option<UserId>,
}

/// What to store for a refused item. An error is one that may pass.
pub async fn prepare(
    bot: &Bot,
    channel: ChannelId,
    item: &OutboxItem,
    refusal: &PlatformError,
) -> Result<Undelivered, PlatformError> {
    let why = refusal.to_string();
    let complaint = complaint(channel, &why);
    warn!("{complaint}");
    let notice = match Scheduled::of(bot, item).await? {
        Some(scheduled) => Some(scheduled.notice(bot, channel, &why).await?),
        None => None,
    };
    Ok(Undelivered {
        address: Address::Channel(channel),
        item: item.clone(),
        why,
        complaint,
        notice,
    })
}

fn complaint(channel: ChannelId, why: &str) -> String {
    format!(
        "I could not post in <#{channel}>. {why}. If it still exists, give me View Channel, Send \
         Messages, Send Messages in Threads and Attach Files there."
    )
}

impl Scheduled {
    async fn of(bot: &Bot, item: &OutboxItem) -> Result<Option<Self>, PlatformError> {
        match item {
            OutboxItem::Reminder { user, text, .. } => Ok(Some(Self {
                what: "a reminder".to_owned(),
                text: text.clone(),
                creator: *user,
            })),
            OutboxItem::Answer { turn, text, .. } => {
                let request = bot.books.request_of(*turn).await?;
                let job = request.filter(|it| it.limits.scheduled && it.alert.is_none());
                Ok(job.map(|job| Self {
                    what: format!("the answer of a job (`{}`)", job.person.name),
                    text: text.clone(),
                    creator: job.person.on_discord(),
                }))
            }
            _ => Ok(None),
        }
    }

    /// If its creator cannot be reached, the owners hear of it, but not what it says.
    async fn notice(
        self,
        bot: &Bot,
        channel: ChannelId,
        why: &str,
    ) -> Result<(Address, String), PlatformError> {
        let failure = format!("I could not deliver {} in <#{channel}>. {why}.", self.what);
        let with_text = format!("{failure} Here it is:\n\n{}", self.text);
        let Some(creator) = self.creator else {
            return Ok((Address::Owners, with_text));
        };
        match bot.rest.dm(creator).await {
            Ok(dm) if dm != channel => Ok((Address::Channel(dm), with_text)),
            Err(failure) if may_pass(&failure) => Err(failure),
            _ => Ok((
                Address::Owners,
                format!("{failure} It was for <@{creator}>."),
            )),
        }
    }
}
