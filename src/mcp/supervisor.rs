//! Starts one server, watches it, and starts it again with backoff.

use std::{
    future::pending,
    sync::Arc,
    time::{Duration, Instant},
};

use jiff::Timestamp;
use tokio::{
    sync::{Notify, watch},
    time::{sleep, timeout},
};
use tokio_util::sync::CancellationToken;
use tracing::{debug, info, warn};

use super::{
    connection::Connection, failure::Failure, listing::Listing, login::Login, session::Session,
};
use crate::{config, util::text};

const FIRST_WAIT: Duration = Duration::from_secs(1);
const MAX_WAIT: Duration = Duration::from_mins(5);
/// A server that stayed up for this long is forgiven its earlier failures.
const STEADY_AFTER: Duration = Duration::from_mins(1);
/// `llamero login` is another process, and leaves only a file.
const LOGIN_POLL: Duration = Duration::from_secs(1);

/// Whether a server can be called.
#[derive(Clone)]
pub enum Health {
    Starting,
    Up(Session),
    Down(Failure),
}

struct State {
    health: Health,
    /// The tools stay while it is down, so that the prompt does not change.
    listing: Arc<Listing>,
    /// Tells the login that it was started with from a newer one.
    logged_in_at: Option<Timestamp>,
    last_failure: Option<(Timestamp, String)>,
}

/// Keeps one server running, and knows how it is.
pub struct Supervisor {
    settings: Arc<config::Server>,
    login: Option<Login>,
    state: watch::Sender<State>,
    suspect: Notify,
    /// Cuts the wait before the next start short.
    retry: Notify,
    /// Ends a life that is going well.
    restart: Notify,
}

/// Why one life of the server ended.
enum Ending {
    Failed(Failure),
    /// The owner has logged in or out, or has asked for a restart.
    Renewed,
    Stopped,
}

impl Supervisor {
    pub fn new(settings: Arc<config::Server>, login: Option<Login>) -> Self {
        let state = State {
            health: Health::Starting,
            listing: Arc::default(),
            logged_in_at: None,
            last_failure: None,
        };
        Self {
            settings,
            login,
            state: watch::Sender::new(state),
            suspect: Notify::new(),
            retry: Notify::new(),
            restart: Notify::new(),
        }
    }

    pub fn health(&self) -> Health {
        self.state.borrow().health.clone()
    }

    /// Its health, once the first start with the latest login has succeeded or failed.
    pub async fn settled_health(&self) -> Health {
        let mut states = self.state.subscribe();
        let latest = self.latest_login().await;
        let noticed = states.wait_for(|state| state.logged_in_at == latest);
        let _ = timeout(2 * LOGIN_POLL, noticed).await;
        let _ = states
            .wait_for(|state| !matches!(state.health, Health::Starting))
            .await;
        self.health()
    }

    pub fn listing(&self) -> Arc<Listing> {
        self.state.borrow().listing.clone()
    }

    pub fn last_failure(&self) -> Option<(Timestamp, String)> {
        self.state.borrow().last_failure.clone()
    }

    pub fn note_failure(&self, why: String) {
        let failure = Some((Timestamp::now(), why));
        self.state.send_modify(|state| state.last_failure = failure);
    }

    pub fn set_listing(&self, listing: Listing) {
        let old = self.listing();
        for warning in &listing.dropped {
            if !old.dropped.contains(warning) {
                warn!("{warning}");
            }
        }
        let listing = Arc::new(listing);
        self.state.send_modify(|state| state.listing = listing);
    }

    /// Has the server checked, after a request went wrong in a way that may mean that it is stuck.
    pub fn check_soon(&self) {
        self.suspect.notify_one();
    }

    /// If it is down, callers wait for the start that follows.
    pub fn retry(&self) {
        if matches!(self.health(), Health::Down(_)) {
            self.set_health(Health::Starting);
            self.retry.notify_one();
        }
    }

    /// Callers wait for the start that follows.
    pub fn restart(&self) {
        if matches!(self.health(), Health::Up(_)) {
            self.set_health(Health::Starting);
            self.restart.notify_one();
        } else {
            self.retry();
        }
    }

    pub async fn run(self: Arc<Self>, stop: CancellationToken) {
        let config::Server { name, owner, .. } = &*self.settings;
        let mut wait = FIRST_WAIT;
        let mut last_complaint = String::new();
        loop {
            let mut uptime = Duration::ZERO;
            let ending = self.live_once(&stop, &mut uptime).await;
            if uptime > STEADY_AFTER || matches!(ending, Ending::Renewed) {
                wait = FIRST_WAIT;
                last_complaint.clear();
            }
            let failure = match ending {
                Ending::Failed(failure) => failure,
                Ending::Renewed => continue,
                Ending::Stopped => break,
            };
            let why = failure.why.clone();
            if why == last_complaint {
                debug!("The MCP server {name} of {owner} failed again.");
            } else {
                warn!(
                    "The MCP server {name} of {owner} is skipped until it can be restarted: {why}"
                );
            }
            last_complaint = why;
            self.set_health(Health::Down(failure));
            tokio::select! {
                () = stop.cancelled() => break,
                () = sleep(wait) => wait = (wait * 2).min(MAX_WAIT),
                () = self.retry.notified() => {
                    wait = FIRST_WAIT;
                    last_complaint.clear();
                }
                () = self.new_login() => {
                    wait = FIRST_WAIT;
                    last_complaint.clear();
                }
            }
        }
        self.set_health(Health::Down("it was stopped".into()));
        if let Some(login) = &self.login {
            login.finish_renewals().await;
        }
    }

    async fn live_once(&self, stop: &CancellationToken, uptime: &mut Duration) -> Ending {
        let settings = &*self.settings;
        self.notice_login().await;
        let opening = Connection::open(settings, self.login.as_ref());
        let (mut connection, listing) = match stop.run_until_cancelled(opening).await {
            Some(Ok(opened)) => opened,
            Some(Err(failure)) => return Ending::Failed(failure),
            None => return Ending::Stopped,
        };
        let config::Server { name, owner, .. } = settings;
        let tools = text::plural(listing.tools.len(), "tool");
        info!("The MCP server {name} of {owner} is up, with {tools}.");
        self.set_listing(listing);
        self.set_health(Health::Up(connection.session.clone()));

        let began = Instant::now();
        let ending = tokio::select! {
            () = stop.cancelled() => Ending::Stopped,
            // A session belongs to whoever opened it, and another login may see other tools.
            () = self.new_login() => Ending::Renewed,
            () = self.restart.notified() => Ending::Renewed,
            failure = connection.failure(settings, &self.suspect) => Ending::Failed(failure),
        };
        *uptime = began.elapsed();
        if let Ending::Failed(failure) = &ending {
            self.set_health(Health::Down(failure.clone()));
        }
        connection.close().await;
        ending
    }

    /// Returns once the owner has logged in or out.
    async fn new_login(&self) {
        if self.login.is_none() {
            return pending().await;
        }
        while !self.notice_login().await {
            sleep(LOGIN_POLL).await;
        }
    }

    /// Whether the login has changed. If so, callers wait for the start that follows.
    async fn notice_login(&self) -> bool {
        let latest = self.latest_login().await;
        let has_changed = self.state.borrow().logged_in_at != latest;
        if has_changed {
            self.state.send_modify(|state| {
                state.health = Health::Starting;
                state.logged_in_at = latest;
            });
        }
        has_changed
    }

    async fn latest_login(&self) -> Option<Timestamp> {
        self.login.as_ref()?.made_at().await
    }

    fn set_health(&self, health: Health) {
        if let Health::Down(failure) = &health {
            self.note_failure(failure.why.clone());
        }
        self.state.send_modify(|state| state.health = health);
    }
}
