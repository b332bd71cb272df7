//! The JSON Schema of `settings.yaml`, for editors.

use serde_json::{Value, json};

use super::{file::SettingsFile, syntax::read};

/// The spellings that Claude Code's files use. Others are accepted too, but not suggested.
const CAMEL_CASE: [(&str, &str); 4] = [
    ("disallowed_tools", "disallowedTools"),
    ("mcp_servers", "mcpServers"),
    ("max_turns", "maxTurns"),
    ("permission_mode", "permissionMode"),
];

/// What `llamero schema` prints.
pub fn schema() -> Value {
    let mut schema = read::schema_of::<SettingsFile>();
    add_camel_case(&mut schema);
    schema["required"] = json!(["model"]);
    schema["patternProperties"] = json!({"^x-": {"description": "A place for anchors."}});
    schema
}

fn add_camel_case(node: &mut Value) {
    if let Some(properties) = node.get_mut("properties").and_then(Value::as_object_mut) {
        for (key, camel) in CAMEL_CASE {
            if properties.contains_key(key) {
                let description = format!("Another spelling of `{key}`.");
                properties.insert(camel.to_owned(), json!({"description": description}));
            }
        }
    }
    match node {
        Value::Object(fields) => {
            for field in fields.values_mut() {
                add_camel_case(field);
            }
        }
        Value::Array(items) => {
            for item in items {
                add_camel_case(item);
            }
        }
        _ => {}
    }
}
