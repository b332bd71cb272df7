//! Reads the events that `/chat/completions` streams.

use std::{collections::BTreeMap, ops::ControlFlow};

use serde_json::{Value, json};

use crate::{
    config::Model,
    domain::message::ToolCall,
    model::{
        error::ModelError,
        reply_stream::{Completion, ReplyStream},
    },
    util::json,
};

/// A reply so far.
pub struct Draft<'r> {
    reply: ReplyStream<'r>,
    /// Calls arrive in fragments, by index.
    calls: BTreeMap<u64, CallDraft>,
    finish_reason: Option<String>,
    usage: Value,
}

#[derive(Default)]
struct CallDraft {
    name: String,
    arguments: String,
}

impl<'r> Draft<'r> {
    pub fn new(reply: ReplyStream<'r>) -> Self {
        Self {
            reply,
            calls: BTreeMap::new(),
            finish_reason: None,
            usage: Value::Null,
        }
    }

    /// Breaks when no more is needed.
    pub fn add_line(&mut self, model: &Model, line: &str) -> Result<ControlFlow<()>, ModelError> {
        match line.split_once(':') {
            Some(("data", data)) if data.trim() == "[DONE]" => Ok(ControlFlow::Break(())),
            Some(("data", data)) => match serde_json::from_str::<Value>(data) {
                Ok(chunk) if chunk["error"].is_null() => Ok(self.add(&chunk)),
                _ => Err(ModelError::reported(model, 200, data)),
            },
            Some(("error", data)) => Err(ModelError::reported(model, 200, data)),
            _ => Ok(ControlFlow::Continue(())),
        }
    }

    fn add(&mut self, chunk: &Value) -> ControlFlow<()> {
        let choice = &chunk["choices"][0];
        let delta = &choice["delta"];
        for (position, fragment) in (0..).zip(json::items(&delta["tool_calls"])) {
            let index = fragment["index"].as_u64().unwrap_or(position);
            let call = self.calls.entry(index).or_default();
            call.add(&fragment["function"]);
        }
        if let Some(reason) = choice["finish_reason"].as_str() {
            self.finish_reason = Some(reason.to_owned());
        }
        if chunk["usage"].is_object() {
            self.usage = chunk["usage"].clone();
        }
        let text = delta["content"].as_str().unwrap_or_default();
        let thinking = delta["reasoning_content"].as_str();
        let thinking = thinking.or(delta["reasoning"].as_str());
        self.reply.add(text, thinking.unwrap_or_default())
    }

    pub fn finish(self) -> Result<Completion, ModelError> {
        if self.finish_reason.is_none() && !self.reply.has_whole_json() {
            return Err(ModelError::ended_early());
        }
        let mut completion = self.reply.finish();
        completion.cut_off = self.finish_reason.as_deref() == Some("length");
        for call in self.calls.into_values() {
            completion.calls.push(call.finish(completion.cut_off)?);
        }
        if let Some(tokens) = self.usage["prompt_tokens"].as_u64() {
            completion.usage.prompt_tokens = tokens;
        }
        if let Some(tokens) = self.usage["completion_tokens"].as_u64() {
            completion.usage.output_tokens = tokens;
        }
        completion.cached_tokens = self.usage["prompt_tokens_details"]["cached_tokens"].as_u64();
        Ok(completion)
    }
}

impl CallDraft {
    fn add(&mut self, function: &Value) {
        // Some servers repeat the whole name with every fragment.
        if let Some(name) = function["name"].as_str()
            && name != self.name
        {
            self.name.push_str(name);
        }
        match &function["arguments"] {
            Value::Null => {}
            Value::String(text) => self.arguments.push_str(text),
            whole => self.arguments = whole.to_string(),
        }
    }

    fn finish(self, cut_off: bool) -> Result<ToolCall, ModelError> {
        if self.arguments.trim().is_empty() && !cut_off {
            return Ok(ToolCall::new(self.name, json!({})));
        }
        match serde_json::from_str(&self.arguments) {
            Ok(arguments) => Ok(ToolCall::new(self.name, arguments)),
            Err(_) => Err(ModelError::Garbled(
                "A tool call was cut off or malformed.".to_owned(),
            )),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn draft(fragments: &[&str], finish_reason: &str) -> Result<Completion, ModelError> {
        let mut ignore = |_: &str| {};
        let mut draft = Draft::new(ReplyStream::new(&mut ignore, false));
        for (n, fragment) in fragments.iter().enumerate() {
            let function = json!({"name": (n == 0).then_some("Bash"), "arguments": fragment});
            let delta = json!({"tool_calls": [{"index": 0, "function": function}]});
            let _ = draft.add(&json!({"choices": [{"delta": delta}]}));
        }
        let _ = draft.add(&json!({"choices": [{"finish_reason": finish_reason}]}));
        draft.finish()
    }

    #[test]
    fn fragments_are_joined_but_a_cut_off_call_is_not_mended() {
        let whole = draft(&["{\"command\":", "\"ls\"}"], "tool_calls").unwrap();
        assert_eq!(whole.calls[0].arguments, json!({"command": "ls"}));
        assert!(draft(&["{\"command\":", "\"rm -r /tmp"], "length").is_err());
        assert!(draft(&[""], "length").is_err());
    }
}
