//! Who may search which files of the document folders.

use std::path::{Path, PathBuf};

use super::documents::{DocumentFolder, KEY};
use crate::{
    config::{agents::Agent, problem::KeyLocation, resolved::Config},
    util::files,
};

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

impl Config {
    /// The agent's own folders, or else the top-level ones.
    pub fn document_folders<'a>(&'a self, agent: &'a Agent) -> &'a [DocumentFolder] {
        agent.documents.as_ref().unwrap_or(&self.documents)
    }

    /// The top-level folders, and those of each subagent.
    pub fn all_document_folders(&self) -> impl Iterator<Item = &DocumentFolder> {
        self.documents.iter().chain(self.subagents_folders())
    }

    /// Whether any of the folders ought to be there.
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
