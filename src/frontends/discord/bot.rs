//! What the parts of the Discord front end share.

use std::sync::Arc;

use super::{
    connect::{identity::Identity, rest::Rest},
    directory::Directory,
    payload::User,
    send::sender::MessageSender,
};
use crate::{
    engine::{Bookkeeping, EngineHandle},
    util::tasks::Tasks,
};

/// A bot whose token Discord has accepted.
pub struct Bot {
    pub engine: EngineHandle,
    pub books: Bookkeeping,
    pub rest: Arc<Rest>,
    pub me: Identity,
    pub directory: Directory,
    pub sender: MessageSender,
    /// They end when the bot goes offline.
    pub tasks: Tasks,
}

impl Bot {
    pub fn new(engine: EngineHandle, rest: Rest, me: Identity) -> Self {
        let rest = Arc::new(rest);
        Self {
            directory: Directory::new(rest.clone(), me.id),
            sender: MessageSender::new(rest.clone(), engine.bookkeeping(), me.id),
            books: engine.bookkeeping(),
            tasks: Tasks::new(),
            engine,
            rest,
            me,
        }
    }

    pub fn is_me(&self, user: &User) -> bool {
        user.id == self.me.id
    }
}
