//! What a guided model chooses.

use serde_json::{Value, json};

use super::check::Yaml;
use super::home::Home;
use super::model::MODEL;

/// A home whose host reports its model as small, so that `auto` guides it.
pub fn guided_home() -> Home {
    let home = Home::new();
    home.model
        .describe(MODEL, "model_info: {general.parameter_count: 3000000000}");
    home
}

pub fn route(handlers: &[&str]) -> Value {
    json!({"to": handlers})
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
