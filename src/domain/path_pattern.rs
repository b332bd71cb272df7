//! The files that a rule such as `Read(private/**)` is about.

use globset::GlobSet;

use super::target::{FileTarget, Spelling};

/// A path in a rule. Where it could be read in several ways, a rule that closes something takes
/// them all, and one that opens something takes only the plainest.
#[derive(Debug)]
pub struct PathPattern {
    pub widest: Globs,
    pub plainest: Globs,
}

/// One reading of a rule's path.
#[derive(Debug)]
pub struct Globs {
    /// These start at the root of the file system.
    pub rooted: GlobSet,
    /// These match at any depth, but never in the folders that lead to the workspace.
    pub floating: GlobSet,
}

impl PathPattern {
    /// For a rule that denies or asks. Either name of a link counts.
    pub fn catches(&self, file: &FileTarget) -> bool {
        self.widest.cover(&file.real) || self.widest.cover(&file.given)
    }

    /// For a rule that allows. Only the place that a link leads to counts.
    pub fn permits(&self, file: &FileTarget) -> bool {
        self.plainest.cover(&file.real)
    }
}

impl Globs {
    fn cover(&self, path: &Spelling) -> bool {
        self.rooted.is_match(&path.absolute) || self.floating.is_match(&path.short)
    }
}
