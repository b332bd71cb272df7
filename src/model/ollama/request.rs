//! Writes the body of `/api/chat`.

use serde_json::{Map, Value, json};

use crate::{
    domain::message::{Message, ToolCall},
    model::{http, provider::Chat},
};

pub async fn body(chat: &Chat<'_>) -> Value {
    let mut messages = Vec::new();
    for message in chat.messages() {
        messages.push(wire_message(message).await);
    }
    let mut body = json!({
        "model": chat.model.name,
        "messages": messages,
        "options": options(chat),
        "stream": true,
        // Without these two, Ollama drops what does not fit and says nothing.
        "truncate": false,
        "shift": false,
    });
    // A thinking model thinks unless it is told not to.
    if let Some(level) = chat.abilities.thinking_level(chat.think()) {
        body["think"] = level.clone();
    }
    if let Some(tools) = chat.tools() {
        body["tools"] = tools;
    }
    if let Some(schema) = chat.schema() {
        body["format"] = schema.clone();
    }
    if let Some(seconds) = chat.model.keep_alive {
        body["keep_alive"] = keep_alive(seconds);
    }
    body
}

fn options(chat: &Chat) -> Map<String, Value> {
    let mut options = chat.model.options.clone();
    let own_limit = options.get("num_predict").and_then(Value::as_i64);
    options.insert("num_predict".into(), chat.length_limit(own_limit).into());
    options.insert("num_ctx".into(), chat.num_ctx.into());
    if let Some(temperature) = chat.temperature() {
        options.insert("temperature".into(), temperature.into());
    }
    if chat.prompt.schema.is_some() || !chat.prompt.tools.is_empty() {
        // The penalties of Ollama and of qwen3.5 work against copying a name or a number.
        options.entry("presence_penalty").or_insert(0.into());
        options.entry("repeat_penalty").or_insert(1.into());
    }
    options
}

pub fn keep_alive(seconds: i64) -> Value {
    if seconds > 0 && seconds % 60 == 0 {
        format!("{}m", seconds / 60).into()
    } else {
        seconds.into()
    }
}

async fn wire_message(message: Message) -> Value {
    match message {
        Message::System(text) => json!({"role": "system", "content": text}),
        Message::User { text, images } if images.is_empty() => {
            json!({"role": "user", "content": text})
        }
        Message::User { text, images } => {
            let mut encoded = Vec::new();
            for image in &images {
                encoded.extend(http::encode(image).await);
            }
            json!({"role": "user", "content": text, "images": encoded})
        }
        Message::Assistant(text) => json!({"role": "assistant", "content": text}),
        Message::Calls { thinking, calls } => {
            let calls: Value = calls.iter().map(wire_call).collect();
            let mut message = json!({"role": "assistant", "content": "", "tool_calls": calls});
            if !thinking.is_empty() {
                message["thinking"] = thinking.into();
            }
            message
        }
        Message::Tool {
            call_id,
            name,
            text,
        } => json!({"role": "tool", "content": text, "tool_name": name, "tool_call_id": call_id}),
    }
}

fn wire_call(call: &ToolCall) -> Value {
    json!({"id": call.id, "function": {"name": call.name, "arguments": call.arguments}})
}
