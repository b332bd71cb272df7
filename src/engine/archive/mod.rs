//! A whole home as one `.tar.gz`: a manifest, and then each file under its path in the home.

mod contents;
mod restore;
mod unpack;
mod write;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub use self::{
    contents::LeftOut,
    restore::{Restored, restore},
    write::write,
};

/// For `strftime`. Archives of such names are left out of later ones.
pub const DATED_NAME: &str = "llamero-%Y-%m-%d-%H%M%S.tar.gz";

const MANIFEST: &str = ".llamero-backup.json";
const FORMAT: u32 = 1;
/// Where an archive has the two folders that the settings may put outside the home.
const OUTSIDE_DATA: &str = "outside/data";
const OUTSIDE_WORKSPACE: &str = "outside/workspace";

/// The first entry of an archive, which says where its folders were.
#[derive(Deserialize, Serialize)]
struct Manifest {
    format: u32,
    home: PathBuf,
    data_dir: PathBuf,
    workspace: PathBuf,
}

impl Manifest {
    /// The data folder's path in the archive.
    fn stored_data(&self) -> &Path {
        let in_home = self.data_dir.strip_prefix(&self.home);
        in_home.unwrap_or(Path::new(OUTSIDE_DATA))
    }

    /// The folders that were outside the home, with their paths in the archive.
    fn outside(&self) -> Vec<(&Path, &Path)> {
        let mut folders = vec![
            (self.data_dir.as_path(), Path::new(OUTSIDE_DATA)),
            (self.workspace.as_path(), Path::new(OUTSIDE_WORKSPACE)),
        ];
        folders.retain(|(folder, _)| !folder.starts_with(&self.home));
        folders
    }
}
