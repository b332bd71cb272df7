//! One line of the report.

use std::fmt;

/// What was tried, and how it went.
#[derive(Clone, PartialEq, Eq)]
pub enum Finding {
    Fine(String),
    /// Worth knowing, but llamero works.
    Note(String),
    Fail(String),
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Fine(text) => write!(f, "ok    {text}"),
            Self::Note(text) => write!(f, "note  {text}"),
            Self::Fail(text) => write!(f, "FAIL  {text}"),
        }
    }
}
