//! A self-hosted Discord bot: an orchestrator on a local model, with subagents that have their own
//! models, context windows, MCP servers and skills.
//!
//! As a library it runs the same agents without Discord:
//!
//! ```no_run
//! use llamero::{AgentDefinition, Runtime, Settings};
//!
//! # async fn example() -> Result<(), Box<dyn std::error::Error>> {
//! let poet = AgentDefinition::new("poet", "Writes short verses.").reply_directly();
//! let runtime = Runtime::start(Settings::load("settings.yaml")?.with_agent(poet)?).await?;
//! runtime.on_event(|event| eprintln!("{:?}", event.kind));
//! println!("{}", runtime.ask("A verse about rain, please.").await?.text);
//! runtime.shutdown().await;
//! # Ok(())
//! # }
//! ```

// The modules, in rows. Each imports only from rows below its own, and a test holds them to it.
mod api;
mod cli;

mod discord;

mod runtime;

mod agent;

mod tools;

mod mcp;
mod model;
mod skills;
mod store;

mod config;

mod coerce;
mod event;
mod files;
mod identity;
mod ids;
mod lanes;
mod logging;
mod message;
mod names;
mod process;
mod secrets;
mod sync;
mod text;
mod time;

pub use api::{Error, Runtime, Settings};
#[doc(hidden)]
pub use cli::main;
pub use config::{AgentDefinition, SettingsError};
pub use event::{Event, EventKind};
pub use ids::{RunId, TurnId};
pub use message::Status;
pub use runtime::Answer;

/// The parsers that the targets in `fuzz/` exercise.
#[cfg(fuzzing)]
#[doc(hidden)]
pub mod parsers {
    pub use crate::{
        agent::repair::{Reading, ReplyParser},
        config::{Env, front_matter},
        discord::split,
        model::Lines,
    };
}

/// Property tests try the same cases on every run.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}
