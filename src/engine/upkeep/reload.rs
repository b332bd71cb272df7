//! Reads the settings again while the engine runs.

use std::{path::Path, sync::Arc};

use jiff::Timestamp;
use tokio::task::spawn_blocking;
use tracing::{error, info, warn};

use super::startup;
use crate::{
    agent::AgentRegistry,
    config::{Config, Problem, SettingsError},
    engine::{Engine, access::revocation},
    mcp::Servers,
    store::StoreError,
    tools::notes,
    util::{files, logging},
};

/// When the settings were read again, and why the old ones stayed, if they did.
#[derive(Clone)]
pub struct Attempt {
    pub at: Timestamp,
    pub failure: Option<SettingsError>,
}

/// Turns that are under way keep the settings that they began with, and so does everything after
/// an error.
pub async fn reload(engine: &Arc<Engine>) -> Result<Arc<AgentRegistry>, SettingsError> {
    let reader = engine.clone();
    let settings_file = engine.config().file.clone();
    let read = failing_on_panic(&settings_file, move || read_again(&reader)).await;
    *engine.last_reload.write() = Some(Attempt {
        at: Timestamp::now(),
        failure: read.as_ref().err().cloned(),
    });
    let registry = read.inspect_err(|problems| {
        error!("The reload failed, so the old settings stay.\n{problems}");
    })?;
    *engine.registry.write() = registry.clone();
    engine.services.hosts.forget();
    for server in registry.servers() {
        server.retry();
    }
    engine.services.library.set_config(registry.config.clone());

    match settle(engine, registry.config.clone()).await {
        Ok(()) => info!("The settings were reloaded."),
        Err(error) => error!("{error}"),
    }
    Ok(registry)
}

/// A panic counts as a problem with the settings file, since something in there has led to it.
async fn failing_on_panic<T: Send + 'static>(
    settings_file: &Path,
    read: impl FnOnce() -> Result<T, SettingsError> + Send + 'static,
) -> Result<T, SettingsError> {
    spawn_blocking(read).await.unwrap_or_else(|_panic| {
        let message = "reading it hit a bug, which the log shows. Take back the latest change.";
        Err(SettingsError(vec![Problem::error(settings_file, message)]))
    })
}

/// Readies the log and the workspace for these settings, and logs their warnings.
pub fn build_registry(config: Config, servers: &Servers) -> Arc<AgentRegistry> {
    logging::hide(&config.secrets);
    if let Err(error) = std::fs::create_dir_all(&config.workspace) {
        warn!("{}", files::unwritable(&config.workspace, &error));
    }
    let registry = AgentRegistry::new(config, servers);
    for warning in &registry.warnings {
        warn!("{warning}");
    }
    Arc::new(registry)
}

fn read_again(engine: &Engine) -> Result<Arc<AgentRegistry>, SettingsError> {
    let old = engine.config();
    let mut new = Config::load(&old.file, old.from_rust.clone())?;
    let needs_restart = new.data_dir != old.data_dir
        || new.http.listen != old.http.listen
        || new.gateway.uses_discord != old.gateway.uses_discord
        || new.gateway.token != old.gateway.token
        || new.gateway.api_url != old.gateway.api_url;
    if needs_restart {
        warn!(
            "A new `runtime.data_dir`, `http.listen`, `gateway.provider`, `gateway.token` or \
             `gateway.api_url` takes effect at the next start."
        );
    }
    new.sealed.push(old.data_dir.clone());
    new.data_dir.clone_from(&old.data_dir);
    new.http.listen.clone_from(&old.http.listen);
    new.gateway.uses_discord = old.gateway.uses_discord;
    new.secrets.extend(&old.secrets);
    Ok(build_registry(new, &engine.servers))
}

/// Brings what is stored and what is running into line with the files.
async fn settle(engine: &Arc<Engine>, config: Arc<Config>) -> Result<(), StoreError> {
    let current_notes = spawn_blocking(move || notes::everywhere(&config))
        .await
        .unwrap_or_default();
    engine
        .store
        .write(move |db| db.drop_notes(None, &current_notes))
        .await?;
    if engine.services.is_bot() {
        revocation::after_reload(engine).await?;
        startup::follow_settings(engine, false).await?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_panic_fails_the_reload() {
        let read = failing_on_panic::<()>(Path::new("settings.yaml"), || panic!("a bug"));
        let told = read.await.unwrap_err().to_string();
        assert!(
            told.contains("settings.yaml: reading it hit a bug"),
            "{told}"
        );
    }
}
