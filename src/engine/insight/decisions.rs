//! A guided model's decisions, as they follow from each recorded schema and reply.

use serde_json::Value;

use crate::util::json;

/// One request that was held to a schema.
pub struct Decision {
    pub name: String,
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
        let reply: Value = json::first_object(reply).unwrap_or_default();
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
            name: schema["title"]
                .as_str()
                .unwrap_or("Filling in a form")
                .to_owned(),
            is_readable: reply.is_object() && json::items(&schema["required"]).iter().all(fits),
            fields,
        }
    }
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
