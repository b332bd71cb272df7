//! From a key of a YAML file back to its line.
//!
//! The parser gives positions only with errors, so this parses again and fails on purpose at the
//! key.

use std::{cell::Cell, fmt};

use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

use crate::util::text::folded;

/// Which is meant, of a key that is written twice.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Occurrence {
    First,
    Second,
}

/// The line of the key at `path`, or of its nearest ancestor that is written out.
pub fn line_of(text: &str, path: &[String], occurrence: Occurrence) -> Option<usize> {
    (1..=path.len())
        .rev()
        .find_map(|length| exact_line_of(text, &path[..length], occurrence))
}

fn exact_line_of(text: &str, path: &[String], occurrence: Occurrence) -> Option<usize> {
    let found = Cell::new(false);
    let seek = Seek {
        path,
        occurrence,
        found: &found,
    };
    let yaml = serde_yaml::Deserializer::from_str(text);
    let error = seek.deserialize(yaml).err()?;
    if !found.get() {
        return None;
    }
    Some(error.location()?.line())
}

fn stop<E: de::Error>() -> E {
    E::custom("the sought key")
}

/// Follows `path` down from one value. With an empty path it fails at whatever value it meets.
#[derive(Clone, Copy)]
struct Seek<'a> {
    path: &'a [String],
    occurrence: Occurrence,
    /// Tells the failure at the key from any other.
    found: &'a Cell<bool>,
}

impl<'de> DeserializeSeed<'de> for Seek<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, yaml: D) -> Result<(), D::Error> {
        if self.path.is_empty() {
            self.found.set(true);
        }
        yaml.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Seek<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a map or a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        let Some((index, rest)) = self.path.split_first() else {
            return Err(stop());
        };
        for _ in 0..index.parse().unwrap_or(0) {
            list.next_element::<IgnoredAny>()?;
        }
        list.next_element_seed(Self { path: rest, ..self })?;
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        let Some((wanted, rest)) = self.path.split_first() else {
            return Err(stop());
        };
        let mut key = Key {
            wanted,
            stops: rest.is_empty() && self.occurrence == Occurrence::First,
            found: self.found,
        };
        while let Some(matches) = map.next_key_seed(key)? {
            if matches {
                if !rest.is_empty() {
                    return map.next_value_seed(Self { path: rest, ..self });
                }
                // That was the first occurrence, and the second is sought.
                key.stops = true;
            }
            map.next_value::<IgnoredAny>()?;
        }
        Ok(())
    }
}

/// Reads a key of a map, and tells whether it is the wanted one.
#[derive(Clone, Copy)]
struct Key<'a> {
    wanted: &'a str,
    /// Whether a match is the end of the search.
    stops: bool,
    found: &'a Cell<bool>,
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
        if matches && self.stops {
            self.found.set(true);
            return Err(stop());
        }
        Ok(matches)
    }
}

#[cfg(test)]
mod tests {
    use super::{
        Occurrence::{First, Second},
        *,
    };

    #[test]
    fn keys_lead_back_to_their_lines() {
        let text = "a:\n  b: 1\n  b: 2\nlist:\n  - x\n  - maxTurns: 3\n    c: 4\n";
        let line = |dotted: &str, occurrence| {
            let path: Vec<String> = dotted.split('.').map(String::from).collect();
            line_of(text, &path, occurrence)
        };
        assert_eq!(line("a.b", First), Some(2));
        assert_eq!(line("a.b", Second), Some(3));
        assert_eq!(line("a.absent", First), Some(1));
        assert_eq!(line("absent", First), None);
        assert_eq!(line("list.0", First), Some(5));
        assert_eq!(line("list.1.max_turns", First), Some(6));
        assert_eq!(line("list.1.c", First), Some(7));
    }
}
