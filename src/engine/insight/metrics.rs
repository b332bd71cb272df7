//! The figures that a monitoring system asks for.

use std::time::Duration;

use itertools::Itertools;

use crate::{agent::Counts, engine::Engine, mcp::Condition, model::QueueLoad, store::StoreError};

/// The engine at one moment.
pub struct Measurements {
    pub counts: Counts,
    /// The turns that are running or waiting.
    pub open_turns: usize,
    /// Each model host's name and queue.
    pub queues: Vec<(String, QueueLoad)>,
    pub servers: Vec<ServerState>,
    pub is_paused: bool,
    pub uptime: Duration,
}

/// Whether one MCP server works.
pub struct ServerState {
    pub name: String,
    /// The agent that it belongs to.
    pub owner: String,
    pub is_up: bool,
}

pub async fn take(engine: &Engine) -> Result<Measurements, StoreError> {
    let store = &engine.store;
    let open_turns = store.read(|db| db.count_all_open()).await?;
    let pause = store.read(|db| db.pause()).await?;

    let registry = engine.registry();
    let models = registry.config.all_models().into_iter();
    let queues = models
        .unique_by(|model| &model.base_url)
        .map(|model| (model.host_name(), engine.services.hosts.of(model).load()));
    let servers = registry.servers().into_iter().map(|server| ServerState {
        name: server.settings.name.clone(),
        owner: server.settings.owner.clone(),
        is_up: matches!(server.condition(), Condition::Up),
    });
    Ok(Measurements {
        counts: engine.services.counters.counts(),
        open_turns,
        queues: queues.collect(),
        servers: servers.collect(),
        is_paused: pause.is_some(),
        uptime: engine.started.elapsed(),
    })
}
