//! An answer as JSON, for `response_format`. A model that is held to a schema can call no tools, so
//! the turn runs as usual, and one more request puts its answer into the form.

use std::time::Instant;

use serde_json::Value;

use super::{
    ChatError,
    schema_fit::{self, Fit},
};
use crate::{
    agent::{Outgoing, Recording},
    config::{Config, Model},
    domain::{
        ids::{ConversationId, RunId},
        message::{Message, Prompt},
        run::Usage,
    },
    engine::Engine,
    model::{Completion, ModelError, QueueRequest, TokenBudget},
};

const FILLING_IN: &str = "Put the answer into JSON that fits this schema. Take every value from \
    the answer or the request, and write nothing but the JSON.";
const GAP: &str = "[…]";

/// The form that a caller wants, and the request that it is for.
pub struct Form {
    pub schema: Value,
    /// None is the orchestrator.
    pub agent: Option<String>,
    pub request: String,
}

/// What the agent is told, so that its answer has all that the form needs.
pub fn notice(schema: &Value) -> String {
    format!("\n\n[Your answer will be put into this form, so give what it needs: {schema}]")
}

impl Form {
    /// The JSON, and what it cost.
    pub async fn fill_in(
        &self,
        engine: &Engine,
        conversation: ConversationId,
        run: RunId,
        answer: &str,
    ) -> Result<(String, Usage), ChatError> {
        if self.fit_of(answer) == Fit::Yes {
            return Ok((unfenced(answer).to_owned(), Usage::default()));
        }
        let config = engine.config();
        let named = self.agent.as_ref().and_then(|name| config.agent(name).ok());
        let first_choice = &named.unwrap_or(&config.main).model;
        let prompt = self.prompt(&config, first_choice, answer);

        let mut result = ask(engine, first_choice, conversation, run, &prompt).await;
        for fallback in first_choice.chain().skip(1) {
            if matches!(result, Err(ModelError::Down(_))) {
                result = ask(engine, fallback, conversation, run, &prompt).await;
            }
        }
        let reply = result.map_err(|error| {
            ChatError::Failed(format!(
                "The answer was not put into `response_format`. {error}"
            ))
        })?;
        if self.fit_of(&reply.text) == Fit::No {
            return Err(ChatError::Failed(
                "The model's answer does not fit `response_format`. Use a simpler schema or a \
                 larger window, and see whether `llamero doctor` finds the host too old."
                    .to_owned(),
            ));
        }
        Ok((config.secrets.mask(unfenced(&reply.text)), reply.usage))
    }

    fn fit_of(&self, text: &str) -> Fit {
        let value = serde_json::from_str(unfenced(text));
        value.map_or(Fit::No, |value| schema_fit::of(&value, &self.schema))
    }

    fn prompt(&self, config: &Config, model: &Model, answer: &str) -> Prompt {
        let window = TokenBudget::guessed(model.window);
        let request = window
            .part(4)
            .ends_of(&config.secrets.mask(&self.request), GAP);
        // A host does not show the model the schema that it holds it to.
        let system = Message::System(format!("{FILLING_IN}\n{}", self.schema));
        let task = format!("The request:\n{request}\n\nThe answer:\n{answer}");
        Prompt::plain(vec![system])
            .followed_by(&task)
            .held_to(self.schema.clone())
    }
}

async fn ask(
    engine: &Engine,
    model: &Model,
    conversation: ConversationId,
    run: RunId,
    prompt: &Prompt,
) -> Result<Completion, ModelError> {
    let host = engine.services.hosts.of(model);
    let abilities = host.prepare(model, || {}).await?;
    let place = QueueRequest {
        conversation,
        background: false,
    };
    let queued = Instant::now();
    let _slot = host.enter(model, place, |_| {}).await;
    let outgoing = Outgoing {
        run: Some(run),
        model,
        abilities: &abilities,
        prompt,
        queued_for: queued.elapsed(),
    };
    let config = engine.config();
    let recording = Recording::begin(&engine.store, &config, outgoing);
    let result = host.chat_for_a_caller(model, &abilities, prompt).await;
    recording.end(&result);
    result
}

/// Without the code fence that a model may have put around it.
fn unfenced(text: &str) -> &str {
    let text = text.trim();
    let fenced = text
        .strip_prefix("```")
        .and_then(|it| it.strip_suffix("```"));
    fenced.map_or(text, |code| code.trim_start_matches("json").trim())
}
