//! Which of a home's files go into an archive.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use itertools::Itertools;

use super::Manifest;
use crate::{
    config::Config,
    documents,
    engine::upkeep::instance_lock,
    mcp::login,
    store,
    util::{files, text},
};

/// Marks a folder as one that can be made again, such as Cargo's `target`.
const CACHE_TAG: &str = "CACHEDIR.TAG";

/// One entry of an archive.
pub struct Item {
    /// Where it is on the disk.
    pub path: PathBuf,
    /// Its path in the archive.
    pub name: PathBuf,
    pub kind: Kind,
}

/// What an entry is.
pub enum Kind {
    Folder,
    File,
    /// With its target, as seen from the link.
    Link(PathBuf),
}

/// Something that the owner may expect in an archive, and that is not in it whole.
pub struct LeftOut {
    pub path: PathBuf,
    pub why: String,
}

/// All that goes into an archive besides the database, each folder before its entries.
pub struct Contents<'a> {
    config: &'a Config,
    /// The database, which is copied apart, and what a start makes anew.
    needless: Vec<PathBuf>,
    pub items: Vec<Item>,
    pub left_out: Vec<LeftOut>,
}

impl<'a> Contents<'a> {
    /// `drafts` are the files that the backup itself is writing.
    pub fn of(config: &'a Config, manifest: &Manifest, drafts: &[&Path]) -> Self {
        let mut needless: Vec<_> = drafts.iter().map(|it| files::real_path(it)).collect();
        needless.extend(files::of_database(&config.data_dir.join(store::FILE)));
        needless.extend(files::of_database(
            &config.data_dir.join(documents::INDEX_FILE),
        ));
        needless.extend(instance_lock::FILES.map(|name| config.data_dir.join(name)));
        needless.push(config.data_dir.join(store::WATERMARK_FILE));
        let mut contents = Self {
            config,
            needless,
            items: Vec::new(),
            left_out: Vec::new(),
        };
        contents.add_entries(&config.home, Path::new(""));
        for folder in manifest.outside() {
            contents.add(&folder.was, &folder.name);
        }
        contents
    }

    fn add_entries(&mut self, folder: &Path, name: &Path) {
        let entries = match fs::read_dir(folder) {
            Ok(entries) => entries.flatten().map(|entry| entry.file_name()),
            Err(error) => return self.leave_out(folder, format!("it cannot be read: {error}")),
        };
        for entry in entries.sorted() {
            self.add(&folder.join(&entry), &name.join(&entry));
        }
    }

    fn add(&mut self, path: &Path, name: &Path) {
        if self.needless.iter().any(|it| it == path) {
            return;
        }
        if let Some(why) = self.reason_against(path) {
            return self.leave_out(path, why);
        }
        let kind = match fs::symlink_metadata(path) {
            Ok(found) if found.is_symlink() => return self.add_link(path, name),
            Ok(found) if found.is_dir() => Kind::Folder,
            Ok(found) if found.is_file() => Kind::File,
            // A socket or a pipe holds nothing.
            Ok(_) => return,
            Err(error) if error.kind() == io::ErrorKind::NotFound => return,
            Err(error) => return self.leave_out(path, format!("it cannot be read: {error}")),
        };
        let is_folder = matches!(kind, Kind::Folder);
        self.items.push(Item {
            path: path.to_owned(),
            name: name.to_owned(),
            kind,
        });
        if is_folder {
            self.add_entries(path, name);
        }
    }

    /// A link within the home stays one. A command can make links in the workspace, so only those
    /// elsewhere may bring in a file from outside.
    fn add_link(&mut self, link: &Path, name: &Path) {
        let target = files::real_path(link);
        if let Ok(in_home) = target.strip_prefix(&self.config.home) {
            let mut relative: PathBuf = name.components().skip(1).map(|_| "..").collect();
            relative.push(Path::new(".").join(in_home));
            self.items.push(Item {
                path: link.to_owned(),
                name: name.to_owned(),
                kind: Kind::Link(relative),
            });
        } else if target.is_file() && !link.starts_with(&self.config.workspace) {
            self.add(&target, name);
        } else if target != self.config.workspace && target != self.config.data_dir {
            self.leave_out(link, format!("it is a link to {}", target.display()));
        }
    }

    fn reason_against(&self, path: &Path) -> Option<&'static str> {
        let config = self.config;
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_like_dotenv =
            name == ".env" || (name.starts_with(".env.") && name != ".env.example");
        if is_like_dotenv
            || config.secret_files.iter().any(|file| file == path)
            || *path == config.data_dir.join(login::FOLDER)
        {
            Some("it holds secrets")
        } else if text::wildcard("llamero-*-*-*-*.tar.gz", &name) {
            Some("it is a backup")
        } else if path.join(CACHE_TAG).exists() {
            Some("it is a cache")
        } else {
            None
        }
    }

    fn leave_out(&mut self, path: &Path, why: impl Into<String>) {
        self.left_out.push(LeftOut {
            path: path.to_owned(),
            why: why.into(),
        });
    }
}
