//! Conversations, commands, schedules and recovery: what Discord and the terminal share.

mod access;
pub mod commands;
mod conversation_worker;
pub mod eval;
mod handle;
pub mod instance_lock;
mod intake;
mod local;
pub mod pause;
pub mod probes;
mod progress;
pub mod reports;
mod retention;
pub mod scheduler;
mod turn;
mod warm_up;

use std::{
    collections::HashMap,
    sync::{Arc, OnceLock},
    time::Instant,
};

use parking_lot::{Mutex, RwLock};
use tokio::sync::watch;
use tracing::{error, info, warn};

pub use self::{
    access::DecideError,
    handle::EngineHandle,
    intake::{Attachment, MAX_ATTACHMENT_BYTES},
    local::{Answer, MAX_PROMPT_BYTES, local_owner},
    progress::{Progress, ProgressBoard},
};
use crate::{
    agent::{AgentRegistry, Services},
    config::{Config, SettingsError},
    domain::{
        identity::Address,
        ids::{TurnId, UserId},
        platform::Platform,
    },
    mcp::Servers,
    model::Hosts,
    store::{Change, Store, StoreError},
    tools::notes,
    util::{files, keyed_workers::KeyedWorkers, listeners::Listeners, logging, tasks::Tasks},
};

pub struct Engine {
    pub services: Arc<Services>,
    pub store: Store,
    pub progress_board: Arc<ProgressBoard>,
    registry: RwLock<Arc<AgentRegistry>>,
    servers: Servers,
    tasks: Tasks,
    workers: KeyedWorkers<Address>,
    active: Mutex<HashMap<TurnId, turn::Active>>,
    /// The owners where the settings name none.
    pub application_owners: OnceLock<Vec<UserId>>,
    /// The latest failure to store a turn's work, which no stored notice could report.
    store_failure: watch::Sender<Option<StoreError>>,
    started: Instant,
}

impl Engine {
    /// Works only on what is submitted to it, until `serve` is called.
    pub async fn start(config: Config) -> Result<Arc<Self>, StoreError> {
        let store = Store::open(&config.data_dir).await?;
        let (servers, tasks, progress_board) = (
            Servers::default(),
            Tasks::new(),
            Arc::new(ProgressBoard::default()),
        );
        let services = Services {
            store: store.clone(),
            hosts: Hosts::default(),
            events: Listeners::default(),
            platform: OnceLock::new(),
        };
        let engine = Arc::new(Self {
            registry: RwLock::new(assemble(config, &servers)),
            services: Arc::new(services),
            store,
            progress_board: progress_board.clone(),
            servers,
            workers: KeyedWorkers::new(tasks.clone()),
            tasks,
            active: Mutex::default(),
            application_owners: OnceLock::new(),
            store_failure: watch::Sender::default(),
            started: Instant::now(),
        });
        engine
            .services
            .events
            .add(move |event| progress_board.apply(event));
        let weak = Arc::downgrade(&engine);
        engine.store.changes.add(move |change| {
            if let (Change::Work(address), Some(engine)) = (change, weak.upgrade()) {
                engine.wake(*address);
            }
        });
        Ok(engine)
    }

    /// Becomes the bot: resumes its unfinished turns, starts every server, and keeps the schedules.
    pub async fn serve(self: &Arc<Self>, platform: Arc<dyn Platform>) -> Result<(), StoreError> {
        let _ = self.services.platform.set(platform);
        self.become_bot().await
    }

    async fn become_bot(self: &Arc<Self>) -> Result<(), StoreError> {
        let busy = self.store.read(|db| db.busy_addresses()).await?;
        // A terminal's turns belong to the process that has the terminal.
        busy.into_iter()
            .filter(|address| address.front_end().is_resumed_by_bot())
            .for_each(|address| self.wake(address));
        self.prepare_team(true).await?;
        self.tasks.spawn(scheduler::keep(self.clone()));
        self.tasks.spawn(retention::forget_old(self.clone()));
        Ok(())
    }

    pub fn registry(&self) -> Arc<AgentRegistry> {
        self.registry.read().clone()
    }

    pub fn config(&self) -> Arc<Config> {
        self.registry().config.clone()
    }

    /// Turns that are under way keep the settings that they began with, and so does everything after an error.
    pub async fn reload(self: &Arc<Self>) -> Result<Arc<AgentRegistry>, SettingsError> {
        let (engine, old) = (self.clone(), self.config());
        let read = tokio::task::spawn_blocking(move || {
            let mut config = Config::load(&old.file, old.from_rust.clone())?;
            if (
                &config.data_dir,
                &config.gateway.token,
                &config.gateway.api_url,
            ) != (&old.data_dir, &old.gateway.token, &old.gateway.api_url)
            {
                warn!(
                    "A new `runtime.data_dir`, `gateway.token` or `gateway.api_url` takes effect at the next start."
                );
            }
            config.sealed.push(old.data_dir.clone());
            config.data_dir.clone_from(&old.data_dir);
            config.secrets.extend(&old.secrets);
            Ok(assemble(config, &engine.servers))
        });
        let registry = read
            .await
            .unwrap_or_else(|_| Ok(self.registry()))
            .inspect_err(|problems| {
                error!("The reload failed, so the old settings stay.\n{problems}")
            })?;
        *self.registry.write() = registry.clone();
        self.services.hosts.forget();
        let settled = async {
            let config = registry.config.clone();
            let current = tokio::task::spawn_blocking(move || notes::everywhere(&config))
                .await
                .unwrap_or_default();
            self.store
                .write(move |db| db.drop_notes(None, &current))
                .await?;
            if self.services.platform.get().is_some() {
                self.prepare_team(false).await
            } else {
                Ok(())
            }
        };
        match settled.await {
            Ok(()) => info!("The settings were reloaded."),
            Err(error) => error!("{error}"),
        }
        Ok(registry)
    }

    /// Drops all work where it stands, to be resumed at the next start, and ends every server.
    pub async fn stop(&self) {
        self.tasks.stop().await;
        let interrupted: Vec<TurnId> = self.active.lock().drain().map(|(turn, _)| turn).collect();
        let put_down = self.store.write_durably(move |db| {
            interrupted
                .into_iter()
                .try_for_each(|turn| db.put_down(turn))
        });
        if let (Err(error), ()) = tokio::join!(put_down, self.servers.stop()) {
            error!("{error}");
        }
    }

    /// Like `stop`, for where nothing can be awaited.
    pub fn abandon(&self) {
        self.tasks.cancel();
    }

    async fn prepare_team(self: &Arc<Self>, at_start: bool) -> Result<(), StoreError> {
        self.registry()
            .servers()
            .iter()
            .for_each(|server| server.start());
        scheduler::sync_files(&self.store, self.config(), jiff::Timestamp::now()).await?;
        self.tasks.spawn(scheduler::check_targets(self.clone()));
        self.tasks
            .spawn(warm_up::prepare_models(self.clone(), at_start));
        Ok(())
    }

    fn wake(self: &Arc<Self>, address: Address) {
        let engine = self.clone();
        self.workers.wake(address, move |wake_up| {
            conversation_worker::work(engine.clone(), address, wake_up)
        });
    }
}

fn assemble(config: Config, servers: &Servers) -> Arc<AgentRegistry> {
    logging::hide(&config.secrets);
    if let Err(error) = std::fs::create_dir_all(&config.workspace) {
        warn!("{}", files::unwritable(&config.workspace, &error));
    }
    let registry = AgentRegistry::new(config, servers);
    for warning in &registry.warnings {
        warn!("{warning}");
    }
    Arc::new(registry)
}
