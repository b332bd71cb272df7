//! How the families of models differ in what their templates show and accept.

use std::fmt::Write;

use itertools::Itertools;
use serde_json::{Map, Value};

use crate::domain::message::{Message, ToolSpec};

const AFTER_RESULT: &str = "I have the result.";
const GO_ON: &str = "Go on with my request.";

/// What requests to a family must allow for. The default needs nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Family {
    /// Arguments of these names are left out of the tools that the model is shown.
    hidden_arguments: &'static [&'static str],
    hidden_schemas: HiddenSchemas,
    turn_order: TurnOrder,
    /// The only thinking that it knows, for hosts that do not list it.
    pub thinking_levels: &'static [&'static str],
    /// Even an old Ollama holds it to a schema while its thinking is off.
    pub always_gets_schemas: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum HiddenSchemas {
    #[default]
    None,
    /// An `anyOf` of more than bare types is shown as `{}`.
    Alternatives,
    /// Only an argument's type and description are shown: no `enum`, `items` or `required`.
    AllButTypes,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum TurnOrder {
    #[default]
    Any,
    /// A user's turn may not follow a result.
    AssistantAfterResult,
    /// Tools are listed only if the last turn is a user's.
    UserLast,
}

impl Family {
    /// The family of a model on Ollama. Llama 3 is told by its template, since many other
    /// families share its architecture.
    pub fn on_ollama(architecture: &str, template: &str) -> Self {
        match architecture {
            "gemma4" => Self {
                hidden_arguments: &["description", "type", "properties", "required", "nullable"],
                hidden_schemas: HiddenSchemas::Alternatives,
                always_gets_schemas: true,
                ..Self::default()
            },
            "gptoss" | "gpt-oss" => Self {
                hidden_schemas: HiddenSchemas::AllButTypes,
                thinking_levels: &["low", "medium", "high"],
                ..Self::default()
            },
            "mistral3" => Self::unknown(),
            _ if template.contains("<|start_header_id|>ipython") => Self {
                turn_order: TurnOrder::UserLast,
                ..Self::default()
            },
            _ => Self::default(),
        }
    }

    /// For a host that does not name the family. Every template takes Mistral's order of turns.
    pub fn unknown() -> Self {
        Self {
            turn_order: TurnOrder::AssistantAfterResult,
            ..Self::default()
        }
    }

    /// The messages, with whatever the template needs between or after them.
    pub fn messages(self, messages: &[Message], has_tools: bool) -> Vec<Message> {
        let ends_with_result = |all: &[Message]| matches!(all.last(), Some(Message::Tool { .. }));
        let mut ordered = Vec::new();
        for message in messages {
            if self.turn_order == TurnOrder::AssistantAfterResult
                && matches!(message, Message::User { .. })
                && ends_with_result(&ordered)
            {
                ordered.push(Message::Assistant(AFTER_RESULT.to_owned()));
            }
            ordered.push(message.clone());
        }
        if self.turn_order == TurnOrder::UserLast && has_tools && ends_with_result(&ordered) {
            ordered.push(Message::user(GO_ON));
        }
        ordered
    }

    /// The tool, with a description that says whatever the template would hide.
    pub fn tool(self, tool: &ToolSpec) -> ToolSpec {
        let mut tool = tool.clone();
        if self.hidden_schemas == HiddenSchemas::Alternatives {
            drop_null_alternatives(&mut tool.parameters);
        }
        let no_arguments = Map::new();
        let arguments = tool.parameters["properties"].as_object();
        for (name, schema) in arguments.unwrap_or(&no_arguments) {
            if self.hides_part_of(name, schema) {
                let _ = write!(tool.description, " The argument {name} is {schema}.");
            }
        }
        if self.hidden_schemas == HiddenSchemas::AllButTypes
            && let Some(required) = tool.parameters["required"].as_array()
            && !required.is_empty()
        {
            let names = required.iter().filter_map(Value::as_str).join(", ");
            let _ = write!(tool.description, " Required: {names}.");
        }
        tool
    }

    fn hides_part_of(self, name: &str, schema: &Value) -> bool {
        let keywords: &[&str] = match self.hidden_schemas {
            HiddenSchemas::None => &[],
            HiddenSchemas::Alternatives => &["anyOf"],
            HiddenSchemas::AllButTypes => &["anyOf", "enum", "items", "properties"],
        };
        let mut inner_fields = [&schema["properties"], &schema["items"]["properties"]]
            .into_iter()
            .filter_map(Value::as_object)
            .flatten();
        self.hidden_arguments.contains(&name)
            || keywords.iter().any(|keyword| schema.get(keyword).is_some())
            || inner_fields.any(|(name, schema)| self.hides_part_of(name, schema))
    }
}

/// Turns each "this or null", which is how pydantic writes an optional value, into "this".
fn drop_null_alternatives(schema: &mut Value) {
    let Some(fields) = schema.as_object_mut() else {
        return;
    };
    if let Some(Value::Array(alternatives)) = fields.get("anyOf")
        && let Ok(Value::Object(only)) = alternatives
            .iter()
            .filter(|alternative| alternative["type"] != "null")
            .exactly_one()
    {
        let only = only.clone();
        fields.shift_remove("anyOf");
        for (keyword, value) in only {
            fields.entry(keyword).or_insert(value);
        }
    }
    fields.values_mut().for_each(drop_null_alternatives);
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn shown(architecture: &str, properties: &Value) -> ToolSpec {
        Family::on_ollama(architecture, "").tool(&ToolSpec {
            name: "file_issue".to_owned(),
            description: "Files one.".to_owned(),
            parameters: json!({"type": "object", "properties": properties, "required": ["state"]}),
        })
    }

    #[test]
    fn what_a_template_hides_is_said_in_the_description() {
        let optional = json!({"anyOf": [{"type": "string", "enum": ["open"]}, {"type": "null"}]});
        let properties = json!({"state": optional, "type": {"type": "string"}});

        let gemma = shown("gemma4", &properties);
        assert_eq!(
            gemma.parameters["properties"]["state"],
            json!({"type": "string", "enum": ["open"]})
        );
        assert_eq!(
            gemma.description,
            r#"Files one. The argument type is {"type":"string"}."#
        );

        let gpt_oss = shown("gptoss", &properties).description;
        assert!(gpt_oss.contains(r#""enum":["open"]"#) && gpt_oss.ends_with("Required: state."));

        let other = shown("qwen3", &properties);
        assert_eq!(other.description, "Files one.");
        assert_eq!(other.parameters["properties"], properties);
    }

    #[test]
    fn turns_come_in_an_order_that_the_template_takes() {
        let result = Message::Tool {
            call_id: String::new(),
            name: String::new(),
            text: String::new(),
        };
        let nudged = [result.clone(), Message::user("Answer.")];
        assert_eq!(Family::default().messages(&nudged, true), nudged);
        let mistral = Family::on_ollama("mistral3", "").messages(&nudged, true);
        assert!(matches!(mistral[..], [_, Message::Assistant(_), _]));

        let llama = Family::on_ollama("llama", "<|start_header_id|>ipython<|end_header_id|>");
        let results = [result];
        assert!(matches!(
            llama.messages(&results, true)[..],
            [_, Message::User { .. }]
        ));
        assert_eq!(llama.messages(&results, false), results);
    }
}
