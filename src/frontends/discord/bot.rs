//! What the parts of the Discord front end share.

use std::sync::Arc;

use serenity::{all as api, http::Http};

use super::{directory::Directory, identity::Identity, sender::MessageSender};
use crate::{engine::EngineHandle, store::Store, util::tasks::Tasks};

/// A bot whose token Discord has accepted.
pub struct Bot {
    pub engine: EngineHandle,
    pub http: Arc<Http>,
    pub me: Identity,
    pub directory: Directory,
    pub sender: MessageSender,
    /// They end when the bot goes offline.
    pub tasks: Tasks,
}

impl Bot {
    pub fn new(engine: EngineHandle, http: Http, me: Identity) -> Self {
        let http = Arc::new(http);
        let store = engine.bookkeeping_store().clone();
        Self {
            directory: Directory::new(http.clone(), me.id),
            sender: MessageSender::new(http.clone(), store, me.id),
            tasks: Tasks::new(),
            engine,
            http,
            me,
        }
    }

    pub fn store(&self) -> &Store {
        self.engine.bookkeeping_store()
    }

    pub fn is_me(&self, user: &api::User) -> bool {
        user.id.get() == self.me.id.0
    }
}
