//! Reads and writes the file that a path was judged to lead to.

use std::{
    fmt::Display,
    io::{self, Read},
    path::{Path, PathBuf},
};

use cap_std::{
    ambient_authority,
    fs::{Dir, Metadata},
};
use itertools::Itertools;

use super::ResolvedPath;
use crate::{
    domain::tool_names::READ,
    store::versions::{MAX_VERSION_BYTES, Versions},
    tools::{ToolError, reach},
    util::files::{self, MIB},
};

const MAX_LISTED_ENTRIES: usize = 50;

impl ResolvedPath<'_> {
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
            let entries = self.first_entries();
            return Err(format!("{name} is a folder. Name a file in it: {entries}"));
        }
        if !metadata.is_file() {
            return Err(format!("{name} is not a regular file."));
        }
        if self.is_hard_link_to_sealed() {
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

    /// The names in this folder that `Read` could open.
    fn first_entries(&self) -> String {
        let folder = self.target();
        let is_open = |path: &PathBuf| {
            Self::find(self.context, path).is_ok_and(|entry| entry.is_open_to(READ, Some(&folder)))
        };
        let entries = files::entries(&self.real);
        let open = entries.iter().filter(|path| is_open(path));
        let names = open.filter_map(|path| path.file_name());
        let mut listed = names.take(MAX_LISTED_ENTRIES).map(|name| name.display());
        listed.join(", ")
    }

    /// Replaces the file in one step, keeping its permissions. Returns whether it held something
    /// else, which is then kept as a version.
    pub fn write(&self, bytes: &[u8]) -> Result<bool, ToolError> {
        let explain = |error| self.explain(&error);
        let root = self.open_root().map_err(explain)?;
        let old = root.metadata(self.relative()).ok();
        let mut replaces = false;
        if let Some(old) = &old {
            if !old.is_file() || old.permissions().readonly() {
                let cause = io::Error::other("it is read-only or not a regular file");
                return Err(explain(cause));
            }
            replaces = self.keep_unless_it_is(bytes)?;
        }
        replace_file(&root, self.relative(), old, bytes).map_err(explain)?;
        Ok(replaces)
    }

    /// Returns whether there was anything to keep.
    fn keep_unless_it_is(&self, bytes: &[u8]) -> Result<bool, ToolError> {
        let unchanged = |why: &dyn Display| {
            format!("Nothing was changed, since the old text could not be kept: {why}")
        };
        let old = self
            .read(MAX_VERSION_BYTES)
            .map_err(|why| unchanged(&why))?;
        if old.is_empty() || old == bytes {
            return Ok(false);
        }
        let versions = Versions::of(&self.context.config.data_dir);
        let kept = versions.keep(&self.real, &old);
        kept.map_err(|why| unchanged(&why))?;
        versions.prune();
        Ok(true)
    }

    fn open_root(&self) -> io::Result<Dir> {
        Dir::open_ambient_dir(self.root, ambient_authority())
    }

    fn explain(&self, error: &io::Error) -> ToolError {
        let name = self.name();
        if error.kind() != io::ErrorKind::NotFound {
            return format!("{name} cannot be used: {error}.").into();
        }
        match Self::guess(self.context, self.relative()) {
            Some(guess) if reach::may_read(self.context, READ, &guess.real) => {
                format!("{name} does not exist. Did you mean {}?", guess.name()).into()
            }
            _ => format!("{name} does not exist. Check the path.").into(),
        }
    }
}

/// Writes a draft beside the file, and renames it into place.
fn replace_file(root: &Dir, path: &Path, old: Option<Metadata>, bytes: &[u8]) -> io::Result<()> {
    root.create_dir_all(path.parent().unwrap_or(Path::new("")))?;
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
