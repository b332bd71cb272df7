//! What the engine lends to every run.

use std::sync::{Arc, OnceLock};

use crate::{
    config::{Agent, Config},
    domain::{
        event::{Event, EventReporter},
        ids::RunId,
        platform::Platform,
        request::Turn,
    },
    model::Hosts,
    store::Store,
    tools::{Context, ConversationFiles},
    util::listeners::Listeners,
};

/// What outlives every turn and every reload.
pub struct Services {
    pub store: Store,
    pub hosts: Hosts,
    pub events: Listeners<Event>,
    /// Set in the bot.
    pub platform: OnceLock<Arc<dyn Platform>>,
}

impl Services {
    /// Whether this process is the bot, and not a command at a terminal.
    pub fn is_bot(&self) -> bool {
        self.platform.get().is_some()
    }

    /// What tools are given in the turn's own run.
    pub(super) fn tool_context(
        &self,
        config: &Arc<Config>,
        turn: &Turn,
        agent: &Arc<Agent>,
        run: RunId,
    ) -> Context {
        let events = EventReporter {
            listeners: self.events.clone(),
            address: turn.request.place.address,
            turn: turn.id,
            run,
            parent: None,
        };
        Context {
            config: config.clone(),
            store: self.store.clone(),
            turn: turn.clone(),
            agent: agent.clone(),
            conversation_files: ConversationFiles::of(&config.data_dir, turn.conversation),
            platform: self.platform.get().cloned(),
            events,
        }
    }
}
