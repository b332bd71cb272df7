//! Shows a model the notes that are kept for it.

use std::{collections::HashSet, path::PathBuf};

use tracing::warn;

use crate::{
    agent::{agent_run::AgentRun, journal::Journal, prompt::render::History},
    config::ORCHESTRATOR,
    domain::step::Step,
    store::StoreError,
    tools::{notes, signature},
};

/// Adds the notes that the model cannot see yet: all at first and after a summary, and otherwise
/// the new ones.
pub async fn tell_new(agent_run: &AgentRun, journal: &Journal) -> Result<(), StoreError> {
    let files = note_files(agent_run);
    if files.is_empty() {
        return Ok(());
    }
    let read = tokio::task::spawn_blocking(move || read_all(&files));
    let all = read.await.unwrap_or_default();
    let told = visible_notes(journal);
    let lines: Vec<String> = all
        .iter()
        .map(|line| agent_run.mask(line))
        .filter(|line| !told.contains(line))
        .collect();
    if lines.is_empty() {
        return Ok(());
    }

    if lines.iter().any(|line| signature::has_others_words(line)) {
        agent_run.context.mark_shared().await?;
    }
    let text = format!("[Your saved notes]\n{}", lines.join("\n"));
    let text = agent_run.fit("notes.md", text).await;
    journal.append(Step::Notes { lines, text }).await
}

fn note_files(agent_run: &AgentRun) -> Vec<PathBuf> {
    let config = agent_run.config();
    let agent = agent_run.agent();
    let scope = agent_run.request().scope();
    let mut files = Vec::new();
    if agent.name == ORCHESTRATOR || agent_run.conversation().is_some() {
        files.push(config.owner_notes());
        files.push(notes::of_scope(config, scope));
    }
    if agent.memory {
        files.push(notes::of_agent(config, agent, scope));
    }
    files.dedup();
    files
}

fn read_all(files: &[PathBuf]) -> Vec<String> {
    let mut all = Vec::new();
    for file in files {
        match notes::lines(file) {
            Ok(lines) => all.extend(lines),
            Err(error) => warn!("{} is skipped: {error}.", file.display()),
        }
    }
    all
}

fn visible_notes(journal: &Journal) -> HashSet<String> {
    let mut visible = HashSet::new();
    for entry in History::of(&journal.entries()).entries {
        if let Step::Notes { lines, .. } = &entry.step {
            visible.extend(lines.iter().cloned());
        }
    }
    visible
}
