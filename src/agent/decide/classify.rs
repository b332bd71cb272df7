//! Has the model put one label on a text. A small model picks the right label far more often than
//! it answers yes or no rightly.

use std::collections::HashMap;

use itertools::Itertools;
use serde_json::{Value, json};
use tracing::debug;

use super::{
    attempt::{Attempt, Said},
    repair,
};
use crate::{
    agent::error::RunError,
    domain::message::{Message, Prompt},
};

const MAX_VERDICT_TOKENS: usize = 24;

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
        let mut messages = vec![Message::System(instruction)];
        for (example, label) in self.examples {
            messages.push(Message::user(*example));
            messages.push(Message::Assistant(json!({subject: label}).to_string()));
        }
        let labels: Vec<_> = self.labels.iter().map(|(label, _)| *label).collect();
        let schema = json!({
            "type": "object",
            "properties": {subject: {"enum": labels}},
            "required": [subject],
        });
        let prompt = Prompt::plain(messages)
            .followed_by(repair::defuse(text))
            .held_to(schema)
            .limited_to(MAX_VERDICT_TOKENS);
        match attempt
            .ask_for_json::<HashMap<String, Value>>(&prompt)
            .await
        {
            Ok(Said::Usable(verdict)) => Ok(labels
                .into_iter()
                .find(|label| verdict.get(subject).is_some_and(|it| it == label))),
            Ok(Said::Slip(_)) => Ok(None),
            Err(RunError::Model(error)) => {
                debug!("A {subject} goes without its label: {error}");
                Ok(None)
            }
            Err(error) => Err(error),
        }
    }
}
