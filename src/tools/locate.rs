//! Finds the file that a person means by a name.

use itertools::Itertools;

use super::{Context, paths::ResolvedPath, search};
use crate::domain::effect::Effect;

/// A workspace may be huge, and a turn waits for this.
const MAX_SEARCHED_ENTRIES: usize = 5000;

/// Where a name leads.
pub enum Located {
    /// To a file in the workspace or of the conversation, by the path that `Read` takes.
    At(String),
    Nowhere,
    /// To a folder, to several files, or to a place that is not open to everyone.
    NoPlainFile,
}

/// Takes the name as a path. With `in_any_folder` it may also be the end of one.
pub fn locate(context: &Context, name: &str, in_any_folder: bool) -> Located {
    let path = match ResolvedPath::find(context, name) {
        Ok(path) if path.reading().effect == Effect::Read => path,
        _ => return Located::NoPlainFile,
    };
    if path.real.is_file() {
        return Located::At(path.name());
    }
    if path.real.exists() {
        return Located::NoPlainFile;
    }
    if !in_any_folder {
        return Located::Nowhere;
    }

    let entries = search::walk(context, &context.config.workspace).flatten();
    let found = entries
        .take(MAX_SEARCHED_ENTRIES)
        .filter(|entry| entry.path().ends_with(name) && entry.path().is_file())
        .filter_map(|entry| ResolvedPath::find(context, entry.path()).ok());
    match found.at_most_one() {
        Ok(Some(only)) => Located::At(only.name()),
        Ok(None) => Located::Nowhere,
        Err(_) => Located::NoPlainFile,
    }
}
