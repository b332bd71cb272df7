//! Conversations, commands, schedules and recovery: what the front ends share. They use it through
//! an [`EngineHandle`].
//!
//! A request is stored by [`intake`]. [`turns`] takes it to the agent's loop, and its answer into
//! the outbox.

mod access;
pub mod backup;
mod bookkeeping;
pub mod commands;
pub mod eval;
mod handle;
pub mod insight;
mod intake;
mod owner_actions;
pub mod probes;
pub mod records;
pub mod scheduler;
mod turns;
pub mod upkeep;

use std::{
    sync::{Arc, OnceLock},
    time::{Duration, Instant},
};

use parking_lot::RwLock;
use tokio::sync::{SetOnce, watch};
use tracing::error;

use self::turns::{active_turns::ActiveTurns, conversation_worker, progress::ProgressBoard};
use self::upkeep::{after_restore, reload};
pub use self::{
    access::{
        DecideError,
        passes::{Passes, SESSION_LASTS},
    },
    bookkeeping::{Bookkeeping, Undelivered},
    handle::EngineHandle,
    insight::metrics::Measurements,
    intake::{
        alerts::{Alert, AlertError},
        api_chat::{Chat, ChatEnd, ChatError, ChatMessage, ChatUpdate, ChatUpdates, Wanted},
        attachments::{Attachment, MAX_ATTACHMENT_BYTES},
        local::{Answer, MAX_PROMPT_BYTES, local_owner},
    },
    owner_actions::{Choice, OwnerAction},
    turns::progress::Progress,
};
pub use crate::store::{Logins, StoreError};
use crate::{
    agent::{AgentRegistry, Services},
    config::Config,
    domain::{identity::Address, ids::UserId},
    mcp::Servers,
    store::{Change, Store},
    util::{keyed_workers::KeyedWorkers, tasks::Tasks},
};

/// A stop must end even if the disk has stalled.
const LAST_WRITE_TIME: Duration = Duration::from_secs(6);

/// The state that the functions of this layer work on. Nothing of it is open to other layers.
pub struct Engine {
    services: Arc<Services>,
    store: Store,
    progress_board: Arc<ProgressBoard>,
    registry: RwLock<Arc<AgentRegistry>>,
    last_reload: RwLock<Option<reload::Attempt>>,
    servers: Servers,
    tasks: Tasks,
    workers: KeyedWorkers<Address>,
    active_turns: ActiveTurns,
    /// Who owns the Discord application, as this process's login has found.
    application_owners: OnceLock<Vec<UserId>>,
    /// Who owned it at the login before, which counts until there is a new one.
    earlier_application_owners: OnceLock<Vec<UserId>>,
    /// The latest failure to store a turn's work, which no stored notice could report.
    store_failure: watch::Sender<Option<StoreError>>,
    /// Set once Discord has been asked what became of the messages from before this process.
    messages_checked: SetOnce<()>,
    started: Instant,
}

impl Engine {
    /// Works only on what is submitted to it, until it becomes the bot.
    async fn start(config: Config) -> Result<Arc<Self>, StoreError> {
        let store = Store::open(&config.data_dir).await?;
        after_restore::reserve_conversation_ids(&store, &config.data_dir).await?;
        let servers = Servers::default();
        let tasks = Tasks::new();
        let registry = reload::build_registry(config, &servers);
        let services = Services::new(store.clone(), registry.config.clone(), tasks.clone());
        let engine = Arc::new(Self {
            services: Arc::new(services),
            store,
            progress_board: Arc::default(),
            registry: RwLock::new(registry),
            last_reload: RwLock::default(),
            servers,
            workers: KeyedWorkers::new(tasks.clone()),
            tasks,
            active_turns: ActiveTurns::default(),
            application_owners: OnceLock::new(),
            earlier_application_owners: OnceLock::new(),
            store_failure: watch::Sender::default(),
            messages_checked: SetOnce::new(),
            started: Instant::now(),
        });

        let progress_board = engine.progress_board.clone();
        let events = &engine.services.events;
        events.add(move |event| progress_board.apply(event));

        let weak_engine = Arc::downgrade(&engine);
        engine.store.changes.add(move |change| {
            if let Change::Work(address) = change
                && let Some(engine) = weak_engine.upgrade()
            {
                engine.wake(*address);
            }
        });
        Ok(engine)
    }

    fn registry(&self) -> Arc<AgentRegistry> {
        self.registry.read().clone()
    }

    fn config(&self) -> Arc<Config> {
        self.registry().config.clone()
    }

    /// Drops all work where it stands, to be resumed at the next start, and ends every server.
    async fn stop(&self) {
        self.tasks.stop().await;
        let interrupted = self.active_turns.take_all();
        let put_down = self.store.write_last(move |db| {
            for turn in interrupted {
                db.put_down(turn)?;
            }
            Ok(())
        });
        let put_down = tokio::time::timeout(LAST_WRITE_TIME, put_down);
        match tokio::join!(put_down, self.servers.stop()).0 {
            Ok(Ok(())) => {}
            Ok(Err(error)) => error!("{error}"),
            Err(_) => {
                error!("The data folder's disk is not answering. Check it before the next start.");
            }
        }
    }

    /// Like `stop`, for where nothing can be awaited.
    fn abandon(&self) {
        self.tasks.cancel();
    }

    /// Has the address's worker look for turns to take up.
    fn wake(self: &Arc<Self>, address: Address) {
        let engine = self.clone();
        self.workers.wake(address, move |wake_up| {
            conversation_worker::work(engine.clone(), address, wake_up)
        });
    }
}
