//! The types that a schema allows, and how a value of one type is read as another.

use serde_json::Value;

/// One type that a schema allows, with the schema that then applies.
pub struct Choice<'a> {
    pub type_name: &'a str,
    schema: &'a Value,
}

pub fn choices(schema: &Value) -> Vec<Choice<'_>> {
    if let Some(branches) = schema["anyOf"].as_array()
        && !branches.is_empty()
    {
        return branches.iter().flat_map(choices).collect();
    }
    let choice = |type_name| Choice { type_name, schema };
    match &schema["type"] {
        Value::Array(names) => names.iter().filter_map(Value::as_str).map(choice).collect(),
        Value::String(name) => vec![choice(name)],
        _ => vec![choice("any")],
    }
}

pub fn allows_null(schema: &Value) -> bool {
    choices(schema)
        .iter()
        .any(|choice| has_type(&Value::Null, choice.type_name))
}

/// What the value may be taken for, each with the schema that it must then fit. It is converted
/// only if it has none of the types already.
pub fn readings<'a>(value: &Value, choices: &[Choice<'a>]) -> Vec<(Value, &'a Value)> {
    let exact: Vec<_> = choices
        .iter()
        .filter(|choice| has_type(value, choice.type_name))
        .map(|choice| (value.clone(), choice.schema))
        .collect();
    if !exact.is_empty() {
        return exact;
    }
    let mut converted = Vec::new();
    for choice in choices {
        if let Some(reading) = convert(value, choice.type_name) {
            converted.push((reading, choice.schema));
        }
    }
    converted
}

/// The type in everyday words.
pub fn describe(type_name: &str) -> &'static str {
    match type_name {
        "boolean" => "true or false",
        "integer" => "a whole number",
        "number" => "a number",
        "array" => "a list",
        "object" => "a map of keys and values",
        _ => "text",
    }
}

/// Reads a word for yes or no.
pub fn truth(word: &str) -> Option<bool> {
    match word.trim().to_lowercase().as_str() {
        "true" | "yes" | "on" | "1" => Some(true),
        "false" | "no" | "off" | "0" => Some(false),
        _ => None,
    }
}

fn has_type(value: &Value, type_name: &str) -> bool {
    match type_name {
        "null" => value.is_null(),
        "boolean" => value.is_boolean(),
        "integer" => value.is_i64() || value.is_u64(),
        "number" => value.is_number(),
        "string" => value.is_string(),
        "array" => value.is_array(),
        "object" => value.is_object(),
        _ => true,
    }
}

fn convert(value: &Value, type_name: &str) -> Option<Value> {
    let parsed = parse_text(value);
    let parsed_fits = matches!(&parsed, Some(parsed) if has_type(parsed, type_name));
    match (type_name, value) {
        (_, Value::Null) => None,
        ("string", Value::Number(_) | Value::Bool(_)) => Some(value.to_string().into()),
        ("boolean", Value::String(text)) => truth(text).map(Value::from),
        ("boolean", Value::Number(number)) => truth(&number.to_string()).map(Value::from),
        _ if parsed_fits => parsed,
        ("integer", _) => whole_number(parsed.as_ref().unwrap_or(value)).map(Value::from),
        ("array", _) => Some(Value::Array(vec![value.clone()])),
        _ => None,
    }
}

/// The JSON that a string holds.
fn parse_text(value: &Value) -> Option<Value> {
    // Ids are printed as `#7`, and come back so.
    let text = value.as_str()?.trim().trim_start_matches('#');
    serde_json::from_str(text).ok()
}

/// 3.0 as 3. Going through text refuses a fraction or an overflow, which a cast would hide.
fn whole_number(value: &Value) -> Option<i64> {
    value.as_f64()?.to_string().parse().ok()
}
