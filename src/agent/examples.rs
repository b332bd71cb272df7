//! Subagents' sample requests, as turns that went well.

use std::sync::Arc;

use serde_json::json;

use super::delegate;
use crate::{
    config::Agent,
    domain::message::{Message, ToolCall},
};

/// A small model follows an example only if it looks like a real turn.
const HEADER: &str = "[Mon 2026-01-05 09:00, example]";
/// It also copies what it saw last. Without these at the end it delegates a greeting; with more it stops delegating.
const SMALL_TALK: [(&str, &str); 2] = [
    ("Hi there.", "Hi! How can I help?"),
    ("How many legs does a spider have?", "Eight."),
];

pub fn turns(delegates: &[Arc<Agent>]) -> Vec<Message> {
    let asked = |text: &str| Message::user(format!("{HEADER}\n{text}"));
    let answered = |text: &str| Message::Assistant {
        text: text.to_owned(),
        calls: Vec::new(),
    };
    let requests = delegates
        .iter()
        .flat_map(|agent| agent.examples.iter().map(move |request| (agent, request)));
    let mut messages = Vec::new();
    for (n, (agent, request)) in requests.enumerate() {
        let (name, mut arguments) = delegate::call_form(agent, delegates);
        arguments["prompt"] = json!(request);
        let call = ToolCall {
            id: format!("example{n:02}"),
            name: name.clone(),
            arguments,
        };
        let result = Message::Tool {
            call_id: call.id.clone(),
            name,
            text: "Done.".to_owned(),
        };
        let called = Message::Assistant {
            text: String::new(),
            calls: vec![call],
        };
        messages.extend([asked(request), called, result, answered("Done.")]);
    }
    if !messages.is_empty() {
        messages.extend(
            SMALL_TALK
                .iter()
                .flat_map(|(question, answer)| [asked(question), answered(answer)]),
        );
    }
    messages
}
