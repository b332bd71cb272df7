//! What a guided model chooses.

use serde_json::{Map, Value, json};

use super::check::{Yaml, items};
use super::home::Home;
use super::model::{MODEL, Request, UNNAMED, say};

/// A home whose host reports its model as small, so that `auto` guides it.
pub fn guided_home() -> Home {
    let home = Home::new();
    home.model
        .describe(MODEL, "model_info: {general.parameter_count: 3000000000}");
    home
}

/// Reads a message as a request for this handler.
pub fn route(handler: &str) -> Value {
    read_as(handler, "do")
}

pub fn read_as(handler: &str, kind: &str) -> Value {
    json!({"to": handler, "kind": kind})
}

/// Sets what the model says to the small picks and forms, by the field that each asks for.
/// `first: true` cuts a message at every joint. What is not set cannot be read.
pub fn picks(home: &Home, values: impl Yaml) {
    let values = values.value();
    home.model.habit_of_choosing(UNNAMED, move |request| {
        say(&picked(request, &values).to_string())
    });
}

pub fn picked(request: &Request, values: &Value) -> Value {
    let fields = request.schema()["properties"].as_object().unwrap();
    let pick = |(name, field): (&String, &Value)| match values.get(name)? {
        Value::Bool(true) if name == "first" => {
            Some((name.clone(), items(&field["enum"])[0].clone()))
        }
        value => Some((name.clone(), value.clone())),
    };
    fields.iter().filter_map(pick).collect::<Map<_, _>>().into()
}

pub fn act(tool: &str, arguments: impl Yaml) -> Value {
    json!({"calls": [{"tool": tool, "args": arguments.value()}]})
}

pub fn no_calls() -> Value {
    json!({"calls": []})
}

/// The second look at an answer.
pub fn claims_action(claims: bool) -> Value {
    json!({"reply": if claims { "reports_action" } else { "informs" }})
}
