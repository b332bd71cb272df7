//! From a key of a YAML file back to its line.

use std::fmt;

use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

use crate::util::text::folded;

/// The line of the key at `path`, or of its nearest ancestor that is written out.
///
/// The parser gives positions only with errors, so this parses again and fails on purpose at the key.
pub fn line_of(text: &str, path: &[String], occurrence: usize) -> Option<usize> {
    (1..=path.len()).rev().find_map(|length| {
        let error = Seek {
            path: &path[..length],
            occurrence,
        }
        .deserialize(serde_yaml::Deserializer::from_str(text))
        .err()?;
        error
            .to_string()
            .contains(FOUND)
            .then(|| error.location().map(|location| location.line()))?
    })
}

const FOUND: &str = "the sought key";

#[derive(Clone, Copy)]
struct Seek<'a> {
    path: &'a [String],
    occurrence: usize,
}

impl<'de> DeserializeSeed<'de> for Seek<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, yaml: D) -> Result<(), D::Error> {
        yaml.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Seek<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.path.is_empty() {
            FOUND
        } else {
            "a map or a list"
        })
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        let (index, path) = self
            .path
            .split_first()
            .ok_or_else(|| de::Error::custom(FOUND))?;
        for _ in 0..index.parse().unwrap_or(0) {
            list.next_element::<IgnoredAny>()?;
        }
        list.next_element_seed(Self { path, ..self }).map(drop)
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<(), A::Error> {
        let (wanted, path) = self
            .path
            .split_first()
            .ok_or_else(|| de::Error::custom(FOUND))?;
        while let Some(matches) = map.next_key_seed(Key {
            wanted,
            fail: path.is_empty() && self.occurrence == 0,
        })? {
            if matches && !path.is_empty() {
                return map.next_value_seed(Self { path, ..self });
            }
            self.occurrence -= usize::from(matches);
            map.next_value::<IgnoredAny>()?;
        }
        Ok(())
    }
}

struct Key<'a> {
    wanted: &'a str,
    fail: bool,
}

impl<'de> DeserializeSeed<'de> for Key<'_> {
    type Value = bool;

    fn deserialize<D: Deserializer<'de>>(self, yaml: D) -> Result<bool, D::Error> {
        yaml.deserialize_str(self)
    }
}

impl Visitor<'_> for Key<'_> {
    type Value = bool;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a key")
    }

    fn visit_str<E: de::Error>(self, key: &str) -> Result<bool, E> {
        let matches = folded(key) == folded(self.wanted);
        if matches && self.fail {
            Err(E::custom(FOUND))
        } else {
            Ok(matches)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_lead_back_to_their_lines() {
        let text = "a:\n  b: 1\n  b: 2\nlist:\n  - x\n  - maxTurns: 3\n    c: 4\n";
        let line = |path: &str, occurrence| {
            line_of(
                text,
                &path.split('.').map(String::from).collect::<Vec<_>>(),
                occurrence,
            )
        };
        assert_eq!(
            [
                line("a.b", 0),
                line("a.b", 1),
                line("a.absent", 0),
                line("absent", 0)
            ],
            [Some(2), Some(3), Some(1), None]
        );
        assert_eq!(
            [
                line("list.0", 0),
                line("list.1.max_turns", 0),
                line("list.1.c", 0)
            ],
            [Some(5), Some(6), Some(7)]
        );
    }
}
