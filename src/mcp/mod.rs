//! MCP servers, kept running. A failure in one never goes further than a warning and a tool error.

mod connection;
mod schema;
mod stderr;
mod supervisor;
mod wire;

use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use tokio_util::{sync::CancellationToken, task::TaskTracker};

pub use self::{
    supervisor::Server,
    wire::{Listing, RemoteFile, RemoteTool},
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
    /// The server is not started until it is needed.
    pub fn get(&self, settings: &Arc<config::Server>) -> Arc<Server> {
        let mut live = self.live.lock();
        live.retain(|server| server.strong_count() > 0);
        live.iter()
            .filter_map(Weak::upgrade)
            .find(|server| server.settings == *settings)
            .unwrap_or_else(|| {
                let server = Arc::new(Server::new(
                    settings.clone(),
                    self.supervisors.clone(),
                    self.stop.child_token(),
                ));
                live.push(Arc::downgrade(&server));
                server
            })
    }

    /// Returns once every process is gone.
    pub async fn stop(&self) {
        self.stop.cancel();
        self.supervisors.close();
        self.supervisors.wait().await;
    }
}
