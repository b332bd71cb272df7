//! `llamero run`

use anyhow::{Result, anyhow};
use tokio::signal::unix::{SignalKind, signal};
use tracing::info;

use super::screen;
use crate::{
    config::Config,
    discord::{self, LoginError},
    runtime::{Core, presence::Presence},
};

pub async fn run(config: Config) -> Result<()> {
    let (stop, mut hang_up) = (super::stop_signal()?, signal(SignalKind::hangup())?);
    config.gateway.token.clone().map_err(LoginError::Setup)?;
    let presence = Presence::claim(&config.data_dir)
        .await
        .map_err(|why| anyhow!(why))?;
    let core = Core::start(config).await?;
    screen::show_downloads(&core);
    let reloads = async {
        while hang_up.recv().await.is_some() {
            // It logs its own outcome.
            let _ = core.reload().await;
        }
    };
    let ended = tokio::select! {
        ended = discord::serve(&core, &presence, stop) => ended,
        () = reloads => Ok(()),
    };
    core.stop().await;
    Ok(ended.inspect(|()| info!("Stopped."))?)
}
