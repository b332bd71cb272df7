//! Where messages wait for intake. Missed messages come this way too.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
    time::Duration,
};

use parking_lot::Mutex;
use tracing::warn;

use super::{
    bot::Bot,
    intake,
    payload::{Message, MessageKind},
    watch,
};
use crate::{
    domain::{
        ids::{ChannelId, MessageId},
        platform::PlatformError,
    },
    util::keyed_workers::KeyedWorkers,
};

/// Messages wait here only for a lookup or a download. The engine's own limit, with its notice, is
/// far lower.
const MAX_PENDING: usize = 2000;
const RETRY_DELAY: Duration = Duration::from_secs(15);

/// Each channel's messages, taken one at a time in the order of their ids.
pub struct Inbox {
    bot: Arc<Bot>,
    pending: Mutex<HashMap<ChannelId, BTreeMap<MessageId, Message>>>,
    workers: KeyedWorkers<ChannelId>,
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
        let is_alert =
            message.is_automatic() && watch::is_from_a_watched_author(&self.bot, &message);
        if !is_alert && !is_from_a_person(&message) {
            return;
        }
        let channel = message.channel_id;
        self.push(channel, message);
        let inbox = self.clone();
        self.workers
            .wake(channel, move |_| inbox.clone().drain(channel));
    }

    /// Whether every message that was received has been dealt with.
    pub fn is_idle(&self) -> bool {
        self.workers.is_idle()
    }

    fn push(&self, channel: ChannelId, message: Message) {
        let id = message.id;
        let mut pending = self.pending.lock();
        let queue = pending.entry(channel).or_default();
        if queue.len() < MAX_PENDING {
            queue.insert(id, message);
        } else {
            warn!("Channel {channel} is flooded, so message {id} is skipped.");
        }
    }

    fn pop(&self, channel: ChannelId) -> Option<Message> {
        let mut pending = self.pending.lock();
        let next = pending.get_mut(&channel)?.pop_first();
        if next.is_none() {
            pending.remove(&channel);
        }
        next.map(|(_, message)| message)
    }

    async fn drain(self: Arc<Self>, channel: ChannelId) {
        while let Some(message) = self.pop(channel) {
            if let Err(failure) = self.take_in(&message).await {
                let id = message.id;
                warn!("Message {id} in channel {channel} is skipped: {failure}.");
            }
        }
    }

    /// Outlasts an outage of any length.
    async fn take_in(&self, message: &Message) -> Result<(), PlatformError> {
        loop {
            match self.consider(message).await {
                Err(PlatformError::Temporary(_)) => tokio::time::sleep(RETRY_DELAY).await,
                result => return result,
            }
        }
    }

    async fn consider(&self, message: &Message) -> Result<(), PlatformError> {
        if message.is_automatic() {
            watch::consider(&self.bot, message).await
        } else {
            intake::consider(&self.bot, message).await
        }
    }
}

fn is_from_a_person(message: &Message) -> bool {
    message.kind == MessageKind::Spoken && !message.is_automatic()
}
