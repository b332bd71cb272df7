//! The folders whose files the index has.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use rusqlite::Result;

use super::{
    Index,
    files::{bytes_of, path_in},
};
use crate::documents::probe::Identity;

impl Index {
    pub fn folders(&self) -> Result<Vec<PathBuf>> {
        let mut statement = self.0.prepare("SELECT path FROM folders")?;
        statement.query_map([], path_in)?.collect()
    }

    /// Records which folder lies at this path now.
    pub fn set_folder(&self, folder: &Path, identity: &Identity) -> Result<()> {
        let params = (bytes_of(folder), &identity.0);
        let sql = "SELECT 1 FROM folders WHERE path = ? AND identity = ?";
        // Even a write that changes nothing would wait for another folder's.
        if !self.0.prepare(sql)?.exists(params)? {
            self.0
                .execute("INSERT OR REPLACE INTO folders VALUES (?, ?)", params)?;
        }
        Ok(())
    }

    /// Whether the files under this path were read from another folder than the one there now.
    pub fn has_files_of_another(&self, folder: &Path, identity: &Identity) -> Result<bool> {
        let sql = "
            SELECT 1 FROM folders JOIN files ON folder = folders.path
            WHERE folders.path = ? AND identity != ?";
        self.0.prepare(sql)?.exists((bytes_of(folder), &identity.0))
    }

    /// With all its files.
    pub fn remove_folder(&mut self, folder: &Path) -> Result<()> {
        self.remove_all_but(folder, &HashSet::new())?;
        let sql = "DELETE FROM folders WHERE path = ?";
        self.0.execute(sql, [bytes_of(folder)]).map(drop)
    }
}
