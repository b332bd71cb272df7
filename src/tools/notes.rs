//! Notes: Markdown files of one note a line, which the owner may edit.

use std::{
    io,
    path::{Path, PathBuf},
};

use itertools::Itertools;
use jiff::civil::Date;
use parking_lot::Mutex;

use super::signature::{self, Author};
use crate::{
    config::{Agent, Config},
    domain::identity::Scope,
    util::{files, text},
};

/// Every conversation in the scope pays for these characters.
const MAX_CHARACTERS: usize = 4000;
const MAX_NOTE_CHARACTERS: usize = 500;

/// Held from reading a file to writing it back, so that no note is lost in between.
static ONE_WRITER: Mutex<()> = Mutex::new(());

/// The notes that everyone in the scope shares.
pub fn of_scope(config: &Config, scope: Scope) -> PathBuf {
    match scope {
        Scope::Terminal => config.owner_notes(),
        Scope::Channel(_) | Scope::Key(_) => folder(config, scope).with_extension("md"),
    }
}

/// Where the scope's subagents keep theirs.
pub fn folder(config: &Config, scope: Scope) -> PathBuf {
    config.data_dir.join("memory").join(scope.key())
}

/// The file that this agent's `Remember` writes.
pub fn of_agent(config: &Config, agent: &Agent, scope: Scope) -> PathBuf {
    if agent.memory {
        folder(config, scope).join(format!("{}.md", agent.name))
    } else {
        of_scope(config, scope)
    }
}

/// The lines of a notes file that are not blank. A missing file has none.
pub fn lines(path: &Path) -> io::Result<Vec<String>> {
    let text = files::read_optional(path)?;
    let notes = text.lines().filter(|line| !line.trim().is_empty());
    Ok(notes.map(str::to_owned).collect())
}

/// Every note of every scope, as models are shown it.
pub fn everywhere(config: &Config) -> Vec<String> {
    // Each scope may have a file, and a folder for its subagents' files.
    let scope_entries = files::entries(&config.data_dir.join("memory"));
    let mut paths = vec![config.owner_notes()];
    paths.extend_from_slice(&scope_entries);
    for entry in &scope_entries {
        paths.extend(files::entries(entry));
    }
    paths
        .iter()
        .flat_map(|path| lines(path).unwrap_or_default())
        .map(|line| config.secrets.mask(&line))
        .collect()
}

/// Why the notes were left as they are, in words for the model.
#[derive(Debug, thiserror::Error)]
pub enum NoteError {
    #[error("The notes cannot be read: {0}.")]
    Unreadable(io::Error),
    #[error("The note could not be saved: {0}.")]
    Unwritable(io::Error),
    #[error("`text` is empty. Say what to remember.")]
    Empty,
    #[error("A note may have {MAX_NOTE_CHARACTERS} characters. Shorten it.")]
    TooLong,
    #[error(
        "The notes are full, so this was not saved. Set `replaces` to a piece of one that can \
         go:\n{notes}"
    )]
    Full { notes: String },
    #[error("No note contains `replaces`. Leave it out, or copy a piece of one of these:\n{notes}")]
    NoMatch { notes: String },
    #[error("Several notes contain `replaces`. Give a longer piece of the one that you mean.")]
    SeveralMatches,
    #[error("That note is an owner's, and only an owner can change it.")]
    OwnersNote,
}

impl NoteError {
    /// Whether it lists notes that may have the words of someone who is not an owner.
    pub fn shows_others_words(&self) -> bool {
        match self {
            Self::Full { notes } | Self::NoMatch { notes } => signature::has_others_words(notes),
            _ => false,
        }
    }
}

/// Adds a note, or puts it in place of the one that contains `replaces`. An empty note removes
/// that one.
pub fn keep(
    path: &Path,
    note: &str,
    replaces: &str,
    author: Author,
    today: Date,
) -> Result<(), NoteError> {
    let note = text::one_line(note);
    // A model may copy a whole line that it was shown.
    let line = match signature::words(&note) {
        "" => None,
        words if words.chars().count() > MAX_NOTE_CHARACTERS => return Err(NoteError::TooLong),
        words => Some(signature::signed(words, author, today)),
    };
    let _alone = ONE_WRITER.lock();
    let old = files::read_optional(path).map_err(NoteError::Unreadable)?;
    let new = edited(&old, line.as_deref(), &text::one_line(replaces), author)?;
    files::write_atomically(path, new.as_bytes()).map_err(NoteError::Unwritable)
}

/// Removes the notes that members have made, and the file if that is all of it. Returns whether
/// anything is left.
pub fn clear_members(path: &Path) -> io::Result<bool> {
    let _alone = ONE_WRITER.lock();
    let old = files::read_optional(path)?;
    let kept = joined(old.lines().filter(|line| !signature::is_members(line)));
    if kept.trim().is_empty() {
        std::fs::remove_file(path)?;
        return Ok(false);
    }
    files::write_atomically(path, kept.as_bytes())?;
    Ok(true)
}

fn edited(
    old: &str,
    line: Option<&str>,
    replaces: &str,
    author: Author,
) -> Result<String, NoteError> {
    let mut lines: Vec<&str> = old.lines().collect();
    let outdated = if replaces.is_empty() {
        // Said again, a note only gets a new date.
        let line = line.ok_or(NoteError::Empty)?;
        lines.iter().position(|other| is_repeated_by(other, line))
    } else {
        Some(only_line_containing(old, replaces, author)?)
    };
    if let Some(position) = outdated {
        lines.remove(position);
    }
    if let Some(line) = line {
        lines.insert(outdated.unwrap_or(lines.len()), line);
    }

    let new = joined(lines.into_iter());
    // A file that the owner has made longer than the limit may stay as long.
    let limit = MAX_CHARACTERS.max(old.chars().count());
    if new.chars().count() > limit {
        let notes = old.to_owned();
        return Err(NoteError::Full { notes });
    }
    Ok(new)
}

fn is_repeated_by(old: &str, new: &str) -> bool {
    signature::words(old) == signature::words(new)
        && signature::is_members(old) == signature::is_members(new)
}

fn joined<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    lines.flat_map(|line| [line, "\n"]).collect()
}

/// The position of the one line that has this piece in it, in any case, and that the author may
/// change.
fn only_line_containing(notes: &str, piece: &str, author: Author) -> Result<usize, NoteError> {
    let piece = piece.to_lowercase();
    let has_piece = |line: &str| line.to_lowercase().contains(&piece);
    let is_owner = !matches!(author, Author::Member(_));
    let is_meant = |line: &str| has_piece(line) && (is_owner || signature::is_members(line));
    let positions: Vec<usize> = notes.lines().positions(is_meant).collect();
    match positions[..] {
        [only] => Ok(only),
        [] if notes.lines().any(has_piece) => Err(NoteError::OwnersNote),
        [] => Err(NoteError::NoMatch {
            notes: notes.to_owned(),
        }),
        _ => Err(NoteError::SeveralMatches),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn by_owner(old: &str, line: Option<&str>, replaces: &str) -> Result<String, NoteError> {
        edited(old, line, replaces, Author::Owner)
    }

    #[test]
    fn a_note_is_added_once_replaced_or_removed() {
        let old = "# Mine\n\n- Cat: Biscuit\n- Dog: Rex\n";
        assert_eq!(by_owner(old, Some("- Dog: Rex"), "").unwrap(), old);
        assert_eq!(
            by_owner(old, Some("- Cat: Fig"), "biscuit").unwrap(),
            "# Mine\n\n- Cat: Fig\n- Dog: Rex\n"
        );
        assert_eq!(
            by_owner(old, None, "Rex").unwrap(),
            "# Mine\n\n- Cat: Biscuit\n"
        );
        assert!(by_owner(old, Some("- x"), ":").is_err());
        assert!(by_owner(old, Some("- x"), "horse").is_err());
    }

    #[test]
    fn full_notes_drop_nothing_but_can_be_replaced() {
        let full = format!("- first note\n- {}\n", "x".repeat(MAX_CHARACTERS));
        let refusal = by_owner(&full, Some("- more"), "").unwrap_err();
        assert!(refusal.to_string().contains("replaces"));
        let replaced = by_owner(&full, Some("- more"), "first").unwrap();
        assert!(replaced.starts_with("- more\n"));
    }
}
