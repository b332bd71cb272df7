//! Fetches what was said while we were away. Discord replays nothing to a new session.
//!
//! One stored time marks how far everything has been dealt with. It moves only when nothing is
//! being fetched or taken in, so a crash at any point leads to a second look and never to a gap.

use std::{collections::HashSet, sync::Arc, time::Duration};

use jiff::Timestamp;
use parking_lot::Mutex;
use serenity::all as api;
use tracing::{debug, warn};

use super::{
    bot::Bot,
    inbox::Inbox,
    rest::{self, Pages},
    snowflake,
};
use crate::{
    domain::{
        identity::Place,
        ids::{ChannelId, GuildId, MessageId},
        platform::PlatformError,
    },
    store::StoreError,
    util::time,
};

const MAX_PAGES: usize = 50;
/// Discord does not list archived threads, so this many of those that we know are looked into.
const MAX_UNLISTED: usize = 50;
const RETRY_DELAY: Duration = Duration::from_secs(30);
/// How far behind the mark a message is still remembered as seen.
const SEEN_KEPT_FOR: Duration = Duration::from_hours(1);
/// The smallest step of time that an id can tell.
const ID_RESOLUTION: Duration = Duration::from_millis(1);

/// Puts missed messages in the inbox, and keeps the mark.
pub struct CatchUp {
    bot: Arc<Bot>,
    inbox: Arc<Inbox>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// Those whose messages are still to be fetched, once Discord says that they are available.
    awaited_guilds: HashSet<api::GuildId>,
    running_fetches: usize,
    /// The newest message since the mark was last moved.
    newest_heard: Option<api::MessageId>,
}

impl CatchUp {
    /// A first start answers nothing old.
    pub async fn begin(bot: Arc<Bot>, inbox: Arc<Inbox>) -> Result<Arc<Self>, StoreError> {
        let marked = bot.store().write(|db| {
            if db.caught_up_to()?.is_none() {
                db.set_caught_up_to(Timestamp::now())?;
            }
            Ok(())
        });
        marked.await?;
        Ok(Arc::new(Self {
            bot,
            inbox,
            state: Mutex::default(),
        }))
    }

    /// Notes a message that came over the gateway.
    pub fn heard(&self, message: api::MessageId) {
        let mut state = self.state.lock();
        state.newest_heard = state.newest_heard.max(Some(message));
    }

    /// Moves the mark past the newest message, if it is safe to.
    pub async fn move_mark(&self) {
        let Some(newest) = self.take_newest_if_settled() else {
            return;
        };
        let Ok(mark) = snowflake::time_of(newest).checked_add(ID_RESOLUTION) else {
            return;
        };
        let long_before = mark.checked_sub(SEEN_KEPT_FOR).unwrap_or(mark);
        let oldest_kept = MessageId(snowflake::first_id_at(long_before).get());
        let moved = self.bot.store().write(move |db| {
            db.set_caught_up_to(mark)?;
            db.forget_seen_before(oldest_kept)
        });
        if let Err(error) = moved.await {
            warn!("{error}");
        }
    }

    /// Looks into the DMs now, and awaits each guild.
    pub fn session_began(self: &Arc<Self>, guilds: &[api::UnavailableGuild]) {
        self.state.lock().awaited_guilds = guilds.iter().map(|guild| guild.id).collect();
        self.start_fetch(Area::Dms);
    }

    pub fn guild_arrived(self: &Arc<Self>, guild: &api::Guild) {
        // In this order, so that one or the other always holds the mark.
        self.start_fetch(Area::of(guild));
        self.state.lock().awaited_guilds.remove(&guild.id);
    }

    /// A guild that is only unavailable holds the mark until it is back.
    pub fn guild_went(&self, guild: &api::UnavailableGuild) {
        let mut state = self.state.lock();
        if guild.unavailable {
            state.awaited_guilds.insert(guild.id);
        } else {
            state.awaited_guilds.remove(&guild.id);
        }
    }

    fn take_newest_if_settled(&self) -> Option<api::MessageId> {
        let mut state = self.state.lock();
        let is_fetching = !state.awaited_guilds.is_empty() || state.running_fetches > 0;
        if is_fetching || !self.inbox.is_idle() {
            return None;
        }
        state.newest_heard.take()
    }

    fn start_fetch(self: &Arc<Self>, area: Area) {
        self.state.lock().running_fetches += 1;
        let catch_up = self.clone();
        self.bot.tasks.spawn(async move {
            while let Err(failure) = catch_up.fetch(&area).await {
                warn!("Missed messages could not be fetched yet: {failure}.");
                tokio::time::sleep(RETRY_DELAY).await;
            }
            catch_up.state.lock().running_fetches -= 1;
        });
    }

    async fn fetch(&self, area: &Area) -> Result<(), PlatformError> {
        let reach = self.bot.engine.config().gateway.catch_up;
        let store = self.bot.store();
        let (mark, known_places) = store
            .read(|db| Ok((db.caught_up_to()?, db.known_places()?)))
            .await?;
        if reach.is_zero() {
            return Ok(());
        }
        // What was said before the bot joined was not said to it.
        let earliest = mark.max(area.joined()).unwrap_or_default();
        let first = snowflake::first_id_at(time::ago(reach).max(earliest));

        for channel in area.channels(&known_places, first) {
            match self.fetch_channel(channel, area.guild(), first).await {
                Ok(()) => {}
                Err(refusal @ PlatformError::Refused(..)) => {
                    debug!("No catching up in channel {channel}: {refusal}.");
                }
                Err(failure) => return Err(failure),
            }
        }
        Ok(())
    }

    async fn fetch_channel(
        &self,
        channel: ChannelId,
        guild: Option<GuildId>,
        first: api::MessageId,
    ) -> Result<(), PlatformError> {
        let mut pages = Pages::new(&self.bot.http, channel, first, MAX_PAGES);
        while let Some(page) = pages.next().await? {
            for mut message in page {
                // Fetched messages do not say where they are from.
                message.guild_id = guild.map(|guild| guild.0.into());
                self.inbox.receive(message);
            }
        }
        if !pages.reached_the_end() {
            let fetched = MAX_PAGES * usize::from(rest::PAGE_SIZE);
            warn!(
                "Channel {channel} has over {fetched} missed messages. The newer ones are skipped."
            );
        }
        Ok(())
    }
}

/// What one fetch looks into.
enum Area {
    Dms,
    Guild {
        id: GuildId,
        joined: Timestamp,
        listed: Vec<ListedChannel>,
    },
}

/// A channel or an open thread, as Discord lists it with its guild.
struct ListedChannel {
    id: ChannelId,
    newest_message: Option<api::MessageId>,
}

impl Area {
    fn of(guild: &api::Guild) -> Self {
        let channels = guild.channels.values().chain(&guild.threads);
        let listed = channels.map(|channel| ListedChannel {
            id: ChannelId(channel.id.get()),
            newest_message: channel.last_message_id,
        });
        Self::Guild {
            id: GuildId(guild.id.get()),
            joined: Timestamp::from_second(guild.joined_at.unix_timestamp()).unwrap_or_default(),
            listed: listed.collect(),
        }
    }

    fn guild(&self) -> Option<GuildId> {
        match self {
            Self::Dms => None,
            Self::Guild { id, .. } => Some(*id),
        }
    }

    fn joined(&self) -> Option<Timestamp> {
        match self {
            Self::Dms => None,
            Self::Guild { joined, .. } => Some(*joined),
        }
    }

    /// The channels that may have messages from `first` on.
    fn channels(&self, known_places: &[Place], first: api::MessageId) -> Vec<ChannelId> {
        let known = known_places
            .iter()
            .filter(|place| place.guild == self.guild())
            .filter_map(Place::channel);
        let Self::Guild { listed, .. } = self else {
            return known.collect();
        };
        let active = listed
            .iter()
            .filter(|channel| channel.newest_message >= Some(first))
            .map(|channel| channel.id);
        let unlisted = known
            .filter(|id| listed.iter().all(|channel| channel.id != *id))
            .take(MAX_UNLISTED);
        active.chain(unlisted).collect()
    }
}
