//! Writes the body of `/chat/completions`.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::{
    domain::message::{Message, ToolCall},
    model::{http, provider::Chat},
};

pub async fn body(chat: &Chat<'_>) -> Value {
    let mut messages = Vec::new();
    for message in chat.messages() {
        push_merging(&mut messages, wire_message(message).await);
    }
    let mut body = Value::from(chat.model.options.clone());
    body["model"] = json!(chat.model.name);
    body["messages"] = messages.into();
    body["stream"] = true.into();
    body["stream_options"] = json!({"include_usage": true});

    // Hosts that know the newer name refuse to be given both.
    let limit_key = match body.get("max_completion_tokens") {
        Some(_) => "max_completion_tokens",
        None => "max_tokens",
    };
    body[limit_key] = chat.length_limit(body[limit_key].as_i64()).into();

    if let Some(temperature) = chat.temperature() {
        body["temperature"] = temperature.into();
    }
    if let Some(tools) = chat.tools() {
        body["tools"] = tools;
    }
    if let Some(schema) = chat.schema() {
        let named = json!({"name": "decision", "schema": schema});
        body["response_format"] = json!({"type": "json_schema", "json_schema": named});
    }
    match chat.abilities.thinking_level(chat.think()) {
        Some(effort @ Value::String(_)) => body["reasoning_effort"] = effort.clone(),
        Some(_) if body.get("chat_template_kwargs").is_none() => {
            body["chat_template_kwargs"] = json!({"enable_thinking": false});
        }
        Some(_) | None => {}
    }
    body
}

/// Several chat templates insist that roles alternate.
fn push_merging(messages: &mut Vec<Value>, next: Value) {
    let Some(last) = messages.last_mut() else {
        return messages.push(next);
    };
    if last["role"] != "user" || next["role"] != "user" {
        return messages.push(next);
    }
    last["content"] = match (&last["content"], &next["content"]) {
        (Value::String(first), Value::String(second)) => format!("{first}\n\n{second}").into(),
        (first, second) => [parts(first), parts(second)].concat().into(),
    };
}

fn parts(content: &Value) -> Vec<Value> {
    match content {
        Value::Array(parts) => parts.clone(),
        text => vec![json!({"type": "text", "text": text})],
    }
}

async fn wire_message(message: Message) -> Value {
    match message {
        Message::System(text) => json!({"role": "system", "content": text}),
        Message::User { text, images } if images.is_empty() => {
            json!({"role": "user", "content": text})
        }
        Message::User { text, images } => {
            let content = [parts(&text.into()), image_parts(&images).await].concat();
            json!({"role": "user", "content": content})
        }
        Message::Assistant(text) => json!({"role": "assistant", "content": text}),
        Message::Calls { thinking, calls } => {
            let calls: Value = calls.iter().map(wire_call).collect();
            let mut message = json!({"role": "assistant", "content": "", "tool_calls": calls});
            if !thinking.is_empty() {
                message["reasoning_content"] = thinking.into();
            }
            message
        }
        Message::Tool { call_id, text, .. } => {
            json!({"role": "tool", "content": text, "tool_call_id": call_id})
        }
    }
}

async fn image_parts(images: &[PathBuf]) -> Vec<Value> {
    let mut parts = Vec::new();
    for image in images {
        if let Some(data) = http::encode(image).await {
            let kind = image.extension().unwrap_or_default().display();
            let url = format!("data:image/{kind};base64,{data}");
            parts.push(json!({"type": "image_url", "image_url": {"url": url}}));
        }
    }
    parts
}

fn wire_call(call: &ToolCall) -> Value {
    let function = json!({"name": call.name, "arguments": call.arguments.to_string()});
    json!({"id": call.id, "type": "function", "function": function})
}
