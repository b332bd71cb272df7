//! What is wrong with people's files, with the place and the fix.

use std::{
    cell::RefCell,
    fmt,
    path::{Path, PathBuf},
};

use itertools::Itertools;

use super::syntax::key_lines::{self, Occurrence};

/// Finding a line costs a parse of the file, so only this many problems get one.
const MAX_LOCATED: usize = 50;

/// An error or a warning about one of the owner's files.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    /// The settings cannot be used until it is mended.
    pub is_error: bool,
    /// Something that the owner wrote is left out because of it.
    pub skips: bool,
    pub file: PathBuf,
    /// Counted from 1.
    pub line: Option<usize>,
    /// A dotted path such as `model.name`, or empty for the file as a whole.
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
        let lines = self.0.iter().map(|problem| {
            let severity = if problem.is_error { "error" } else { "warning" };
            format!("{severity}: {problem}")
        });
        write!(f, "{}", lines.format("\n"))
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
            text: without_paste_marks(text),
            problems: RefCell::default(),
        }
    }

    /// The place of the file as a whole.
    pub fn root(&self) -> KeyLocation<'_> {
        KeyLocation {
            source: self,
            path: Vec::new(),
        }
    }

    /// Repeats are dropped only among the first problems, as the search for them is linear.
    pub fn report(&self, problem: Problem) {
        let mut problems = self.problems.borrow_mut();
        if problems.len() >= MAX_LOCATED || !problems.contains(&problem) {
            problems.push(problem);
        }
    }

    /// The problems so far, in the order of their lines.
    pub fn take_problems(&self) -> Vec<Problem> {
        let mut problems = self.problems.take();
        problems.sort_by_key(|problem| problem.line.unwrap_or(usize::MAX));
        problems
    }

    /// Runs `read` on one part. An error in it costs only that part, so it becomes a warning.
    pub fn optional<T>(&self, consequence: &str, read: impl FnOnce() -> Option<T>) -> Option<T> {
        let known_before = self.problems.borrow().len();
        let mut result = read();
        let mut problems = self.problems.borrow_mut();
        for problem in &mut problems[known_before..] {
            if problem.is_error {
                problem.is_error = false;
                problem.skips = true;
                problem.message = format!("{} {consequence}", problem.message);
                result = None;
            }
        }
        result
    }
}

/// A key within a source, at which problems are reported.
#[derive(Clone)]
pub struct KeyLocation<'a> {
    pub source: &'a Source,
    path: Vec<String>,
}

impl KeyLocation<'_> {
    /// The place one level down: a key of a map, or an index of a list.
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
        self.report(
            Problem::error(&self.source.file, message),
            Occurrence::First,
        );
    }

    pub fn warn(&self, message: impl Into<String>) {
        self.report(
            Problem::warning(&self.source.file, message),
            Occurrence::First,
        );
    }

    /// Warns that what stands here is left out.
    pub fn skip(&self, message: impl Into<String>) {
        self.report(Problem::skip(&self.source.file, message), Occurrence::First);
    }

    /// Reports that the key is written twice.
    pub fn repeated(&self) {
        let problem = Problem::error(&self.source.file, "this key appears twice. Keep one.");
        self.report(problem, Occurrence::Second);
    }

    /// The value, or else its error reported here.
    pub fn ok<T>(&self, result: Result<T, String>) -> Option<T> {
        match result {
            Ok(value) => Some(value),
            Err(message) => {
                self.error(message);
                None
            }
        }
    }

    fn report(&self, mut problem: Problem, occurrence: Occurrence) {
        problem.key = self.path.join(".");
        if self.source.problems.borrow().len() < MAX_LOCATED {
            problem.line = key_lines::line_of(&self.source.text, &self.path, occurrence);
        }
        self.source.report(problem);
    }
}

/// The text without what pasting from a web page or a chat brings along: a code fence and no-break
/// spaces. Its lines keep their numbers.
fn without_paste_marks(text: &str) -> String {
    inside_fence(text).unwrap_or(text).replace('\u{a0}', " ")
}

fn inside_fence(text: &str) -> Option<&str> {
    let fenced = text.strip_prefix("```")?.trim_end().strip_suffix("```")?;
    let end_of_first_line = fenced.find('\n')?;
    Some(&fenced[end_of_first_line..])
}
