//! Fetches what was said while we were away. Discord replays nothing to a new session.
//!
//! One stored time marks how far everything has been dealt with. It moves only when nothing is
//! being fetched or taken in, so a crash at any point leads to a second look and never to a gap.

use std::{collections::HashSet, sync::Arc, time::Duration};

use jiff::Timestamp;
use parking_lot::Mutex;
use serenity::all as api;
use tracing::{debug, warn};

use super::{Bot, rest};
use crate::{
    domain::{
        identity::Place,
        ids::{ChannelId, GuildId, MessageId},
        platform::PlatformError,
    },
    store::{Store, StoreError},
    util::time,
};

const MAX_PAGES: usize = 50;
/// Discord does not list archived threads, so this many of those that we know are looked into.
const MAX_UNLISTED: usize = 50;

#[derive(Default)]
struct State {
    awaited_guilds: HashSet<api::GuildId>,
    fetches: usize,
    /// The newest message since the mark was last moved.
    heard: Option<api::MessageId>,
}

pub struct CatchUp(Mutex<State>);

impl CatchUp {
    /// A first start answers nothing old.
    pub async fn begin(store: &Store) -> Result<Self, StoreError> {
        store
            .write(|db| {
                db.caught_up_to()?
                    .map_or_else(|| db.set_caught_up_to(Timestamp::now()), |_| Ok(()))
            })
            .await?;
        Ok(Self(Mutex::default()))
    }

    pub fn heard(&self, message: api::MessageId) {
        let mut state = self.0.lock();
        state.heard = state.heard.max(Some(message));
    }

    /// Moves the mark, if it is safe to.
    pub async fn record(&self, bot: &Bot) {
        let heard = {
            let mut state = self.0.lock();
            let settled = state.awaited_guilds.is_empty()
                && state.fetches == 0
                && bot.inbox.workers.is_idle();
            state.heard.take_if(|_| settled)
        };
        let Some(mark) =
            heard.and_then(|id| rest::time_of(id).checked_add(Duration::from_millis(1)).ok())
        else {
            return;
        };
        let long_before = MessageId(
            rest::first_id_at(mark.checked_sub(Duration::from_hours(1)).unwrap_or(mark)).get(),
        );
        if let Err(error) = bot
            .engine
            .store
            .write(move |db| {
                db.set_caught_up_to(mark)
                    .and_then(|()| db.forget_seen_before(long_before))
            })
            .await
        {
            warn!("{error}");
        }
    }

    pub fn new_session(&self, bot: &Arc<Bot>, guilds: impl Iterator<Item = api::GuildId>) {
        self.0.lock().awaited_guilds = guilds.collect();
        self.fetch(bot, None, Vec::new());
    }

    pub fn guild(&self, bot: &Arc<Bot>, guild: &api::Guild) {
        let listed = guild
            .channels
            .values()
            .chain(&guild.threads)
            .map(|channel| (ChannelId(channel.id.get()), channel.last_message_id));
        // What was said before the bot joined was not said to it.
        let joined = Timestamp::from_second(guild.joined_at.unix_timestamp()).unwrap_or_default();
        self.fetch(
            bot,
            Some((GuildId(guild.id.get()), joined)),
            listed.collect(),
        );
        self.await_guild(guild.id, false);
    }

    /// While a guild is unavailable the mark stays put, since its messages are still to be fetched.
    pub fn await_guild(&self, guild: api::GuildId, unavailable: bool) {
        let awaited = &mut self.0.lock().awaited_guilds;
        let _ = if unavailable {
            awaited.insert(guild)
        } else {
            awaited.remove(&guild)
        };
    }

    /// Looks into a guild, or with None into the DMs.
    fn fetch(
        &self,
        bot: &Arc<Bot>,
        guild: Option<(GuildId, Timestamp)>,
        listed: Vec<(ChannelId, Option<api::MessageId>)>,
    ) {
        self.0.lock().fetches += 1;
        let (tasks, bot) = (&bot.tasks, bot.clone());
        tasks.spawn(async move {
            while let Err(failure) = fetch_all(&bot, guild, &listed).await {
                warn!("Missed messages could not be fetched yet: {failure}.");
                tokio::time::sleep(Duration::from_secs(30)).await;
            }
            bot.catch_up.0.lock().fetches -= 1;
        });
    }
}

async fn fetch_all(
    bot: &Arc<Bot>,
    guild: Option<(GuildId, Timestamp)>,
    listed: &[(ChannelId, Option<api::MessageId>)],
) -> Result<(), PlatformError> {
    let ((guild, joined), reach) = (guild.unzip(), bot.engine.config().gateway.catch_up);
    let (mark, known) = bot
        .engine
        .store
        .read(|db| Ok((db.caught_up_to()?, db.known_places()?)))
        .await?;
    let first = rest::first_id_at(time::ago(reach).max(mark.max(joined).unwrap_or_default()));
    let unlisted = known
        .iter()
        .filter(|place| place.guild == guild)
        .filter_map(Place::channel);
    let unlisted = unlisted
        .filter(|id| !listed.iter().any(|(other, _)| other == id))
        .take(if guild.is_some() {
            MAX_UNLISTED
        } else {
            usize::MAX
        });
    let active = listed
        .iter()
        .filter(|(_, last)| *last >= Some(first))
        .map(|(id, _)| *id);
    for channel in active
        .chain(unlisted)
        .filter(|_| !reach.is_zero())
        .collect::<Vec<_>>()
    {
        let receive = |mut message: api::Message| {
            // Fetched messages do not say where they are from.
            message.guild_id = guild.map(|guild| guild.0.into());
            bot.receive(message);
        };
        match rest::each_message(&bot.http, channel, first, MAX_PAGES, receive).await {
            Ok(true) => {}
            Ok(false) => {
                warn!(
                    "Channel {channel} has over {MAX_PAGES}00 missed messages. The newer ones are skipped."
                );
            }
            Err(refusal @ PlatformError::Refused(..)) => {
                debug!("No catching up in channel {channel}: {refusal}.")
            }
            Err(failure) => return Err(failure),
        }
    }
    Ok(())
}
