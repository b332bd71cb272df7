//! Has the model pick one of a few labels. A small model picks the right one far more often than
//! it answers yes or no rightly.

use itertools::Itertools;
use serde_json::json;
use tracing::debug;

use super::{attempt::Attempt, repair};
use crate::{
    agent::error::RunError,
    domain::message::{Message, Prompt},
};

/// Beside those of the longest choice.
const MAX_TOKENS_AROUND_A_CHOICE: usize = 24;

/// The start of a request for a decision: what to do, and examples with their replies.
pub fn with_examples(
    instruction: &str,
    examples: impl IntoIterator<Item = (String, serde_json::Value)>,
) -> Prompt {
    let mut messages = vec![Message::System(repair::defuse(instruction))];
    for (example, reply) in examples {
        messages.push(Message::user(repair::defuse(&example)));
        messages.push(Message::Assistant(repair::defuse(&reply.to_string())));
    }
    Prompt {
        without_thinking: true,
        ..Prompt::plain(messages)
    }
}

/// The position of the choice that the model writes into this field. None if it cannot be read.
/// A single choice costs no request.
pub async fn pick(
    attempt: &Attempt<'_>,
    start: Prompt,
    text: &str,
    field: &str,
    choices: &[impl AsRef<str>],
) -> Result<Option<usize>, RunError> {
    let choices: Vec<&str> = choices.iter().map(AsRef::as_ref).collect();
    if choices.len() <= 1 {
        return Ok(choices.first().map(|_| 0));
    }
    let schema = json!({
        "type": "object",
        "properties": {field: {"enum": choices}},
        "required": [field],
    });
    let longest = choices.iter().map(|choice| choice.len()).max().unwrap_or(0);
    let prompt = start
        .followed_by(repair::defuse(text))
        .held_to(schema)
        .limited_to(MAX_TOKENS_AROUND_A_CHOICE + longest);
    let decision = attempt.decide(&prompt).await?.unwrap_or_default();
    Ok(choices.iter().position(|choice| decision[field] == *choice))
}

/// One question that is put to models again and again, so that their hosts have its start cached.
pub struct Classifier {
    /// What is labelled. It is also the field that the label comes back in.
    pub subject: &'static str,
    /// Each with its meaning.
    pub labels: &'static [(&'static str, &'static str)],
    /// Texts, each with its label.
    pub examples: &'static [(&'static str, &'static str)],
}

impl Classifier {
    /// None if the model fails, or its choice cannot be read.
    pub async fn label(
        &self,
        attempt: &Attempt<'_>,
        text: &str,
    ) -> Result<Option<&'static str>, RunError> {
        let subject = self.subject;
        let meanings = self
            .labels
            .iter()
            .map(|(label, meaning)| format!("{label}: {meaning}"));
        let instruction = format!("Label each {subject}.\n{}", meanings.format("\n"));
        let examples = self.examples.iter();
        let examples = examples.map(|(text, label)| ((*text).to_owned(), json!({subject: label})));
        let labels: Vec<_> = self.labels.iter().map(|(label, _)| *label).collect();
        match pick(
            attempt,
            with_examples(&instruction, examples),
            text,
            subject,
            &labels,
        )
        .await
        {
            Ok(picked) => Ok(picked.map(|position| labels[position])),
            Err(RunError::Model(error)) => {
                debug!("A {subject} goes without its label: {error}");
                Ok(None)
            }
            Err(error) => Err(error),
        }
    }
}
