//! Shows a model the notes that are kept for it.

use std::{collections::HashSet, path::PathBuf};

use itertools::Itertools;
use tracing::warn;

use crate::{
    agent::{agent_run::AgentRun, journal::Journal, prompt::render::History},
    config::ORCHESTRATOR,
    domain::step::Step,
    store::StoreError,
    tools::{notes, signature},
    util::text::{WordIndex, terms},
};

const MAX_NOTES_FOR_A_TASK: usize = 4;

/// Adds the notes that the model cannot see yet: all at first and after a summary, and otherwise
/// the new ones.
pub async fn tell_new(agent_run: &AgentRun, journal: &Journal) -> Result<(), StoreError> {
    let (whole, searched) = note_files(agent_run);
    if whole.is_empty() && searched.is_empty() {
        return Ok(());
    }
    let task = agent_run.context.task().to_owned();
    let read = tokio::task::spawn_blocking(move || {
        [read_all(&whole), bearing_on(&task, &read_all(&searched))].concat()
    });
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

/// The files whose notes the agent gets whole, and those of which it gets what bears on its task.
fn note_files(agent_run: &AgentRun) -> (Vec<PathBuf>, Vec<PathBuf>) {
    let config = agent_run.config();
    let agent = agent_run.agent();
    let scope = agent_run.request().scope();
    let mut shared = vec![config.owner_notes(), notes::of_scope(config, scope)];
    shared.dedup();
    let own = Vec::from_iter(agent.memory.then(|| notes::of_agent(config, agent, scope)));
    if agent.name == ORCHESTRATOR || agent_run.conversation().is_some() {
        (shared.into_iter().chain(own).unique().collect(), Vec::new())
    } else {
        (own, shared)
    }
}

/// The few notes that share most of the task's words.
fn bearing_on(task: &str, notes: &[String]) -> Vec<String> {
    let mut index = WordIndex::default();
    for note in notes {
        index.add([(signature::words(note), 1.0)]);
    }
    let found = index.search(&terms::of_subject(task)).into_iter();
    let best = found
        .take(MAX_NOTES_FOR_A_TASK)
        .map(|(position, _)| position);
    best.sorted()
        .map(|position| notes[position].clone())
        .collect()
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
