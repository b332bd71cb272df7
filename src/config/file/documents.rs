//! The folders of documents as they are written.

use std::slice;

use schemars::JsonSchema;
use serde::Deserialize;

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
