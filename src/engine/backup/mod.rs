//! A whole home as one `.tar.gz`: a manifest, and then each file under its path in the home.

mod contents;
mod moves;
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
pub use crate::store::back_up as copy_database;
use crate::{config::Config, store, util::files};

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
    data: Placement,
    workspace: Placement,
}

/// One of the folders that may lie outside the home.
#[derive(Deserialize, Serialize)]
struct Placement {
    /// Its real path.
    was: PathBuf,
    /// Its path in the archive.
    name: PathBuf,
    /// The settings name it by its real path, so it must go back there.
    must_return: bool,
}

impl Manifest {
    fn of(config: &Config) -> Self {
        Self {
            format: FORMAT,
            home: config.home.clone(),
            data: Placement::of(&config.data_dir, &config.home, OUTSIDE_DATA),
            workspace: Placement::of(&config.workspace, &config.home, OUTSIDE_WORKSPACE),
        }
    }

    /// The folders that were outside the home.
    fn outside(&self) -> impl Iterator<Item = &Placement> {
        let both = [&self.data, &self.workspace].into_iter();
        both.filter(|folder| !folder.was.starts_with(&self.home))
    }
}

impl Placement {
    /// A folder that the home links to takes the place of the link.
    fn of(folder: &Path, home: &Path, outside: &str) -> Self {
        let mut entries = files::entries(home).into_iter();
        let link = entries.find(|entry| files::real_path(entry) == folder);
        let path = link.filter(|_| !folder.starts_with(home));
        let in_home = path.as_deref().unwrap_or(folder).strip_prefix(home).ok();
        Self {
            was: folder.to_owned(),
            name: in_home.unwrap_or(Path::new(outside)).to_owned(),
            must_return: in_home.is_none(),
        }
    }
}

/// Where the home's database is, or would be.
pub fn database(config: &Config) -> PathBuf {
    config.data_dir.join(store::FILE)
}
