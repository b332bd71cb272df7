//! From plain values to typed ones, reporting every mistake on the way.

use std::{borrow::Cow, collections::BTreeMap, sync::Arc};

use parking_lot::Mutex;
use schemars::{JsonSchema, Schema, SchemaGenerator, generate::SchemaSettings, json_schema};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Map, Value};

use crate::{config::problem::KeyLocation, util::coerce};

/// The JSON Schema of `T`, without references.
pub fn schema_of<T: JsonSchema>() -> Value {
    let mut settings = SchemaSettings::draft07();
    settings.inline_subschemas = true;
    let schema = settings.into_generator().into_root_schema_for::<T>();
    schema.to_value()
}

/// Making it anew for each of a collection's files would slow the start.
fn kept_schema<T: JsonSchema>() -> Arc<Value> {
    static KEPT: Mutex<BTreeMap<Cow<str>, Arc<Value>>> = Mutex::new(BTreeMap::new());
    let mut kept = KEPT.lock();
    let schema = kept.entry(T::schema_id());
    schema.or_insert_with(|| Arc::new(schema_of::<T>())).clone()
}

/// What becomes of a key that the type does not have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum UnknownKeys {
    Refuse,
    /// For formats that other programs extend.
    Warn,
}

/// Reads what fits `T` and reports the rest. Top-level keys that start with `x-` only hold anchors.
pub fn typed<T: DeserializeOwned + JsonSchema>(
    mut value: Value,
    at: &KeyLocation,
    unknown: UnknownKeys,
) -> Option<T> {
    match &mut value {
        Value::Null => value = Map::new().into(),
        Value::Object(fields) => fields.retain(|key, _| !key.starts_with("x-")),
        _ => {}
    }
    let (value, mismatches) = coerce::conform(value, &kept_schema::<T>());
    for mismatch in &mismatches {
        let at = at.keys(&mismatch.path);
        if mismatch.unknown_key && unknown == UnknownKeys::Warn {
            at.warn(&mismatch.message);
        } else {
            at.error(&mismatch.message);
        }
    }
    match serde_json::from_value(value?) {
        Ok(typed) => Some(typed),
        Err(error) => {
            let is_explained = mismatches.iter().any(|mismatch| !mismatch.unknown_key);
            if !is_explained {
                at.error(format!("{error}."));
            }
            None
        }
    }
}

/// Text that may be written as a number: an id, a size or a duration.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(from = "Value")]
pub struct Scalar(pub String);

impl From<Value> for Scalar {
    fn from(value: Value) -> Self {
        match value {
            Value::String(text) => Self(text),
            other => Self(other.to_string()),
        }
    }
}

impl JsonSchema for Scalar {
    fn schema_name() -> Cow<'static, str> {
        "Scalar".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": ["string", "number", "boolean"]})
    }
}

/// A list of texts, or a single one.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(from = "Value")]
pub struct List(pub Vec<String>);

impl List {
    /// The entries of a list of names, which may also be written "a, b(c, d)".
    pub fn names(&self) -> Vec<&str> {
        let mut names = Vec::new();
        let mut depth = 0_usize;
        for entry in &self.0 {
            let mut start = 0;
            for (index, character) in entry.char_indices() {
                match character {
                    '(' => depth += 1,
                    ')' => depth = depth.saturating_sub(1),
                    ',' if depth == 0 => {
                        names.push(entry[start..index].trim());
                        start = index + 1;
                    }
                    _ => {}
                }
            }
            names.push(entry[start..].trim());
        }
        names.retain(|name| !name.is_empty());
        names
    }
}

impl From<Value> for List {
    fn from(value: Value) -> Self {
        let items = match value {
            Value::Array(items) => items,
            single => vec![single],
        };
        let mut entries: Vec<String> = Vec::new();
        for Scalar(item) in items.into_iter().map(Scalar::from) {
            match entries.last_mut() {
                Some(last) if is_unclosed_delegation(last) => *last = format!("{last}, {item}"),
                _ => entries.push(item),
            }
        }
        Self(entries)
    }
}

/// YAML splits an unquoted `[Agent(a, b)]` at the comma.
fn is_unclosed_delegation(entry: &str) -> bool {
    let is_delegation = entry.starts_with("Agent(") || entry.starts_with("Task(");
    is_delegation && !entry.ends_with(')')
}

impl JsonSchema for List {
    fn schema_name() -> Cow<'static, str> {
        "List".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let item = generator.subschema_for::<Scalar>();
        json_schema!({"anyOf": [{"type": "array", "items": item}, item]})
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commas_inside_brackets_do_not_split_a_name() {
        let list = List::from(serde_json::json!(["Read, Task(x, y),", "Agent(a", "b)"]));
        assert_eq!(list.names(), ["Read", "Task(x, y)", "Agent(a, b)"]);
    }
}
