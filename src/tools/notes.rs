//! Notes: Markdown files of one note a line, which the owner may edit.

use std::{
    io,
    path::{Path, PathBuf},
};

use itertools::Itertools;
use parking_lot::Mutex;

use crate::{
    config::{Agent, Config},
    domain::identity::{Person, Scope},
    util::{files, text},
};

/// Every conversation in the scope pays for these characters.
const MAX_CHARACTERS: usize = 4000;
const MAX_NOTE_CHARACTERS: usize = 500;
/// Begins the signature on a member's note. Notes on disk have it, so it cannot change.
const FROM_MEMBER: &str = " (from member ";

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

/// Whether someone who is not an owner wrote the note.
pub fn is_from_member(line: &str) -> bool {
    line.contains(FROM_MEMBER)
}

/// Adds a note, or puts it in place of the one that contains `replaces`. An empty note removes
/// that one.
pub fn keep(path: &Path, note: &str, replaces: &str, author: &Person) -> Result<(), String> {
    let _alone = ONE_WRITER.lock();
    let old = files::read_optional(path)
        .map_err(|error| format!("The notes cannot be read: {error}."))?;
    let note = text::one_line(note);
    if note.chars().count() > MAX_NOTE_CHARACTERS {
        return Err(format!(
            "A note may have {MAX_NOTE_CHARACTERS} characters. Shorten it."
        ));
    }
    let line = if note.is_empty() {
        None
    } else {
        Some(signed_line(&note, author))
    };
    let new = edited(&old, line.as_deref(), &text::one_line(replaces))?;
    files::write_atomically(path, new.as_bytes())
        .map_err(|error| format!("The note could not be saved: {error}."))
}

fn signed_line(note: &str, author: &Person) -> String {
    let note = note.trim_start_matches("- ");
    if author.is_owner() {
        format!("- {note}")
    } else {
        format!("- {note}{FROM_MEMBER}{})", author.name)
    }
}

fn edited(old: &str, line: Option<&str>, replaces: &str) -> Result<String, String> {
    let mut lines: Vec<&str> = old.lines().collect();
    if replaces.is_empty() {
        let Some(line) = line else {
            return Err("`text` is empty. Say what to remember.".to_owned());
        };
        if !lines.contains(&line) {
            lines.push(line);
        }
    } else {
        let position = only_line_containing(old, replaces)?;
        lines.remove(position);
        if let Some(line) = line {
            lines.insert(position, line);
        }
    }

    let new: String = lines.iter().flat_map(|line| [*line, "\n"]).collect();
    // A file that the owner has made longer than the limit may stay as long.
    let limit = MAX_CHARACTERS.max(old.chars().count());
    if new.chars().count() > limit {
        return Err(format!(
            "The notes are full, so this was not saved. Set `replaces` to a piece of one that can \
             go:\n{old}"
        ));
    }
    Ok(new)
}

/// The position of the one line that has this piece in it, in any case.
fn only_line_containing(notes: &str, piece: &str) -> Result<usize, String> {
    let piece = piece.to_lowercase();
    let positions: Vec<usize> = notes
        .lines()
        .positions(|line| line.to_lowercase().contains(&piece))
        .collect();
    match positions[..] {
        [only] => Ok(only),
        [] => Err(format!(
            "No note contains `replaces`. Leave it out, or copy a piece of one of these:\n{notes}"
        )),
        _ => Err(
            "Several notes contain `replaces`. Give a longer piece of the one that you mean."
                .to_owned(),
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_note_is_added_once_replaced_or_removed() {
        let old = "# Mine\n\n- Cat: Biscuit\n- Dog: Rex\n";
        assert_eq!(edited(old, Some("- Dog: Rex"), "").unwrap(), old);
        assert_eq!(
            edited(old, Some("- Cat: Fig"), "biscuit").unwrap(),
            "# Mine\n\n- Cat: Fig\n- Dog: Rex\n"
        );
        assert_eq!(
            edited(old, None, "Rex").unwrap(),
            "# Mine\n\n- Cat: Biscuit\n"
        );
        assert!(edited(old, Some("- x"), ":").is_err());
        assert!(edited(old, Some("- x"), "horse").is_err());
    }

    #[test]
    fn full_notes_drop_nothing_but_can_be_replaced() {
        let full = format!("- first note\n- {}\n", "x".repeat(MAX_CHARACTERS));
        let refusal = edited(&full, Some("- more"), "").unwrap_err();
        assert!(refusal.contains("replaces"));
        let replaced = edited(&full, Some("- more"), "first").unwrap();
        assert!(replaced.starts_with("- more\n"));
    }
}
