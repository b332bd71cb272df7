//! The one loop that runs the orchestrator and every subagent. It knows nothing of Discord or the terminal.

mod agent_run;
mod ask;
mod clock;
mod compact;
mod connection;
mod delegate;
mod error;
mod examples;
mod gate;
mod journal;
mod moves;
mod opening;
mod prompt;
mod registry;
pub mod repair;
mod run;
mod services;
mod toolset;

pub use self::{
    agent_run::AgentRun,
    error::RunError,
    registry::AgentRegistry,
    services::Services,
    toolset::{ToolAvailability, Toolset},
};
