//! `llamero run`

use anyhow::{Result, anyhow};
use tokio::signal::unix::{SignalKind, signal};
use tracing::info;

use super::screen;
use crate::{
    config::Config,
    engine::{Engine, instance_lock::InstanceLock},
    frontends::discord::{self, LoginError},
};

pub async fn run(config: Config) -> Result<()> {
    let (stop, mut hang_up) = (super::stop_signal()?, signal(SignalKind::hangup())?);
    config.gateway.token.clone().map_err(LoginError::Setup)?;
    let instance_lock = InstanceLock::claim(&config.data_dir)
        .await
        .map_err(|why| anyhow!(why))?;
    let engine = Engine::start(config).await?;
    screen::show_downloads(&engine);
    let reloads = async {
        while hang_up.recv().await.is_some() {
            // It logs its own outcome.
            let _ = engine.reload().await;
        }
    };
    let ended = tokio::select! {
        ended = discord::serve(&engine, &instance_lock, stop) => ended,
        () = reloads => Ok(()),
    };
    engine.stop().await;
    Ok(ended.inspect(|()| info!("Stopped."))?)
}
