//! `llamero pause`, `resume` and `health`

use std::time::Duration;

use anyhow::{Error, Result};

use super::screen;
use crate::{
    config::Config,
    engine::upkeep::{instance_lock, pause},
    model::Hosts,
    store::Store,
};

pub async fn pause(config: &Config, length: Option<Duration>) -> Result<()> {
    let store = Store::open(&config.data_dir).await?;
    let report = pause::pause(&store, &Hosts::default(), config, length).await?;
    screen::print(&report);
    Ok(())
}

pub async fn resume(config: &Config) -> Result<()> {
    let store = Store::open(&config.data_dir).await?;
    let report = pause::resume(&store).await?;
    screen::print(report);
    Ok(())
}

pub fn health(config: &Config) -> Result<()> {
    let state = instance_lock::health(config).map_err(Error::msg)?;
    screen::print(state);
    Ok(())
}
