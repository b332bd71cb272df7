//! Names the documents that an answer draws on, which a small model would not do itself.

use itertools::Itertools;

use crate::{
    agent::{agent_run::AgentRun, task::Task},
    domain::{
        run::{Outcome, Status},
        step::{self, Source, Step},
    },
    store::StoreError,
    util::text::{
        self,
        search_words::{self, SearchWord},
    },
};

const MAX_SOURCES: usize = 3;
/// Unless it gives a number, a passage must account for one in this many of an answer's words.
const MAX_WORDS_PER_SHARED: usize = 4;

/// The outcome, with a line that names the passages which its answer rests on.
pub async fn add(
    agent_run: &AgentRun,
    task: &Task,
    own_steps: Vec<Step>,
    mut outcome: Outcome,
) -> Result<Outcome, StoreError> {
    if outcome.status != Status::Done || outcome.is_quiet() {
        return Ok(outcome);
    }
    let mut steps = own_steps;
    if step::has_calls(&steps) && agent_run.config().has_documents() {
        let run = agent_run.run.id;
        let with_subagents = agent_run
            .store()
            .read(move |db| db.steps_from_run_down(run));
        steps = with_subagents.await?;
    }
    let passages: Vec<_> = step::passages(&steps).collect();
    if let Some(line) = source_line(&task.words, &outcome.text, &passages) {
        outcome.text = format!("{}\n\n{line}", outcome.text);
    }
    Ok(outcome)
}

/// None if the answer has nothing from the passages, or names their files itself.
fn source_line(question: &str, answer: &str, passages: &[&Source]) -> Option<String> {
    if passages.is_empty() {
        return None;
    }
    let asked = search_words::of_text(question);
    let mut news = search_words::of_query(answer);
    news.retain(|word| !word.is_among(&asked));

    let supports: Vec<usize> = passages.iter().map(|one| support(one, &news)).collect();
    let best = supports.iter().copied().max()?;
    let is_named = |name: &str| answer.contains(name.rsplit('/').next().unwrap_or(name));
    let names: Vec<_> = std::iter::zip(passages, supports)
        .filter(|(_, support)| 2 * support > best)
        .map(|(passage, _)| passage.name.as_str())
        .unique()
        .take(MAX_SOURCES)
        .filter(|name| !is_named(name))
        .map(|name| format!("`{}`", text::label(name)))
        .collect();
    match names.len() {
        0 => None,
        1 => Some(format!("Source: {}", names[0])),
        _ => Some(format!("Sources: {}", names.join(", "))),
    }
}

/// How many of the answer's new words are the passage's. Zero if that may be chance.
fn support(passage: &Source, news: &[SearchWord]) -> usize {
    if news.iter().all(|word| word.text == "yes") {
        // A bare yes or no, or the question's own words, can only rest on what was at hand.
        return 1;
    }
    let is_shared = |word: &&SearchWord| word.is_among(&passage.words);
    let shared: Vec<_> = news.iter().filter(is_shared).collect();
    let has_number = shared
        .iter()
        .any(|word| word.text.contains(char::is_numeric));
    if has_number || shared.len() * MAX_WORDS_PER_SHARED >= news.len() {
        shared.len()
    } else {
        0
    }
}
