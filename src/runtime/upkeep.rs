//! What the bot does unasked: getting its models ready, and forgetting on time.

use std::{
    path::Path,
    sync::Arc,
    time::{Duration, Instant},
};

use futures_util::future::join_all;
use tracing::{debug, error, info, warn};

use super::Core;
use crate::{
    agent::{Outfit, Team, Venue},
    config::{Agent, Model},
    files,
    ids::ConversationId,
    message::Message,
    model::{Abilities, Claim, ModelError, Room},
    store::StoreError,
    text, time,
    tools::Shelf,
};

/// Fetches missing models, reports on each agent's prompt, and at start warms the orchestrator's.
pub async fn prepare_models(core: Arc<Core>, at_start: bool) {
    let team = core.team();
    let prepare = async |agent: &Arc<Agent>| {
        let (model, host) = (&agent.model, core.services.hosts.of(&agent.model));
        let (outfit, prepared) = tokio::join!(
            Outfit::gather(&team, agent, Venue::DISCORD),
            host.prepare(model, || ())
        );
        let tokens = prepared
            .as_ref()
            .map_or(model.window, |abilities| abilities.window(model));
        team.review(
            agent,
            &outfit,
            Room {
                meter: host.meter(model),
                tokens,
            },
        );
        if let Some(why) = prepared
            .as_ref()
            .err()
            .filter(|why| is_main(&team, agent) || !matches!(why, ModelError::Down(_)))
        {
            warn!("{}: {why}", agent.name);
        }
        if at_start
            && is_main(&team, agent)
            && let Ok(abilities) = when_up(&core, model, team.config.outage_timeout).await
            && model.preload
        {
            warm(&core, model, abilities, &outfit).await;
        }
    };
    join_all(team.config.agents().map(prepare)).await;
}

fn is_main(team: &Team, agent: &Arc<Agent>) -> bool {
    Arc::ptr_eq(agent, &team.config.main)
}

/// Under Compose, Ollama may start after we do.
async fn when_up(core: &Core, model: &Model, patience: Duration) -> Result<Abilities, ModelError> {
    let began = Instant::now();
    loop {
        match core.services.hosts.of(model).prepare(model, || ()).await {
            Err(ModelError::Down(_)) if began.elapsed() < patience => {
                tokio::time::sleep(Duration::from_secs(5)).await
            }
            result => return result,
        }
    }
}

async fn warm(core: &Core, model: &Model, abilities: Abilities, outfit: &Outfit) {
    let host = core.services.hosts.of(model);
    let _slot = host
        .enter(
            model,
            Claim {
                conversation: ConversationId(0),
                background: true,
            },
            |_| (),
        )
        .await;
    // Real work warms the model just as well, and this would push its prefix out of the cache.
    if host.has_served(model) || !matches!(core.store.read(|db| db.pause()).await, Ok(None)) {
        return;
    }
    let mut prompt = outfit.fixed(abilities.tools);
    prompt.messages.push(Message::user("Hi"));
    match host
        .chat(model, abilities, &prompt, Some(1), &mut |_| ())
        .await
    {
        Ok(_) => info!("The model {} is warm.", model.name),
        Err(why) => debug!("The warm-up failed: {why}"),
    }
}

pub async fn forget_old(core: Arc<Core>) {
    loop {
        if let Some(retention) = core.config().retention
            && let Err(failure) = prune(&core, retention).await
        {
            error!("{failure}");
        }
        tokio::time::sleep(Duration::from_hours(1)).await;
    }
}

async fn prune(core: &Core, retention: Duration) -> Result<(), StoreError> {
    let pruned = core
        .store
        .write(move |db| db.prune(time::ago(retention)))
        .await?;
    if pruned > 0 {
        core.store.read(|db| db.checkpoint()).await?;
        info!(
            "Forgot {} older than the retention time.",
            text::plural(pruned, "turn")
        );
    }
    let root = Shelf::root(&core.config().data_dir);
    let _ = tokio::task::spawn_blocking(move || {
        for shelf in files::entries(&root) {
            prune_shelf(&shelf, retention);
        }
    })
    .await;
    Ok(())
}

fn prune_shelf(shelf: &Path, retention: Duration) {
    let is_old = |file: &Path| {
        file.metadata()
            .and_then(|file| file.modified())
            .is_ok_and(|saved| saved.elapsed().is_ok_and(|age| age > retention))
    };
    for file in files::entries(shelf).iter().filter(|file| is_old(file)) {
        if let Err(error) = std::fs::remove_file(file) {
            warn!("{} could not be removed: {error}", file.display());
        }
    }
    // This fails while anything is left in it.
    let _ = std::fs::remove_dir(shelf);
}
