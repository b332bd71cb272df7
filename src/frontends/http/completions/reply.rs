//! The answer in OpenAI's form: one object, or a stream of events.

use std::convert::Infallible;

use axum::{
    Json,
    response::{
        IntoResponse, Response, Sse,
        sse::{Event, KeepAlive},
    },
};
use futures_util::{StreamExt, stream};
use jiff::Timestamp;
use serde_json::{Value, json};
use tokio::sync::OwnedSemaphorePermit;

use crate::{
    engine::{ChatEnd, ChatError, ChatUpdate, ChatUpdates},
    frontends::http::error::ApiError,
};

/// Has nginx pass each event on at once.
const UNBUFFERED: (&str, &str) = ("x-accel-buffering", "no");

/// An answer that is on its way. Dropping it stops the turn.
pub struct Completion {
    id: String,
    created: i64,
    model: String,
    updates: ChatUpdates,
    _permit: OwnedSemaphorePermit,
}

impl Completion {
    pub fn new(model: String, updates: ChatUpdates, permit: OwnedSemaphorePermit) -> Self {
        Self {
            id: format!("chatcmpl-{:032x}", fastrand::u128(..)),
            created: Timestamp::now().as_second(),
            model,
            updates,
            _permit: permit,
        }
    }

    pub async fn whole(mut self) -> Result<Response, ApiError> {
        let mut content = String::new();
        let end = loop {
            match self.next_update().await {
                ChatUpdate::Text(text) => content.push_str(&text),
                ChatUpdate::Ended(end) => break end?,
            }
        };
        let message = json!({"role": "assistant", "content": content});
        let choice = json!({"index": 0, "message": message, "finish_reason": finish_reason(&end)});
        let mut completion = self.object("chat.completion", &[choice]);
        completion["usage"] = usage(&end);
        Ok(Json(completion).into_response())
    }

    /// Comments keep the connection alive while agents work without a word.
    pub fn stream(self, with_usage: bool) -> Response {
        let first = self.chunk(&json!({"role": "assistant", "content": ""}), None);
        let batches = stream::unfold(Some(self), move |unfinished| async move {
            let mut completion = unfinished?;
            Some(match completion.next_update().await {
                ChatUpdate::Text(text) => {
                    let piece = completion.chunk(&json!({"content": text}), None);
                    (vec![piece], Some(completion))
                }
                ChatUpdate::Ended(end) => (completion.last_events(end, with_usage), None),
            })
        });
        let events = stream::iter([first]).chain(batches.flat_map(stream::iter));
        let events = Sse::new(events.map(Ok::<_, Infallible>)).keep_alive(KeepAlive::new());
        ([UNBUFFERED], events).into_response()
    }

    async fn next_update(&mut self) -> ChatUpdate {
        let update = self.updates.recv().await;
        update.unwrap_or(ChatUpdate::Ended(Err(ChatError::Stopped)))
    }

    fn last_events(&self, end: Result<ChatEnd, ChatError>, with_usage: bool) -> Vec<Event> {
        let mut events = Vec::new();
        match end {
            Ok(end) => {
                events.push(self.chunk(&json!({}), Some(finish_reason(&end))));
                if with_usage {
                    let mut last = self.object("chat.completion.chunk", &[]);
                    last["usage"] = usage(&end);
                    events.push(event(&last));
                }
            }
            Err(error) => events.push(event(&ApiError::from(error).to_json())),
        }
        events.push(Event::default().data("[DONE]"));
        events
    }

    fn chunk(&self, delta: &Value, finish_reason: Option<&str>) -> Event {
        let choice = json!({"index": 0, "delta": delta, "finish_reason": finish_reason});
        event(&self.object("chat.completion.chunk", &[choice]))
    }

    fn object(&self, kind: &str, choices: &[Value]) -> Value {
        json!({
            "id": self.id,
            "object": kind,
            "created": self.created,
            "model": self.model,
            "choices": choices,
        })
    }
}

fn event(data: &Value) -> Event {
    Event::default().data(data.to_string())
}

fn finish_reason(end: &ChatEnd) -> &'static str {
    if end.is_whole { "stop" } else { "length" }
}

fn usage(end: &ChatEnd) -> Value {
    json!({
        "prompt_tokens": end.usage.prompt_tokens,
        "completion_tokens": end.usage.output_tokens,
        "total_tokens": end.usage.tokens(),
    })
}
