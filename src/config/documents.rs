//! The folders of documents, and who may search which of their files.

use std::{
    path::{Path, PathBuf},
    slice,
};

use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    agents::Agent, catalog::Catalog, env::Env, file::RuntimeFile, folders::Folders, models::Model,
    problem::KeyLocation, resolved::Config,
};
use crate::util::files;

const KEY: &str = "documents";
/// In the workspace.
const DEFAULT_FOLDER: &str = "documents";

/// Folders of documents, or a single one.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum DocumentsFile {
    Several(Vec<FolderFile>),
    One(FolderFile),
}

/// A folder of documents. It may lie outside the workspace, and is only read.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields)]
pub enum FolderFile {
    Path(String),
    Described {
        path: String,
        /// Shows it only in an owner's DM, at the terminal and to an owner's key.
        #[serde(default)]
        private: bool,
    },
}

impl DocumentsFile {
    /// Each path as it is written, and whether it is private.
    pub fn entries(&self) -> impl Iterator<Item = (&str, bool)> {
        let entries = match self {
            Self::Several(entries) => entries.as_slice(),
            Self::One(entry) => slice::from_ref(entry),
        };
        entries.iter().map(|entry| match entry {
            FolderFile::Path(path) => (path.as_str(), false),
            FolderFile::Described { path, private } => (path.as_str(), *private),
        })
    }
}

/// A folder whose files can be searched.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DocumentFolder {
    pub path: PathBuf,
    /// Only an owner sees it, and only where nobody else reads along.
    pub is_private: bool,
    /// The settings do not name it, so it gives way to a subagent that does.
    is_default: bool,
}

impl DocumentFolder {
    pub fn exists(&self) -> bool {
        self.path.is_dir()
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
        });
    }
    folders
}

/// The top-level folders, or without the key the default one.
pub fn shared(
    written: Option<&DocumentsFile>,
    home: &Folders,
    root: &KeyLocation,
    env: &Env,
) -> Vec<DocumentFolder> {
    if let Some(written) = written {
        return folders(written, root, env);
    }
    let path = home.workspace.join(DEFAULT_FOLDER);
    // A command could have made the link, to have the index read what the command may not.
    if path.is_symlink() {
        root.key(KEY).warn(format!(
            "{} is a link, which is not followed unasked. To search it, name it here.",
            path.display()
        ));
    }
    vec![DocumentFolder {
        path,
        is_private: false,
        is_default: true,
    }]
}

/// Refuses folders that would show one conversation's notes and files to another.
pub fn check(config: &Config, root: &KeyLocation) {
    for folder in config.all_document_folders() {
        if !folder.is_default && folder.path.starts_with(&config.data_dir) {
            root.key(KEY).error(format!(
                "{} is in the data folder, which holds everyone's history. Move it elsewhere.",
                folder.path.display()
            ));
        }
    }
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

impl Config {
    /// The agent's own folders, or else the top-level ones.
    pub fn document_folders<'a>(&'a self, agent: &'a Agent) -> &'a [DocumentFolder] {
        agent.documents.as_ref().unwrap_or(&self.documents)
    }

    /// The top-level folders, and those of each subagent.
    pub fn all_document_folders(&self) -> impl Iterator<Item = &DocumentFolder> {
        self.documents.iter().chain(self.subagents_folders())
    }

    /// Whether any of the folders is there right now.
    pub fn has_documents(&self) -> bool {
        self.all_document_folders().any(DocumentFolder::exists)
    }

    /// llamero's own folders that lie inside this one. They are no part of it.
    pub fn own_folders_in<'a>(&'a self, folder: &'a Path) -> impl Iterator<Item = &'a PathBuf> {
        let own = [&self.home, &self.workspace, &self.data_dir].into_iter();
        own.filter(move |own| own.starts_with(folder) && *own != folder)
    }

    /// The innermost of the agent's folders that holds the file. None also if a subagent has
    /// claimed that part of a top-level folder.
    pub fn folder_of_document<'a>(
        &'a self,
        agent: &'a Agent,
        file: &Path,
    ) -> Option<&'a DocumentFolder> {
        let folder = self.innermost(self.document_folders(agent).iter(), file)?;
        let takes_it = |claim: &PathBuf| {
            let is_narrower = *claim != folder.path || folder.is_default;
            is_narrower && claim.starts_with(&folder.path) && file.starts_with(claim)
        };
        let claims = self.subagents_folders().map(|folder| &folder.path);
        let is_claimed = claims.chain(&self.withheld_documents).any(takes_it);
        (agent.documents.is_some() || !is_claimed).then_some(folder)
    }

    /// The innermost folder that the settings name decides, whichever agent's it is.
    pub fn is_private_document(&self, file: &Path) -> bool {
        let named = self.all_document_folders().filter(|it| !it.is_default);
        let folder = self.innermost(named, file);
        folder.is_some_and(|folder| folder.is_private)
    }

    fn subagents_folders(&self) -> impl Iterator<Item = &DocumentFolder> {
        let own = self.subagents.iter().flat_map(|agent| &agent.documents);
        own.flatten()
    }

    /// Of two entries for one folder, a private one counts.
    fn innermost<'a>(
        &self,
        folders: impl Iterator<Item = &'a DocumentFolder>,
        file: &Path,
    ) -> Option<&'a DocumentFolder> {
        let holds_file = |folder: &&DocumentFolder| {
            let mut own = self.own_folders_in(&folder.path);
            files::lowercase(file).starts_with(files::lowercase(&folder.path))
                && !own.any(|own| file.starts_with(own))
        };
        let rank = |folder: &&DocumentFolder| (folder.path.iter().count(), folder.is_private);
        folders.filter(holds_file).max_by_key(rank)
    }
}
