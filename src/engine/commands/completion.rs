//! Suggests values for a parameter that is being typed.

use std::time::Duration;

use super::{Engine, Kind};
use crate::domain::lesson;

/// Discord waits three seconds for completions.
const HOST_TIMEOUT: Duration = Duration::from_secs(2);

/// What a parameter could be, given what has been typed of it.
pub async fn completions(engine: &Engine, kind: Kind, typed: &str) -> Vec<String> {
    let mut names = match kind {
        Kind::Agent => agent_names(engine),
        Kind::Handler => [vec![lesson::CHAT.to_owned()], agent_names(engine)].concat(),
        Kind::Model => model_names(engine).await,
        Kind::Text | Kind::User | Kind::Role => Vec::new(),
    };
    let typed = typed.trim().to_lowercase();
    names.retain(|name| name.to_lowercase().contains(&typed));
    names
}

fn agent_names(engine: &Engine) -> Vec<String> {
    let config = engine.config();
    let subagents = config.subagents.iter();
    subagents.map(|agent| agent.name.clone()).collect()
}

async fn model_names(engine: &Engine) -> Vec<String> {
    let config = engine.config();
    let mut names: Vec<String> = config.models.aliases.keys().cloned().collect();

    let main = &config.models.main;
    let host = engine.services.hosts.of(main);
    if let Ok(Ok(installed)) = tokio::time::timeout(HOST_TIMEOUT, host.installed(main)).await {
        names.extend(installed);
    }
    names.push("default".to_owned());
    names
}
