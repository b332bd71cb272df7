//! One server, as agents use it.

use std::{
    sync::{Arc, Once},
    time::Duration,
};

use async_trait::async_trait;
use jiff::Timestamp;
use serde_json::{Value, json};
use tokio::sync::{Mutex, MutexGuard};
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use tracing::warn;

use super::{
    failure::RequestError,
    listing::{Listing, RemoteTool},
    login::Login,
    output::Output,
    requester::{Nobody, Requester},
    resources,
    session::Session,
    supervisor::{Health, Supervisor},
};
use crate::{config, util::json};

/// How long a run waits for a changed list of tools, before it makes do with the old one.
const RELISTING_TIMEOUT: Duration = Duration::from_secs(10);

/// How a server is, for people.
#[derive(Clone, Copy, Debug)]
pub enum Condition {
    Starting,
    Up,
    Down,
}

/// An MCP server, which is stopped when this is dropped. Its errors are for the model to read.
pub struct Server {
    pub settings: Arc<config::Server>,
    supervisor: Arc<Supervisor>,
    /// Held through each call that changes something, since many servers do not lock. Waiters
    /// are served in the order that they came.
    changing: Mutex<()>,
    relisting: Mutex<()>,
    started: Once,
    tasks: TaskTracker,
    stop: CancellationToken,
}

impl Server {
    pub(super) fn new(
        settings: Arc<config::Server>,
        login: Option<Login>,
        tasks: TaskTracker,
        stop: CancellationToken,
    ) -> Self {
        Self {
            supervisor: Arc::new(Supervisor::new(settings.clone(), login)),
            settings,
            changing: Mutex::default(),
            relisting: Mutex::default(),
            started: Once::new(),
            tasks,
            stop,
        }
    }

    pub fn start(&self) {
        self.started.call_once(|| {
            let supervisor = self.supervisor.clone();
            self.tasks.spawn(supervisor.run(self.stop.clone()));
        });
    }

    /// What it offers now, once the first start has succeeded or failed.
    pub async fn listing(&self) -> Arc<Listing> {
        self.start();
        if let Health::Up(session) = self.supervisor.settled_health().await {
            self.list_again_if_due(&session).await;
        }
        self.supervisor.listing()
    }

    async fn list_again_if_due(&self, session: &Session) {
        let _only_one = self.relisting.lock().await;
        if !session.notices.take_tools_expired() {
            return;
        }
        // The list is still due if this fails, or if the run is stopped meanwhile.
        let mut unlisted = Unlisted(Some(session));
        let name = &self.settings.name;
        match Listing::fetch(session, &self.settings, RELISTING_TIMEOUT).await {
            Ok(listing) => {
                unlisted.0 = None;
                self.supervisor.set_listing(listing);
            }
            Err(error) => {
                warn!("The MCP server {name} keeps its old list of tools for now: it {error}.");
                self.supervisor.check_soon();
            }
        }
    }

    /// What it offered when it was last asked.
    pub fn known_listing(&self) -> Arc<Listing> {
        self.supervisor.listing()
    }

    pub fn condition(&self) -> Condition {
        match self.supervisor.health() {
            Health::Starting => Condition::Starting,
            Health::Up(_) => Condition::Up,
            Health::Down(_) => Condition::Down,
        }
    }

    /// When and why it last went down or lost a request, even if it is well again.
    pub fn last_failure(&self) -> Option<(Timestamp, String)> {
        self.supervisor.last_failure()
    }

    /// Why it is not running, if it has failed.
    pub fn failure(&self) -> Option<String> {
        match self.supervisor.health() {
            Health::Down(failure) => Some(failure.why),
            Health::Starting | Health::Up(_) => None,
        }
    }

    /// Makes the call once. Dropping the future cancels it.
    pub async fn call(
        &self,
        tool: &RemoteTool,
        arguments: &Value,
        requester: &dyn Requester,
    ) -> Result<Output, String> {
        let turn = if tool.read_only {
            None
        } else if let Ok(turn) = self.changing.try_lock() {
            Some(turn)
        } else {
            requester.show_progress("waiting for its turn");
            let turn = self.changing.lock().await;
            requester.show_progress("");
            Some(turn)
        };
        let params = json!({"name": tool.name, "arguments": arguments});
        let requester = InTurn {
            requester,
            turn: parking_lot::Mutex::new(turn),
        };
        let result = self.request("tools/call", params, &requester).await?;
        Ok(Output::of_tool(&result))
    }

    /// The texts of a prompt's messages.
    pub async fn prompt(&self, name: &str) -> Result<Output, String> {
        let result = self
            .request("prompts/get", json!({"name": name}), &Nobody)
            .await?;
        let messages = json::items(&result["messages"]).iter();
        Ok(Output::of_blocks(
            &messages.map(|it| it["content"].clone()).collect(),
        ))
    }

    /// Has it started again at once if it is down, since its cause may have been mended.
    pub fn retry(&self) {
        self.supervisor.retry();
    }

    /// Has it started again at once, even if it is up. Calls that are under way are lost.
    pub fn restart(&self) {
        self.supervisor.restart();
    }

    pub async fn list_resources(&self) -> Result<Output, String> {
        let session = self.session().await?;
        let listed = resources::list(&session, self.settings.timeout).await;
        listed.map_err(|error| self.report(&error))
    }

    pub async fn read_resource(
        &self,
        uri: &str,
        requester: &dyn Requester,
    ) -> Result<Output, String> {
        let params = json!({"uri": uri});
        let result = self.request("resources/read", params, requester).await?;
        Ok(Output::of_blocks(&result["contents"]))
    }

    async fn request(
        &self,
        method: &str,
        params: Value,
        requester: &dyn Requester,
    ) -> Result<Value, String> {
        let session = self.session().await?;
        let result = session.request(method, params, self.settings.timeout, requester);
        result.await.map_err(|error| self.report(&error))
    }

    async fn session(&self) -> Result<Session, String> {
        let name = &self.settings.name;
        match self.supervisor.settled_health().await {
            Health::Up(session) => Ok(session),
            // Other reasons may quote the server's stderr, which is for the owner alone.
            Health::Down(failure) if failure.denial.is_some() => Err(self.denied(&failure.why)),
            Health::Down(_) | Health::Starting => Err(format!(
                "The server {name} is unavailable. Carry on without it, or tell the person."
            )),
        }
    }

    fn denied(&self, why: &str) -> String {
        let name = &self.settings.name;
        format!("The server {name} is unavailable until an owner acts. Tell the person that {why}")
    }

    /// Tells the owner what they can do, and returns what to tell the model.
    fn report(&self, error: &RequestError) -> String {
        let name = &self.settings.name;
        let advice = match error {
            RequestError::Refused(_) => return format!("The server {error}"),
            RequestError::Denied(denial) => {
                let why = denial.explain(&self.settings);
                warn!("The MCP server {name} refused a call: {why}");
                self.supervisor.check_soon();
                return self.denied(&why);
            }
            RequestError::TimedOut(_) | RequestError::Overran(_) => {
                self.supervisor.check_soon();
                "The call was cancelled. Raise the server's `timeout` if it is only slow."
            }
            RequestError::Lost(_) => {
                self.supervisor.check_soon();
                "It is restarted if it no longer answers."
            }
            RequestError::Unreadable(_) => {
                self.supervisor.check_soon();
                "If this lasts, update the server or tell its makers."
            }
            RequestError::Unsupported(_) | RequestError::Endless => {
                "Leave that tool out of the agent's `tools`."
            }
        };
        warn!("The MCP server {name} {error}. {advice}");
        self.supervisor.note_failure(format!("it {error}"));
        format!("The server {name} {error}. The call may or may not have run.")
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stop.cancel();
    }
}

/// A requester whose call has its turn to change things, until the server asks them something.
struct InTurn<'a> {
    requester: &'a dyn Requester,
    turn: parking_lot::Mutex<Option<MutexGuard<'a, ()>>>,
}

#[async_trait]
impl Requester for InTurn<'_> {
    fn show_progress(&self, text: &str) {
        self.requester.show_progress(text);
    }

    async fn elicit(&self, question: &Value) -> Value {
        // A person may take long, and must not hold up the calls of others.
        self.turn.lock().take();
        self.requester.elicit(question).await
    }
}

/// Marks the tools of the session that it still holds as changed, when it is dropped.
struct Unlisted<'a>(Option<&'a Session>);

impl Drop for Unlisted<'_> {
    fn drop(&mut self) {
        if let Some(session) = self.0 {
            session.notices.tools_changed();
        }
    }
}
