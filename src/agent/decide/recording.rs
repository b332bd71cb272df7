//! Records each request to a model, for the console.

use std::time::Duration;

use itertools::Itertools;
use jiff::Timestamp;

use crate::{
    config::{Config, Model},
    domain::{
        ids::RunId,
        message::Prompt,
        model_request::{Ending, ModelRequest},
        run::Usage,
        sent_prompt::SentPrompt,
    },
    model::{Abilities, Completion, ModelError},
    store::Store,
    util::{logging, time},
};

/// A host that is down within this time was sent nothing.
const UNREACHED: Duration = Duration::from_secs(1);

/// A request that is about to be sent.
#[derive(Clone, Copy)]
pub struct Outgoing<'a> {
    /// None for a warm-up.
    pub run: Option<RunId>,
    pub model: &'a Model,
    pub abilities: &'a Abilities,
    pub prompt: &'a Prompt,
    pub queued_for: Duration,
}

/// Stores its request when it is dropped, so that one that is stopped halfway is stored too.
pub struct Recording<'a> {
    store: &'a Store,
    config: &'a Config,
    outgoing: Outgoing<'a>,
    /// None if there is nothing to store.
    request: Option<ModelRequest>,
    reply: String,
}

impl<'a> Recording<'a> {
    pub fn begin(store: &'a Store, config: &'a Config, outgoing: Outgoing<'a>) -> Self {
        let model = outgoing.model;
        let now = Timestamp::now();
        let request = ModelRequest {
            run: outgoing.run,
            host: model.host_name(),
            model: model.name.clone(),
            window: outgoing.abilities.window(model) as u64,
            sent: now,
            ended: now,
            usage: Usage::default(),
            cached_tokens: None,
            ending: Ending::Stopped,
            overlap: None,
        };
        Self {
            store,
            config,
            outgoing,
            request: Some(request),
            reply: String::new(),
        }
    }

    pub fn end(mut self, result: &Result<Completion, ModelError>) {
        let Some(request) = &mut self.request else {
            return;
        };
        let took = time::between(request.sent, Timestamp::now());
        match result {
            Ok(completion) => {
                request.ending = Ending::Answered;
                request.usage = completion.usage;
                request.cached_tokens = completion.cached_tokens;
                self.reply = written_reply(completion);
            }
            // The tries during an outage would push every prompt out of the record.
            Err(ModelError::Down(_)) if took < UNREACHED => self.request = None,
            Err(error) => request.ending = Ending::Failed(logging::masked(&error.to_string())),
        }
    }

    /// None without a console to show it.
    fn sent_prompt(&self) -> Option<SentPrompt> {
        self.config.http.listen.as_ref()?;
        let prompt = self.outgoing.prompt;
        let family = self.outgoing.abilities.family;
        let messages = family.messages(&prompt.messages, !prompt.tools.is_empty());
        let tools: Vec<_> = prompt.tools.iter().map(|tool| family.tool(tool)).collect();
        let sent = SentPrompt {
            // The log also knows the tokens that were issued since the settings were read.
            reply: logging::masked(&self.reply),
            ..SentPrompt::new(&messages, &tools, prompt.schema.clone())
        };
        Some(sent.masked(&self.config.secrets))
    }
}

impl Drop for Recording<'_> {
    fn drop(&mut self) {
        let Some(mut request) = self.request.take() else {
            return;
        };
        request.ended = Timestamp::now();
        request.usage.queue_ms = time::millis(self.outgoing.queued_for);
        let prompt = self.sent_prompt();
        self.store
            .write_behind(move |db| db.record_model_request(&request, prompt.as_ref()));
    }
}

fn written_reply(completion: &Completion) -> String {
    let calls = completion.calls.iter().map(ToString::to_string);
    let lines = std::iter::once(completion.text.clone()).chain(calls);
    lines.filter(|line| !line.is_empty()).join("\n")
}
