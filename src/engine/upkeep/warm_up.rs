//! Gets the models ready before anyone asks.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use futures_util::future::join_all;
use tracing::{debug, info, warn};

use crate::{
    agent::{self, AgentRegistry, Outgoing, Recording, ToolAvailability, Toolset},
    config::{Agent, Model, ORCHESTRATOR},
    domain::ids::ConversationId,
    engine::Engine,
    model::{Abilities, Host, ModelError, QueueRequest, TokenBudget},
};

/// That of the files right in `agents/`.
const MAX_REVIEWED_DEPTH: usize = 2;
const RETRY_DELAY: Duration = Duration::from_secs(5);

/// Fetches missing models, reports on each agent's prompt, and at start warms the orchestrator's.
pub async fn prepare_models(engine: Arc<Engine>, at_start: bool) {
    let registry = engine.registry();
    let prepare = async |agent: &Arc<Agent>| {
        let window = get_ready(&engine, &registry, agent).await;
        // Those of a collection are reviewed when they first run, or they would fill the log.
        if agent.depth > MAX_REVIEWED_DEPTH {
            return;
        }
        // Only after the waiting, or every agent's list of skills would be in memory at once.
        let toolset = Toolset::as_it_stands(&registry, agent, ToolAvailability::ALL);
        agent::log_concerns(&registry, &toolset, window);
        if at_start && agent.name == ORCHESTRATOR {
            warm(&engine, &toolset, registry.config.outage_timeout).await;
        }
    };
    // The agents of a collection mostly share one model, and have no servers.
    let mut agents: Vec<_> = registry.config.agents().collect();
    agents.retain(|agent| {
        let has_its_own = agent.follows.is_none() || !agent.tools.servers.is_empty();
        agent.depth <= MAX_REVIEWED_DEPTH || has_its_own
    });
    join_all(agents.into_iter().map(prepare)).await;
}

/// Starts the agent's servers and fetches its model. Returns the window that it will have.
async fn get_ready(engine: &Engine, registry: &AgentRegistry, agent: &Agent) -> TokenBudget {
    let model = &agent.model;
    let host = engine.services.hosts.of(model);
    let servers = &registry.resources(agent).servers;
    let listings = join_all(servers.iter().map(|server| server.listing()));
    let (_, prepared) = tokio::join!(listings, host.prepare(model, || ()));
    let mut window = TokenBudget {
        estimator: host.estimator(model),
        tokens: model.window,
    };
    match prepared {
        Ok(abilities) => window.tokens = abilities.window(model),
        // Saying so once is enough.
        Err(ModelError::Down(_)) if agent.name != ORCHESTRATOR => {}
        Err(why) => warn!("{}: {why}", agent.name),
    }
    window
}

async fn warm(engine: &Engine, toolset: &Toolset, patience: Duration) {
    let model = &toolset.agent.model;
    let host = engine.services.hosts.of(model);
    let abilities = match when_up(&host, model, patience).await {
        Ok(abilities) if model.preload => abilities,
        _ => return,
    };
    let prompts = agent::warm_up_prompts(&engine.registry(), toolset, model, &abilities).await;
    let request = QueueRequest {
        conversation: ConversationId(0),
        background: true,
    };
    let _slot = host.enter(model, request, |_| ()).await;
    let pause = engine.services.store.read(|db| db.pause()).await;
    // Real work warms the model just as well, and this would push its prefix out of the cache.
    if host.has_served(model) || !matches!(pause, Ok(None)) {
        return;
    }
    let config = engine.config();
    for prompt in prompts {
        let outgoing = Outgoing {
            run: None,
            model,
            abilities: &abilities,
            prompt: &prompt,
            queued_for: Duration::ZERO,
        };
        let recording = Recording::begin(&engine.store, &config, outgoing);
        let result = host.chat(model, &abilities, &prompt, &mut |_| ()).await;
        recording.end(&result);
        if let Err(why) = result {
            return debug!("The warm-up failed: {why}");
        }
    }
    info!("The model {} is warm.", model.name);
}

/// Under Compose, Ollama may start after we do.
async fn when_up(host: &Host, model: &Model, patience: Duration) -> Result<Abilities, ModelError> {
    let began = Instant::now();
    loop {
        match host.prepare(model, || ()).await {
            Err(ModelError::Down(_)) if began.elapsed() < patience => {
                tokio::time::sleep(RETRY_DELAY).await;
            }
            result => return result,
        }
    }
}
