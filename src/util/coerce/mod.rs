//! Brings a value into the shape of a JSON Schema, and says what would not fit.
//!
//! People's settings and models' tool arguments go wrong in the same ways, so both come here.

#[cfg(test)]
mod tests;
mod types;

use std::collections::HashSet;

use itertools::Itertools;
use serde_json::{Map, Value};

pub use self::types::truth;
use self::types::{allows_null, choices, readings};
use super::text::{clip, folded, suggest};

/// A schema with this key is left for its reader to check entry by entry.
pub const PER_ENTRY: &str = "x-per-entry";
const MAX_QUOTED_CHARACTERS: usize = 60;

/// A part of a value that does not fit its schema.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mismatch {
    /// The keys and indices that lead to it.
    pub path: Vec<String>,
    /// What is wrong, worded to follow the path.
    pub message: String,
    pub unknown_key: bool,
}

/// Coerces what can be coerced and removes the rest. None means that the value itself did not fit.
pub fn conform(value: Value, schema: &Value) -> (Option<Value>, Vec<Mismatch>) {
    let mut walk = Walk::default();
    let value = walk.conform(value, schema);
    (value, walk.mismatches)
}

/// Removes each optional field that a model has left empty in place of leaving it out.
pub fn drop_empty_optionals(value: &mut Value, schema: &Value) {
    match value {
        Value::Object(fields) if schema["properties"].is_object() => {
            fields.retain(|name, field| {
                let is_empty = matches!(field.as_str().map(str::trim), Some("" | "null"));
                !is_empty || required_keys(schema).any(|required| required == name)
            });
            for (name, field) in fields {
                if let Some(schema) = schema["properties"].get(name) {
                    drop_empty_optionals(field, schema);
                }
            }
        }
        Value::Array(items) => {
            for item in items {
                drop_empty_optionals(item, &schema["items"]);
            }
        }
        _ => {}
    }
}

/// Changes every string in the value, however deep. Keys stay as they are.
pub fn each_text(value: &mut Value, change: &mut impl FnMut(&mut String)) {
    match value {
        Value::String(text) => change(text),
        Value::Array(items) => {
            for item in items {
                each_text(item, change);
            }
        }
        Value::Object(fields) => {
            for field in fields.values_mut() {
                each_text(field, change);
            }
        }
        _ => {}
    }
}

/// A walk through a value and its schema together.
#[derive(Default)]
struct Walk {
    path: Vec<String>,
    mismatches: Vec<Mismatch>,
}

impl Walk {
    /// Takes the first reading of the value that fits wholly, or else the first that fits at all.
    fn conform(&mut self, value: Value, schema: &Value) -> Option<Value> {
        if schema.get(PER_ENTRY).is_some() {
            return Some(value);
        }
        let choices = choices(schema);
        let mut first_failure = None;
        for (reading, schema) in readings(&value, &choices) {
            let mut attempt = Self {
                path: self.path.clone(),
                mismatches: Vec::new(),
            };
            let conformed = attempt.conform_content(reading, schema);
            if attempt.mismatches.is_empty() {
                return conformed;
            }
            if first_failure.is_none() {
                first_failure = Some((conformed, attempt.mismatches));
            }
        }
        if let Some((conformed, mismatches)) = first_failure {
            self.mismatches.extend(mismatches);
            return conformed;
        }
        let wanted = match choices.first() {
            Some(choice) => types::describe(choice.type_name),
            None => "something else",
        };
        self.report(format!("must be {wanted}, not {}.", quoted(&value)));
        None
    }

    /// Conforms a field or an item of the current value.
    fn conform_child(&mut self, key: String, value: Value, schema: &Value) -> Option<Value> {
        self.path.push(key);
        let conformed = self.conform(value, schema);
        self.path.pop();
        conformed
    }

    /// For a value that already has the right type.
    fn conform_content(&mut self, value: Value, schema: &Value) -> Option<Value> {
        if let Some(allowed) = schema["enum"].as_array()
            && !allowed.contains(&value)
        {
            return self.conform_to_enum(&value, allowed);
        }
        if let Some(message) = out_of_range(&value, schema) {
            self.report(message);
            return None;
        }
        match value {
            Value::Object(fields) => Some(self.conform_fields(fields, schema).into()),
            Value::Array(items) => Some(self.conform_items(items, &schema["items"]).into()),
            _ => Some(value),
        }
    }

    fn conform_to_enum(&mut self, value: &Value, allowed: &[Value]) -> Option<Value> {
        let given = as_word(value);
        for choice in allowed {
            if mean_the_same(&as_word(choice), &given) {
                return Some(choice.clone());
            }
        }
        let words = allowed
            .iter()
            .filter(|choice| !choice.is_null())
            .map(as_word)
            .join(", ");
        self.report(format!("must be one of {words}, not {}.", quoted(value)));
        None
    }

    fn conform_items(&mut self, items: Vec<Value>, item_schema: &Value) -> Vec<Value> {
        let mut kept = Vec::new();
        for (index, item) in items.into_iter().enumerate() {
            if let Some(item) = self.conform_child(index.to_string(), item, item_schema) {
                kept.push(item);
            }
        }
        kept
    }

    fn conform_fields(&mut self, fields: Map<String, Value>, schema: &Value) -> Map<String, Value> {
        let no_properties = Map::new();
        let properties = schema["properties"].as_object().unwrap_or(&no_properties);
        let other_fields = &schema["additionalProperties"];
        let mut kept = Map::new();
        let mut given = HashSet::new();
        for (key, value) in fields {
            let (name, field_schema) = match find_property(properties, &key) {
                Some(property) => property,
                None if other_fields == false => {
                    self.report_unknown_key(&key, properties);
                    continue;
                }
                None => (&key, other_fields),
            };
            let is_unset = value.is_null() && !allows_null(field_schema);
            if is_unset {
                continue;
            }
            let is_first = given.insert(name.clone());
            if !is_first {
                self.report_at(&key, format!("is `{name}` a second time. Keep one."));
                continue;
            }
            if let Some(value) = self.conform_child(key.clone(), value, field_schema) {
                kept.insert(name.clone(), value);
            }
        }
        for name in required_keys(schema) {
            if !given.contains(name) {
                self.report_at(name, "is missing.".to_owned());
            }
        }
        kept
    }

    fn report(&mut self, message: String) {
        self.mismatches.push(Mismatch {
            path: self.path.clone(),
            message,
            unknown_key: false,
        });
    }

    fn report_at(&mut self, key: &str, message: String) {
        self.mismatches.push(Mismatch {
            path: self.path_to(key),
            message,
            unknown_key: false,
        });
    }

    fn report_unknown_key(&mut self, key: &str, properties: &Map<String, Value>) {
        self.mismatches.push(Mismatch {
            path: self.path_to(key),
            message: format!("unknown key. {}", suggest(key, properties.keys())),
            unknown_key: true,
        });
    }

    fn path_to(&self, key: &str) -> Vec<String> {
        let mut path = self.path.clone();
        path.push(key.to_owned());
        path
    }
}

fn required_keys(schema: &Value) -> impl Iterator<Item = &str> {
    let names = schema["required"].as_array().into_iter().flatten();
    names.filter_map(Value::as_str)
}

/// The property of this name, or else one that differs only in case and separators.
fn find_property<'a>(
    properties: &'a Map<String, Value>,
    key: &str,
) -> Option<(&'a String, &'a Value)> {
    if let Some(exact) = properties.get_key_value(key) {
        return Some(exact);
    }
    let key = folded(key);
    properties.iter().find(|(name, _)| folded(name) == key)
}

/// What to say of a number beyond the schema's bounds.
fn out_of_range(value: &Value, schema: &Value) -> Option<String> {
    let number = value.as_f64()?;
    if let Some(minimum) = schema["minimum"].as_f64()
        && number < minimum
    {
        return Some(format!("must be at least {minimum}, not {number}."));
    }
    if let Some(maximum) = schema["maximum"].as_f64()
        && number > maximum
    {
        return Some(format!("must be at most {maximum}, not {number}."));
    }
    None
}

fn as_word(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

fn mean_the_same(one: &str, other: &str) -> bool {
    let same_truth = truth(one).is_some() && truth(one) == truth(other);
    same_truth || folded(one) == folded(other)
}

fn quoted(value: &Value) -> String {
    clip(&value.to_string(), MAX_QUOTED_CHARACTERS)
}
