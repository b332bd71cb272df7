//! Puts an archive back as a home. Nothing there changes until all of it has been found sound.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use itertools::Itertools;
use jiff::ZonedDateTime;

use super::{
    moves::Moves,
    unpack::{Unpacked, unpack},
};
use crate::{
    engine::upkeep::instance_lock,
    store,
    tools::ConversationFiles,
    util::{files, text},
};

/// For `strftime`.
const REPLACED_FOLDER: &str = "before-restore-%Y-%m-%d-%H%M%S";
const MAX_NAMED_CONFLICTS: usize = 5;

/// What the owner must hear after a restore.
pub struct Restored {
    /// The folder that now has the files that were in the way.
    pub replaced: Option<PathBuf>,
    /// Each folder that was outside the old home: where it was, and where it is.
    pub outside: Vec<(PathBuf, PathBuf)>,
}

/// `home` is a real path. With `force`, the files that are in the way are moved aside.
pub fn restore(archive: &Path, home: &Path, force: bool) -> Result<Restored, String> {
    let unwritable = |error: io::Error| files::unwritable(home, &error);
    let refused = |why: String| format!("Nothing was restored from {}: {why}.", archive.display());
    fs::create_dir_all(home).map_err(unwritable)?;
    let draft = tempfile::Builder::new()
        .prefix(".restoring-")
        .tempdir_in(home);
    let draft = draft.map_err(unwritable)?;
    let unpacked = unpack(archive, draft.path()).map_err(refused)?;
    move_database(&unpacked, draft.path(), home).map_err(refused)?;

    let data_dir = home.join(&unpacked.manifest.data.name);
    if instance_lock::is_locked(&data_dir) {
        return Err(refused("the bot is running. Stop it first".to_owned()));
    }
    let conflicts = conflicts(&unpacked, draft.path(), home);
    if !conflicts.is_empty() && !force {
        return Err(refused(explain_conflicts(&conflicts, home)));
    }
    let aside = home.join(ZonedDateTime::now().strftime(REPLACED_FOLDER).to_string());
    let mut moves = Moves::default();
    let cleared = moves.set_aside(&conflicts, home, &aside);
    if let Err(error) = cleared.and_then(|()| moves.bring_in(&unpacked.names, draft.path(), home)) {
        let state = match moves.undo() {
            Ok(()) => "The home is as it was.".to_owned(),
            Err(_) => format!("Some of the home's files are now in {}.", aside.display()),
        };
        return Err(format!("{error} {state}"));
    }

    let to_return = unpacked.manifest.outside().filter(|it| it.must_return);
    let paths = to_return.map(|folder| (folder.was.clone(), home.join(&folder.name)));
    Ok(Restored {
        replaced: (!conflicts.is_empty()).then_some(aside),
        outside: paths.collect(),
    })
}

/// Checks the database, and tells it where its attachments will be.
fn move_database(unpacked: &Unpacked, draft: &Path, home: &Path) -> Result<(), String> {
    let manifest = &unpacked.manifest;
    let database = draft.join(&manifest.data.name).join(store::FILE);
    if !database.exists() {
        return Ok(());
    }
    let data_dir = if manifest.data.must_return {
        manifest.data.was.clone()
    } else {
        home.join(&manifest.data.name)
    };
    let [old, new] = [&manifest.data.was, &data_dir].map(|it| ConversationFiles::root(it));
    let moved = store::check_and_relocate(&database, &old, &new);
    moved.map_err(|error| error.to_string().trim_end_matches('.').to_owned())
}

/// The names of what is in the way. SQLite would apply an old database's log to the new one,
/// and the new one's conversations would get the old one's files.
fn conflicts(unpacked: &Unpacked, draft: &Path, home: &Path) -> Vec<PathBuf> {
    let database = unpacked.manifest.data.name.join(store::FILE);
    let mut names = unpacked.names.clone();
    if names.contains(&database) {
        names.extend(files::of_database(&database));
        let root = ConversationFiles::root(&home.join(&unpacked.manifest.data.name));
        for folder in files::entries(&root) {
            let saved = files::entries(&folder).into_iter();
            names.extend(saved.filter_map(|file| Some(file.strip_prefix(home).ok()?.to_owned())));
        }
    }
    let with_folders = names
        .iter()
        .flat_map(|name| name.ancestors())
        .sorted()
        .dedup();
    let mut conflicts: Vec<PathBuf> = Vec::new();
    for name in with_folders {
        let is_within_one = conflicts.last().is_some_and(|last| name.starts_with(last));
        if !is_within_one && is_in_the_way(&home.join(name), &draft.join(name)) {
            conflicts.push(name.to_owned());
        }
    }
    conflicts
}

fn is_in_the_way(present: &Path, restored: &Path) -> bool {
    let Ok(old) = fs::symlink_metadata(present) else {
        return false;
    };
    let Ok(new) = fs::symlink_metadata(restored) else {
        return true;
    };
    if old.is_dir() && new.is_dir() {
        return false;
    }
    if old.is_symlink() && new.is_symlink() {
        return fs::read_link(present).ok() != fs::read_link(restored).ok();
    }
    // Such as the starter's own files.
    let may_be_equal = old.is_file() && new.is_file() && old.len() == new.len();
    let is_small = old.len() <= files::MIB;
    !(may_be_equal && is_small && fs::read(present).ok() == fs::read(restored).ok())
}

fn explain_conflicts(conflicts: &[PathBuf], home: &Path) -> String {
    let named = conflicts.iter().take(MAX_NAMED_CONFLICTS);
    format!(
        "it would replace {} in {}, such as {}. Restore into an empty folder, or add --force",
        text::plural(conflicts.len(), "file"),
        home.display(),
        named.map(|name| name.display()).join(", ")
    )
}
