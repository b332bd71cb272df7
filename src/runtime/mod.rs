//! Conversations, commands, schedules and recovery: what Discord and the terminal share.

mod access;
pub mod commands;
pub mod eval;
mod intake;
mod lane;
mod local;
pub mod pause;
pub mod presence;
mod progress;
pub mod reports;
pub mod scheduler;
mod turn;
mod upkeep;

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, OnceLock, RwLock},
    time::Instant,
};

use tokio::sync::watch;
use tracing::{error, info, warn};

pub use self::{
    intake::{Attachment, LARGEST_ATTACHMENT},
    local::{Answer, LONGEST_PROMPT, local_owner},
    progress::{Board, Progress},
};
use crate::{
    agent::{Services, Team},
    config::{Config, SettingsError},
    event::Listeners,
    files,
    ids::{TurnId, UserId},
    lanes::{Lanes, Tasks},
    logging,
    mcp::Servers,
    model::Hosts,
    store::{Change, Store, StoreError},
    sync::{Locked, RwLocked},
    tools::{Platform, notes},
    who::Address,
};

pub struct Core {
    pub services: Arc<Services>,
    pub store: Store,
    pub board: Arc<Board>,
    team: RwLock<Arc<Team>>,
    servers: Servers,
    tasks: Tasks,
    lanes: Lanes<Address>,
    active: Mutex<HashMap<TurnId, turn::Active>>,
    /// The owners where the settings name none.
    pub application_owners: OnceLock<Vec<UserId>>,
    /// The latest failure to store a turn's work, which no stored notice could report.
    store_failure: watch::Sender<Option<StoreError>>,
    started: Instant,
}

impl Core {
    /// Works only on what is submitted to it, until `serve` is called.
    pub async fn start(config: Config) -> Result<Arc<Self>, StoreError> {
        let store = Store::open(&config.data_dir).await?;
        let (servers, tasks, board) =
            (Servers::default(), Tasks::new(), Arc::new(Board::default()));
        let services = Services {
            store: store.clone(),
            hosts: Hosts::default(),
            events: Listeners::default(),
            platform: OnceLock::new(),
        };
        let core = Arc::new(Self {
            team: RwLock::new(assemble(config, &servers)),
            services: Arc::new(services),
            store,
            board: board.clone(),
            servers,
            lanes: Lanes::new(tasks.clone()),
            tasks,
            active: Mutex::default(),
            application_owners: OnceLock::new(),
            store_failure: watch::Sender::default(),
            started: Instant::now(),
        });
        core.services.events.add(move |event| board.apply(event));
        let weak = Arc::downgrade(&core);
        core.store.changes.add(move |change| {
            if let (Change::Work(address), Some(core)) = (change, weak.upgrade()) {
                core.wake(*address);
            }
        });
        Ok(core)
    }

    /// Becomes the bot: resumes its unfinished turns, starts every server, and keeps the schedules.
    pub async fn serve(self: &Arc<Self>, platform: Arc<dyn Platform>) -> Result<(), StoreError> {
        let _ = self.services.platform.set(platform);
        let busy = self.store.read(|db| db.busy_addresses()).await?;
        // A terminal's turns belong to the process that has the terminal.
        busy.into_iter()
            .filter(|address| !matches!(address, Address::Terminal(_)))
            .for_each(|address| self.wake(address));
        self.prepare_team(true).await?;
        self.tasks.spawn(scheduler::keep(self.clone()));
        self.tasks.spawn(upkeep::forget_old(self.clone()));
        Ok(())
    }

    pub fn team(&self) -> Arc<Team> {
        self.team.reading().clone()
    }

    pub fn config(&self) -> Arc<Config> {
        self.team().config.clone()
    }

    /// Turns that are under way keep the settings that they began with, and so does everything after an error.
    pub async fn reload(self: &Arc<Self>) -> Result<Arc<Team>, SettingsError> {
        let (core, old) = (self.clone(), self.config());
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
            Ok(assemble(config, &core.servers))
        });
        let team = read
            .await
            .unwrap_or_else(|_| Ok(self.team()))
            .inspect_err(|problems| {
                error!("The reload failed, so the old settings stay.\n{problems}")
            })?;
        *self.team.writing() = team.clone();
        self.services.hosts.forget();
        let settled = async {
            let config = team.config.clone();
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
        Ok(team)
    }

    /// Drops all work where it stands, to be resumed at the next start, and ends every server.
    pub async fn stop(&self) {
        self.tasks.stop().await;
        let interrupted: Vec<TurnId> = self.active.locked().drain().map(|(turn, _)| turn).collect();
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
        self.team()
            .servers()
            .iter()
            .for_each(|server| server.start());
        scheduler::sync_files(&self.store, self.config(), jiff::Timestamp::now()).await?;
        self.tasks.spawn(scheduler::check_targets(self.clone()));
        self.tasks
            .spawn(upkeep::prepare_models(self.clone(), at_start));
        Ok(())
    }

    fn wake(self: &Arc<Self>, address: Address) {
        let core = self.clone();
        self.lanes
            .wake(address, move |bell| lane::work(core.clone(), address, bell));
    }
}

fn assemble(config: Config, servers: &Servers) -> Arc<Team> {
    logging::hide(&config.secrets);
    if let Err(error) = std::fs::create_dir_all(&config.workspace) {
        warn!("{}", files::unwritable(&config.workspace, &error));
    }
    let team = Team::new(config, servers);
    for warning in &team.warnings {
        warn!("{warning}");
    }
    Arc::new(team)
}
