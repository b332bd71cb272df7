//! Which files a document folder holds.

use std::{
    fs::{self, Metadata},
    io::{self, Read},
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    sync::Arc,
};

use cap_std::{ambient_authority, fs::Dir};
use ignore::{DirEntry, Walk, WalkBuilder};

use crate::config::Config;

/// A file in one of the folders.
#[derive(Clone, Debug)]
pub struct ListedFile {
    pub path: PathBuf,
    /// The folder that the settings name.
    pub folder: Arc<Path>,
    pub bytes: u64,
    pub stamp: Stamp,
}

/// Differs whenever a file's content may.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stamp(pub String);

impl Stamp {
    /// The time of the last change is there because copying can keep the time of modification.
    fn of(file: &Metadata) -> Self {
        let bytes = file.len();
        let modified = file.mtime();
        let changed = file.ctime();
        let nanoseconds = file.ctime_nsec();
        Self(format!("{bytes} {modified} {changed}.{nanoseconds}"))
    }

    /// Whether the file is still as it was.
    pub fn is_current(&self, path: &Path) -> bool {
        fs::symlink_metadata(path).is_ok_and(|file| Self::of(&file) == *self)
    }
}

impl ListedFile {
    /// The start of the file. It is opened through its folder, so that a link which was swapped in
    /// meanwhile cannot lead out.
    pub fn read(&self, max_bytes: u64) -> io::Result<Vec<u8>> {
        let folder = Dir::open_ambient_dir(&self.folder, ambient_authority())?;
        let mut bytes = Vec::new();
        let file = folder.open(self.within_folder())?;
        file.take(max_bytes).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// Its name and its subfolders, which often say best what it is about.
    pub fn title(&self) -> String {
        let path = self.within_folder().with_extension("");
        path.to_string_lossy().into_owned()
    }

    fn within_folder(&self) -> &Path {
        self.path.strip_prefix(&self.folder).unwrap_or(&self.path)
    }
}

/// Something that a walk through a folder comes upon.
pub enum Entry {
    /// It comes before what is in it.
    Folder(PathBuf),
    File(ListedFile),
    /// The disk failed, so a file that is not listed may still be there.
    Failure,
}

/// Links, hidden files and secrets are left out, and so are other folders of documents.
pub fn list(folder: &Path, config: &Config) -> impl Iterator<Item = Entry> {
    let top: Arc<Path> = folder.into();
    walk(folder, config).filter_map(move |entry| {
        let found = entry.and_then(|entry| Ok((entry.metadata()?, entry.into_path())));
        match found {
            Ok((metadata, path)) if metadata.is_dir() => Some(Entry::Folder(path)),
            Ok((metadata, path)) => {
                let is_wanted =
                    metadata.is_file() && !is_hard_link_to_any(&metadata, &config.sealed);
                is_wanted.then(|| {
                    Entry::File(ListedFile {
                        path,
                        folder: top.clone(),
                        bytes: metadata.len(),
                        stamp: Stamp::of(&metadata),
                    })
                })
            }
            Err(error) => match error.io_error().map(io::Error::kind) {
                Some(io::ErrorKind::NotFound | io::ErrorKind::PermissionDenied) => None,
                _ => Some(Entry::Failure),
            },
        }
    })
}

fn walk(folder: &Path, config: &Config) -> Walk {
    let sealed = config.sealed.iter().filter(|path| path.starts_with(folder));
    let all_folders = config
        .all_document_folders()
        .filter(|it| it.exists())
        .map(|other| &other.path);
    let left_out: Vec<_> = sealed
        .chain(config.own_folders_in(folder))
        .chain(all_folders.filter(|other| *other != folder))
        .cloned()
        .collect();
    let is_wanted = move |entry: &DirEntry| {
        let is_office_lock = entry.file_name().as_encoded_bytes().starts_with(b"~$");
        !is_office_lock && !left_out.iter().any(|path| entry.path() == path)
    };
    WalkBuilder::new(folder)
        .standard_filters(false)
        .hidden(true)
        .filter_entry(is_wanted)
        .build()
}

fn is_hard_link_to_any(file: &Metadata, paths: &[PathBuf]) -> bool {
    let is_same = |other: Metadata| other.dev() == file.dev() && other.ino() == file.ino();
    file.nlink() > 1 && paths.iter().flat_map(fs::metadata).any(is_same)
}
