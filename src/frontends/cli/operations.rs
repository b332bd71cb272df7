//! `llamero pause`, `resume`, `backup` and `health`

use std::{
    io,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Error, Result, anyhow, bail};
use jiff::ZonedDateTime;
use tempfile::NamedTempFile;

use super::screen;
use crate::{
    config::Config,
    engine::{instance_lock, pause},
    model::Hosts,
    store::{self, Store},
    util::files,
};

const DATED_BACKUP_NAME: &str = "llamero-%Y-%m-%d-%H%M%S.db";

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

pub async fn backup(config: &Config, path: PathBuf) -> Result<()> {
    let path = backup_file(path)?;
    let shown = path.display();
    if path.exists() {
        bail!("{shown} already exists, and a backup overwrites nothing. Choose another name.");
    }
    if !config.data_dir.join(store::FILE).exists() {
        let data_dir = config.data_dir.display();
        bail!("There is no database in {data_dir} yet, so there is nothing to copy.");
    }

    // The copy is private, and gets its name only once it is whole.
    let unwritable = |error: io::Error| anyhow!(files::unwritable(&path, &error));
    let folder = path.parent().unwrap_or(Path::new("/"));
    let draft = NamedTempFile::new_in(folder).map_err(unwritable)?;
    let draft = draft.into_temp_path();

    let store = Store::open(&config.data_dir).await?;
    let target = draft.to_path_buf();
    if let Err(error) = store.read(move |db| db.copy_to(&target)).await {
        bail!("No backup was made at {shown}. {error}");
    }
    if let Err(failure) = draft.persist(&path) {
        return Err(unwritable(failure.error));
    }
    screen::print(&format!("Copied the database to {shown}."));
    Ok(())
}

/// The path itself or, if that is a folder, a dated file in it.
fn backup_file(mut path: PathBuf) -> io::Result<PathBuf> {
    if path.is_dir() {
        let name = ZonedDateTime::now().strftime(DATED_BACKUP_NAME).to_string();
        path.push(name);
    }
    std::path::absolute(path)
}

pub fn health(config: &Config) -> Result<()> {
    let state = instance_lock::health(config).map_err(Error::msg)?;
    screen::print(state);
    Ok(())
}
