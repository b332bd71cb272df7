//! Where messages, their edits and their deletions wait for intake. Missed messages come this way
//! too.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
    time::Duration,
};

use parking_lot::Mutex;
use tracing::warn;

use super::{catch_up::SEEN_KEPT_FOR, intake, watch};
use crate::{
    domain::{
        ids::{ChannelId, MessageId},
        platform::PlatformError,
    },
    frontends::discord::{
        bot::Bot,
        payload::{Message, MessageKind},
        snowflake,
    },
    util::{keyed_workers::KeyedWorkers, time},
};

/// Messages wait here only for a lookup or a download. The engine's own limit, with its notice, is
/// far lower.
const MAX_PENDING: usize = 2000;
const RETRY_DELAY: Duration = Duration::from_secs(15);

/// Each channel's messages, taken one at a time in the order of their ids.
pub struct Inbox {
    bot: Arc<Bot>,
    pending: Mutex<HashMap<ChannelId, BTreeMap<MessageId, Heard>>>,
    workers: KeyedWorkers<ChannelId>,
}

/// The latest that is known of a message.
enum Heard {
    Message {
        message: Box<Message>,
        /// Otherwise it can only change a request that is still open.
        may_be_new: bool,
    },
    Deletion,
}

impl Heard {
    /// A copy that was fetched may be older than an event that came before it.
    fn followed_by(self, later: Self) -> Self {
        let (
            Self::Message {
                message: first,
                may_be_new: first_may,
            },
            Self::Message {
                message: second,
                may_be_new: second_may,
            },
        ) = (self, later)
        else {
            return Self::Deletion;
        };
        let is_stale = first.is_edited && !second.is_edited;
        Self::Message {
            message: if is_stale { first } else { second },
            may_be_new: first_may || second_may,
        }
    }
}

impl Inbox {
    pub fn new(bot: Arc<Bot>) -> Arc<Self> {
        Arc::new(Self {
            pending: Mutex::default(),
            workers: KeyedWorkers::new(bot.tasks.clone()),
            bot,
        })
    }

    /// Queues a message, if a person or a watched bot wrote it.
    pub fn receive(self: &Arc<Self>, message: Message) {
        self.receive_message(message, true);
    }

    /// An edit can make a message a request, for as long as it is known that it was none before.
    pub fn receive_update(self: &Arc<Self>, message: Message) {
        // A bot may fill in its message after it has sent it, which does not count as an edit.
        if message.is_edited || message.is_automatic() {
            let is_recent = snowflake::time_of(message.id) > time::ago(SEEN_KEPT_FOR);
            self.receive_message(message, is_recent);
        }
    }

    pub fn receive_deletion(self: &Arc<Self>, channel: ChannelId, id: MessageId) {
        self.queue(channel, id, Heard::Deletion);
    }

    /// Whether every message that was received has been dealt with.
    pub fn is_idle(&self) -> bool {
        self.workers.is_idle()
    }

    fn receive_message(self: &Arc<Self>, message: Message, may_be_new: bool) {
        let is_alert =
            message.is_automatic() && watch::is_from_a_watched_author(&self.bot, &message);
        if !is_alert && !is_from_a_person(&message) {
            return;
        }
        let channel = message.channel_id;
        let id = message.id;
        let message = Box::new(message);
        self.queue(
            channel,
            id,
            Heard::Message {
                message,
                may_be_new,
            },
        );
    }

    fn queue(self: &Arc<Self>, channel: ChannelId, id: MessageId, heard: Heard) {
        self.push(channel, id, heard);
        let inbox = self.clone();
        self.workers
            .wake(channel, move |_| inbox.clone().drain(channel));
    }

    fn push(&self, channel: ChannelId, id: MessageId, heard: Heard) {
        let mut pending = self.pending.lock();
        let queue = pending.entry(channel).or_default();
        if let Some(earlier) = queue.remove(&id) {
            queue.insert(id, earlier.followed_by(heard));
        } else if queue.len() < MAX_PENDING {
            queue.insert(id, heard);
        } else {
            warn!("Channel {channel} is flooded, so message {id} is skipped.");
        }
    }

    fn pop(&self, channel: ChannelId) -> Option<(MessageId, Heard)> {
        let mut pending = self.pending.lock();
        let next = pending.get_mut(&channel)?.pop_first();
        if next.is_none() {
            pending.remove(&channel);
        }
        next
    }

    async fn drain(self: Arc<Self>, channel: ChannelId) {
        while let Some((id, heard)) = self.pop(channel) {
            if let Err(failure) = self.take_in(id, &heard).await {
                warn!("Message {id} in channel {channel} is skipped: {failure}.");
            }
        }
    }

    /// Outlasts an outage of any length.
    async fn take_in(&self, id: MessageId, heard: &Heard) -> Result<(), PlatformError> {
        loop {
            match self.consider(id, heard).await {
                Err(PlatformError::Temporary(_)) => tokio::time::sleep(RETRY_DELAY).await,
                result => return result,
            }
        }
    }

    async fn consider(&self, id: MessageId, heard: &Heard) -> Result<(), PlatformError> {
        let bot = &self.bot;
        let Heard::Message {
            message,
            may_be_new,
        } = heard
        else {
            return Ok(bot.engine.delete(id).await?);
        };
        if !may_be_new && !bot.engine.is_open(id).await? {
            return Ok(());
        }
        if message.is_automatic() {
            watch::consider(bot, message).await
        } else {
            intake::consider(bot, message).await
        }
    }
}

fn is_from_a_person(message: &Message) -> bool {
    message.kind == MessageKind::Spoken && !message.is_automatic()
}
