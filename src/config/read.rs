//! From plain values to typed ones, reporting every mistake on the way.

use std::{borrow::Cow, marker::PhantomData, path::Path, sync::LazyLock};

use regex::Regex;
use schemars::{JsonSchema, Schema, SchemaGenerator, generate::SchemaSettings, json_schema};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Map, Value};

use super::{
    problem::{KeyLocation, Source},
    yaml,
};
use crate::util::{coerce, files};

pub fn schema_of<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
    settings
        .into_generator()
        .into_root_schema_for::<T>()
        .to_value()
}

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
    let (value, mismatches) = coerce::conform(value, &schema_of::<T>());
    for mismatch in &mismatches {
        match (mismatch.unknown_key, unknown) {
            (true, UnknownKeys::Warn) => at.keys(&mismatch.path).warn(&mismatch.message),
            _ => at.keys(&mismatch.path).error(&mismatch.message),
        }
    }
    let explained = mismatches.iter().any(|mismatch| !mismatch.unknown_key);
    serde_json::from_value(value?)
        .inspect_err(|error| {
            if !explained {
                at.error(format!("{error}."));
            }
        })
        .ok()
}

/// A Markdown file's front matter, as a source with the file's own line numbers, and its body.
pub fn markdown(path: &Path) -> Result<(Source, String), String> {
    let text = files::read_text(path).map_err(|error| format!("cannot be read: {error}."))?;
    let (front, body) = front_matter(&text)
        .ok_or("has no front matter. Start it with the fields between two `---` lines.")?;
    Ok((Source::new(path, &front), body.trim().to_owned()))
}

pub fn front_matter(text: &str) -> Option<(String, &str)> {
    static FENCED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?s)\A(\s*)---[ \t]*(\n.*?)??\n(?:---|\.\.\.)[ \t]*(?:\n|\z)").expect("valid")
    });
    let found = FENCED.captures(text)?;
    let front = "\n".repeat(found[1].matches('\n').count())
        + found.get(2).map_or("", |fields| fields.as_str());
    let front = if yaml::is_valid(&front) {
        front
    } else {
        front.split('\n').map(quoted).collect::<Vec<_>>().join("\n")
    };
    Some((front, &text[found[0].len()..]))
}

/// Real files have descriptions with bare colons and cron lines that start with `*`, which YAML rejects.
fn quoted(line: &str) -> Cow<'_, str> {
    match line
        .split_once(": ")
        .map(|(key, value)| (key, value.trim()))
    {
        Some((key, value)) if key.chars().all(|c| c.is_alphanumeric() || "-_".contains(c)) => {
            let structured = value.starts_with(['[', '{', '"', '\'']) && key != "description";
            if structured || yaml::is_valid(line) {
                line.into()
            } else {
                format!("{key}: {}", Value::from(value)).into()
            }
        }
        _ => line.into(),
    }
}

/// Text that may be written as a number: an id, a size or a duration.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(from = "Value")]
pub struct Scalar(pub String);

impl From<Value> for Scalar {
    fn from(value: Value) -> Self {
        Self(
            value
                .as_str()
                .map_or_else(|| value.to_string(), str::to_owned),
        )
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
        let mut depth = 0_usize;
        let mut is_separator = |c: char| {
            depth = (depth + usize::from(c == '(')).saturating_sub(usize::from(c == ')'));
            c == ',' && depth == 0
        };
        let mut names = Vec::new();
        for entry in &self.0 {
            names.extend(
                entry
                    .split(&mut is_separator)
                    .map(str::trim)
                    .filter(|name| !name.is_empty()),
            );
        }
        names
    }
}

impl From<Value> for List {
    fn from(value: Value) -> Self {
        let items = if let Value::Array(items) = value {
            items
        } else {
            vec![value]
        };
        let mut entries: Vec<String> = Vec::new();
        for Scalar(item) in items.into_iter().map(Scalar::from) {
            match entries.last_mut() {
                // YAML splits an unquoted `[Agent(a, b)]` at the comma.
                Some(last)
                    if (last.starts_with("Agent(") || last.starts_with("Task("))
                        && !last.ends_with(')') =>
                {
                    *last = format!("{last}, {item}");
                }
                _ => entries.push(item),
            }
        }
        Self(entries)
    }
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
        let named = |(name, entry): (&String, &Value)| {
            let mut entry = if entry.is_null() {
                name.as_str().into()
            } else {
                entry.clone()
            };
            if let Some(fields) = entry.as_object_mut() {
                fields.entry("name").or_insert_with(|| name.as_str().into());
            }
            (at.key(name), entry)
        };
        match &self.0 {
            Value::Null => Vec::new(),
            Value::Array(items) => items
                .iter()
                .enumerate()
                .flat_map(|(n, item)| Self::new(item.clone()).each(&at.key(n)))
                .collect(),
            Value::Object(map)
                if !map.get("name").is_some_and(Value::is_string)
                    && map.values().any(Value::is_object) =>
            {
                map.iter().map(named).collect()
            }
            Value::Object(map) if map.is_empty() => Vec::new(),
            single => vec![(at.clone(), single.clone())],
        }
    }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn front_matter_is_read_as_people_write_it() {
        let (front, body) = front_matter(
            "\n--- \ndescription: Use when: asked\nschedule: */5 * * * *\n---\nBody\n---\n",
        )
        .unwrap();
        let value = yaml::parse(&Source::new("f".as_ref(), &front)).unwrap();
        assert_eq!(
            value,
            serde_json::json!({"description": "Use when: asked", "schedule": "*/5 * * * *"})
        );
        assert_eq!(body, "Body\n---\n");
        assert_eq!(front_matter("---\n---"), Some((String::new(), "")));
        assert_eq!(front_matter("---\nname: unclosed\n"), None);
    }

    #[test]
    fn commas_inside_brackets_do_not_split_a_name() {
        let list = List::from(serde_json::json!(["Read, Task(x, y),", "Agent(a", "b)"]));
        assert_eq!(list.names(), ["Read", "Task(x, y)", "Agent(a, b)"]);
    }
}
