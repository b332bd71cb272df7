//! A built-in tool's arguments are a struct, from which both the schema and the reader are derived.

use schemars::{JsonSchema, generate::SchemaSettings};
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value, json};

use crate::domain::message::ToolSpec;

/// Describes a tool whose arguments are an `A`. [`Call::parse`](super::Call::parse) reads them.
///
/// A doc comment on a field of `A` is sent to the model. One on a type is not.
pub fn spec_of<A: JsonSchema>(name: &str, description: &str) -> ToolSpec {
    let settings = SchemaSettings::default().with(|settings| settings.inline_subschemas = true);
    let schema = settings.into_generator().into_root_schema_for::<A>();
    ToolSpec {
        name: name.to_owned(),
        description: description.to_owned(),
        parameters: essentials(schema.as_value()),
    }
}

/// Leaves out titles, formats, bounds and null types, since every request would pay for them.
fn essentials(schema: &Value) -> Value {
    let mut kept = json!({"type": type_without_null(schema)});
    if let Some(fields) = schema["properties"].as_object() {
        let fields: Map<String, Value> = fields
            .iter()
            .map(|(name, field)| (name.clone(), essentials(field)))
            .collect();
        kept["properties"] = fields.into();
        kept["required"] = schema.get("required").cloned().unwrap_or(json!([]));
    } else if let Some(choices) = schema.get("enum") {
        kept["enum"] = choices.clone();
    } else if let Some(description) = schema.get("description") {
        kept["description"] = description.clone();
    }
    if let Some(items) = schema.get("items") {
        kept["items"] = essentials(items);
    }
    kept
}

fn type_without_null(schema: &Value) -> Option<&Value> {
    match &schema["type"] {
        Value::Array(kinds) => kinds.iter().find(|kind| *kind != "null"),
        kind => Some(kind),
    }
}

/// Reads an optional count. Models write 0 or -1 for "no limit", so all but a positive number is
/// unset. Text is read too, because an argument that the schema does not list is not coerced.
///
/// For `#[serde(default, deserialize_with = "arguments::count")]`.
pub fn count<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<usize>, D::Error> {
    let number = match Value::deserialize(deserializer)? {
        Value::String(text) => text.parse().ok(),
        other => usize::deserialize(other).ok(),
    };
    match number {
        Some(0) => Ok(None),
        number => Ok(number),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tools::{
        Tool, bash, channel, edit, memory, read, schedule, search, skill, todo, web,
    };

    /// Small models are sensitive to every byte of a prompt, the order of keys included.
    #[test]
    fn the_schemas_that_models_are_sent_do_not_change() {
        let tools: [&dyn Tool; 15] = [
            &read::Read,
            &search::Glob,
            &search::Grep,
            &edit::Write,
            &edit::Edit,
            &bash::Bash::default(),
            &todo::TodoWrite,
            &skill::LoadSkill(Vec::new().into()),
            &web::WebFetch,
            &web::WebSearch,
            &memory::Remember,
            &memory::Recall,
            &channel::ReadChannel,
            &channel::SendFile,
            &schedule::Scheduler,
        ];
        let sent = tools.map(|tool| {
            let spec = tool.spec();
            format!("{} {}", spec.name, spec.parameters)
        });
        let pinned = include_str!("../../tests/fixtures/tool-schemas.txt");
        assert_eq!(sent[..], pinned.lines().collect::<Vec<_>>());
    }

    #[test]
    fn only_a_positive_number_is_a_count() {
        for given in [json!(7), json!("7")] {
            assert_eq!(count(&given).unwrap(), Some(7), "{given}");
        }
        for given in [json!(0), json!(-1), json!("0"), json!("all"), json!(null)] {
            assert_eq!(count(&given).unwrap(), None, "{given}");
        }
    }
}
