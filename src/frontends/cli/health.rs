//! `llamero health` while the settings cannot be loaded. A running bot keeps its old ones, so it
//! may be well all the same.

use std::{
    fs,
    os::unix::ffi::OsStrExt,
    path::{self, Path, PathBuf},
};

use anyhow::{Result, bail};
use tracing::debug;

use super::screen;
use crate::{
    config::{Config, DEFAULT_DATA_DIR, SettingsError},
    engine::upkeep::instance_lock,
    util::files,
};

/// Looks for the bot without the settings' help. If there is none, they are what is wrong.
pub fn despite(broken: SettingsError, settings_file: &Path) -> Result<()> {
    let data_dirs = likely_data_dirs(&path::absolute(settings_file)?);
    let Some(data_dir) = data_dirs.iter().find(|dir| instance_lock::is_locked(dir)) else {
        return Err(broken.into());
    };
    screen::complain(&format!(
        "warning: the bot keeps its old settings, and could not start again on these:\n{broken}"
    ));
    if !instance_lock::has_pulse(data_dir) {
        bail!("The bot is running, but is not well. See its log.");
    }
    screen::print("The bot is running, and well.");
    Ok(())
}

/// Notes beside the settings where the bot keeps its data, unless that is the usual place.
pub fn note_data_dir(config: &Config) {
    let note = note_of(&config.file);
    if config.data_dir == config.home.join(DEFAULT_DATA_DIR) {
        let _ = fs::remove_file(note);
    } else if let Err(error) = fs::write(&note, config.data_dir.as_os_str().as_bytes()) {
        debug!("{} cannot be written: {error}", note.display());
    }
}

fn likely_data_dirs(settings_file: &Path) -> Vec<PathBuf> {
    if let Ok(noted) = files::read_text(&note_of(settings_file)) {
        return vec![noted.into()];
    }
    let mut data_dirs = Vec::new();
    // A home that cannot be written to has no note.
    if let Ok(draft) = Config::draft(settings_file, Vec::new()) {
        data_dirs.push(draft.data_dir);
    }
    data_dirs.push(settings_file.with_file_name(DEFAULT_DATA_DIR));
    data_dirs
}

/// Named after the settings file, since one home may have several.
fn note_of(settings_file: &Path) -> PathBuf {
    let name = settings_file.file_name().unwrap_or_default().display();
    settings_file.with_file_name(format!(".{name}.data-dir"))
}
