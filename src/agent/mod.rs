//! The one loop that runs the orchestrator and every subagent. It knows nothing of Discord or the terminal.

mod ask;
mod clock;
mod compact;
mod delegate;
mod examples;
mod frame;
mod gate;
mod journal;
mod link;
mod moves;
mod opening;
mod outfit;
mod prompt;
mod run;
pub mod slips;
mod team;

use std::sync::{Arc, OnceLock};

pub use self::{
    frame::Frame,
    outfit::{Outfit, Venue},
    team::Team,
};
use crate::{
    event::{Event, Listeners},
    model::{Hosts, ModelError},
    store::{Store, StoreError},
    tools::Platform,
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
pub enum Fault {
    #[error(transparent)]
    Model(#[from] ModelError),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error("{0}")]
    Other(String),
}
