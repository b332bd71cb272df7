//! `llamero pause`, `resume`, `backup` and `health`

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Result, anyhow, bail};

use super::screen;
use crate::{
    config::Config,
    engine::{instance_lock, pause},
    model::Hosts,
    store::{self, Store},
    util::files,
};

pub async fn pause(config: &Config, length: Option<Duration>) -> Result<()> {
    screen::print(
        &pause::pause(
            &Store::open(&config.data_dir).await?,
            &Hosts::default(),
            config,
            length,
        )
        .await?,
    );
    Ok(())
}

pub async fn resume(config: &Config) -> Result<()> {
    screen::print(pause::resume(&Store::open(&config.data_dir).await?).await?);
    Ok(())
}

pub async fn backup(config: &Config, path: PathBuf) -> Result<()> {
    let dated = || {
        jiff::ZonedDateTime::now()
            .strftime("llamero-%Y-%m-%d-%H%M%S.db")
            .to_string()
    };
    let path = std::path::absolute(if path.is_dir() {
        path.join(dated())
    } else {
        path
    })?;
    if path.exists() {
        bail!(
            "{} already exists, and a backup overwrites nothing. Choose another name.",
            path.display()
        );
    } else if !config.data_dir.join(store::FILE).exists() {
        bail!(
            "There is no database in {} yet, so there is nothing to copy.",
            config.data_dir.display()
        );
    }
    // The copy is private, and gets its name only once it is whole.
    let unwritable = |error: std::io::Error| anyhow!(files::unwritable(&path, &error));
    let draft = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(Path::new("/")))
        .map_err(unwritable)?
        .into_temp_path();
    let target = draft.to_path_buf();
    Store::open(&config.data_dir)
        .await?
        .read(move |db| db.copy_to(&target))
        .await
        .map_err(|error| anyhow!("No backup was made at {}. {error}", path.display()))?;
    draft
        .persist(&path)
        .map_err(|error| unwritable(error.error))?;
    screen::print(&format!("Copied the database to {}.", path.display()));
    Ok(())
}

pub fn health(config: &Config) -> Result<()> {
    instance_lock::health(&config.data_dir).map_err(|why| anyhow!(why))?;
    screen::print("The bot is running, and connected to Discord.");
    Ok(())
}
