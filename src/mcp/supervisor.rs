//! Starts one server, watches it, and starts it again with backoff.

use std::{
    sync::{Arc, Once},
    time::{Duration, Instant},
};

use rmcp::{Peer, RoleClient, ServiceError};
use serde_json::Value;
use tokio::sync::{Notify, watch};
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use tracing::{debug, info, warn};

use super::{
    connection::Connection,
    wire::{self, Listing, Output},
};
use crate::{
    config,
    util::{text, time},
};

const FIRST_WAIT: Duration = Duration::from_secs(1);
const MAX_BACKOFF: Duration = Duration::from_mins(5);

#[derive(Clone)]
enum Health {
    Starting,
    Up(Peer<RoleClient>),
    Down(String),
}

struct Shared {
    /// The tools stay while it is down, so that the prompt does not change.
    state: watch::Sender<(Health, Arc<Listing>)>,
    /// A call went wrong in a way that may mean that the server is stuck.
    suspect: Notify,
}

pub struct Server {
    pub settings: Arc<config::Server>,
    shared: Arc<Shared>,
    started: Once,
    tasks: TaskTracker,
    stop: CancellationToken,
}

impl Server {
    pub(super) fn new(
        settings: Arc<config::Server>,
        tasks: TaskTracker,
        stop: CancellationToken,
    ) -> Self {
        let shared = Arc::new(Shared {
            state: watch::Sender::new((Health::Starting, Arc::default())),
            suspect: Notify::new(),
        });
        Self {
            settings,
            shared,
            started: Once::new(),
            tasks,
            stop,
        }
    }

    pub fn start(&self) {
        self.started.call_once(|| {
            drop(self.tasks.spawn(supervise(
                self.settings.clone(),
                self.shared.clone(),
                self.stop.clone(),
            )));
        });
    }

    /// Its tools, once the first start has succeeded or failed.
    pub async fn listing(&self) -> Arc<Listing> {
        self.start();
        let mut state = self.shared.state.subscribe();
        let settled = state
            .wait_for(|(health, _)| !matches!(health, Health::Starting))
            .await;
        settled.map(|state| state.1.clone()).unwrap_or_default()
    }

    /// Why it is not running, if it has failed.
    pub fn failure(&self) -> Option<String> {
        match &self.shared.state.borrow().0 {
            Health::Down(why) => Some(why.clone()),
            Health::Starting | Health::Up(_) => None,
        }
    }

    /// Makes the call once. Errors are for the model to read.
    pub async fn call(&self, tool: &str, arguments: Value) -> Result<Output, String> {
        let config::Server { name, timeout, .. } = &*self.settings;
        let Health::Up(peer) = self.shared.state.borrow().0.clone() else {
            return Err(format!(
                "The server {name} is unavailable. Carry on without it, or tell the person."
            ));
        };
        let what_happened =
            match tokio::time::timeout(*timeout, wire::call(&peer, tool, arguments)).await {
                Ok(Ok(output)) => return Ok(output),
                Ok(Err(ServiceError::McpError(error))) => {
                    return Err(format!("The server refused the call: {}", error.message));
                }
                Ok(Err(error)) => {
                    warn!("A call to the MCP server {name} failed: {error}");
                    "became unavailable during the call".to_owned()
                }
                Err(_) => format!("timed out after {}", time::short(*timeout)),
            };
        self.shared.suspect.notify_one();
        Err(format!(
            "The server {name} {what_happened}. The call may or may not have run."
        ))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stop.cancel();
    }
}

async fn supervise(settings: Arc<config::Server>, shared: Arc<Shared>, stop: CancellationToken) {
    let config::Server { name, owner, .. } = &*settings;
    let (mut wait, mut last_complaint) = (FIRST_WAIT, String::new());
    while let Some(opened) = stop
        .run_until_cancelled(Box::pin(Connection::open(&settings)))
        .await
    {
        let why = match opened {
            Ok((mut connection, tools)) => {
                info!(
                    "The MCP server {name} of {owner} is up, with {}.",
                    text::plural(tools.len(), "tool")
                );
                let info = connection.peer().peer_info();
                let instructions = info
                    .and_then(|info| info.instructions.clone())
                    .unwrap_or_default();
                shared.state.send_replace((
                    Health::Up(connection.peer()),
                    Arc::new(Listing {
                        tools,
                        instructions,
                    }),
                ));
                let began = Instant::now();
                let why = stop
                    .run_until_cancelled(connection.failure(&shared.suspect))
                    .await;
                shared
                    .state
                    .send_modify(|state| state.0 = Health::Down(why.clone().unwrap_or_default()));
                connection.close().await;
                if began.elapsed() > Duration::from_mins(1) {
                    (wait, last_complaint) = (FIRST_WAIT, String::new());
                }
                let Some(why) = why else { break };
                why
            }
            Err(why) => why,
        };
        if why == last_complaint {
            debug!("The MCP server {name} of {owner} failed again.");
        } else {
            warn!("The MCP server {name} of {owner} is skipped until it can be restarted: {why}");
        }
        shared
            .state
            .send_modify(|state| state.0 = Health::Down(why.clone()));
        stop.run_until_cancelled(tokio::time::sleep(wait)).await;
        (wait, last_complaint) = ((wait * 2).min(MAX_BACKOFF), why);
    }
    shared
        .state
        .send_modify(|state| state.0 = Health::Down("it was stopped".to_owned()));
}
