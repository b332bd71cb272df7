//! Removes the files of messages that were deleted or rewritten.
//!
//! It happens within the transaction that records the change, so a crash cannot leave a file whose
//! message is known to be gone.

use std::{fs, path::PathBuf};

use tracing::warn;

use crate::{
    domain::request::Turn,
    store::{self, Db},
    tools::ConversationFiles,
    util::files,
};

/// What came with the turn's deleted messages, and what only its own work has saved, such as a long
/// result that quotes them.
pub fn remove_with_turn(db: &Db, turn: &Turn) -> store::Result<()> {
    remove(db, turn, |name| {
        Ok(db.came_with_deleted_message(turn.id, name)? || db.is_used_only_by(turn, name)?)
    })
}

/// What came with a waiting message before it was rewritten.
pub fn remove_with_old_text(db: &Db, old: &Turn) -> store::Result<()> {
    let request = &old.request;
    remove(db, old, |name| {
        let is_it = |path: &PathBuf| path.ends_with(name);
        Ok(request.attached.contains(name) || request.files.iter().any(is_it))
    })
}

/// A file stays if another message has brought the same one.
fn remove(
    db: &Db,
    turn: &Turn,
    is_withdrawn: impl Fn(&str) -> store::Result<bool>,
) -> store::Result<()> {
    let Some(data_dir) = db.data_dir() else {
        return Ok(());
    };
    let ConversationFiles(folder) = ConversationFiles::of(data_dir, turn.conversation);
    for file in files::entries(&folder) {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        if is_withdrawn(&name)?
            && !db.came_with_standing_message(turn.conversation, &name)?
            && let Err(error) = fs::remove_file(&file)
        {
            warn!("{}", files::unwritable(&file, &error));
        }
    }
    Ok(())
}
