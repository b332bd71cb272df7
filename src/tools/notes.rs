//! Notes: Markdown files of one note a line, which the owner may edit.

use std::{
    io,
    path::{Path, PathBuf},
};

use parking_lot::Mutex;

use crate::{
    config::{Agent, Config},
    domain::identity::{Person, Scope},
    util::{files, text},
};

/// Every conversation in the scope pays for these characters.
const MAX_CHARACTERS: usize = 4000;
const MAX_NOTE_CHARACTERS: usize = 500;
const FROM_MEMBER: &str = " (from member ";

/// The notes that everyone in the scope shares.
pub fn of_scope(config: &Config, scope: Scope) -> PathBuf {
    match scope {
        Scope::Terminal => config.owner_notes(),
        Scope::Channel(_) => folder(config, scope).with_extension("md"),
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

pub fn lines(path: &Path) -> io::Result<Vec<String>> {
    Ok(files::read_optional(path)?
        .lines()
        .filter(|line| !line.trim().is_empty())
        .map(str::to_owned)
        .collect())
}

/// Every note of every scope, as models are shown it.
pub fn everywhere(config: &Config) -> Vec<String> {
    let scopes = files::entries(&config.data_dir.join("memory"));
    let of_agents: Vec<_> = scopes
        .iter()
        .flat_map(|folder| files::entries(folder))
        .collect();
    let all = [config.owner_notes()]
        .into_iter()
        .chain(scopes)
        .chain(of_agents);
    all.flat_map(|file| lines(&file).unwrap_or_default())
        .map(|line| config.secrets.mask(&line))
        .collect()
}

pub fn is_from_member(line: &str) -> bool {
    line.contains(FROM_MEMBER)
}

/// Adds a note, or puts it in place of the one that contains `replaces`. An empty note removes that one.
pub fn keep(path: &Path, note: &str, replaces: &str, author: &Person) -> Result<(), String> {
    static ONE_WRITER: Mutex<()> = Mutex::new(());
    let _alone = ONE_WRITER.lock();
    let old = files::read_optional(path)
        .map_err(|error| format!("The notes cannot be read: {error}."))?;
    let note = text::one_line(note);
    if note.chars().count() > MAX_NOTE_CHARACTERS {
        return Err(format!(
            "A note may have {MAX_NOTE_CHARACTERS} characters. Shorten it."
        ));
    }
    let signature = if author.is_owner() {
        String::new()
    } else {
        format!("{FROM_MEMBER}{})", author.name)
    };
    let line =
        (!note.is_empty()).then(|| format!("- {}{signature}", note.trim_start_matches("- ")));
    let new = edited(&old, line.as_deref(), &text::one_line(replaces))?;
    files::write_atomically(path, new.as_bytes())
        .map_err(|error| format!("The note could not be saved: {error}."))
}

fn edited(old: &str, line: Option<&str>, replaces: &str) -> Result<String, String> {
    let mut lines: Vec<&str> = old.lines().collect();
    let matching: Vec<usize> = (0..lines.len())
        .filter(|n| lines[*n].to_lowercase().contains(&replaces.to_lowercase()))
        .collect();
    match (line, &matching[..]) {
        (None, _) if replaces.is_empty() => {
            return Err("`text` is empty. Say what to remember.".to_owned());
        }
        (Some(line), _) if replaces.is_empty() => {
            lines.extend((!lines.contains(&line)).then_some(line))
        }
        (_, [only]) => drop(lines.splice(only..=only, line)),
        (_, []) => {
            return Err(format!(
                "No note contains `replaces`. Leave it out, or copy a piece of one of these:\n{old}"
            ));
        }
        _ => {
            return Err(
                "Several notes contain `replaces`. Give a longer piece of the one that you mean."
                    .to_owned(),
            );
        }
    }
    let new: String = lines.iter().flat_map(|line| [*line, "\n"]).collect();
    if new.chars().count() > MAX_CHARACTERS.max(old.chars().count()) {
        return Err(format!(
            "The notes are full, so this was not saved. Set `replaces` to a piece of one that can go:\n{old}"
        ));
    }
    Ok(new)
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
        assert!(
            edited(old, Some("- x"), ":").is_err() && edited(old, Some("- x"), "horse").is_err()
        );
    }

    #[test]
    fn full_notes_drop_nothing_but_can_be_replaced() {
        let full = format!("- first note\n- {}\n", "x".repeat(MAX_CHARACTERS));
        assert!(
            edited(&full, Some("- more"), "")
                .unwrap_err()
                .contains("replaces")
        );
        assert!(
            edited(&full, Some("- more"), "first")
                .unwrap()
                .starts_with("- more\n")
        );
    }
}
