//! Passages from the agent's documents. Each token costs a model on a CPU some 30 ms, so they are
//! few, and come only when they fit well.

use std::{path::PathBuf, sync::Arc, time::Duration};

use tracing::warn;

use super::wording::Inquiry;
use crate::{
    agent::agent_run::AgentRun,
    documents::{Found, Query},
    domain::step::Source,
    model::TokenBudget,
    tools::documents::{name_of, near_best, query, show},
};

const MAX_CANDIDATES: usize = 4;
const MAX_PASSAGES: usize = 2;
/// A second passage must be nearly as good as the first.
const MIN_SHARE_OF_BEST: f64 = 0.7;
/// How long a turn waits for files that are still being read.
const PATIENCE: Duration = Duration::from_secs(3);

/// The passages that meet the inquiry, and how they are shown. `whole_files` are at hand already.
pub async fn find(
    agent_run: &AgentRun,
    inquiry: &Inquiry,
    whole_files: &[&str],
    budget: TokenBudget,
) -> (Vec<Source>, String) {
    let context = &agent_run.context;
    let mut query = query(context, &inquiry.text, MAX_CANDIDATES);
    if !inquiry.is_question() {
        // Its meaning could not get a passage in, so the embedding model is spared.
        query.sentence = None;
    }
    let found = search(agent_run, &query).await;
    let mut passages = near_best(&found.passages, MIN_SHARE_OF_BEST).to_vec();
    passages.retain(|passage| {
        inquiry.is_met_by(passage, found.is_among_many)
            && !whole_files.contains(&name_of(context, &passage.file).as_str())
    });
    passages.truncate(MAX_PASSAGES);
    show(context, &passages, budget)
}

/// The best passages of files that the task names, however poorly they fit its words.
pub async fn find_in(
    agent_run: &AgentRun,
    files: Vec<PathBuf>,
    words: &str,
    budget: TokenBudget,
) -> (Vec<Source>, String) {
    let context = &agent_run.context;
    let mut passages = Vec::new();
    let most = MAX_CANDIDATES.div_ceil(files.len());
    for file in files {
        // Each of a file's passages is found by its name.
        let name = file.file_stem().unwrap_or_default().display();
        let mut query = query(context, &format!("{name} {words}"), most);
        let is_visible = query.is_visible.clone();
        query.is_visible = Arc::new(move |other| other == file && is_visible(other));
        passages.extend(search(agent_run, &query).await.passages);
    }
    show(context, &passages, budget)
}

async fn search(agent_run: &AgentRun, query: &Query) -> Found {
    let found = agent_run.context.library.search(query, PATIENCE).await;
    found
        .inspect_err(|error| warn!("{error}"))
        .unwrap_or_default()
}
