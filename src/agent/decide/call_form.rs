//! Tools as a guided model sees them: a short name, one line, and few arguments.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::{
    agent::team::signature,
    domain::{
        message::{ToolCall, ToolSpec},
        tool_names,
    },
};

/// One way to call a tool. A tool with several actions has a form for each.
#[derive(Clone, Debug)]
pub struct CallForm {
    /// What the model is shown.
    pub shown: ToolSpec,
    /// The tool's real name.
    pub tool: String,
    /// The arguments that code fills in.
    pub fixed: Map<String, Value>,
}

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

impl CallForm {
    /// The whole of a tool, under this name.
    pub fn of(spec: &ToolSpec, name: &str) -> Self {
        Self {
            shown: ToolSpec {
                name: name.to_owned(),
                ..spec.clone()
            },
            tool: spec.name.clone(),
            fixed: Map::new(),
        }
    }

    pub fn described_as(mut self, description: &str) -> Self {
        description.clone_into(&mut self.shown.description);
        self
    }

    /// Leaves the model only these arguments, and requires them all.
    pub fn asking_for(mut self, names: &[&str]) -> Self {
        let all = &self.shown.parameters["properties"];
        let asked: Value = names
            .iter()
            .map(|name| (*name, all[name].clone()))
            .collect();
        self.shown.parameters = json!({"type": "object", "properties": asked, "required": names});
        self
    }

    pub fn fixing(mut self, name: &str, value: &str) -> Self {
        self.fixed.insert(name.to_owned(), value.into());
        self
    }

    pub fn reads_files(&self) -> bool {
        [tool_names::READ, tool_names::SEARCH_DOCUMENTS].contains(&&*self.tool)
    }

    /// With its file before it, a small model would search the others at random.
    pub fn only_finds_files(&self) -> bool {
        let finders = [
            tool_names::GLOB,
            tool_names::GREP,
            tool_names::SEARCH_DOCUMENTS,
        ];
        finders.contains(&self.tool.as_str())
    }

    /// Such as `Read(path, limit?): Get what a text file says.`
    pub fn line(&self) -> String {
        signature::line(&self.shown, &[])
    }

    /// The schema of a [`ChosenCall`] of this form.
    pub fn schema(&self) -> Value {
        json!({
            "type": "object",
            "properties": {"tool": {"enum": [self.shown.name]}, "args": self.shown.parameters},
            "required": ["tool", "args"],
        })
    }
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
