//! `/memory view` and `/memory clear`.

use std::{io, path::PathBuf};

use super::{CommandResult, Engine, Invocation, Notes, Refusal, Reply};
use crate::{config::Config, domain::identity::Scope, tools::notes, util::files};

pub async fn view(engine: &Engine, invocation: &Invocation) -> CommandResult {
    let config = engine.config();
    let scope = invocation.place.scope();
    let mut all = vec![Notes {
        subagent: None,
        lines: read_lines(notes::of_scope(&config, scope)).await?,
    }];
    for file in subagents_files(&config, scope).await {
        let subagent = file.file_stem().unwrap_or_default().display().to_string();
        all.push(Notes {
            subagent: Some(subagent),
            lines: read_lines(file).await?,
        });
    }
    all.retain(|notes| !notes.lines.is_empty());
    Ok(Reply::Notes(all))
}

async fn subagents_files(config: &Config, scope: Scope) -> Vec<PathBuf> {
    let folder = notes::folder(config, scope);
    files::off_thread(move || files::entries(&folder)).await
}

async fn read_lines(file: PathBuf) -> Result<Vec<String>, Refusal> {
    let read = tokio::task::spawn_blocking(move || notes::lines(&file)).await;
    let lines = read.map_err(|panic| panic.to_string())?;
    lines.map_err(|error| format!("The notes cannot be read: {error}.").into())
}

pub async fn clear(engine: &Engine, invocation: &Invocation) -> CommandResult {
    if !invocation.person.is_owner() && !invocation.place.is_dm() {
        return Err(
            "Only an owner can clear a channel's notes. You can clear your own in a DM.".into(),
        );
    }
    let config = engine.config();
    let scope = invocation.place.scope();
    let mut note_files = vec![notes::of_scope(&config, scope)];
    note_files.extend(subagents_files(&config, scope).await);
    let note_files: Vec<_> = files::off_thread(|| {
        note_files
            .into_iter()
            .filter(|file| file.exists())
            .collect()
    })
    .await;

    let mut kept_backup = false;
    let mut kept_owners_notes = false;
    for file in note_files {
        let cleared = if !invocation.person.is_owner() {
            let is_left = clear_members(file).await;
            kept_owners_notes |= matches!(is_left, Ok(true));
            is_left.map(drop)
        } else if file == config.owner_notes() {
            // MEMORY.md is also written by hand.
            kept_backup = true;
            tokio::fs::rename(&file, file.with_extension("md.bak")).await
        } else {
            tokio::fs::remove_file(&file).await
        };
        cleared.map_err(|error| format!("The notes could not be cleared: {error}."))?;
    }

    let only_in = match scope {
        // Its notes are MEMORY.md, which every conversation is shown.
        Scope::Terminal => None,
        Scope::Channel(_) | Scope::Key(_) => Some(scope),
    };
    let store = &engine.store;
    store.write(move |db| db.drop_notes(only_in, &[])).await?;
    if kept_owners_notes {
        return Ok(Reply::OwnNotesCleared);
    }
    Ok(Reply::NotesCleared { kept_backup })
}

async fn clear_members(file: PathBuf) -> io::Result<bool> {
    tokio::task::spawn_blocking(move || notes::clear_members(&file)).await?
}
