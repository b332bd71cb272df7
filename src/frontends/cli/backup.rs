//! `llamero backup` and `restore`

use std::{
    io,
    path::{Path, PathBuf},
};

use anyhow::{Error, Result, anyhow, bail};
use jiff::ZonedDateTime;
use tempfile::{NamedTempFile, TempPath};

use super::screen;
use crate::{
    config::Config,
    engine::backup::{self, LeftOut, Restored},
    util::files,
};

/// For `strftime`.
const DATED_DATABASE_NAME: &str = "llamero-%Y-%m-%d-%H%M%S.db";

/// The arguments of `backup`.
#[derive(clap::Args)]
pub struct Args {
    /// A new file, or a folder to put one in
    path: PathBuf,
    /// Write the whole home as one .tar.gz, without .env and logins
    #[arg(long)]
    all: bool,
}

/// The arguments of `restore`.
#[derive(clap::Args)]
pub struct RestoreArgs {
    /// An archive that `backup --all` wrote
    path: PathBuf,
    /// Move the files that are in the way to a folder in the home
    #[arg(long)]
    force: bool,
}

pub fn backup(config: &Config, args: &Args) -> Result<()> {
    let path = backup_file(args)?;
    let shown = path.display();
    if path.exists() {
        bail!("{shown} already exists, and a backup overwrites nothing. Choose another name.");
    }
    let unwritable = |error: io::Error| anyhow!(files::unwritable(&path, &error));
    let database = copy_database(config, &path)?;
    if !args.all {
        let Some(database) = database else {
            let data_dir = config.data_dir.display();
            bail!("There is no database in {data_dir} yet, so there is nothing to copy.");
        };
        database.persist(&path).map_err(|it| unwritable(it.error))?;
        screen::print(&format!("Copied the database to {shown}."));
        return Ok(());
    }

    let draft = draft_beside(&path)?;
    let left_out = backup::write(config, database.as_deref(), &draft).map_err(unwritable)?;
    draft.persist(&path).map_err(|it| unwritable(it.error))?;
    screen::print(&format!("Wrote the home to {shown}."));
    for LeftOut { path, why } in left_out {
        screen::print(&format!("Not backed up: {} ({why}).", path.display()));
    }
    Ok(())
}

/// The path itself or, if that is a folder, a dated file in it.
fn backup_file(args: &Args) -> io::Result<PathBuf> {
    let mut path = args.path.clone();
    if path.is_dir() {
        let name = if args.all {
            backup::DATED_NAME
        } else {
            DATED_DATABASE_NAME
        };
        path.push(ZonedDateTime::now().strftime(name).to_string());
    }
    std::path::absolute(path)
}

/// A backup is private, and gets its name only once it is whole.
fn draft_beside(path: &Path) -> Result<TempPath> {
    match NamedTempFile::new_in(path.parent().unwrap_or(Path::new("/"))) {
        Ok(draft) => Ok(draft.into_temp_path()),
        Err(error) => bail!(files::unwritable(path, &error)),
    }
}

/// A draft of the copy beside `path`. None if there is no database yet.
fn copy_database(config: &Config, path: &Path) -> Result<Option<TempPath>> {
    let database = backup::database(config);
    if !database.exists() {
        return Ok(None);
    }
    let draft = draft_beside(path)?;
    if let Err(error) = backup::copy_database(&database, &draft) {
        bail!("No backup was made at {}. {error}", path.display());
    }
    Ok(Some(draft))
}

pub fn restore(home: &Path, args: &RestoreArgs) -> Result<()> {
    let home = files::real_path(&std::path::absolute(Path::new(".").join(home))?);
    let Restored { replaced, outside } =
        backup::restore(&args.path, &home, args.force).map_err(Error::msg)?;
    screen::print(&format!("Restored the home in {}.", home.display()));
    if let Some(folder) = replaced {
        screen::print(&format!("What was in the way is in {}.", folder.display()));
    }
    for (was, is) in outside {
        let was = was.display();
        let is = is.display();
        screen::print(&format!(
            "Move {is} to {was}, where the settings expect it."
        ));
    }
    if !home.join(".env").exists() {
        screen::print("No backup holds .env or logins. Put those back, then run `llamero doctor`.");
    }
    Ok(())
}
