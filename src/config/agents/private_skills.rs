//! The skill folders that only some agents may open.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use super::Agent;
use crate::util::files;

/// Each private skill's folder, with the entries of `skills_paths` that lead to it.
#[derive(Clone, Debug, Default)]
pub struct PrivateSkills(HashMap<PathBuf, Vec<PathBuf>>);

impl PrivateSkills {
    pub fn add(&mut self, folder: &Path, claimed_by: &Path) {
        let claims = self.0.entry(files::lowercase(folder)).or_default();
        claims.push(claimed_by.to_owned());
    }

    /// Whether this is the folder of a private skill.
    pub fn has(&self, folder: &Path) -> bool {
        self.0.contains_key(&files::lowercase(folder))
    }

    /// Whether a real path lies in a private skill that is not the agent's.
    pub fn hide(&self, path: &Path, agent: &Agent) -> bool {
        if self.0.is_empty() {
            return false;
        }
        let own = agent.skills_paths.as_deref().unwrap_or_default();
        let path = files::lowercase(path);
        let innermost = path.ancestors().find_map(|folder| self.0.get(folder));
        innermost.is_some_and(|claims| !claims.iter().any(|claim| own.contains(claim)))
    }
}
