//! YAML into plain values.
//!
//! serde-saphyr would bound aliases and give each key's line. But it refuses `"text"#comment`, and
//! reads a bare hash such as `4e123456` as infinity, so files that load today would not.

use std::{cell::Cell, fmt};

use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

use crate::config::problem::{KeyLocation, Problem, Source};

/// Aliases can multiply a small file into a huge value.
const MAX_BYTES: usize = 8 << 20;
/// What each value counts towards `MAX_BYTES`, besides its text.
const BYTES_PER_VALUE: usize = 16;
/// The parser's time grows with the square of the nesting.
const MAX_DEPTH: usize = 200;
const MERGE_KEY: &str = "<<";

/// The source's value with merge keys applied, or None after a syntax error, which is reported.
pub fn parse(source: &Source) -> Option<Value> {
    match to_value(source) {
        Ok(value) => Some(value),
        Err(error) => {
            source.report(syntax_problem(source, &error));
            None
        }
    }
}

pub fn is_valid(text: &str) -> bool {
    !is_too_deep(text) && serde_yaml::from_str::<IgnoredAny>(text).is_ok()
}

fn to_value(source: &Source) -> Result<Value, serde_yaml::Error> {
    if is_too_deep(&source.text) {
        return Err(de::Error::custom("brackets are nested too deeply"));
    }
    let bytes = Cell::new(0);
    let root = Node {
        at: source.root(),
        bytes: &bytes,
    };
    root.deserialize(serde_yaml::Deserializer::from_str(&source.text))
}

fn syntax_problem(source: &Source, error: &serde_yaml::Error) -> Problem {
    let is_tabbed = |line: &str| line.trim_start_matches(' ').starts_with('\t');
    let fix = if source.text.lines().any(is_tabbed) {
        "Indent with spaces, not tabs."
    } else {
        "Check the indentation, and quote text that has `: ` or starts with a symbol."
    };
    let message = format!("this is not valid YAML: {error}. {fix}");
    Problem {
        line: error.location().map(|location| location.line()),
        ..Problem::error(&source.file, message)
    }
}

fn is_too_deep(text: &str) -> bool {
    let mut depth = 0_usize;
    for byte in text.bytes() {
        match byte {
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        if depth > MAX_DEPTH {
            return true;
        }
    }
    false
}

/// Reads one value. It knows its place, so that it can report a repeated key.
struct Node<'a> {
    at: KeyLocation<'a>,
    /// The size of all that has been read from the source.
    bytes: &'a Cell<usize>,
}

impl Node<'_> {
    fn child(&self, key: impl fmt::Display) -> Self {
        Self {
            at: self.at.key(key),
            bytes: self.bytes,
        }
    }
}

impl<'de> DeserializeSeed<'de> for Node<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, yaml: D) -> Result<Value, D::Error> {
        let bytes = self.bytes;
        let value = yaml.deserialize_any(self)?;
        let text_bytes = value.as_str().map_or(0, str::len);
        bytes.set(bytes.get() + BYTES_PER_VALUE + text_bytes);
        if bytes.get() > MAX_BYTES {
            Err(de::Error::custom("its aliases expand to over 8 MiB"))
        } else {
            Ok(value)
        }
    }
}

impl<'de> Visitor<'de> for Node<'_> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a plain value, without a `!` tag")
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_f64<E>(self, value: f64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_str<E>(self, value: &str) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_u128<E>(self, value: u128) -> Result<Value, E> {
        Ok(value.to_string().into())
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_none<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Value, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = list.next_element_seed(self.child(items.len()))? {
            items.push(item);
        }
        Ok(items.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Value, A::Error> {
        let mut fields = Map::new();
        let mut merged = Vec::new();
        while let Some(key) = map.next_key::<String>()? {
            let value = map.next_value_seed(self.child(&key))?;
            if key == MERGE_KEY {
                match value {
                    Value::Array(bases) => merged.extend(bases),
                    base => merged.push(base),
                }
            } else if fields.contains_key(&key) {
                self.at.key(key).repeated();
            } else {
                fields.insert(key, value);
            }
        }
        for (key, value) in merged.iter().filter_map(Value::as_object).flatten() {
            fields.entry(key).or_insert_with(|| value.clone());
        }
        Ok(fields.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn alias_bombs_and_deep_nesting_are_refused() {
        let long_text = "x".repeat(100_000);
        let aliases = ["*a"; 100].join(",");
        let bomb = format!("a: &a '{long_text}'\nb: [{aliases}]");
        for text in [bomb, "[".repeat(100_000)] {
            let source = Source::new("f".as_ref(), &text);
            assert_eq!(parse(&source), None);
            assert_eq!(source.take_problems().len(), 1);
        }
    }
}
