//! `llamero pause`, `resume` and `health`

use std::time::Duration;

use anyhow::{Error, Result};

use super::screen;
use crate::{
    config::Config,
    engine::{records::Records, upkeep::instance_lock},
};

pub async fn pause(config: &Config, length: Option<Duration>) -> Result<()> {
    screen::print(&Records::open(config).await?.pause(length).await?);
    Ok(())
}

pub async fn resume(config: &Config) -> Result<()> {
    screen::print(Records::open(config).await?.resume().await?);
    Ok(())
}

pub fn health(config: &Config) -> Result<()> {
    let state = instance_lock::health(config).map_err(Error::msg)?;
    screen::print(state);
    Ok(())
}
