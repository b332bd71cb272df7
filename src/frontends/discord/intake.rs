//! Decides whether a message is a request, and hands it to the runtime. Missed messages come this way too.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
    time::Duration,
};

use parking_lot::Mutex;
use serenity::all as api;
use tracing::{info, warn};

use super::{Bot, compose, directory::Channel, rest};
use crate::{
    domain::{
        ids::{ChannelId, MessageId, RoleId},
        platform::PlatformError,
        request::{Mode, Request},
    },
    util::{keyed_workers::KeyedWorkers, tasks::Tasks, text},
};

/// Messages wait here only for a lookup or a download. The runtime's own limit, with its notice, is far lower.
const MAX_PENDING: usize = 2000;
const MAX_TRIES: usize = 20;

/// Each channel's messages, taken one at a time in the order of their ids.
pub struct Inbox {
    pending: Mutex<HashMap<ChannelId, BTreeMap<api::MessageId, api::Message>>>,
    pub workers: KeyedWorkers<ChannelId>,
}

impl Inbox {
    pub fn new(tasks: Tasks) -> Self {
        Self {
            pending: Mutex::default(),
            workers: KeyedWorkers::new(tasks),
        }
    }

    fn take(&self, channel: ChannelId) -> Option<api::Message> {
        let mut pending = self.pending.lock();
        pending
            .get_mut(&channel)?
            .pop_first()
            .map(|(_, message)| message)
            .or_else(|| pending.remove(&channel).and(None))
    }
}

impl Bot {
    pub fn receive(self: &Arc<Self>, message: api::Message) {
        let spoken = matches!(
            message.kind,
            api::MessageType::Regular | api::MessageType::InlineReply
        );
        if message.author.bot || message.author.system || message.webhook_id.is_some() || !spoken {
            return;
        }
        let (bot, channel) = (self.clone(), ChannelId(message.channel_id.get()));
        match self.inbox.pending.lock().entry(channel).or_default() {
            pending if pending.len() < MAX_PENDING => drop(pending.insert(message.id, message)),
            _ => warn!(
                "Channel {channel} is flooded, so message {} is skipped.",
                message.id
            ),
        }
        self.inbox
            .workers
            .wake(channel, move |_| bot.clone().drain(channel));
    }

    async fn drain(self: Arc<Self>, channel: ChannelId) {
        while let Some(message) = self.inbox.take(channel) {
            let mut tries = 1..MAX_TRIES;
            while let Err(failure) = self.consider(channel, &message).await {
                if matches!(failure, PlatformError::Refused(..)) || tries.next().is_none() {
                    warn!(
                        "Message {} in channel {channel} is skipped: {failure}.",
                        message.id
                    );
                    break;
                }
                tokio::time::sleep(Duration::from_secs(15)).await;
            }
        }
    }

    async fn consider(&self, id: ChannelId, message: &api::Message) -> Result<(), PlatformError> {
        let (channel, message_id) = (
            self.directory
                .channel(id, message.guild_id.is_some())
                .await?,
            MessageId(message.id.get()),
        );
        let rules = self.engine.config().gateway.rules(&channel.place);
        let summoned = channel.place.is_dm() || self.is_addressed(message);
        if !(summoned || channel.ours || !rules.require_mention)
            || self
                .engine
                .store
                .read(move |db| db.was_seen(message_id))
                .await?
        {
            return Ok(());
        }
        let held_roles = message.member.as_ref().map(|member| &member.roles[..]);
        let Some(person) = self
            .person(&message.author, held_roles, &channel.place)
            .await?
        else {
            if summoned {
                let (name, user) = (compose::name(&message.author), message.author.id);
                info!(
                    "Ignored {name}, a stranger. To let them in, use /access add, or put {user} under \
                     gateway.allow.users."
                );
            }
            return Ok(self
                .engine
                .store
                .write(move |db| db.mark_seen(message_id).map(drop))
                .await?);
        };
        let (text, quotes_others) = self.compose(message, channel.place).await?;
        let request = Request::new(person, channel.place, Mode::Talk, text);
        let mut request = Request {
            agent: rules.agent,
            message: Some(message_id),
            at: rest::time_of(message.id),
            shared: request.shared || quotes_others,
            ..request
        };
        // Asked before anything is downloaded or opened, so that a flood costs neither. `submit` reports a failure.
        if matches!(self.engine.admit(request.clone()).await, Ok(None)) {
            return Ok(());
        }
        let attachments = compose::download(message).await;
        match (request.text.is_empty() && attachments.is_empty(), summoned) {
            (true, false) => return Ok(()),
            (true, true) => {
                "(No words, only a mention or a sticker.)".clone_into(&mut request.text)
            }
            (false, _) => {}
        }
        if rules.auto_thread && channel.takes_threads {
            request.place = self
                .open_thread(message, &request.text)
                .await?
                .unwrap_or(channel)
                .place;
        }
        if let Err(error) = self.engine.submit(request, attachments).await {
            tracing::error!("{error}");
            let sorry = "I could not store your message, so I will not answer it. The owner will find the reason in the log.";
            self.sender.say_unrecorded(id, sorry).await;
        }
        Ok(())
    }

    fn is_addressed(&self, message: &api::Message) -> bool {
        let is_me = |user: &api::User| user.id.get() == self.me.id.0;
        // People often pick the bot's role of the same name.
        let is_my_role = |role: &api::RoleId| {
            self.directory
                .role(RoleId(role.get()))
                .is_some_and(|(_, ours)| ours)
        };
        message.mentions.iter().any(is_me)
            || message.mention_roles.iter().any(is_my_role)
            || message
                .referenced_message
                .as_ref()
                .is_some_and(|parent| is_me(&parent.author))
    }

    /// None if the bot may not, and so answers in the channel.
    async fn open_thread(
        &self,
        message: &api::Message,
        text: &str,
    ) -> Result<Option<Channel>, PlatformError> {
        let title = text::clip(
            &text::one_line(&self.engine.config().secrets.mask(text)),
            48,
        );
        let body =
            serde_json::json!({"name": if title.is_empty() { "Conversation" } else { &title }});
        match rest::retrying(|| {
            self.http
                .create_thread_from_message(message.channel_id, message.id, &body, None)
        })
        .await
        {
            Ok(thread) => Ok(Some(self.directory.learn_channel(&thread))),
            // A thread has the id of the message that it starts from.
            Err(PlatformError::Refused(rest::THREAD_EXISTS, _)) => self
                .directory
                .channel(ChannelId(message.id.get()), true)
                .await
                .map(Some),
            Err(refusal @ PlatformError::Refused(..)) => {
                warn!(
                    "No thread could be opened in channel {}: {refusal}. Give the bot Create Public Threads.",
                    message.channel_id
                );
                Ok(None)
            }
            Err(failure) => Err(failure),
        }
    }
}
