//! Subagents and MCP servers, which people write as a list or as a map by name.

use std::{borrow::Cow, marker::PhantomData};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::{config::problem::KeyLocation, util::coerce};

/// Named things, as a list or a map. Each is read alone, so that one mistake hides no other.
#[derive(Clone, Debug, Deserialize)]
#[serde(transparent, bound = "")]
pub struct Entries<T>(pub Value, #[serde(skip)] PhantomData<T>);

impl<T> Default for Entries<T> {
    fn default() -> Self {
        Self::new(Value::Null)
    }
}

impl<T> Entries<T> {
    pub fn new(value: Value) -> Self {
        Self(value, PhantomData)
    }

    /// Each entry with its place. In a map, the key becomes the entry's `name`.
    pub fn each<'a>(&self, at: &KeyLocation<'a>) -> Vec<(KeyLocation<'a>, Value)> {
        entries_of(&self.0, at)
    }
}

fn entries_of<'a>(value: &Value, at: &KeyLocation<'a>) -> Vec<(KeyLocation<'a>, Value)> {
    match value {
        Value::Null => Vec::new(),
        Value::Array(items) => items
            .iter()
            .enumerate()
            .flat_map(|(index, item)| entries_of(item, &at.key(index)))
            .collect(),
        Value::Object(map) if map.is_empty() => Vec::new(),
        Value::Object(map) if is_keyed_by_name(map) => map
            .iter()
            .map(|(name, entry)| (at.key(name), with_name(entry, name)))
            .collect(),
        single => vec![(at.clone(), single.clone())],
    }
}

/// Whether the map holds entries, and is not one entry itself.
fn is_keyed_by_name(map: &Map<String, Value>) -> bool {
    let has_own_name = map.get("name").is_some_and(Value::is_string);
    !has_own_name && map.values().any(Value::is_object)
}

/// A key without a value stands for the bare name.
fn with_name(entry: &Value, name: &str) -> Value {
    if entry.is_null() {
        return name.into();
    }
    let mut entry = entry.clone();
    if let Some(fields) = entry.as_object_mut() {
        fields.entry("name").or_insert_with(|| name.into());
    }
    entry
}

impl<T: JsonSchema> JsonSchema for Entries<T> {
    fn schema_name() -> Cow<'static, str> {
        format!("{}Entries", T::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let entry = generator.subschema_for::<T>();
        json_schema!({coerce::PER_ENTRY: true, "anyOf": [
            {"type": "array", "items": {"anyOf": [entry, {"type": "string"}]}},
            {"type": "object", "additionalProperties": entry},
            {"type": "null"},
        ]})
    }
}
