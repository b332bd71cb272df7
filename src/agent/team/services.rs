//! What the engine lends to every run.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use async_trait::async_trait;
use jiff::Timestamp;
use tokio::sync::SetOnce;

use super::counters::Counters;
use crate::{
    config::{Agent, Config},
    documents::Library,
    domain::{
        event::{Event, EventReporter},
        identity::{Place, Rank},
        ids::{ChannelId, RunId, UserId},
        platform::{ChannelMessage, Platform, PlatformError},
        request::Turn,
    },
    model::Hosts,
    store::Store,
    tools::{Context, ConversationFiles, documents::HostEmbedder},
    util::{listeners::Listeners, tasks::Tasks},
};

/// What outlives every turn and every reload.
pub struct Services {
    pub store: Store,
    pub hosts: Arc<Hosts>,
    pub library: Arc<Library>,
    pub events: Listeners<Event>,
    pub counters: Counters,
    /// Filled once the bot has logged in, and never at a terminal.
    pub platform: Arc<PlatformSlot>,
    is_bot: AtomicBool,
}

impl Services {
    pub fn new(store: Store, config: Arc<Config>, tasks: Tasks) -> Self {
        let hosts = Arc::<Hosts>::default();
        let embedder = HostEmbedder {
            hosts: hosts.clone(),
            store: store.clone(),
        };
        Self {
            store,
            hosts,
            library: Library::new(config, Arc::new(embedder), tasks),
            events: Listeners::default(),
            counters: Counters::default(),
            platform: Arc::default(),
            is_bot: AtomicBool::new(false),
        }
    }

    /// Whether this process is the bot, logged in or not, and not a command at a terminal.
    pub fn is_bot(&self) -> bool {
        self.is_bot.load(Ordering::SeqCst)
    }

    pub fn mark_as_bot(&self) {
        self.is_bot.store(true, Ordering::SeqCst);
    }

    /// What tools are given in the turn's own run.
    pub(in crate::agent) fn tool_context(
        &self,
        config: &Arc<Config>,
        turn: &Turn,
        agent: &Arc<Agent>,
        run: RunId,
    ) -> Context {
        let events = EventReporter {
            listeners: self.events.clone(),
            address: turn.request.place.address,
            turn: turn.id,
            run,
            parent: None,
        };
        let platform: Option<Arc<dyn Platform>> = if self.is_bot() {
            Some(self.platform.clone())
        } else {
            None
        };
        Context {
            config: config.clone(),
            store: self.store.clone(),
            library: self.library.clone(),
            turn: turn.clone(),
            agent: agent.clone(),
            handed_over: None,
            conversation_files: ConversationFiles::of(&config.data_dir, turn.conversation),
            platform,
            events,
        }
    }
}

/// Stands in for the platform, which exists only after a login. Every question waits until then.
#[derive(Default)]
pub struct PlatformSlot(SetOnce<Arc<dyn Platform>>);

impl PlatformSlot {
    /// The first platform stays.
    pub fn attach(&self, platform: Arc<dyn Platform>) {
        let _ = self.0.set(platform);
    }

    pub fn attached(&self) -> Option<&dyn Platform> {
        self.0.get().map(Arc::as_ref)
    }

    pub async fn wait(&self) -> &dyn Platform {
        self.0.wait().await.as_ref()
    }
}

#[async_trait]
impl Platform for PlatformSlot {
    async fn history(
        &self,
        place: &Place,
        since: Timestamp,
        limit: usize,
    ) -> Result<Vec<ChannelMessage>, PlatformError> {
        self.wait().await.history(place, since, limit).await
    }

    async fn rank(&self, user: UserId, place: &Place) -> Result<Option<Rank>, PlatformError> {
        self.wait().await.rank(user, place).await
    }

    async fn place_of_channel(&self, channel: ChannelId) -> Result<Place, PlatformError> {
        self.wait().await.place_of_channel(channel).await
    }

    async fn place_of_dm(&self, user: UserId) -> Result<Place, PlatformError> {
        self.wait().await.place_of_dm(user).await
    }
}
