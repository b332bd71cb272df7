//! The forms in which model families write a tool call as text. Nothing here mends a cut-off call.

use serde_json::{Map, Value};

use crate::domain::message::ToolCall;

/// Tags that stand before a call. A model that writes `<tool_response>` is making up a
/// result, which no form reads.
pub const OPENERS: [&str; 8] = [
    "<tool_call>",
    "<tools>",
    "<tool_response>",
    "<|tool_call>",
    "[TOOL_CALLS]",
    "<|python_tag|>",
    "<function=",
    "<|channel|>",
];
/// What may stand between or after calls.
const WRAPPING: [&str; 16] = [
    "<tools>",
    "</tools>",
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
/// What Gemma writes on both sides of a string.
const GEMMA_QUOTE: &str = "<|\"|>";

/// Calls, and the text after them. None if the text does not start with a whole call.
type Parsed<'a> = Option<(Vec<ToolCall>, &'a str)>;

const FORMS: [fn(&str) -> Parsed; 6] = [json, xml, gemma, harmony, mistral, pairs];

/// The calls that the markup starts with, and the text after them.
pub fn parse(markup: &str) -> Parsed<'_> {
    let mut calls = Vec::new();
    let mut rest = markup;
    loop {
        let (wrapping, content) = split_wrapping(rest);
        if let Some((more_calls, after)) = FORMS.iter().find_map(|form| form(content)) {
            calls.extend(more_calls);
            rest = after;
            continue;
        }
        // If another call was begun but is not whole, none can be trusted.
        let another_was_begun =
            content.starts_with(['{', '<']) || OPENERS.iter().any(|tag| wrapping.contains(tag));
        if another_was_begun || calls.is_empty() {
            return None;
        }
        return Some((calls, content));
    }
}

/// The wrapping and whitespace that the text starts with, and what follows.
fn split_wrapping(text: &str) -> (&str, &str) {
    let mut content = text.trim_start();
    while let Some(after) = WRAPPING.iter().find_map(|tag| content.strip_prefix(tag)) {
        content = after.trim_start();
    }
    text.split_at(text.len() - content.len())
}

/// `{"name": …, "arguments": …}`, or a list of them.
fn json(text: &str) -> Parsed<'_> {
    let (value, rest) = split_json(text)?;
    let calls = match &value {
        Value::Array(items) if items.is_empty() => return None,
        Value::Array(items) => items.iter().map(json_call).collect::<Option<_>>()?,
        single => vec![json_call(single)?],
    };
    Some((calls, rest))
}

fn json_call(value: &Value) -> Option<ToolCall> {
    let fields = match value.get("function") {
        Some(Value::Object(inner)) => inner,
        _ => value.as_object()?,
    };
    let name = fields.get("name")?.as_str()?;
    let given = ["arguments", "parameters", "args"]
        .into_iter()
        .find_map(|key| fields.get(key));
    let arguments = match given {
        Some(Value::String(text)) => serde_json::from_str(text).ok()?,
        Some(arguments) => arguments.clone(),
        None if fields.len() == 1 => Map::new().into(),
        // A name among other fields is data.
        None => return None,
    };
    Some(ToolCall::new(name, arguments))
}

/// `<function=name><parameter=key>value</parameter></function>`, or JSON between the function
/// tags.
fn xml(text: &str) -> Parsed<'_> {
    let (name, rest) = text.strip_prefix("<function=")?.split_once('>')?;
    let (arguments, rest) = match split_json(rest) {
        Some(json_and_rest) => json_and_rest,
        None => split_arguments(rest, xml_argument),
    };
    let rest = after_tag(rest, "</function>")?;
    Some((one_call(name, arguments), rest))
}

fn xml_argument(text: &str) -> Option<Argument<'_>> {
    let (key, rest) = after_tag(text, "<parameter=")?.split_once('>')?;
    let (value, rest) = rest.split_once("</parameter>")?;
    Some(Argument { key, value, rest })
}

/// `name<arg_key>key</arg_key><arg_value>value</arg_value></tool_call>`
fn pairs(text: &str) -> Parsed<'_> {
    let (name, rest) = split_name(text)?;
    let (arguments, rest) = split_arguments(rest, paired_argument);
    let rest = after_tag(rest, "</tool_call>")?;
    Some((one_call(name, arguments), rest))
}

fn paired_argument(text: &str) -> Option<Argument<'_>> {
    let (key, rest) = after_tag(text, "<arg_key>")?.split_once("</arg_key>")?;
    let (value, rest) = after_tag(rest, "<arg_value>")?.split_once("</arg_value>")?;
    Some(Argument { key, value, rest })
}

/// `name[ARGS]{…}`
fn mistral(text: &str) -> Parsed<'_> {
    let (name, rest) = split_name(text)?;
    let (arguments, rest) = split_json(rest.strip_prefix("[ARGS]")?)?;
    Some((one_call(name, arguments), rest))
}

/// `<|channel|>commentary to=functions.name<|constrain|>json<|message|>{…}`
fn harmony(text: &str) -> Parsed<'_> {
    let rest = text.strip_prefix("<|channel|>")?;
    let (header, rest) = rest.split_once("<|message|>")?;
    let (_, recipient) = header.split_once("to=functions.")?;
    let (name, _) = split_name(recipient)?;
    let (arguments, rest) = split_json(rest)?;
    Some((one_call(name, arguments), rest))
}

/// `call:name{key:<|"|>text<|"|>,count:2}`, which is JSON but for its quotes.
fn gemma(text: &str) -> Parsed<'_> {
    let (name, rest) = split_name(text.strip_prefix("call:")?)?;
    let (body, rest) = rest.split_once("<tool_call|>").unwrap_or((rest, ""));
    let mut json = String::new();
    for (index, part) in body.split(GEMMA_QUOTE).enumerate() {
        let is_string = index % 2 == 1;
        if is_string {
            json.push_str(&json_string(part));
        } else {
            json.push_str(&with_quoted_keys(part));
        }
    }
    let arguments = serde_json::from_str(&json).ok()?;
    Some((one_call(name, arguments), rest))
}

fn with_quoted_keys(code: &str) -> String {
    let mut quoted = String::new();
    for part in code.split_inclusive([':', ',', '{']) {
        if let Some(key) = part.strip_suffix(':') {
            quoted.push_str(&json_string(key.trim().trim_matches('"')));
            quoted.push(':');
        } else {
            quoted.push_str(part);
        }
    }
    quoted
}

fn json_string(text: &str) -> String {
    Value::from(text).to_string()
}

fn one_call(name: &str, arguments: Value) -> Vec<ToolCall> {
    vec![ToolCall::new(name.trim(), arguments)]
}

/// What follows the tag, if only whitespace comes before it.
fn after_tag<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    text.trim_start().strip_prefix(tag)
}

/// The tool name that the text starts with, and what follows.
fn split_name(text: &str) -> Option<(&str, &str)> {
    let ends_name = |c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '-';
    match text.find(ends_name).unwrap_or(text.len()) {
        0 => None,
        end => Some(text.split_at(end)),
    }
}

/// The JSON object or list that the text starts with, and what follows.
fn split_json(text: &str) -> Option<(Value, &str)> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<Value>();
    let value = values.next()?.ok()?;
    if !value.is_object() && !value.is_array() {
        return None;
    }
    Some((value, &text[values.byte_offset()..]))
}

/// One argument that is written with tags, and the text after it.
struct Argument<'a> {
    key: &'a str,
    value: &'a str,
    rest: &'a str,
}

/// The tagged arguments that the text starts with, and what follows. Values stay text; the tool's
/// schema decides what they become.
fn split_arguments(mut text: &str, read: fn(&str) -> Option<Argument<'_>>) -> (Value, &str) {
    let mut arguments = Map::new();
    while let Some(Argument { key, value, rest }) = read(text) {
        // The tags may stand on lines of their own.
        let value = value.strip_prefix('\n').unwrap_or(value);
        let value = value.strip_suffix('\n').unwrap_or(value);
        arguments.insert(key.trim().to_owned(), value.into());
        text = rest;
    }
    (arguments.into(), text)
}
