//! Calls as a guided model writes them.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::decision;
use crate::{domain::message::ToolCall, tools::guidance::CallForm};

/// The calls that a guided model has chosen, as it writes them.
#[derive(Debug, Deserialize, Serialize)]
pub struct ChosenCalls {
    pub calls: Vec<ChosenCall>,
}

/// A form, filled in.
#[derive(Debug, Deserialize, Serialize)]
pub struct ChosenCall {
    pub tool: String,
    #[serde(default)]
    pub args: Map<String, Value>,
}

/// The schema of a [`ChosenCall`] of this form.
pub fn schema(form: &CallForm) -> Value {
    decision::form(&json!({"tool": {"enum": [form.shown.name]}, "args": form.shown.parameters}))
}

impl ChosenCall {
    /// The real call. A name that is no form's is left for the gate to refuse.
    pub fn into_call(self, forms: &[CallForm]) -> ToolCall {
        let Self { tool, mut args } = self;
        let Some(form) = forms.iter().find(|form| form.shown.name == tool) else {
            return ToolCall::new(tool, args.into());
        };
        args.extend(form.fixed.clone());
        ToolCall::new(&form.tool, args.into())
    }

    /// The real call as the model would have written it.
    pub fn from_call(call: &ToolCall, forms: &[CallForm]) -> Self {
        let mut args = call.arguments.as_object().cloned().unwrap_or_default();
        let fits = |form: &&CallForm| {
            let is_given = |(name, value)| args.get(name) == Some(value);
            form.tool == call.name && form.fixed.iter().all(is_given)
        };
        let form = forms
            .iter()
            .filter(fits)
            .max_by_key(|form| form.fixed.len());
        let Some(form) = form else {
            let tool = call.name.clone();
            return Self { tool, args };
        };
        args.retain(|name, _| !form.fixed.contains_key(name));
        let tool = form.shown.name.clone();
        Self { tool, args }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::message::ToolSpec;

    fn spec() -> ToolSpec {
        let seed = json!({"type": "object", "properties": {"kind": {"enum": ["pea", "bean"]}}});
        let properties = json!({
            "action": {"type": "string"},
            "bed": {"type": "integer", "description": "From the gate"},
            "seeds": {"type": "array", "items": seed},
        });
        ToolSpec {
            name: "mcp__garden__tend".to_owned(),
            description: "Tends\n a bed.".to_owned(),
            parameters: json!({"type": "object", "properties": properties, "required": ["bed"]}),
        }
    }

    #[test]
    fn a_call_is_shown_again_as_the_model_wrote_it() {
        let form = |name| CallForm::of(&spec(), name).asking_for(&["bed"]);
        let forms = [form("tend"), form("water").fixing("action", "water")];
        let written = r#"{"tool":"water","args":{"bed":2}}"#;

        let chosen: ChosenCall = serde_json::from_str(written).unwrap();
        let call = chosen.into_call(&forms);
        assert_eq!(call.name, "mcp__garden__tend");
        assert_eq!(call.arguments, json!({"bed": 2, "action": "water"}));
        assert_eq!(
            json!(ChosenCall::from_call(&call, &forms)).to_string(),
            written
        );
    }
}
