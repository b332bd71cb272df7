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
    frontends::discord::bot::Bot,
    store::{self, Db},
};

/// What to store for a refused item. It is worked out first, because a transaction cannot wait for
/// Discord.
pub struct Undelivered {
    channel: ChannelId,
    item: OutboxItem,
    why: String,
    /// A notice for the one who set it up, and where that goes.
    notice: Option<(Address, String)>,
}

/// A reminder or a job's answer.
struct Scheduled {
    /// Such as "the answer of the job `feed`".
    what: String,
    text: String,
    /// None for the owners' own files, keys and terminal.
    creator: Option<UserId>,
}

impl Undelivered {
    /// An error is one that may pass.
    pub async fn prepare(
        bot: &Bot,
        channel: ChannelId,
        item: &OutboxItem,
        refusal: &PlatformError,
    ) -> Result<Self, PlatformError> {
        let why = refusal.to_string();
        warn!("{}", complaint(channel, &why));
        let notice = match Scheduled::of(bot, item).await? {
            Some(scheduled) => Some(scheduled.notice(bot, channel, &why).await?),
            None => None,
        };
        Ok(Self {
            channel,
            item: item.clone(),
            why,
            notice,
        })
    }

    pub fn store(self, db: &Db) -> store::Result<()> {
        match self.item {
            OutboxItem::Answer { turn, .. } => db.mark_answer_undelivered(turn, &self.why)?,
            OutboxItem::Reminder {
                schedule: Some(schedule),
                ..
            } => db.mark_reminder_undelivered(schedule, &self.why)?,
            _ => {}
        }
        if let Some((address, text)) = self.notice {
            let reply_to = None;
            db.post(address, &OutboxItem::Notice { text, reply_to })?;
        }
        let complaint = complaint(self.channel, &self.why);
        db.tell_owners_once(Address::Channel(self.channel), &complaint)
    }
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
                let turn = *turn;
                let record = bot.store().read(move |db| db.turn_record(turn)).await?;
                let request = record.map(|record| record.request);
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
