//! Brings a value into the shape of a JSON Schema, and says what would not fit.
//!
//! People's settings and models' tool arguments go wrong in the same ways, so both come here.

use serde_json::{Map, Value};

use super::text::{clip, folded, suggest};

/// A schema with this key is left for its reader to check entry by entry.
pub const PER_ENTRY: &str = "x-per-entry";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mismatch {
    pub path: Vec<String>,
    pub message: String,
    pub unknown_key: bool,
}

/// Coerces what can be coerced and removes the rest. None means that the value itself did not fit.
pub fn conform(value: Value, schema: &Value) -> (Option<Value>, Vec<Mismatch>) {
    let mut walk = Walk::default();
    (walk.value(value, schema), walk.mismatches)
}

/// Removes each optional field that a model has left empty in place of leaving it out.
pub fn drop_empty_optionals(value: &mut Value, schema: &Value) {
    match value {
        Value::Object(fields) if schema["properties"].is_object() => {
            let required = schema["required"].as_array().map_or(&[][..], Vec::as_slice);
            fields.retain(|name, field| {
                let is_empty = matches!(field.as_str().map(str::trim), Some("" | "null"));
                !is_empty || required.iter().any(|other| other == name)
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

pub fn each_text(value: &mut Value, change: &mut impl FnMut(&mut String)) {
    match value {
        Value::String(text) => change(text),
        Value::Array(items) => items.iter_mut().for_each(|item| each_text(item, change)),
        Value::Object(fields) => fields
            .values_mut()
            .for_each(|field| each_text(field, change)),
        _ => {}
    }
}

#[derive(Default)]
struct Walk {
    path: Vec<String>,
    mismatches: Vec<Mismatch>,
}

impl Walk {
    fn value(&mut self, value: Value, schema: &Value) -> Option<Value> {
        if schema.get(PER_ENTRY).is_some() {
            return Some(value);
        }
        let choices = choices(schema);
        let exact: Vec<_> = choices
            .iter()
            .filter(|(kind, _)| is(kind, &value))
            .map(|(_, s)| (value.clone(), *s))
            .collect();
        let coerced = || {
            choices
                .iter()
                .filter_map(|(kind, s)| Some((coerce(&value, kind)?, *s)))
                .collect()
        };
        let mut first_failure = None;
        for (value, schema) in if exact.is_empty() { coerced() } else { exact } {
            let mut attempt = Self {
                path: self.path.clone(),
                mismatches: Vec::new(),
            };
            let value = attempt.inside(value, schema);
            if attempt.mismatches.is_empty() {
                return value;
            }
            first_failure.get_or_insert((value, attempt.mismatches));
        }
        if let Some((value, mismatches)) = first_failure {
            self.mismatches.extend(mismatches);
            return value;
        }
        let wanted = choices
            .first()
            .map_or("something else", |(kind, _)| describe(kind));
        self.refuse(format!(
            "must be {wanted}, not {}.",
            clip(&value.to_string(), 60)
        ))
    }

    fn inside(&mut self, value: Value, schema: &Value) -> Option<Value> {
        if let Some(allowed) = schema["enum"]
            .as_array()
            .filter(|allowed| !allowed.contains(&value))
        {
            return self.one_of(&value, allowed);
        }
        match value {
            Value::Object(fields) => Some(self.object(fields, schema).into()),
            Value::Array(items) => {
                let each = items.into_iter().enumerate();
                Some(
                    each.filter_map(|(n, item)| {
                        self.at(n.to_string(), |w| w.value(item, &schema["items"]))
                    })
                    .collect(),
                )
            }
            Value::Number(ref number) => {
                match (
                    number.as_f64(),
                    schema["minimum"].as_f64(),
                    schema["maximum"].as_f64(),
                ) {
                    (Some(n), Some(least), _) if n < least => {
                        self.refuse(format!("must be at least {least}, not {n}."))
                    }
                    (Some(n), _, Some(most)) if n > most => {
                        self.refuse(format!("must be at most {most}, not {n}."))
                    }
                    _ => Some(value),
                }
            }
            _ => Some(value),
        }
    }

    fn one_of(&mut self, value: &Value, allowed: &[Value]) -> Option<Value> {
        let word = |value: &Value| {
            value
                .as_str()
                .map_or_else(|| value.to_string(), str::to_owned)
        };
        let same =
            |a: &str, b: &str| folded(a) == folded(b) || truth(a).is_some() && truth(a) == truth(b);
        allowed
            .iter()
            .find(|choice| same(&word(choice), &word(value)))
            .cloned()
            .or_else(|| {
                let words: Vec<_> = allowed
                    .iter()
                    .filter(|choice| !choice.is_null())
                    .map(word)
                    .collect();
                self.refuse(format!(
                    "must be one of {}, not {}.",
                    words.join(", "),
                    clip(&value.to_string(), 60)
                ))
            })
    }

    fn object(&mut self, fields: Map<String, Value>, schema: &Value) -> Map<String, Value> {
        let none = Map::new();
        let known = schema["properties"].as_object().unwrap_or(&none);
        let closed = schema["additionalProperties"] == false;
        let (mut kept, mut given) = (Map::new(), std::collections::HashSet::new());
        for (key, value) in fields {
            let property = known
                .get_key_value(&key)
                .or_else(|| known.iter().find(|(name, _)| folded(name) == folded(&key)));
            let (name, inner) = property.unwrap_or((&key, &schema["additionalProperties"]));
            if closed && property.is_none() {
                let message = format!("unknown key. {}", suggest(&key, known.keys()));
                self.mismatches.push(Mismatch {
                    path: [&self.path[..], &[key]].concat(),
                    message,
                    unknown_key: true,
                });
            } else if value.is_null() && !choices(inner).iter().any(|(kind, _)| is(kind, &value)) {
                // Null means unset.
            } else if !given.insert(name.clone()) {
                self.at(key.clone(), |w| {
                    w.refuse(format!("is `{name}` a second time. Keep one."))
                });
            } else if let Some(value) = self.at(key.clone(), |w| w.value(value, inner)) {
                kept.insert(name.clone(), value);
            }
        }
        let required = schema["required"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(Value::as_str);
        for name in required.filter(|name| !given.contains(*name)) {
            self.at(name.to_owned(), |w| w.refuse("is missing.".to_owned()));
        }
        kept
    }

    fn at(
        &mut self,
        segment: String,
        visit: impl FnOnce(&mut Self) -> Option<Value>,
    ) -> Option<Value> {
        self.path.push(segment);
        let value = visit(self);
        self.path.pop();
        value
    }

    fn refuse(&mut self, message: String) -> Option<Value> {
        self.mismatches.push(Mismatch {
            path: self.path.clone(),
            message,
            unknown_key: false,
        });
        None
    }
}

/// Each type that the schema allows, with the schema that then applies.
fn choices(schema: &Value) -> Vec<(&str, &Value)> {
    match (&schema["anyOf"], &schema["type"]) {
        (Value::Array(branches), _) if !branches.is_empty() => {
            branches.iter().flat_map(choices).collect()
        }
        (_, Value::Array(kinds)) => kinds
            .iter()
            .filter_map(Value::as_str)
            .map(|kind| (kind, schema))
            .collect(),
        (_, Value::String(kind)) => vec![(kind, schema)],
        _ => vec![("any", schema)],
    }
}

fn is(kind: &str, value: &Value) -> bool {
    match kind {
        "null" => value.is_null(),
        "boolean" => value.is_boolean(),
        "integer" => value.is_i64() || value.is_u64(),
        "number" => value.is_number(),
        "string" => value.is_string(),
        "array" => value.is_array(),
        "object" => value.is_object(),
        _ => true,
    }
}

fn describe(kind: &str) -> &'static str {
    match kind {
        "boolean" => "true or false",
        "integer" => "a whole number",
        "number" => "a number",
        "array" => "a list",
        "object" => "a map of keys and values",
        _ => "text",
    }
}

fn coerce(value: &Value, kind: &str) -> Option<Value> {
    // Ids are printed as `#7`, and come back so.
    let parsed = value
        .as_str()
        .and_then(|text| serde_json::from_str::<Value>(text.trim().trim_start_matches('#')).ok());
    match (kind, value) {
        (_, Value::Null) => None,
        ("string", Value::Number(_) | Value::Bool(_)) => Some(value.to_string().into()),
        ("boolean", Value::String(text)) => truth(text).map(Value::from),
        ("boolean", Value::Number(number)) => truth(&number.to_string()).map(Value::from),
        _ if parsed.as_ref().is_some_and(|parsed| is(kind, parsed)) => parsed,
        ("integer", _) => format!("{}", parsed.as_ref().unwrap_or(value).as_f64()?)
            .parse::<i64>()
            .ok()
            .map(Value::from),
        ("array", _) => Some(vec![value.clone()].into()),
        _ => None,
    }
}

pub fn truth(word: &str) -> Option<bool> {
    match word.trim().to_lowercase().as_str() {
        "true" | "yes" | "on" | "1" => Some(true),
        "false" | "no" | "off" | "0" => Some(false),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn schema() -> Value {
        json!({"type": "object", "required": ["max_days"], "additionalProperties": false, "properties": {
            "max_days": {"type": "integer", "maximum": 9}, "on": {"type": "boolean"}, "name": {"type": "string"},
            "tags": {"type": "array", "items": {"type": "string"}}, "mode": {"enum": ["required", "off"]}}})
    }

    #[test]
    fn near_misses_are_coerced() {
        let given = json!({"maxDays": "3.0", "on": "Yes", "name": 7, "tags": "a", "mode": false});
        let wanted = json!({"max_days": 3, "on": true, "name": "7", "tags": ["a"], "mode": "off"});
        assert_eq!(conform(given, &schema()), (Some(wanted), vec![]));
    }

    #[test]
    fn every_misfit_is_named_and_the_rest_kept() {
        let (kept, mismatches) = conform(
            json!({"max_days": 2.5, "nmae": 1, "tags": ["a", {}], "on": null}),
            &schema(),
        );
        assert_eq!(kept, Some(json!({"tags": ["a"]})));
        let told: Vec<_> = mismatches
            .iter()
            .map(|m| format!("{}: {}", m.path.join("."), m.message))
            .collect();
        let wanted = [
            "max_days: must be a whole number, not 2.5.",
            "nmae: unknown key. Did you mean `name`?",
            "tags.1: must be text, not {}.",
        ];
        assert_eq!(told, wanted);
    }
}
