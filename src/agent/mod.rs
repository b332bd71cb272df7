//! The one loop that runs the orchestrator and every subagent. It knows nothing of Discord or the terminal.

mod agent_run;
mod ask;
mod clock;
mod compact;
mod connection;
mod delegate;
mod examples;
mod gate;
mod journal;
mod moves;
mod opening;
mod prompt;
mod registry;
pub mod repair;
mod run;
mod toolset;

use std::sync::{Arc, OnceLock};

pub use self::{
    agent_run::AgentRun,
    registry::AgentRegistry,
    toolset::{ToolAvailability, Toolset},
};
use crate::{
    domain::event::Event,
    model::{Hosts, ModelError},
    store::{Store, StoreError},
    tools::Platform,
    util::listeners::Listeners,
};

/// What outlives every turn and every reload.
pub struct Services {
    pub store: Store,
    pub hosts: Hosts,
    pub events: Listeners<Event>,
    /// Set in the bot, which waits out a pause or an outage. The terminal fails at once.
    pub platform: OnceLock<Arc<dyn Platform>>,
}

/// What ends a run early. The text is for the person or the parent.
#[derive(Debug, thiserror::Error)]
pub enum RunError {
    #[error(transparent)]
    Model(#[from] ModelError),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error("{0}")]
    Other(String),
}
