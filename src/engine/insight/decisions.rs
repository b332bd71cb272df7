//! A guided model's decisions, as they follow from each recorded schema and reply.

use serde_json::{Deserializer, Value};

use crate::util::json;

/// What a decision is called, by a field of choices that only it has.
const NAMES: [(&str, &str); 12] = [
    ("to", "Routing"),
    ("kind", "Kind of message"),
    ("first", "Cutting the message"),
    ("second", "Relating two parts"),
    ("tool", "Picking a tool"),
    ("thing", "Picking a thing"),
    ("plan", "Checking the plan"),
    ("condition", "Reading a condition"),
    ("reply", "Reviewing the answer"),
    ("document", "Picking a document"),
    ("message", "Classifying the message"),
    ("report", "Whether to stay quiet"),
];

/// One request that was held to a schema.
pub struct Decision {
    pub name: &'static str,
    pub fields: Vec<Field>,
    /// False if the reply lacks a required field, or has a choice that was not offered.
    pub is_readable: bool,
}

/// One thing that was to be decided.
pub struct Field {
    pub name: String,
    /// Empty if the model was free to write.
    pub offered: Vec<String>,
    pub picked: Option<String>,
}

impl Decision {
    pub(super) fn read(schema: &Value, reply: &str) -> Self {
        let reply = first_object(reply).unwrap_or_default();
        let properties = schema["properties"].as_object().into_iter().flatten();
        let field = |(name, property): (&String, &Value)| Field {
            name: name.clone(),
            offered: offered(property),
            picked: picked(name, &reply[name]),
        };
        let fields: Vec<Field> = properties.map(field).collect();
        let fits = |name: &Value| {
            let name = name.as_str().unwrap_or_default();
            let choices = json::items(&schema["properties"][name]["enum"]);
            let value = reply.get(name);
            value.is_some_and(|value| choices.is_empty() || choices.contains(value))
        };
        Self {
            name: name(&fields),
            is_readable: reply.is_object() && json::items(&schema["required"]).iter().all(fits),
            fields,
        }
    }
}

/// A host that holds a model to no schema lets it write more around the object.
fn first_object(reply: &str) -> Option<Value> {
    let from_brace = &reply[reply.find('{')?..];
    Deserializer::from_str(from_brace).into_iter().next()?.ok()
}

fn name(fields: &[Field]) -> &'static str {
    let mut names: Vec<&str> = fields.iter().map(|field| field.name.as_str()).collect();
    names.sort_unstable();
    let field = match names[..] {
        ["calls"] => return "Choosing calls",
        ["expression"] => return "Writing a sum",
        ["by", "of", "only", "what"] => return "Querying a table",
        ["when", "words"] => return "Reading a time",
        ["kind", "to"] => "to",
        [only] if !fields[0].offered.is_empty() => only,
        _ => "",
    };
    let known = NAMES.iter().find(|(known, _)| *known == field);
    known.map_or("Filling in a form", |(_, name)| name)
}

/// Its choices, or for a list of calls the tools.
fn offered(property: &Value) -> Vec<String> {
    let calls = &property["items"];
    let forms = json::items(&calls["anyOf"]).iter().chain([calls]);
    let tools = forms.map(|form| &form["properties"]["tool"]);
    let mut choices = Vec::new();
    for field in tools.chain([property]) {
        let own = json::items(&field["enum"]).iter().chain(field.get("const"));
        choices.extend(own.map(in_words));
    }
    choices
}

fn picked(name: &str, value: &Value) -> Option<String> {
    match value {
        Value::Null => None,
        Value::Array(calls) if name == "calls" && calls.is_empty() => Some("none".to_owned()),
        Value::Array(calls) if name == "calls" => {
            let tools: Vec<_> = calls.iter().map(|call| in_words(&call["tool"])).collect();
            Some(tools.join(", "))
        }
        value => Some(in_words(value)),
    }
}

fn in_words(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), str::to_owned)
}
