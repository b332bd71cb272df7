//! The renames by which a restore changes a home, which can be taken back.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use itertools::Itertools;

use crate::util::files;

/// Each rename so far, from and to. An error is a sentence for the owner.
#[derive(Default)]
pub struct Moves(Vec<(PathBuf, PathBuf)>);

impl Moves {
    /// Moves these from the home to the same places in `aside`.
    pub fn set_aside(
        &mut self,
        names: &[PathBuf],
        home: &Path,
        aside: &Path,
    ) -> Result<(), String> {
        let unwritable = |error: io::Error| files::unwritable(aside, &error);
        for name in names {
            let target = aside.join(name);
            files::private_folder(aside).map_err(unwritable)?;
            fs::create_dir_all(target.parent().unwrap_or(aside)).map_err(unwritable)?;
            let moved = self.rename(home.join(name), target);
            moved.map_err(|error| files::unwritable(&home.join(name), &error))?;
        }
        Ok(())
    }

    /// Moves what the home lacks. A folder is moved whole, and so keeps its permissions.
    pub fn bring_in(&mut self, names: &[PathBuf], draft: &Path, home: &Path) -> Result<(), String> {
        let with_folders = names.iter().flat_map(|name| name.ancestors());
        for name in with_folders.sorted().dedup() {
            let source = draft.join(name);
            let target = home.join(name);
            if source.symlink_metadata().is_ok() && target.symlink_metadata().is_err() {
                let moved = self.rename(source, target);
                moved.map_err(|error| files::unwritable(&home.join(name), &error))?;
            }
        }
        Ok(())
    }

    pub fn undo(self) -> io::Result<()> {
        let mut latest_first = self.0.into_iter().rev();
        latest_first.try_for_each(|(from, to)| fs::rename(to, from))
    }

    fn rename(&mut self, from: PathBuf, to: PathBuf) -> io::Result<()> {
        fs::rename(&from, &to)?;
        self.0.push((from, to));
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_was_moved_before_a_failure_is_put_back() {
        let home = tempfile::tempdir().unwrap();
        let home = home.path();
        fs::write(home.join("kept"), "Mine.").unwrap();
        let mut moves = Moves::default();
        let names = ["kept".into(), "missing".into()];
        let error = moves.set_aside(&names, home, &home.join("aside"));
        assert!(error.unwrap_err().contains("missing") && !home.join("kept").exists());
        moves.undo().unwrap();
        assert_eq!(fs::read_to_string(home.join("kept")).unwrap(), "Mine.");
    }
}
