//! Gets the models ready before anyone asks.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use futures_util::future::join_all;
use tracing::{debug, info, warn};

use super::Engine;
use crate::{
    agent::{AgentRegistry, ToolAvailability, Toolset},
    config::{Agent, Model},
    domain::{ids::ConversationId, message::Message},
    model::{Abilities, ModelError, QueueRequest, TokenBudget},
};

/// Fetches missing models, reports on each agent's prompt, and at start warms the orchestrator's.
pub async fn prepare_models(engine: Arc<Engine>, at_start: bool) {
    let registry = engine.registry();
    let prepare = async |agent: &Arc<Agent>| {
        let (model, host) = (&agent.model, engine.services.hosts.of(&agent.model));
        let (toolset, prepared) = tokio::join!(
            Toolset::gather(&registry, agent, ToolAvailability::DISCORD),
            host.prepare(model, || ())
        );
        let tokens = prepared
            .as_ref()
            .map_or(model.window, |abilities| abilities.window(model));
        registry.review(
            agent,
            &toolset,
            TokenBudget {
                estimator: host.estimator(model),
                tokens,
            },
        );
        if let Some(why) = prepared
            .as_ref()
            .err()
            .filter(|why| is_main(&registry, agent) || !matches!(why, ModelError::Down(_)))
        {
            warn!("{}: {why}", agent.name);
        }
        if at_start
            && is_main(&registry, agent)
            && let Ok(abilities) = when_up(&engine, model, registry.config.outage_timeout).await
            && model.preload
        {
            warm(&engine, model, abilities, &toolset).await;
        }
    };
    join_all(registry.config.agents().map(prepare)).await;
}

fn is_main(registry: &AgentRegistry, agent: &Arc<Agent>) -> bool {
    Arc::ptr_eq(agent, &registry.config.main)
}

/// Under Compose, Ollama may start after we do.
async fn when_up(
    engine: &Engine,
    model: &Model,
    patience: Duration,
) -> Result<Abilities, ModelError> {
    let began = Instant::now();
    loop {
        match engine.services.hosts.of(model).prepare(model, || ()).await {
            Err(ModelError::Down(_)) if began.elapsed() < patience => {
                tokio::time::sleep(Duration::from_secs(5)).await
            }
            result => return result,
        }
    }
}

async fn warm(engine: &Engine, model: &Model, abilities: Abilities, toolset: &Toolset) {
    let host = engine.services.hosts.of(model);
    let _slot = host
        .enter(
            model,
            QueueRequest {
                conversation: ConversationId(0),
                background: true,
            },
            |_| (),
        )
        .await;
    // Real work warms the model just as well, and this would push its prefix out of the cache.
    if host.has_served(model) || !matches!(engine.store.read(|db| db.pause()).await, Ok(None)) {
        return;
    }
    let mut prompt = toolset.fixed(abilities.tools);
    prompt.messages.push(Message::user("Hi"));
    match host
        .chat(model, abilities, &prompt, Some(1), &mut |_| ())
        .await
    {
        Ok(_) => info!("The model {} is warm.", model.name),
        Err(why) => debug!("The warm-up failed: {why}"),
    }
}
