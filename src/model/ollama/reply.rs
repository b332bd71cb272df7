//! Reads the lines that `/api/chat` streams.

use std::ops::ControlFlow;

use serde::Deserialize;
use serde_json::Value;

use crate::{
    config::Model,
    domain::{message::ToolCall, run::Usage},
    model::{
        error::ModelError,
        reply_stream::{Completion, ReplyStream},
    },
};

const NANOS_PER_MILLI: u64 = 1_000_000;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Line {
    message: Delta,
    error: Option<Value>,
    done: bool,
    done_reason: String,
    prompt_eval_count: u64,
    prompt_eval_cached_count: Option<u64>,
    eval_count: u64,
    load_duration: u64,
    prompt_eval_duration: u64,
    eval_duration: u64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Delta {
    content: String,
    thinking: String,
    tool_calls: Option<Vec<Value>>,
}

/// A reply so far.
pub struct Draft<'a, 'r> {
    model: &'a Model,
    reply: ReplyStream<'r>,
    calls: Vec<ToolCall>,
    last_line: Option<Line>,
}

impl<'a, 'r> Draft<'a, 'r> {
    pub fn new(model: &'a Model, reply: ReplyStream<'r>) -> Self {
        Self {
            model,
            reply,
            calls: Vec::new(),
            last_line: None,
        }
    }

    /// Breaks when no more is needed.
    pub fn add(&mut self, text: &str) -> Result<ControlFlow<()>, ModelError> {
        let line = match serde_json::from_str::<Line>(text) {
            Ok(line) if line.error.is_none() => line,
            _ => return Err(ModelError::reported(self.model, 200, text)),
        };
        let delta = &line.message;
        let flow = self.reply.add(&delta.content, &delta.thinking);
        // Each call arrives whole.
        for call in delta.tool_calls.iter().flatten() {
            let name = call["function"]["name"].as_str().unwrap_or_default();
            let arguments = call["function"]["arguments"].clone();
            self.calls.push(ToolCall::new(name, arguments));
        }
        if line.done {
            self.last_line = Some(line);
            return Ok(ControlFlow::Break(()));
        }
        Ok(flow)
    }

    pub fn finish(self) -> Result<Completion, ModelError> {
        let Some(last) = self.last_line else {
            return if self.reply.has_whole_json() {
                Ok(self.reply.finish())
            } else {
                Err(ModelError::ended_early())
            };
        };
        Ok(Completion {
            calls: self.calls,
            cut_off: last.done_reason == "length",
            cached_tokens: last.prompt_eval_cached_count,
            usage: Usage {
                prompt_tokens: last.prompt_eval_count,
                output_tokens: last.eval_count,
                queue_ms: 0,
                load_ms: last.load_duration / NANOS_PER_MILLI,
                prefill_ms: last.prompt_eval_duration / NANOS_PER_MILLI,
                generation_ms: last.eval_duration / NANOS_PER_MILLI,
            },
            ..self.reply.finish()
        })
    }
}
