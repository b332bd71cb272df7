//! YAML into plain values.

use std::{cell::Cell, fmt};

use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

use super::problem::{KeyLocation, Problem, Source};

/// Aliases can multiply a small file into a huge value.
const MAX_BYTES: usize = 8 << 20;
/// The parser's time grows with the square of the nesting.
const MAX_DEPTH: usize = 200;

/// The source's value with merge keys applied, or None after a syntax error, which is reported.
pub fn parse(source: &Source) -> Option<Value> {
    let parsed = if is_too_deep(&source.text) {
        Err(de::Error::custom("brackets are nested too deeply"))
    } else {
        Node {
            at: source.root(),
            bytes: &Cell::new(0),
        }
        .deserialize(serde_yaml::Deserializer::from_str(&source.text))
    };
    let report = |error: serde_yaml::Error| {
        let line = error.location().map(|location| location.line());
        let tabbed = source
            .text
            .lines()
            .any(|line| line.trim_start_matches(' ').starts_with('\t'));
        let fix = if tabbed {
            "Indent with spaces, not tabs."
        } else {
            "Check the indentation, and quote text that has `: ` or starts with a symbol."
        };
        let problem = Problem::warning(
            &source.file,
            format!("this is not valid YAML: {error}. {fix}"),
        );
        source.report(Problem {
            is_error: true,
            line,
            ..problem
        });
    };
    parsed.map_err(report).ok()
}

pub fn is_valid(text: &str) -> bool {
    !is_too_deep(text) && serde_yaml::from_str::<IgnoredAny>(text).is_ok()
}

fn is_too_deep(text: &str) -> bool {
    let mut depths = text.bytes().scan(0_usize, |depth, byte| {
        *depth = match byte {
            b'[' | b'{' => *depth + 1,
            b']' | b'}' => depth.saturating_sub(1),
            _ => *depth,
        };
        Some(*depth)
    });
    depths.any(|depth| depth > MAX_DEPTH)
}

struct Node<'a> {
    at: KeyLocation<'a>,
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
        bytes.set(bytes.get() + 16 + value.as_str().map_or(0, str::len));
        if bytes.get() > MAX_BYTES {
            Err(de::Error::custom("its aliases expand to over 8 MiB"))
        } else {
            Ok(value)
        }
    }
}

macro_rules! scalars {
    ($($visit:ident: $kind:ty),*) => {$(
        fn $visit<E>(self, value: $kind) -> Result<Value, E> {
            Ok(value.into())
        }
    )*};
}

impl<'de> Visitor<'de> for Node<'_> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a plain value, without a `!` tag")
    }

    scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str);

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
        let (mut fields, mut merged) = (Map::new(), Vec::new());
        while let Some(key) = map.next_key::<String>()? {
            match map.next_value_seed(self.child(&key))? {
                Value::Array(bases) if key == "<<" => merged.extend(bases),
                base if key == "<<" => merged.push(base),
                _ if fields.contains_key(&key) => self.at.key(key).repeated(),
                value => drop(fields.insert(key, value)),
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
        let bomb = format!(
            "a: &a '{}'\nb: [{}]",
            "x".repeat(100_000),
            ["*a"; 100].join(",")
        );
        for text in [bomb, "[".repeat(100_000)] {
            let source = Source::new("f".as_ref(), &text);
            assert_eq!((parse(&source), source.take_problems().len()), (None, 1));
        }
    }
}
