//! Every model host met so far.

use std::{collections::HashMap, sync::Arc};

use parking_lot::Mutex;
use url::Url;

use super::host::{Download, Host};
use crate::{config::Model, util::listeners::Listeners};

/// Hands out hosts. They outlast a reload, so that one machine never has two queues.
#[derive(Default)]
pub struct Hosts {
    by_url: Mutex<HashMap<Url, Arc<Host>>>,
    /// Told of every model that any host fetches.
    pub downloads: Listeners<Download>,
}

impl Hosts {
    /// The host that serves this model.
    pub fn of(&self, model: &Model) -> Arc<Host> {
        let mut hosts = self.by_url.lock();
        let host = hosts
            .entry(model.base_url.clone())
            .or_insert_with(|| Arc::new(Host::new(self.downloads.clone())));
        host.clone()
    }

    /// Has the models' abilities looked up again.
    pub fn forget(&self) {
        for host in self.by_url.lock().values() {
            host.forget();
        }
    }
}
