//! Fetches what was said while we were away. Discord replays nothing to a new session.
//!
//! One stored time marks how far everything has been dealt with. It moves only when nothing is
//! being fetched or taken in, so a crash at any point leads to a second look and never to a gap.

use std::{collections::HashSet, sync::Arc, time::Duration};

use jiff::Timestamp;
use parking_lot::Mutex;
use tracing::{debug, warn};

use super::{history::Pages, inbox::Inbox};
use crate::{
    domain::{
        identity::Place,
        ids::{ChannelId, GuildId, MessageId},
        platform::PlatformError,
    },
    engine::StoreError,
    frontends::discord::{
        bot::Bot,
        connect::rest,
        payload::{Guild, Message},
        snowflake,
    },
    util::time,
};

const MAX_PAGES: usize = 50;
/// Discord does not list archived threads, so this many of those that we know are looked into.
const MAX_UNLISTED: usize = 50;
const RETRY_DELAY: Duration = Duration::from_secs(30);
/// How far behind the mark a message is still remembered as seen.
pub const SEEN_KEPT_FOR: Duration = Duration::from_hours(1);
/// The smallest step of time that an id can tell.
const ID_RESOLUTION: Duration = Duration::from_millis(1);
/// How long after a login new messages wait for the missed ones.
const MAX_HOLD: Duration = Duration::from_secs(5);

/// Puts missed messages in the inbox, and keeps the mark.
pub struct CatchUp {
    bot: Arc<Bot>,
    inbox: Arc<Inbox>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// Those whose messages are still to be fetched, once Discord says that they are available.
    awaited_guilds: HashSet<GuildId>,
    running_fetches: usize,
    /// The newest message since the mark was last moved.
    newest_heard: Option<MessageId>,
    /// New messages, which must not overtake the missed ones. None once they need not wait.
    held: Option<Vec<Message>>,
}

impl State {
    fn is_fetching(&self) -> bool {
        !self.awaited_guilds.is_empty() || self.running_fetches > 0
    }
}

impl CatchUp {
    /// A first start answers nothing old.
    pub async fn begin(bot: Arc<Bot>, inbox: Arc<Inbox>) -> Result<Arc<Self>, StoreError> {
        bot.books.begin_catching_up().await?;
        Ok(Arc::new(Self {
            bot,
            inbox,
            state: Mutex::default(),
        }))
    }

    /// Passes a message that came over the gateway on to the inbox.
    pub fn heard(&self, message: Message) {
        let mut state = self.state.lock();
        state.newest_heard = state.newest_heard.max(Some(message.id));
        match &mut state.held {
            Some(held) => held.push(message),
            None => self.inbox.receive(message),
        }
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
        let oldest_kept = snowflake::first_id_at(long_before);
        let moved = self.bot.books.set_caught_up(mark, newest, oldest_kept);
        if let Err(error) = moved.await {
            warn!("{error}");
        }
    }

    /// Looks into the DMs now, and awaits each guild.
    pub fn session_began(self: &Arc<Self>, guilds: &[GuildId]) {
        self.state.lock().awaited_guilds = guilds.iter().copied().collect();
        self.state.lock().held.get_or_insert_default();
        self.start_fetch(Area::Dms);
        let catch_up = self.clone();
        self.bot.tasks.spawn(async move {
            tokio::time::sleep(MAX_HOLD).await;
            catch_up.release_held();
        });
    }

    pub fn guild_arrived(self: &Arc<Self>, guild: &Guild) {
        // In this order, so that one or the other always holds the mark.
        self.start_fetch(Area::of(guild));
        self.stop_awaiting(guild.id);
    }

    /// A guild that is unavailable holds the mark until it is back.
    pub fn await_guild(&self, guild: GuildId) {
        self.state.lock().awaited_guilds.insert(guild);
    }

    pub fn stop_awaiting(&self, guild: GuildId) {
        self.state.lock().awaited_guilds.remove(&guild);
    }

    fn release_held(&self) {
        let held = self.state.lock().held.take();
        for message in held.unwrap_or_default() {
            self.inbox.receive(message);
        }
    }

    fn take_newest_if_settled(&self) -> Option<MessageId> {
        let mut state = self.state.lock();
        if state.is_fetching() || state.held.is_some() || !self.inbox.is_idle() {
            return None;
        }
        state.newest_heard.take()
    }

    fn start_fetch(self: &Arc<Self>, area: Area) {
        self.state.lock().running_fetches += 1;
        let catch_up = self.clone();
        self.bot.tasks.spawn(async move {
            let mut done = HashSet::new();
            while let Err(failure) = catch_up.fetch(&area, &mut done).await {
                warn!("Missed messages could not be fetched yet: {failure}.");
                tokio::time::sleep(RETRY_DELAY).await;
            }
            catch_up.state.lock().running_fetches -= 1;
            let is_fetching = catch_up.state.lock().is_fetching();
            if !is_fetching {
                catch_up.release_held();
            }
        });
    }

    /// Adds the channels that need no further look to `done`. One that fails holds up no other.
    async fn fetch(&self, area: &Area, done: &mut HashSet<ChannelId>) -> Result<(), PlatformError> {
        let reach = self.bot.engine.config().gateway.catch_up;
        let (mark, known_places) = self.bot.books.where_to_catch_up().await?;
        if reach.is_zero() {
            return Ok(());
        }
        // What was said before the bot joined was not said to it.
        let earliest = mark.max(area.joined()).unwrap_or_default();
        let first = snowflake::first_id_at(time::ago(reach).max(earliest));

        let mut outcome = Ok(());
        for channel in area.channels(&known_places, first) {
            if done.contains(&channel) {
                continue;
            }
            match self.fetch_channel(channel, area.guild(), first).await {
                Ok(()) => {}
                Err(refusal @ PlatformError::Refused(..)) => {
                    debug!("No catching up in channel {channel}: {refusal}.");
                }
                Err(failure) => {
                    outcome = Err(failure);
                    continue;
                }
            }
            done.insert(channel);
        }
        outcome
    }

    async fn fetch_channel(
        &self,
        channel: ChannelId,
        guild: Option<GuildId>,
        first: MessageId,
    ) -> Result<(), PlatformError> {
        let mut pages = Pages::new(&self.bot.rest, channel, first, MAX_PAGES);
        while let Some(page) = pages.next().await? {
            for mut message in page {
                // Fetched messages do not say where they are from.
                message.guild_id = guild;
                self.inbox.receive(message);
            }
        }
        if !pages.reached_the_end() {
            let fetched = MAX_PAGES * rest::PAGE_SIZE;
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
        joined: Option<Timestamp>,
        listed: Vec<ListedChannel>,
    },
}

/// A channel or an open thread, as Discord lists it with its guild.
struct ListedChannel {
    id: ChannelId,
    newest_message: Option<MessageId>,
}

impl Area {
    fn of(guild: &Guild) -> Self {
        let listed = guild.channels.iter().map(|channel| ListedChannel {
            id: channel.id,
            newest_message: channel.last_message_id,
        });
        Self::Guild {
            id: guild.id,
            joined: guild.joined,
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
            Self::Guild { joined, .. } => *joined,
        }
    }

    /// The channels that may have messages from `first` on.
    fn channels(&self, known_places: &[Place], first: MessageId) -> Vec<ChannelId> {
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
        let listed: HashSet<_> = listed.iter().map(|channel| channel.id).collect();
        let unlisted = known.filter(|id| !listed.contains(id)).take(MAX_UNLISTED);
        active.chain(unlisted).collect()
    }
}
