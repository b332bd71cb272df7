//! Where the file tools may go.
//!
//! A path is judged by where it really leads, and then opened through a handle on the folder that
//! it was judged to be in, so that a link swapped in meanwhile cannot lead out.

use std::{
    io::{self, Read},
    os::unix::fs::MetadataExt as _,
    path::{Component, Path, PathBuf},
};

use cap_std::{
    ambient_authority,
    fs::{Dir, Metadata, MetadataExt},
};
use itertools::Itertools;

use super::{Context, Intent, ToolError};
use crate::{
    domain::effect::Effect,
    util::files::{self, MIB},
};

/// The largest file that a tool reads.
pub const MAX_FILE_BYTES: u64 = 16 * MIB;
const MAX_PATH_BYTES: usize = 4096;
const MAX_GUESS_DEPTH: usize = 8;
const MAX_LISTED_ENTRIES: usize = 50;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Area {
    Workspace,
    ConversationFiles,
    Outside,
}

/// A path that a model gave, followed to a place where this run may go.
pub struct ResolvedPath<'a> {
    context: &'a Context,
    /// Absolute, with no links or `..` left in it.
    pub real: PathBuf,
    /// The top of `area`, through which the file is opened.
    root: &'a Path,
    area: Area,
    /// It stands in for a path that the model made up.
    pub guessed: bool,
}

impl<'a> ResolvedPath<'a> {
    /// Follows a path from the workspace. Nothing need be there yet.
    pub fn find(context: &'a Context, path: impl AsRef<Path>) -> Result<Self, ToolError> {
        let path = path.as_ref();
        if path.as_os_str().len() > MAX_PATH_BYTES {
            return Err("That path is too long.".into());
        }
        let config = &context.config;
        let real = files::real_path(&absolute(path, &config.workspace));
        let path = path.display();

        let Some((root, area)) = area_of(context, &real) else {
            let refusal = format!("{path} is outside the workspace. Use a path relative to it.");
            return Err(refusal.into());
        };
        // A workspace may itself lie in a sealed folder, such as /dev/shm.
        let hides = |sealed: &PathBuf| real.starts_with(sealed) && !root.starts_with(sealed);
        if config.sealed.iter().any(hides) {
            return Err(format!("{path} is private and never opened.").into());
        }
        Ok(Self {
            context,
            real,
            root,
            area,
            guessed: false,
        })
    }

    /// Like `find`, for reading. Models put a made-up folder such as `/home/user` in front of a
    /// path that was right, and small ones keep to it when told so.
    pub fn seek(context: &'a Context, path: &str) -> Result<Self, ToolError> {
        let path = Path::new(path);
        let refusal = match Self::find(context, path) {
            Ok(found) => return Ok(found),
            Err(refusal) => refusal,
        };
        // Why a path leads nowhere must make no difference, or it would tell which files lie on
        // its way.
        let is_made_up = path.is_absolute() && !files::real_path(path).exists();
        if !is_made_up {
            return Err(refusal);
        }
        Self::guess(context, path).ok_or(refusal)
    }

    /// The longest end of a path that the workspace has.
    fn guess(context: &'a Context, path: &Path) -> Option<Self> {
        let names = last_names(path);
        for start in 0..names.len() {
            let end = PathBuf::from_iter(&names[start..]);
            if let Ok(mut found) = Self::find(context, end)
                && found.area == Area::Workspace
                && found.real.exists()
            {
                found.guessed = true;
                return Some(found);
            }
        }
        None
    }

    /// The path as the model should write it.
    pub fn name(&self) -> String {
        let path = match self.area {
            Area::Workspace => self.relative(),
            Area::ConversationFiles | Area::Outside => &self.real,
        };
        path.to_string_lossy().into_owned()
    }

    /// The intent of a call that would read here.
    pub fn reading(&self) -> Intent {
        let effect = match self.area {
            Area::Workspace | Area::ConversationFiles => Effect::Read,
            Area::Outside => Effect::ReadOutside,
        };
        Intent::new(effect, self.name())
    }

    /// The intent of a call that would write here.
    pub fn writing(&self) -> Intent {
        // Case is ignored because some file systems ignore it.
        let real = lowercase(&self.real);
        let guarded = &self.context.config.guarded;
        let effect = if guarded.iter().any(|path| real.starts_with(lowercase(path))) {
            Effect::WriteGuarded
        } else {
            Effect::Write
        };
        Intent::new(effect, self.name())
    }

    /// All of a regular file, unless it is larger than `max_bytes`.
    pub fn read(&self, max_bytes: u64) -> Result<Vec<u8>, ToolError> {
        let explain = |error| self.explain(&error);
        let root = self.open_root().map_err(explain)?;
        let metadata = root.metadata(self.relative()).map_err(explain)?;
        self.check_readable(&metadata, max_bytes)?;

        let file = root.open(self.relative()).map_err(explain)?;
        let mut bytes = Vec::new();
        file.take(max_bytes)
            .read_to_end(&mut bytes)
            .map_err(explain)?;
        Ok(bytes)
    }

    fn check_readable(&self, metadata: &Metadata, max_bytes: u64) -> Result<(), String> {
        let name = self.name();
        if metadata.is_dir() {
            let entries = first_entries(&self.real);
            return Err(format!("{name} is a folder. Name a file in it: {entries}"));
        }
        if !metadata.is_file() {
            return Err(format!("{name} is not a regular file."));
        }
        if self.is_hard_link_to_sealed(metadata) {
            return Err(format!("{name} is private and never opened."));
        }
        if metadata.len() > max_bytes {
            let size = metadata.len().div_ceil(MIB);
            let limit = max_bytes / MIB;
            return Err(format!(
                "{name} is too large: {size} MiB, and the limit is {limit} MiB."
            ));
        }
        Ok(())
    }

    fn is_hard_link_to_sealed(&self, file: &Metadata) -> bool {
        let is_same_file = |path: &PathBuf| match path.metadata() {
            Ok(sealed) => sealed.dev() == file.dev() && sealed.ino() == file.ino(),
            Err(_) => false,
        };
        file.nlink() > 1 && self.context.config.sealed.iter().any(is_same_file)
    }

    /// Replaces the file in one step, keeping its permissions.
    pub fn write(&self, bytes: &[u8]) -> Result<(), ToolError> {
        let explain = |error| self.explain(&error);
        let root = self.open_root().map_err(explain)?;
        replace_file(&root, self.relative(), bytes).map_err(explain)
    }

    fn open_root(&self) -> io::Result<Dir> {
        Dir::open_ambient_dir(self.root, ambient_authority())
    }

    /// The path as seen from `root`.
    fn relative(&self) -> &Path {
        match self.real.strip_prefix(self.root) {
            Ok(path) if !path.as_os_str().is_empty() => path,
            _ => Path::new("."),
        }
    }

    fn explain(&self, error: &io::Error) -> ToolError {
        let name = self.name();
        if error.kind() != io::ErrorKind::NotFound {
            return format!("{name} cannot be used: {error}.").into();
        }
        match Self::guess(self.context, self.relative()) {
            Some(guess) => format!("{name} does not exist. Did you mean {}?", guess.name()).into(),
            None => format!("{name} does not exist. Check the path.").into(),
        }
    }
}

/// Expands `~`, and starts a relative path at the workspace.
fn absolute(path: &Path, workspace: &Path) -> PathBuf {
    if let Ok(rest) = path.strip_prefix("~")
        && let Some(home) = dirs::home_dir()
    {
        return home.join(rest);
    }
    workspace.join(path)
}

/// The area that a real path lies in, with its root. None if this run may not go there.
fn area_of<'a>(context: &'a Context, real: &Path) -> Option<(&'a Path, Area)> {
    let conversation_files = &context.conversation_files.0;
    let workspace = &context.config.workspace;
    if real.starts_with(conversation_files) {
        Some((conversation_files, Area::ConversationFiles))
    } else if real.starts_with(workspace) {
        Some((workspace, Area::Workspace))
    } else if context.may_leave_workspace() {
        Some((Path::new("/"), Area::Outside))
    } else {
        None
    }
}

/// The plain names that a path ends with, back to its root or its last `..`.
fn last_names(path: &Path) -> Vec<Component<'_>> {
    let backwards = path.components().rev().take(MAX_GUESS_DEPTH);
    let mut names: Vec<_> = backwards
        .take_while(|part| matches!(part, Component::Normal(_)))
        .collect();
    names.reverse();
    names
}

fn lowercase(path: &Path) -> PathBuf {
    path.to_string_lossy().to_lowercase().into()
}

fn first_entries(folder: &Path) -> String {
    let entries = files::entries(folder);
    let names = entries.iter().filter_map(|path| path.file_name());
    let mut listed = names.take(MAX_LISTED_ENTRIES).map(|name| name.display());
    listed.join(", ")
}

/// Writes a draft beside the file, and renames it into place.
fn replace_file(root: &Dir, path: &Path, bytes: &[u8]) -> io::Result<()> {
    root.create_dir_all(path.parent().unwrap_or(Path::new("")))?;
    let old = root.metadata(path).ok();
    if let Some(old) = &old
        && (!old.is_file() || old.permissions().readonly())
    {
        return Err(io::Error::other("it is read-only or not a regular file"));
    }

    let draft = path.with_file_name(format!(".llamero-{:x}", fastrand::u64(..)));
    let write_and_rename = || {
        root.write(&draft, bytes)?;
        if let Some(old) = old {
            root.set_permissions(&draft, old.permissions())?;
        }
        root.rename(&draft, root, path)
    };
    let result = write_and_rename();
    if result.is_err() {
        let _ = root.remove_file(&draft);
    }
    result
}
