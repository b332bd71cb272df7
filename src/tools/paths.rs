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
    fs::{Dir, MetadataExt},
};

use super::{Context, Intent, ToolError};
use crate::{
    domain::effect::Effect,
    util::files::{self, MIB},
};

pub const MAX_FILE_BYTES: u64 = 16 * MIB;
const MAX_GUESS_DEPTH: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Area {
    Workspace,
    ConversationFiles,
    Outside,
}

pub struct ResolvedPath<'a> {
    context: &'a Context,
    pub real: PathBuf,
    root: &'a Path,
    area: Area,
    /// It stands in for a path that the model made up.
    pub guessed: bool,
}

impl<'a> ResolvedPath<'a> {
    pub fn find(context: &'a Context, path: impl AsRef<Path>) -> Result<Self, ToolError> {
        let (path, config) = (path.as_ref(), &context.config);
        if path.as_os_str().len() > 4096 {
            return Err("That path is too long.".into());
        }
        let home = path
            .strip_prefix("~")
            .ok()
            .zip(dirs::home_dir())
            .map(|(rest, home)| home.join(rest));
        let real = files::real_path(&home.unwrap_or_else(|| config.workspace.join(path)));
        let within = |folders: &[PathBuf]| folders.iter().any(|folder| real.starts_with(folder));
        let (root, area) = if real.starts_with(&context.conversation_files.0) {
            (
                context.conversation_files.0.as_path(),
                Area::ConversationFiles,
            )
        } else if real.starts_with(&config.workspace) {
            (config.workspace.as_path(), Area::Workspace)
        } else if context.may_leave_workspace() {
            (Path::new("/"), Area::Outside)
        } else {
            return Err(format!(
                "{} is outside the workspace. Use a path relative to it.",
                path.display()
            )
            .into());
        };
        // A workspace may itself lie in a sealed folder, such as /dev/shm.
        let sealed: Vec<_> = config
            .sealed
            .iter()
            .filter(|sealed| !root.starts_with(sealed))
            .cloned()
            .collect();
        if within(&sealed) {
            return Err(format!("{} is private and never opened.", path.display()).into());
        }
        Ok(Self {
            context,
            real,
            root,
            area,
            guessed: false,
        })
    }

    /// Like `find`, for reading. Models put a made-up folder such as `/home/user` in front of a path that was
    /// right, and small ones keep to it when told so.
    pub fn seek(context: &'a Context, path: &str) -> Result<Self, ToolError> {
        let path = Path::new(path);
        Self::find(context, path).or_else(|refusal| {
            // Why a path leads nowhere must make no difference, or it would tell which files lie on its way.
            let made_up = path.is_absolute() && !files::real_path(path).exists();
            made_up
                .then(|| Self::guess(context, path))
                .flatten()
                .ok_or(refusal)
        })
    }

    /// The longest end of a path that the workspace has.
    fn guess(context: &'a Context, path: &Path) -> Option<Self> {
        let names = path
            .components()
            .rev()
            .take_while(|part| matches!(part, Component::Normal(_)));
        let mut names: Vec<_> = names.take(MAX_GUESS_DEPTH).collect();
        names.reverse();
        let mut ends = (0..names.len())
            .filter_map(|from| Self::find(context, PathBuf::from_iter(&names[from..])).ok());
        ends.find(|resolved| resolved.area == Area::Workspace && resolved.real.exists())
            .map(|resolved| Self {
                guessed: true,
                ..resolved
            })
    }

    /// The path as the model should write it.
    pub fn name(&self) -> String {
        let path = if self.area == Area::Workspace {
            self.relative()
        } else {
            &self.real
        };
        path.to_string_lossy().into_owned()
    }

    pub fn reading(&self) -> Intent {
        Intent::new(
            if self.area == Area::Outside {
                Effect::ReadOutside
            } else {
                Effect::Read
            },
            self.name(),
        )
    }

    pub fn writing(&self) -> Intent {
        // Case is ignored because some file systems ignore it.
        let lower = |path: &Path| PathBuf::from(path.to_string_lossy().to_lowercase());
        let guarded = self
            .context
            .config
            .guarded
            .iter()
            .any(|path| lower(&self.real).starts_with(lower(path)));
        Intent::new(
            if guarded {
                Effect::WriteGuarded
            } else {
                Effect::Write
            },
            self.name(),
        )
    }

    pub fn read(&self, most_bytes: u64) -> Result<Vec<u8>, ToolError> {
        let (folder, name) = (
            self.folder().map_err(|error| self.failed(&error))?,
            self.name(),
        );
        let found = folder
            .metadata(self.relative())
            .map_err(|error| self.failed(&error))?;
        let is_same = |sealed: &PathBuf| {
            sealed
                .metadata()
                .is_ok_and(|sealed| (sealed.dev(), sealed.ino()) == (found.dev(), found.ino()))
        };
        if found.is_dir() {
            let names: Vec<_> = files::entries(&self.real)
                .iter()
                .take(50)
                .filter_map(|path| Some(path.file_name()?.to_string_lossy().into_owned()))
                .collect();
            return Err(format!(
                "{name} is a folder. Name a file in it: {}",
                names.join(", ")
            )
            .into());
        } else if !found.is_file() {
            return Err(format!("{name} is not a regular file.").into());
        } else if found.nlink() > 1 && self.context.config.sealed.iter().any(is_same) {
            return Err(format!("{name} is private and never opened.").into());
        } else if found.len() > most_bytes {
            return Err(format!(
                "{name} is too large: {} MiB, and the limit is {} MiB.",
                found.len().div_ceil(MIB),
                most_bytes / MIB
            )
            .into());
        }
        let mut bytes = Vec::new();
        folder
            .open(self.relative())
            .and_then(|file| file.take(most_bytes).read_to_end(&mut bytes))
            .map_err(|error| self.failed(&error))?;
        Ok(bytes)
    }

    /// Replaces the file in one step, keeping its permissions.
    pub fn write(&self, bytes: &[u8]) -> Result<(), ToolError> {
        let path = self.relative();
        let draft = path.with_file_name(format!(".llamero-{:x}", fastrand::u64(..)));
        let write = || {
            let folder = self.folder()?;
            folder.create_dir_all(path.parent().unwrap_or(Path::new("")))?;
            let old = folder.metadata(path).ok();
            if old
                .as_ref()
                .is_some_and(|old| !old.is_file() || old.permissions().readonly())
            {
                return Err(io::Error::other("it is read-only or not a regular file"));
            }
            let written = folder.write(&draft, bytes).and_then(|()| {
                old.map_or(Ok(()), |old| {
                    folder.set_permissions(&draft, old.permissions())
                })
            });
            written
                .and_then(|()| folder.rename(&draft, &folder, path))
                .inspect_err(|_| drop(folder.remove_file(&draft)))
        };
        write().map_err(|error| self.failed(&error))
    }

    fn folder(&self) -> io::Result<Dir> {
        Dir::open_ambient_dir(self.root, ambient_authority())
    }

    fn relative(&self) -> &Path {
        self.real
            .strip_prefix(self.root)
            .ok()
            .filter(|path| !path.as_os_str().is_empty())
            .unwrap_or(Path::new("."))
    }

    fn failed(&self, error: &io::Error) -> ToolError {
        match error.kind() {
            io::ErrorKind::NotFound => {
                let guess = Self::guess(self.context, self.relative());
                let advice = guess.map_or("Check the path.".to_owned(), |resolved| {
                    format!("Did you mean {}?", resolved.name())
                });
                format!("{} does not exist. {advice}", self.name()).into()
            }
            _ => format!("{} cannot be used: {error}.", self.name()).into(),
        }
    }
}
