//! `llamero versions`.

use std::path::{self, PathBuf};

use anyhow::{Result, anyhow, bail};

use super::screen;
use crate::{
    config::Config,
    engine::records::versions::{KEPT_DAYS, Versions},
    util::{files, text, time},
};

#[derive(clap::Args)]
pub struct Args {
    /// The file, from the workspace or else from the current folder
    path: PathBuf,
    /// Put the latest version back, and keep what the file holds now
    #[arg(long)]
    restore: bool,
}

pub fn run(config: &Config, args: &Args) -> Result<()> {
    let versions = Versions::of(&config.data_dir);
    versions.prune();
    let meanings = [
        config.workspace.join(&args.path),
        path::absolute(&args.path)?,
    ];
    let mut meanings = meanings.iter().map(|path| files::real_path(path));
    let found = meanings.find_map(|file| {
        let kept = versions.list(&file);
        (!kept.is_empty()).then_some((file, kept))
    });
    let Some((file, kept)) = found else {
        bail!(
            "No version of {} is kept. Check the path: only what Write or Edit replaced in the \
             last {KEPT_DAYS} days is.",
            args.path.display()
        );
    };

    if args.restore {
        let restored = versions.restore(&file, &kept[0]);
        restored.map_err(|error| anyhow!(files::unwritable(&file, &error)))?;
        screen::print(&format!(
            "{} is as it was until {}. The same command undoes that.",
            file.display(),
            time::local(kept[0].replaced, &config.zone)
        ));
        return Ok(());
    }
    let mut rows = vec![["REPLACED", "BYTES", "COPY"].map(String::from)];
    rows.extend(kept.iter().map(|version| {
        [
            time::local(version.replaced, &config.zone),
            version.bytes.to_string(),
            version.copy.display().to_string(),
        ]
    }));
    screen::print(&text::columns(&rows));
    Ok(())
}
