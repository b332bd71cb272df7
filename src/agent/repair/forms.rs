//! The forms in which model families write a tool call as text. Nothing here mends a cut-off call.

use serde_json::{Map, Value};

use crate::domain::message::ToolCall;

/// Tags that stand before a call. A model that writes `<tool_response>` is making up a result, which no form reads.
pub const OPENERS: [&str; 7] = [
    "<tool_call>",
    "<tool_response>",
    "<|tool_call>",
    "[TOOL_CALLS]",
    "<|python_tag|>",
    "<function=",
    "<|channel|>",
];
/// What may stand between or after calls.
const WRAPPING: [&str; 14] = [
    "<tool_call>",
    "</tool_call>",
    "<|tool_call>",
    "<tool_call|>",
    "[TOOL_CALLS]",
    "<|python_tag|>",
    "<|start|>assistant",
    "<|call|>",
    "<|eom_id|>",
    "<|eot_id|>",
    "```json",
    "```",
    ";",
    ",",
];

type Parsed<'a> = Option<(Vec<ToolCall>, &'a str)>;

/// Each reads calls from the start of the text, and returns the rest.
const FORMS: [fn(&str) -> Parsed; 6] = [json, xml, gemma, harmony, mistral, pairs];

/// The calls that the markup starts with, and the text after them.
pub fn parse(markup: &str) -> Parsed<'_> {
    let (mut calls, mut rest) = (Vec::new(), markup);
    loop {
        let before = rest;
        rest = unwrap(rest);
        match FORMS.iter().find_map(|form| form(rest)) {
            Some((more, after)) => {
                calls.extend(more);
                rest = after;
            }
            // Another call was begun but is not whole, so none can be trusted.
            None if rest.starts_with(['{', '<'])
                || OPENERS
                    .iter()
                    .any(|tag| before[..before.len() - rest.len()].contains(tag)) =>
            {
                return None;
            }
            None => return (!calls.is_empty()).then_some((calls, rest)),
        }
    }
}

fn unwrap(mut text: &str) -> &str {
    while let Some(rest) = WRAPPING
        .iter()
        .find_map(|tag| text.trim_start().strip_prefix(tag))
    {
        text = rest;
    }
    text.trim_start()
}

/// `{"name": …, "arguments": …}`, or a list of them.
fn json(text: &str) -> Parsed<'_> {
    let call = |value: &Value| {
        let fields = value
            .get("function")
            .filter(|inner| inner.is_object())
            .unwrap_or(value)
            .as_object()?;
        let arguments = match ["arguments", "parameters", "args"]
            .iter()
            .find_map(|key| fields.get(*key))
        {
            Some(Value::String(text)) => serde_json::from_str(text).ok()?,
            Some(arguments) => arguments.clone(),
            None if fields.len() == 1 => Map::new().into(),
            None => return None,
        };
        Some(ToolCall::new(fields.get("name")?.as_str()?, arguments))
    };
    let (value, rest) = json_value(text)?;
    let calls = value
        .as_array()
        .map_or(std::slice::from_ref(&value), Vec::as_slice)
        .iter()
        .map(call)
        .collect::<Option<Vec<_>>>()?;
    (!calls.is_empty()).then_some((calls, rest))
}

/// `<function=name><parameter=key>value</parameter></function>`, or JSON between the function tags.
fn xml(text: &str) -> Parsed<'_> {
    let (name, rest) = text.strip_prefix("<function=")?.split_once('>')?;
    let (arguments, rest) = json_value(rest)
        .unwrap_or_else(|| tagged_pairs(rest, ["<parameter=", ">", "", "</parameter>"]));
    Some(one(
        name,
        arguments,
        rest.trim_start().strip_prefix("</function>")?,
    ))
}

/// `name<arg_key>key</arg_key><arg_value>value</arg_value></tool_call>`
fn pairs(text: &str) -> Parsed<'_> {
    let (name, rest) = word(text)?;
    let (arguments, rest) = tagged_pairs(
        rest,
        ["<arg_key>", "</arg_key>", "<arg_value>", "</arg_value>"],
    );
    Some(one(
        name,
        arguments,
        rest.trim_start().strip_prefix("</tool_call>")?,
    ))
}

/// `name[ARGS]{…}`
fn mistral(text: &str) -> Parsed<'_> {
    let (name, rest) = word(text)?;
    let (arguments, rest) = json_value(rest.strip_prefix("[ARGS]")?)?;
    Some(one(name, arguments, rest))
}

/// `<|channel|>commentary to=functions.name<|constrain|>json<|message|>{…}`
fn harmony(text: &str) -> Parsed<'_> {
    let (header, rest) = text
        .strip_prefix("<|channel|>")?
        .split_once("<|message|>")?;
    let (arguments, rest) = json_value(rest)?;
    Some(one(
        word(header.split_once("to=functions.")?.1)?.0,
        arguments,
        rest,
    ))
}

/// `call:name{key:<|"|>text<|"|>,count:2}`, which is JSON but for its quotes.
fn gemma(text: &str) -> Parsed<'_> {
    let (name, rest) = word(text.strip_prefix("call:")?)?;
    let (body, rest) = rest.split_once("<tool_call|>").unwrap_or((rest, ""));
    let quote_keys = |code: &str| {
        let parts = code.split_inclusive([':', ',', '{']);
        parts
            .map(|part| {
                part.strip_suffix(':').map_or(part.to_owned(), |key| {
                    format!("{}:", Value::from(key.trim().trim_matches('"')))
                })
            })
            .collect()
    };
    let parts = body.split("<|\"|>").enumerate().map(|(n, part)| {
        if n % 2 == 1 {
            Value::from(part).to_string()
        } else {
            quote_keys(part)
        }
    });
    Some(one(
        name,
        serde_json::from_str(&parts.collect::<String>()).ok()?,
        rest,
    ))
}

fn one<'a>(name: &str, arguments: Value, rest: &'a str) -> (Vec<ToolCall>, &'a str) {
    (vec![ToolCall::new(name.trim(), arguments)], rest)
}

fn word(text: &str) -> Option<(&str, &str)> {
    let end = text
        .find(|c: char| !c.is_ascii_alphanumeric() && !"_-".contains(c))
        .unwrap_or(text.len());
    (end > 0).then(|| text.split_at(end))
}

fn json_value(text: &str) -> Option<(Value, &str)> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<Value>();
    let value = values
        .next()?
        .ok()
        .filter(|value| value.is_object() || value.is_array())?;
    Some((value, &text[values.byte_offset()..]))
}

/// Values stay text; the tool's schema decides what they become.
fn tagged_pairs<'a>(
    mut text: &'a str,
    [key_open, key_close, value_open, value_close]: [&str; 4],
) -> (Value, &'a str) {
    let pair = |text: &'a str| {
        let (key, rest) = text
            .trim_start()
            .strip_prefix(key_open)?
            .split_once(key_close)?;
        let rest = if value_open.is_empty() {
            rest
        } else {
            rest.trim_start().strip_prefix(value_open)?
        };
        let (value, rest) = rest.split_once(value_close)?;
        let value = value.strip_prefix('\n').unwrap_or(value);
        Some((key.trim(), value.strip_suffix('\n').unwrap_or(value), rest))
    };
    let mut arguments = Map::new();
    while let Some((key, value, rest)) = pair(text) {
        arguments.insert(key.to_owned(), value.into());
        text = rest;
    }
    (arguments.into(), text)
}
