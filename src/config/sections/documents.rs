//! The folders of documents.

use std::{
    path::{Path, PathBuf},
    sync::OnceLock,
};

use crate::config::{
    file::{DocumentsFile, RuntimeFile},
    models::{Model, catalog::Catalog},
    problem::KeyLocation,
    syntax::env::Env,
};

pub const KEY: &str = "documents";
/// In the workspace.
const DEFAULT_FOLDER: &str = "documents";

/// A folder whose files can be searched.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DocumentFolder {
    pub path: PathBuf,
    /// Only an owner sees it, and only where nobody else reads along.
    pub is_private: bool,
    /// The settings do not name it, so it gives way to a subagent that does.
    pub(in crate::config) is_default: bool,
    was_seen: OnceLock<()>,
}

impl DocumentFolder {
    /// Whether it ought to be there: the settings name it, or it has been seen. This does not look
    /// at the disk, so a folder that has gone still counts, and a search then says so.
    pub fn exists(&self) -> bool {
        !self.is_default || self.was_seen.get().is_some()
    }

    pub fn mark_as_seen(&self) {
        let _ = self.was_seen.set(());
    }
}

/// The folders under the `documents` key of `at`. A missing one is kept, with a warning.
pub fn folders(written: &DocumentsFile, at: &KeyLocation, env: &Env) -> Vec<DocumentFolder> {
    let at = at.key(KEY);
    let mut folders = Vec::new();
    for (text, is_private) in written.entries() {
        let Some(path) = at.ok(env.path(text)) else {
            continue;
        };
        if path == env.home {
            at.error(format!(
                "`{text}` is the home itself, with its notes and settings. Name a folder that \
                holds only documents."
            ));
        } else if !path.is_dir() {
            at.warn(format!(
                "{} is not a folder. Create it, or correct the path, which starts from the folder \
                of settings.yaml.",
                path.display()
            ));
        } else if let Err(error) = path.read_dir() {
            at.warn(format!(
                "{} cannot be read: {error}. Give llamero's account access to it.",
                path.display()
            ));
        }
        folders.push(DocumentFolder {
            path,
            is_private,
            is_default: false,
            was_seen: OnceLock::new(),
        });
    }
    folders
}

/// The top-level folders, or without the key the default one.
pub fn shared(
    written: Option<&DocumentsFile>,
    workspace: &Path,
    root: &KeyLocation,
    env: &Env,
) -> Vec<DocumentFolder> {
    if let Some(written) = written {
        return folders(written, root, env);
    }
    let path = workspace.join(DEFAULT_FOLDER);
    // A command could have made the link, to have the index read what the command may not.
    if path.is_symlink() {
        root.key(KEY).warn(format!(
            "{} is a link, which is not followed unasked. To search it, name it here.",
            path.display()
        ));
    }
    let folder = DocumentFolder {
        path,
        is_private: false,
        is_default: true,
        was_seen: OnceLock::new(),
    };
    if folder.path.is_dir() {
        folder.mark_as_seen();
    }
    vec![folder]
}

/// `runtime.embedding_model`: an alias, or a model on the main host.
pub fn embedding_model(
    runtime: &RuntimeFile,
    models: &Catalog,
    at: &KeyLocation,
    env: &Env,
) -> Option<Model> {
    let at = at.key("embedding_model");
    let name = at.ok(env.expand(runtime.embedding_model.as_ref()?))?;
    let name = name.trim();
    (!name.is_empty()).then(|| models.named(name))
}
