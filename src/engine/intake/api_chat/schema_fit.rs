//! Whether a value fits a JSON Schema, as far as its types, fields and choices tell.

use serde_json::Value;

use crate::util::json;

const REMARKS: [&str; 5] = ["title", "description", "default", "examples", "$schema"];

/// The least of its parts' is the whole's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    No,
    /// The schema has keywords that only the model's host enforces.
    Perhaps,
    Yes,
}

pub fn of(value: &Value, schema: &Value) -> Fit {
    let Some(keywords) = schema.as_object() else {
        return certainly(*schema != false);
    };
    let fit = |(keyword, rule): (&String, &Value)| match (keyword.as_str(), value) {
        ("type", _) if rule.is_array() => {
            certainly(json::items(rule).iter().any(|name| has_type(value, name)))
        }
        ("type", _) => certainly(has_type(value, rule)),
        ("enum", _) => certainly(json::items(rule).contains(value)),
        ("const", _) => certainly(rule == value),
        ("required", Value::Object(fields)) => {
            let mut names = json::items(rule).iter().filter_map(Value::as_str);
            certainly(names.all(|name| fields.contains_key(name)))
        }
        ("properties", Value::Object(fields)) => {
            least(fields.iter().map(|(name, field)| of(field, &rule[name])))
        }
        ("additionalProperties", Value::Object(fields))
            if !keywords.contains_key("patternProperties") =>
        {
            let is_further = |name: &String| schema["properties"].get(name).is_none();
            let further = fields.iter().filter(|(name, _)| is_further(name));
            least(further.map(|(_, field)| of(field, rule)))
        }
        ("items", Value::Array(items)) if !rule.is_array() && schema["prefixItems"].is_null() => {
            least(items.iter().map(|item| of(item, rule)))
        }
        _ if REMARKS.contains(&keyword.as_str()) => Fit::Yes,
        _ => Fit::Perhaps,
    };
    least(keywords.iter().map(fit))
}

fn has_type(value: &Value, name: &Value) -> bool {
    match value {
        Value::Null => name == "null",
        Value::Bool(_) => name == "boolean",
        Value::Number(number) => {
            let is_whole = number.as_f64().is_some_and(|it| it.fract() == 0.0);
            name == "number" || name == "integer" && is_whole
        }
        Value::String(_) => name == "string",
        Value::Array(_) => name == "array",
        Value::Object(_) => name == "object",
    }
}

fn certainly(fits: bool) -> Fit {
    if fits { Fit::Yes } else { Fit::No }
}

fn least(parts: impl Iterator<Item = Fit>) -> Fit {
    parts.min().unwrap_or(Fit::Yes)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_what_is_checked_whole_fits_for_certain() {
        let schema = json!({
            "type": "object", "required": ["tags"], "additionalProperties": false,
            "properties": {"tags": {"items": {"enum": ["gas"]}}, "year": {"type": "integer", "minimum": 0}},
        });
        assert_eq!(of(&json!({"tags": ["gas"]}), &schema), Fit::Yes);
        assert_eq!(of(&json!({"tags": [], "year": 2}), &schema), Fit::Perhaps);
        let wrong =
            json!([{}, [], {"tags": ["oil"]}, {"tags": [], "year": 2.5}, {"tags": [], "x": 1}]);
        for value in json::items(&wrong) {
            assert_eq!(of(value, &schema), Fit::No, "{value}");
        }
    }
}
