//! `llamero run`

use std::{convert::Infallible, future::pending};

use anyhow::{Error, Result};
use tokio::signal::unix::{Signal, SignalKind, signal};
use tracing::{info, warn};

use super::{health, screen};
use crate::{
    config::Config,
    engine::{EngineHandle, upkeep::instance_lock::InstanceLock},
    frontends::{
        discord::{self, LoginError},
        http,
    },
};

pub async fn run(config: Config) -> Result<()> {
    let stop = super::stop_signal()?;
    let hang_up = signal(SignalKind::hangup())?;
    if config.gateway.uses_discord
        && let Err(why) = &config.gateway.token
    {
        return Err(LoginError::Setup(why.clone()).into());
    }
    let instance_lock = InstanceLock::claim(&config.data_dir, !config.gateway.uses_discord)
        .await
        .map_err(Error::msg)?;
    health::note_data_dir(&config);
    // Before any work is resumed, so that a taken port interrupts none.
    let server = match &config.http.listen {
        Some(address) => Some(http::Server::bind(address).await?),
        None => None,
    };
    let engine = EngineHandle::start(config).await?;
    let _downloads = screen::show_downloads(&engine);

    let ended = serve(&engine, &instance_lock, server, stop, hang_up).await;
    engine.stop().await;
    ended?;
    info!("Stopped.");
    Ok(())
}

async fn serve(
    engine: &EngineHandle,
    instance_lock: &InstanceLock,
    server: Option<http::Server>,
    stop: impl Future<Output = ()>,
    hang_up: Signal,
) -> Result<()> {
    engine.become_bot().await?;
    tokio::select! {
        // In this order, the bot is healthy before the first request is served.
        biased;
        ended = Box::pin(serve_gateway(engine, instance_lock, stop)) => ended?,
        never = serve_http(engine, server) => match never {},
        damage = engine.until_damaged() => return Err(damage.into()),
        () = reload_on(hang_up, engine) => {}
    }
    Ok(())
}

async fn serve_gateway(
    engine: &EngineHandle,
    instance_lock: &InstanceLock,
    stop: impl Future<Output = ()>,
) -> Result<(), LoginError> {
    let config = engine.config();
    if config.gateway.uses_discord {
        return discord::serve(engine, instance_lock, stop).await;
    }
    if config.http.listen.is_none() {
        warn!("Nobody can reach the bot: Discord is off, and `http.listen` is not set.");
    }
    if !config.jobs.is_empty() {
        warn!("The jobs in schedules/ do not run: they post to Discord, which is off.");
    }
    tokio::select! {
        never = instance_lock.keep_reporting_well() => match never {},
        () = stop => Ok(()),
    }
}

async fn serve_http(engine: &EngineHandle, server: Option<http::Server>) -> Infallible {
    match server {
        Some(server) => server.serve(engine).await,
        None => pending().await,
    }
}

async fn reload_on(mut hang_up: Signal, engine: &EngineHandle) {
    while hang_up.recv().await.is_some() {
        // It logs its own outcome.
        let _ = engine.reload().await;
    }
}
