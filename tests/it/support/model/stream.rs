//! A reply on the wire: Ollama's JSON lines, or server-sent events.

use std::convert::Infallible;
use std::time::{Duration, Instant};

use axum::Json;
use axum::body::{Body, Bytes};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use serde_json::{Value, json};

use super::reply::{End, Gate, Part, Reply};
use super::request::{Request, render};
use crate::support::server::hang_up;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Dialect {
    Ollama,
    OpenAi,
}

enum Step {
    Write(Vec<u8>),
    Wait(Gate),
    Pause(Duration),
    /// Comes before the last write, so that the record is complete by the time the client can act.
    Finish(String),
    HangUp,
}

/// Dropped with the connection, which is how a hang-up is noticed.
struct Playing {
    request: Request,
    steps: std::vec::IntoIter<Step>,
}

impl Drop for Playing {
    fn drop(&mut self) {
        let _ = self.request.outcome.set(None);
    }
}

impl Playing {
    async fn next(&mut self) -> Option<Bytes> {
        loop {
            match self.steps.next()? {
                Step::Write(bytes) => {
                    self.request.first_token.get_or_init(Instant::now);
                    return Some(bytes.into());
                }
                Step::Wait(gate) => gate.pass().await,
                Step::Pause(Duration::ZERO) => tokio::task::yield_now().await,
                Step::Pause(pause) => tokio::time::sleep(pause).await,
                Step::Finish(reply) => drop(self.request.outcome.set(Some(reply))),
                Step::HangUp => hang_up(),
            }
        }
    }
}

pub(super) async fn respond(request: Request, reply: Reply, dialect: Dialect) -> Response {
    if let Some((status, error)) = &reply.refusal {
        let _ = request.outcome.set(Some(String::new()));
        return (
            StatusCode::from_u16(*status).unwrap(),
            Json(dialect.error(error)),
        )
            .into_response();
    }
    let mut playing = Playing {
        steps: steps(&request, reply, dialect).into_iter(),
        request,
    };
    // Ollama sends no headers until it has something to say.
    let first = playing.next().await;
    let rest = stream::unfold(playing, |mut playing| async {
        Some((playing.next().await?, playing))
    });
    let kind = if dialect == Dialect::Ollama {
        "application/x-ndjson"
    } else {
        "text/event-stream"
    };
    let body = Body::from_stream(stream::iter(first).chain(rest).map(Ok::<_, Infallible>));
    ([(header::CONTENT_TYPE, kind)], body).into_response()
}

fn steps(request: &Request, reply: Reply, dialect: Dialect) -> Vec<Step> {
    let write = |frames: String| {
        if reply.bytewise {
            frames
                .bytes()
                .flat_map(|byte| [Step::Write(vec![byte]), Step::Pause(Duration::ZERO)])
                .collect()
        } else {
            vec![Step::Write(frames.into())]
        }
    };
    let mut steps = Vec::new();
    let mut content = String::new();
    let mut calls = Vec::new();
    for part in reply.parts {
        match part {
            Part::Text(text) => {
                steps.extend(write(dialect.delta(&json!({"content": text}))));
                content += &text;
            }
            Part::Thinking(text) => {
                let key = if dialect == Dialect::Ollama {
                    "thinking"
                } else {
                    "reasoning_content"
                };
                steps.extend(write(dialect.delta(&json!({"content": "", key: text}))));
            }
            Part::Call(name, arguments) => {
                steps.extend(write(dialect.call(calls.len(), &name, &arguments)));
                calls.push(json!({"function": {"name": name, "arguments": arguments}}));
            }
            Part::Wait(gate) => steps.push(Step::Wait(gate)),
            Part::Pause(pause) => steps.push(Step::Pause(pause)),
        }
    }
    steps.push(Step::Finish(render(
        &json!({"role": "assistant", "content": content, "tool_calls": calls}),
    )));
    let output_tokens = content.len() / 4 + 10 * calls.len() + 1;
    steps.extend(match reply.end {
        End::Stop if dialect == Dialect::OpenAi && !calls.is_empty() => {
            write(dialect.end(request, "tool_calls", output_tokens))
        }
        End::Stop => write(dialect.end(request, "stop", output_tokens)),
        End::Length => write(dialect.end(request, "length", output_tokens)),
        End::Error(error) => write(dialect.frame(&dialect.error(&error))),
        End::Missing => vec![],
        End::HangUp => vec![Step::Pause(Duration::ZERO), Step::HangUp],
    });
    steps
}

impl Dialect {
    fn frame(self, value: &Value) -> String {
        if self == Self::Ollama {
            format!("{value}\n")
        } else {
            format!("data: {value}\n\n")
        }
    }

    fn error(self, error: &str) -> Value {
        if self == Self::Ollama {
            json!({"error": error})
        } else {
            json!({"error": {"message": error}})
        }
    }

    fn delta(self, delta: &Value) -> String {
        let mut delta = delta.clone();
        delta["role"] = "assistant".into();
        self.frame(&match self {
            Self::Ollama => json!({"message": delta, "done": false}),
            Self::OpenAi => {
                json!({"choices": [{"index": 0, "delta": delta, "finish_reason": null}]})
            }
        })
    }

    fn call(self, index: usize, name: &str, arguments: &Value) -> String {
        let id = format!("call_{:08x}", fastrand::u32(..));
        if self == Self::Ollama {
            let call = json!({"id": id, "function": {"index": index, "name": name, "arguments": arguments}});
            return self.delta(&json!({"content": "", "tool_calls": [call]}));
        }
        // These servers send the arguments as text, in fragments.
        let arguments = arguments.to_string();
        let (head, tail) = arguments.split_at(arguments.floor_char_boundary(arguments.len() / 2));
        let first = json!({"index": index, "id": id, "type": "function", "function": {"name": name, "arguments": head}});
        let second = json!({"index": index, "function": {"arguments": tail}});
        [first, second]
            .map(|call| self.delta(&json!({"content": null, "tool_calls": [call]})))
            .concat()
    }

    /// Every Ollama reply reports 10 ms of loading, 20 ms of reading and 30 ms of writing.
    fn end(self, request: &Request, reason: &str, output_tokens: usize) -> String {
        if self == Self::Ollama {
            return self.frame(&json!({
                "message": {"role": "assistant", "content": ""}, "done": true, "done_reason": reason,
                "prompt_eval_count": request.tokens(), "eval_count": output_tokens, "total_duration": 60_000_000,
                "load_duration": 10_000_000, "prompt_eval_duration": 20_000_000, "eval_duration": 30_000_000,
            }));
        }
        let mut frames =
            self.frame(&json!({"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]}));
        if request.body["stream_options"]["include_usage"] == true {
            let usage =
                json!({"prompt_tokens": request.tokens(), "completion_tokens": output_tokens});
            frames += &self.frame(&json!({"choices": [], "usage": usage}));
        }
        frames + "data: [DONE]\n\n"
    }
}
