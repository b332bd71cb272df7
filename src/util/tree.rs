//! Walks the folders of a collection that someone has copied in.

use std::{
    collections::{HashSet, VecDeque},
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

use super::{files, text};

const MAX_DEPTH: usize = 8;
/// A link could lead to the whole disk.
const MAX_FOLDERS: usize = 10_000;
/// The hidden folders in which a repository keeps its agents and skills.
const HIDDEN_BUT_WANTED: [&str; 2] = [".claude", ".agents"];
/// Where people put what they do not want loaded.
const SET_ASIDE: [&str; 6] = ["disabled", "unused", "old", "archive", "archived", "backup"];
const INSTALLED_PACKAGES: &str = "node_modules";

/// One folder of a walk.
pub struct Folder {
    pub path: PathBuf,
    /// 0 for the folder in which the walk began.
    pub depth: usize,
    /// Its visible entries, in name order.
    pub entries: Vec<PathBuf>,
}

/// `root` and the folders below it, the shallowest first. Those below a leaf, or below one
/// that is set aside, are left out.
pub fn folders(root: &Path, is_leaf: impl Fn(&Folder) -> bool) -> Vec<Folder> {
    let mut folders = Vec::new();
    let mut seen = HashSet::new();
    let mut waiting = VecDeque::from([(root.to_owned(), 0)]);
    while let Some((path, depth)) = waiting.pop_front()
        && folders.len() < MAX_FOLDERS
    {
        let Ok(facts) = path.metadata() else {
            continue;
        };
        // Links can lead to one folder by several ways, or in a circle.
        if !seen.insert((facts.dev(), facts.ino())) {
            continue;
        }
        let folder = Folder {
            entries: files::entries(&path),
            path,
            depth,
        };
        if depth < MAX_DEPTH && !is_leaf(&folder) && !folder.is_set_aside() {
            waiting.extend(folder.sub_folders().map(|path| (path, depth + 1)));
        }
        folders.push(folder);
    }
    folders
}

impl Folder {
    /// The entry of this name, in any case.
    pub fn entry(&self, name: &str) -> Option<&PathBuf> {
        let has_name = |path: &&PathBuf| {
            let own_name = path.file_name().unwrap_or_default();
            own_name.eq_ignore_ascii_case(name)
        };
        self.entries.iter().find(has_name)
    }

    /// Whether its name says that what it holds is not in use.
    pub fn is_set_aside(&self) -> bool {
        let name = self.path.file_name().unwrap_or_default().to_string_lossy();
        self.depth > 0 && SET_ASIDE.contains(&text::folded(&name).as_str())
    }

    fn sub_folders(&self) -> impl Iterator<Item = PathBuf> {
        let hidden = HIDDEN_BUT_WANTED.map(|name| self.path.join(name));
        let all = self.entries.iter().cloned().chain(hidden);
        all.filter(|path| path.is_dir() && !path.ends_with(INSTALLED_PACKAGES))
    }
}
