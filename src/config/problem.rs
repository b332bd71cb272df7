//! What is wrong with people's files, with the place and the fix.

use std::{
    cell::RefCell,
    fmt,
    path::{Path, PathBuf},
};

use super::key_lines;

/// Finding a line costs a parse of the file, so only this many problems get one.
const LOCATED: usize = 50;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    pub is_error: bool,
    /// Something that the owner wrote is left out because of it.
    pub skips: bool,
    pub file: PathBuf,
    pub line: Option<usize>,
    pub key: String,
    pub message: String,
}

impl Problem {
    pub fn warning(file: &Path, message: impl Into<String>) -> Self {
        Self {
            is_error: false,
            skips: false,
            file: file.to_owned(),
            line: None,
            key: String::new(),
            message: message.into(),
        }
    }

    /// A warning that something is left out.
    pub fn skip(file: &Path, message: impl Into<String>) -> Self {
        Self {
            skips: true,
            ..Self::warning(file, message)
        }
    }

    pub fn error(file: &Path, message: impl Into<String>) -> Self {
        Self {
            is_error: true,
            ..Self::warning(file, message)
        }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.file.display())?;
        if let Some(line) = self.line {
            write!(f, ":{line}")?;
        }
        if !self.key.is_empty() {
            write!(f, ": {}", self.key)?;
        }
        write!(f, ": {}", self.message)
    }
}

/// Settings that cannot be used. It displays every problem found, each with its file, line and fix.
#[derive(Clone, Debug, thiserror::Error)]
pub struct SettingsError(pub(crate) Vec<Problem>);

impl fmt::Display for SettingsError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = |problem: &Problem| {
            format!(
                "{}: {problem}",
                if problem.is_error { "error" } else { "warning" }
            )
        };
        f.write_str(&self.0.iter().map(line).collect::<Vec<_>>().join("\n"))
    }
}

/// One file being read, and the problems found in it so far.
pub struct Source {
    pub file: PathBuf,
    pub text: String,
    problems: RefCell<Vec<Problem>>,
}

impl Source {
    pub fn new(file: &Path, text: &str) -> Self {
        Self {
            file: file.to_owned(),
            text: unpasted(text),
            problems: RefCell::default(),
        }
    }

    pub fn root(&self) -> KeyLocation<'_> {
        KeyLocation {
            source: self,
            path: Vec::new(),
        }
    }

    pub fn report(&self, problem: Problem) {
        let mut problems = self.problems.borrow_mut();
        if problems.len() >= LOCATED || !problems.contains(&problem) {
            problems.push(problem);
        }
    }

    pub fn take_problems(&self) -> Vec<Problem> {
        let mut problems = self.problems.take();
        problems.sort_by_key(|problem| problem.line.unwrap_or(usize::MAX));
        problems
    }

    /// Runs `read` on one part. An error in it costs only that part, so it becomes a warning.
    pub fn optional<T>(&self, consequence: &str, read: impl FnOnce() -> Option<T>) -> Option<T> {
        let before = self.problems.borrow().len();
        let mut result = read();
        for problem in self.problems.borrow_mut()[before..]
            .iter_mut()
            .filter(|problem| problem.is_error)
        {
            problem.is_error = false;
            problem.skips = true;
            problem.message = format!("{} {consequence}", problem.message);
            result = None;
        }
        result
    }
}

/// A key within a source.
#[derive(Clone)]
pub struct KeyLocation<'a> {
    pub source: &'a Source,
    path: Vec<String>,
}

impl KeyLocation<'_> {
    pub fn key(&self, key: impl fmt::Display) -> Self {
        self.keys(&[key.to_string()])
    }

    pub fn keys(&self, keys: &[String]) -> Self {
        Self {
            source: self.source,
            path: [&self.path, keys].concat(),
        }
    }

    pub fn error(&self, message: impl Into<String>) {
        self.report(Problem::error(&self.source.file, message), 0);
    }

    pub fn warn(&self, message: impl Into<String>) {
        self.report(Problem::warning(&self.source.file, message), 0);
    }

    /// Warns that what stands here is left out.
    pub fn skip(&self, message: impl Into<String>) {
        self.report(Problem::skip(&self.source.file, message), 0);
    }

    pub fn repeated(&self) {
        let message = "this key appears twice. Keep one.";
        self.report(Problem::error(&self.source.file, message), 1);
    }

    /// The value, or else its error reported here.
    pub fn ok<T>(&self, result: Result<T, String>) -> Option<T> {
        result.map_err(|message| self.error(message)).ok()
    }

    fn report(&self, problem: Problem, occurrence: usize) {
        let Source { text, problems, .. } = self.source;
        let line = (problems.borrow().len() < LOCATED)
            .then(|| key_lines::line_of(text, &self.path, occurrence))
            .flatten();
        self.source.report(Problem {
            line,
            key: self.path.join("."),
            ..problem
        });
    }
}

/// The text without what pasting from a web page or a chat brings along. Its lines keep their numbers.
fn unpasted(text: &str) -> String {
    let fenced = text
        .strip_prefix("```")
        .and_then(|rest| rest.trim_end().strip_suffix("```"));
    let inner = fenced.and_then(|rest| rest.find('\n').map(|start| &rest[start..]));
    inner.unwrap_or(text).replace('\u{a0}', " ")
}
