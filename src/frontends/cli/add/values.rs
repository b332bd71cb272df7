//! The values that a server needs: from a flag, else the environment or `.env`, else stdin.

use anyhow::{Error, Result, bail};

use crate::{config::Addition, frontends::cli::questions};

/// What `--env` or `--header` gave.
#[derive(Clone)]
pub struct Given {
    pub name: String,
    /// None if it is to be found elsewhere, which keeps it out of the shell's history.
    pub value: Option<String>,
}

impl Given {
    /// Reads `NAME=VALUE` or `NAME`.
    pub fn variable(written: &str) -> Result<Self, String> {
        let given = Self::split(written, '=');
        if !given.has_name_of("_") {
            return Err(
                "write NAME=VALUE or NAME, with letters, digits and underscores".to_owned(),
            );
        }
        Ok(given)
    }

    /// Reads `Name: value` or `Name`.
    pub fn header(written: &str) -> Result<Self, String> {
        let mut given = Self::split(written, ':');
        if !given.has_name_of("-_") {
            return Err("write `Name: value` or `Name`".to_owned());
        }
        given.value = given.value.map(|value| value.trim().to_owned());
        Ok(given)
    }

    fn split(written: &str, separator: char) -> Self {
        let (name, value) = written.split_once(separator).unwrap_or((written, ""));
        Self {
            name: name.to_owned(),
            value: (!value.trim().is_empty()).then(|| value.to_owned()),
        }
    }

    fn has_name_of(&self, marks: &str) -> bool {
        let is_allowed = |c: char| c.is_ascii_alphanumeric() || marks.contains(c);
        !self.name.is_empty() && self.name.chars().all(is_allowed)
    }
}

/// The variable's value, or else the answer to the question.
pub fn find(addition: &Addition, name: &str, question: &str, is_secret: bool) -> Result<String> {
    if let Some(value) = addition.variable(name).map_err(Error::msg)? {
        return Ok(value);
    }
    let answer = if is_secret {
        questions::ask_hidden(&format!("{question} (hidden): "))?
    } else {
        questions::ask(&format!("{question}: "))?
    };
    if answer.is_empty() {
        bail!("{name} is missing: {question}. Set it in the environment, or give it on stdin.");
    }
    Ok(answer)
}
