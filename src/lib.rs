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

// The layers, from the top down. Each imports only from those below it, and a test checks that.
mod frontends;

mod engine;

mod agent;

mod tools;

mod documents;
mod mcp;
mod model;
mod skills;
mod store;
mod when;

mod config;

mod domain;

mod util;

pub use config::{AgentDefinition, SettingsError};
pub use domain::{
    event::{Event, EventKind},
    ids::{RunId, TurnId},
    run::Status,
    step::CallOutcome,
};
pub use engine::Answer;
pub use frontends::api::{Error, Runtime, Settings};
#[doc(hidden)]
pub use frontends::cli::main;

/// The parsers that the targets in `fuzz/` exercise.
#[cfg(fuzzing)]
#[doc(hidden)]
pub mod parsers {
    pub use crate::{
        agent::repair::{Reading, ReplyParser},
        config::{Env, front_matter},
        frontends::discord::split,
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
