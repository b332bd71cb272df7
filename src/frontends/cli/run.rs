//! `llamero run`

use anyhow::{Error, Result};
use tokio::signal::unix::{Signal, SignalKind, signal};
use tracing::info;

use super::screen;
use crate::{
    config::Config,
    engine::{EngineHandle, instance_lock::InstanceLock},
    frontends::discord::{self, LoginError},
};

pub async fn run(config: Config) -> Result<()> {
    let stop = super::stop_signal()?;
    let hang_up = signal(SignalKind::hangup())?;
    if let Err(why) = &config.gateway.token {
        return Err(LoginError::Setup(why.clone()).into());
    }
    let instance_lock = InstanceLock::claim(&config.data_dir)
        .await
        .map_err(Error::msg)?;
    let engine = EngineHandle::start(config).await?;
    let _downloads = screen::show_downloads(&engine);

    let served = serve(&engine, &instance_lock, stop, hang_up).await;
    engine.stop().await;
    served?;
    info!("Stopped.");
    Ok(())
}

async fn serve(
    engine: &EngineHandle,
    instance_lock: &InstanceLock,
    stop: impl Future<Output = ()>,
    hang_up: Signal,
) -> Result<()> {
    engine.become_bot().await?;
    tokio::select! {
        served = discord::serve(engine, instance_lock, stop) => served?,
        () = reload_on(hang_up, engine) => {}
    }
    Ok(())
}

async fn reload_on(mut hang_up: Signal, engine: &EngineHandle) {
    while hang_up.recv().await.is_some() {
        // It logs its own outcome.
        let _ = engine.reload().await;
    }
}
