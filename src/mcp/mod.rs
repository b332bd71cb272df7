//! MCP servers, kept running. A failure in one never goes further than a warning and a tool error.

mod connection;
mod failure;
mod handshake;
mod http;
mod listing;
pub mod login;
mod mend;
mod output;
mod process;
mod requester;
mod resources;
mod schema;
mod server;
mod session;
mod stderr;
mod supervisor;

use std::{
    path::Path,
    sync::{Arc, Weak},
};

use parking_lot::Mutex;
use tokio_util::{sync::CancellationToken, task::TaskTracker};

pub use self::{
    listing::{Listing, RemoteTool},
    output::{Output, RemoteFile},
    requester::{Nobody, Requester, declined},
    server::{Condition, Server},
};
use crate::config;

/// Hands out servers. One lives for as long as someone holds it, so a reload stops exactly
/// those that neither the new settings nor a running turn need.
#[derive(Default)]
pub struct Servers {
    live: Mutex<Vec<Weak<Server>>>,
    supervisors: TaskTracker,
    stop: CancellationToken,
}

impl Servers {
    /// The server is not started until it is needed. Its login, if any, lies in `data_dir`.
    pub fn get(&self, settings: &Arc<config::Server>, data_dir: &Path) -> Arc<Server> {
        let mut live = self.live.lock();
        live.retain(|server| server.strong_count() > 0);
        let known = live
            .iter()
            .filter_map(Weak::upgrade)
            .find(|server| server.settings == *settings);
        if let Some(server) = known {
            return server;
        }
        let server = Arc::new(Server::new(
            settings.clone(),
            login::Login::of(settings, data_dir),
            self.supervisors.clone(),
            self.stop.child_token(),
        ));
        live.push(Arc::downgrade(&server));
        server
    }

    /// Returns once every process is gone.
    pub async fn stop(&self) {
        self.stop.cancel();
        self.supervisors.close();
        self.supervisors.wait().await;
    }
}
