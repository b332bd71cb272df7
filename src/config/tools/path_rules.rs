//! Reads the path in a rule, in each spelling that Claude Code takes.

use std::path::{Path, PathBuf};

use globset::{Glob, GlobBuilder, GlobSet, GlobSetBuilder};

use crate::{
    config::syntax::env::Env,
    domain::path_pattern::{Globs, PathPattern},
    util::files,
};

const WILDCARDS: [char; 5] = ['*', '?', '[', '{', '\\'];

/// Where the paths in rules start.
#[derive(Clone, Copy)]
pub struct PathRules<'a> {
    pub workspace: &'a Path,
    pub env: &'a Env,
}

/// See [`PathPattern`].
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reading {
    Widest,
    Plainest,
}

impl PathRules<'_> {
    /// What cannot be read as a glob or a variable stands for itself.
    pub fn pattern(self, written: &str) -> PathPattern {
        let expanded = self.env.expand(written);
        let mut text = self.env.tilde(expanded.as_deref().unwrap_or(written));
        // A path from `~` or a variable can only be absolute, which two slashes say.
        if text.starts_with('/') && !written.starts_with('/') {
            text.insert(0, '/');
        }
        PathPattern {
            widest: self.globs(&text, Reading::Widest),
            plainest: self.globs(&text, Reading::Plainest),
        }
    }

    /// Says why the path cannot mean what it seems to.
    pub fn check(self, written: &str) -> Result<(), String> {
        let text = self.env.tilde(&self.env.expand(written)?);
        if text.starts_with('!') {
            return Err("a rule takes no `!`. List what it is to cover.".to_owned());
        }
        if text.starts_with('~') && text.contains('/') {
            return Err("that home folder is not known. Write the whole path.".to_owned());
        }
        let escapes_nothing = |after: &str| !after.starts_with(['[', ']', '{', '}', '?', ' ']);
        if text.split('\\').skip(1).any(escapes_nothing) {
            return Err("folders are separated by `/`, not by `\\`.".to_owned());
        }
        match Glob::new(&text) {
            Ok(_) => Ok(()),
            Err(error) => Err(format!("{}.", error.kind())),
        }
    }

    fn globs(self, text: &str, reading: Reading) -> Globs {
        let path = text.trim_matches('/');
        let mut rooted = Vec::new();
        for start in self.starts(text, reading) {
            rooted.extend(rooted_at(&start, path, reading));
        }

        let mut floating = Vec::new();
        let is_bare_name = !text.trim_end_matches('/').contains('/') && !path.is_empty();
        if text.starts_with('*') {
            floating = as_glob_and_as_name(path);
        } else if is_bare_name && reading == Reading::Widest {
            // As in .gitignore.
            floating = as_glob_and_as_name(&format!("**/{path}"));
        }

        let endings: &[&str] = if text.ends_with('/') {
            &["/**"]
        } else if reading == Reading::Widest || !text.contains(WILDCARDS) {
            &["", "/**"]
        } else {
            &[""]
        };
        Globs {
            rooted: compile(&rooted, endings, reading),
            floating: compile(&floating, endings, reading),
        }
    }

    /// The folders that the path may start from.
    fn starts(self, text: &str, reading: Reading) -> Vec<PathBuf> {
        let root = PathBuf::from("/");
        let workspace = self.workspace.to_owned();
        let Some(after_slash) = text.strip_prefix('/') else {
            return vec![workspace];
        };
        if after_slash.starts_with('/') {
            return vec![root];
        }
        // To Claude Code, one slash is the top of the project or the folder of the settings.
        if reading == Reading::Widest {
            return vec![root, workspace, self.env.home.clone()];
        }
        let first_name = after_slash.split('/').next().unwrap_or_default();
        if first_name.contains(WILDCARDS) || root.join(first_name).exists() {
            vec![root]
        } else {
            vec![workspace]
        }
    }
}

/// Absolute globs for a path, with the links followed that come before its first wildcard.
fn rooted_at(start: &Path, path: &str, reading: Reading) -> Vec<String> {
    let (fixed, rest) = match path.find(WILDCARDS) {
        None => (path, ""),
        Some(wildcard) => path.split_at(path[..wildcard].rfind('/').map_or(0, |slash| slash + 1)),
    };
    let as_written: PathBuf = start.join(fixed).components().collect();
    let mut folders = vec![files::real_path(&as_written)];
    if reading == Reading::Widest && !folders.contains(&as_written) {
        folders.push(as_written);
    }

    let mut globs = Vec::new();
    for folder in folders {
        let folder = literal(folder.to_string_lossy().trim_end_matches('/'));
        if rest.is_empty() {
            globs.push(folder);
        } else {
            let ends = as_glob_and_as_name(rest);
            globs.extend(ends.iter().map(|end| format!("{folder}/{end}")));
        }
    }
    globs
}

/// `[id]` may be a choice of letters or a folder's name. Only `*` is always a wildcard.
fn as_glob_and_as_name(text: &str) -> Vec<String> {
    let pieces: Vec<String> = text.split('*').map(literal).collect();
    let mut both = vec![text.to_owned(), pieces.join("*")];
    both.dedup();
    both
}

fn literal(text: &str) -> String {
    globset::escape(text).replace('\\', r"\\")
}

/// `*` also crosses folders. Some file systems ignore case, so a rule that closes does too.
fn compile(globs: &[String], endings: &[&str], reading: Reading) -> GlobSet {
    let mut set = GlobSetBuilder::new();
    for glob in globs {
        for ending in endings {
            let built = GlobBuilder::new(&format!("{glob}{ending}"))
                .case_insensitive(reading == Reading::Widest)
                .build();
            if let Ok(built) = built {
                set.add(built);
            }
        }
    }
    set.build().unwrap_or_else(|_| GlobSet::empty())
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;
    use crate::domain::target::{FileTarget, Spelling};

    const WORKSPACE: &str = "/no/private/[bot]/workspace";

    fn file(path: &str) -> FileTarget {
        let spelling = Spelling {
            absolute: Path::new(WORKSPACE).join(path).display().to_string(),
            short: path.to_owned(),
        };
        FileTarget {
            real: spelling.clone(),
            given: spelling,
        }
    }

    #[test]
    fn a_rule_that_closes_is_read_widely_and_one_that_opens_plainly() {
        // "both" is caught and permitted, and "caught" only that.
        let table = "\
            private/**                     private/a/b.txt     both
            private/*                      private/a/b.txt     both
            private/**                     private/            both
            private/**                     privateer.txt       neither
            private/**                     a/private/b.txt     neither
            private/**                     PRIVATE/b.txt       caught
            ./private                      private/b.txt       both
            ./private                      a/private/b.txt     neither
            private/                       private/b.txt       both
            private/                       a/private/b.txt     caught
            private/                       open.txt            neither
            **/private/*                   private/b.txt       both
            **/private/*                   open.txt            neither
            a/**/b.txt                     a/b.txt             both
            .env                           a/.env              caught
            *.md                           a/b.md              both
            *.md                           /elsewhere/b.md     both
            *.md                           b.md/run.sh         caught
            key?.{pem,txt}                 key1.pem            both
            app/[id]/*                     app/[id]/page.tsx   both
            /unheard-of/**                 unheard-of/a.txt    both
            /workspace/a.txt               a.txt               caught
            //no/private/*/workspace/a/    a/b.txt             both
            //private/**                   private/b.txt       neither
            ~/notes/**                     /no/me/notes/a.txt  both
            ${HOME}/notes                  /no/me/notes/a.txt  both
            ~/notes/**                     notes/a.txt         neither
            ../../other/*                  /no/private/other/a both";
        let variables = [("HOME".to_owned(), "/no/me".to_owned())];
        let rules = PathRules {
            workspace: Path::new(WORKSPACE),
            env: &Env::new(Path::new("/no/private/[bot]"), variables.into()),
        };
        for row in table.lines() {
            let (rule, path, wanted) = row.split_whitespace().collect_tuple().unwrap();
            let pattern = rules.pattern(rule);
            let found = match (pattern.catches(&file(path)), pattern.permits(&file(path))) {
                (true, true) => "both",
                (true, false) => "caught",
                (false, true) => "permitted",
                (false, false) => "neither",
            };
            assert_eq!(found, wanted, "{row}");
            assert_eq!(rules.check(rule), Ok(()), "{rule}");
        }
    }
}
