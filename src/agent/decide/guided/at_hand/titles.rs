//! A question may share no word with its answer. So where nothing came with it, the model is shown
//! the titles of a few documents.

use serde_json::json;

use super::calling;
use crate::{
    agent::{
        decide::{
            attempt::Attempt,
            decision::Decision,
            guided::{Next, Progress, reading},
        },
        error::RunError,
    },
    domain::{message::ToolCall, reading::Kind, step, tool_names},
    util::text::terms,
};

const NO_DOCUMENT: &str = "none";
const CHOOSING: &str = "Pick the owner's document that would answer the question, or none.";
const CHOICES: [(&str, &str); 3] = [
    (
        "Documents: dishwasher, school-terms, will\nQuestion: are the kids off next week",
        "school-terms",
    ),
    (
        "Documents: dishwasher, school-terms, will\nQuestion: How far away is the moon?",
        NO_DOCUMENT,
    ),
    (
        "Documents: allotment, passports\nQuestion: Who is the president of Peru?",
        NO_DOCUMENT,
    ),
];

/// A search in the document that the model picks, if it picks one.
pub(in crate::agent::decide::guided) async fn next(
    attempt: &Attempt<'_>,
    progress: Progress<'_>,
) -> Result<Option<Next>, RunError> {
    if progress.part.kind != Kind::Question || step::has_calls(progress.steps) {
        return Ok(None);
    }
    let question = reading::own_words(&progress.part.words);
    let search = |title| {
        let query = format!("{title} {question}");
        ToolCall::new(tool_names::SEARCH_DOCUMENTS, json!({"query": query}))
    };
    let title = picked(attempt, question).await?;
    Ok(title.map(|title| calling(attempt, search(title))))
}

/// The title of the document that would answer the question.
pub async fn picked(attempt: &Attempt<'_>, question: &str) -> Result<Option<String>, RunError> {
    let steps = attempt.journal.own_steps();
    let has_text = step::read_sources(&steps).next().is_some() || !attempt.task.attached.is_empty();
    let can_search = attempt.toolset.tool(tool_names::SEARCH_DOCUMENTS).is_some()
        && attempt.has_turns_for_a_call();
    if has_text || !can_search || terms::of_subject(question).is_empty() {
        return Ok(None);
    }
    let titles = attempt.surroundings.document_titles().await;
    let text = format!("Documents: {}\nQuestion: {question}", titles.join(", "));
    let choices = [&titles[..], &[NO_DOCUMENT.to_owned()]].concat();
    let examples = CHOICES.map(|(example, title)| (example.to_owned(), json!({"document": title})));
    let decision = Decision::new("Picking a document", CHOOSING, examples);
    let picked = decision.pick(&attempt.connection, &text, "document", &choices);
    Ok(picked
        .await?
        .and_then(|position| titles.get(position).cloned()))
}
