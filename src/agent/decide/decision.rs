//! Small choices that are put to a model. Each has a fixed start, which its host keeps cached, and
//! a schema. The same one is never asked twice.

use itertools::Itertools;
use serde_json::{Value, json};
use tracing::debug;

use super::{attempt::Said, connection::ModelConnection, repair};
use crate::{
    agent::error::RunError,
    domain::message::{Message, Prompt},
};

/// Beside those of the longest choice.
const MAX_TOKENS_AROUND_A_CHOICE: usize = 24;

/// One kind of choice: what the model is told to do, and its examples.
#[derive(Clone)]
pub struct Decision {
    /// What the console calls it.
    name: &'static str,
    pub start: Prompt,
}

impl Decision {
    /// Each example is a text with its reply.
    pub fn new(
        name: &'static str,
        instruction: &str,
        examples: impl IntoIterator<Item = (String, Value)>,
    ) -> Self {
        let start = Prompt {
            without_thinking: true,
            ..Prompt::plain(vec![Message::System(repair::defuse(instruction))])
        };
        Self { name, start }.with_examples(examples)
    }

    pub fn with_examples(mut self, examples: impl IntoIterator<Item = (String, Value)>) -> Self {
        let messages = &mut self.start.messages;
        for (example, reply) in examples {
            messages.push(Message::user(repair::defuse(&example)));
            messages.push(Message::Assistant(repair::defuse(&reply.to_string())));
        }
        self
    }

    /// The request that has the model fill in this form for the text.
    pub fn prompt(self, text: &str, mut form: Value, max_tokens: usize) -> Prompt {
        form["title"] = self.name.into();
        let prompt = self.start.followed_by(repair::defuse(text));
        prompt.held_to(form).limited_to(max_tokens)
    }

    /// The position of the choice that the model writes into this field. None if it cannot be read.
    /// A single choice costs no request.
    pub async fn pick(
        self,
        model: &ModelConnection<'_>,
        text: &str,
        field: &str,
        choices: &[impl AsRef<str>],
    ) -> Result<Option<usize>, RunError> {
        let choices: Vec<&str> = choices.iter().map(AsRef::as_ref).collect();
        if choices.len() <= 1 {
            return Ok(choices.first().map(|_| 0));
        }
        let form = form(&json!({field: {"enum": choices}}));
        let longest = choices.iter().map(|choice| choice.len()).max().unwrap_or(0);
        let prompt = self.prompt(text, form, MAX_TOKENS_AROUND_A_CHOICE + longest);
        let filled = decide(model, &prompt).await?;
        Ok(choices.iter().position(|choice| filled[field] == *choice))
    }
}

/// The schema of an object that must have all of these fields.
pub fn form(fields: &Value) -> Value {
    let names = fields.as_object().into_iter().flat_map(|it| it.keys());
    json!({"type": "object", "properties": fields, "required": names.collect_vec()})
}

/// The form as the model has filled it in, now or earlier. Null if that cannot be read.
pub async fn decide(model: &ModelConnection<'_>, prompt: &Prompt) -> Result<Value, RunError> {
    if let Some(filled) = remembered(model, prompt) {
        return Ok(filled);
    }
    let Said::Usable(filled) = model.ask_for_json::<Value>(prompt).await? else {
        return Ok(Value::Null);
    };
    model.decisions().keep(model.model, prompt, filled.clone());
    Ok(filled)
}

/// What the model decided when it was last given this prompt.
pub fn remembered(model: &ModelConnection<'_>, prompt: &Prompt) -> Option<Value> {
    model.decisions().get(model.model, prompt)
}

/// A choice among a few labels. A small model picks the right one far more often than it answers
/// yes or no rightly.
pub struct Classifier {
    /// What the console calls it.
    pub name: &'static str,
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
        model: &ModelConnection<'_>,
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
        let decision = Decision::new(self.name, &instruction, examples);
        match decision.pick(model, text, subject, &labels).await {
            Ok(picked) => Ok(picked.map(|position| labels[position])),
            Err(RunError::Model(error)) => {
                debug!("A {subject} goes without its label: {error}");
                Ok(None)
            }
            Err(error) => Err(error),
        }
    }
}
