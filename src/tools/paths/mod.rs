//! Where the file tools may go.
//!
//! A path is judged by where it really leads, and then opened through a handle on the folder that
//! it was judged to be in, so that a link swapped in meanwhile cannot lead out.

mod open;

use std::{
    os::unix::fs::MetadataExt as _,
    path::{Component, Path, PathBuf},
};

use itertools::Itertools;

use super::{Context, Intent, ToolError, reach};
use crate::{
    domain::{
        effect::Effect,
        target::{FileTarget, Spelling, Target},
    },
    util::files::{self, MIB, lowercase},
};

/// The largest file that a tool reads.
pub const MAX_FILE_BYTES: u64 = 16 * MIB;
const MAX_PATH_BYTES: usize = 4096;
const MAX_GUESS_DEPTH: usize = 8;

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
    /// Absolute, with its links.
    given: PathBuf,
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
        let found = Self::follow(context, path)?;
        if found.area == Area::Outside && !context.may_leave_workspace() {
            let path = path.display();
            let refusal = format!("{path} is outside the workspace. Use a path relative to it.");
            return Err(refusal.into());
        }
        if found.is_private() {
            return Err(format!("{} is private and never opened.", path.display()).into());
        }
        Ok(found)
    }

    /// Follows a path, without asking whether this run may go there.
    pub(super) fn follow(context: &'a Context, path: &Path) -> Result<Self, ToolError> {
        if path.as_os_str().len() > MAX_PATH_BYTES {
            return Err("That path is too long.".into());
        }
        let given = absolute(path, &context.config.workspace);
        let real = files::real_path(&given);
        let (root, area) = area_of(context, &real);
        Ok(Self {
            context,
            real,
            given,
            root,
            area,
            guessed: false,
        })
    }

    /// Something that really lies in this folder, as reached by the path that was given for it.
    pub fn descend_to(&self, real: &Path) -> Option<Self> {
        let below = real.strip_prefix(&self.real).ok()?;
        let given = self.given.components().chain(below.components());
        Self::find(self.context, given.collect::<PathBuf>()).ok()
    }

    /// Whether it is sealed, part of another agent's skill, or a document for owners' eyes alone.
    fn is_private(&self) -> bool {
        let Context { config, agent, .. } = self.context;
        let real = lowercase(&self.real);
        // A workspace may itself lie in a sealed folder, such as /dev/shm.
        let hides = |sealed: &PathBuf| {
            real.starts_with(lowercase(sealed)) && !self.root.starts_with(sealed)
        };
        config.sealed.iter().any(hides)
            || config.private_skills.hide(&self.real, agent)
            || config.is_private_document(&self.real) && !self.context.is_owner_alone()
    }

    /// Whether `tool` may show it, having come upon it in a call that named `named`.
    pub fn is_open_to(&self, tool: &str, named: Option<&Target>) -> bool {
        !self.is_private()
            && !self.is_hard_link_to_sealed()
            && reach::may_show(self.context, tool, named, &self.target())
    }

    /// What rules are matched against.
    pub fn target(&self) -> Target {
        let ending = if self.real.is_dir() { "/" } else { "" };
        let spell = |path: &Path| {
            let text = path.to_string_lossy();
            match text.trim_end_matches('/') {
                "" => text.into_owned(),
                path => format!("{path}{ending}"),
            }
        };
        let spelling = |path: &Path| Spelling {
            absolute: spell(path),
            short: spell(within_area(self.context, path)),
        };
        // With `..` in it, a path need not end in the folders that it names.
        let goes_up = self.given.components().contains(&Component::ParentDir);
        let given: PathBuf = self.given.components().collect();
        Target::File(FileTarget {
            real: spelling(&self.real),
            given: spelling(if goes_up { &self.real } else { &given }),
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
        Intent::new(effect, self.target())
    }

    /// The intent of a call that would write here.
    pub fn writing(&self) -> Intent {
        let real = lowercase(&self.real);
        let guarded = &self.context.config.guarded;
        let effect = if guarded.iter().any(|path| real.starts_with(lowercase(path))) {
            Effect::WriteGuarded
        } else {
            Effect::Write
        };
        Intent::new(effect, self.target())
    }

    fn is_hard_link_to_sealed(&self) -> bool {
        let Ok(file) = self.real.metadata() else {
            return false;
        };
        let is_same_file = |path: &PathBuf| match path.metadata() {
            Ok(sealed) => sealed.dev() == file.dev() && sealed.ino() == file.ino(),
            Err(_) => false,
        };
        file.nlink() > 1 && self.context.config.sealed.iter().any(is_same_file)
    }

    /// The path as seen from `root`.
    fn relative(&self) -> &Path {
        match self.real.strip_prefix(self.root) {
            Ok(path) if !path.as_os_str().is_empty() => path,
            _ => Path::new("."),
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

/// The area that a path lies in, with its root.
fn area_of<'a>(context: &'a Context, path: &Path) -> (&'a Path, Area) {
    let conversation_files = &context.conversation_files.0;
    let workspace = &context.config.workspace;
    if path.starts_with(conversation_files) {
        (conversation_files, Area::ConversationFiles)
    } else if path.starts_with(workspace) {
        (workspace, Area::Workspace)
    } else {
        (Path::new("/"), Area::Outside)
    }
}

/// The path from the top of its area. An outside one stays absolute.
fn within_area<'p>(context: &Context, path: &'p Path) -> &'p Path {
    match area_of(context, path) {
        (_, Area::Outside) => path,
        (root, _) => path.strip_prefix(root).unwrap_or(path),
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
