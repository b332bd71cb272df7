//! Waiting, assertions on text, and test data.

use std::cell::Cell;
use std::time::{Duration, Instant};

use regex::RegexBuilder;
use serde_json::Value;

thread_local! {
    static PATIENCE: Cell<Duration> = const { Cell::new(Duration::from_secs(30)) };
}

/// Sets how long this thread waits for any one condition. Real models need minutes.
pub fn set_patience(patience: Duration) {
    PATIENCE.set(patience);
}

#[track_caller]
pub fn until_some<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        let waited = began.elapsed();
        assert!(waited < PATIENCE.get(), "gave up waiting for {what}");
        std::thread::sleep(
            (waited / 20).clamp(Duration::from_micros(500), Duration::from_millis(20)),
        );
    }
}

#[track_caller]
pub fn until(what: &str, mut holds: impl FnMut() -> bool) {
    until_some(what, || holds().then_some(()));
}

/// Chainable assertions that show the text when they fail.
pub trait Text {
    fn has(&self, part: &str) -> &Self;
    fn lacks(&self, part: &str) -> &Self;
    /// Matches a case-insensitive regular expression, for messages whose wording is free.
    fn says(&self, pattern: &str) -> &Self;
}

impl Text for str {
    #[track_caller]
    fn has(&self, part: &str) -> &Self {
        assert!(
            self.contains(part),
            "expected {part:?} in:\n{}",
            excerpt(self)
        );
        self
    }

    #[track_caller]
    fn lacks(&self, part: &str) -> &Self {
        assert!(
            !self.contains(part),
            "expected no {part:?} in:\n{}",
            excerpt(self)
        );
        self
    }

    #[track_caller]
    fn says(&self, pattern: &str) -> &Self {
        let regex = RegexBuilder::new(pattern)
            .case_insensitive(true)
            .dot_matches_new_line(true)
            .build()
            .unwrap();
        assert!(
            regex.is_match(self),
            "expected /{pattern}/ in:\n{}",
            excerpt(self)
        );
        self
    }
}

/// The end of a long text, which is where logs and prompts have their news.
pub fn excerpt(text: &str) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(3000))..]
}

/// Settings and arguments, as YAML text or, where something is interpolated, as `json!`.
pub trait Yaml {
    fn value(self) -> Value;
}

impl Yaml for Value {
    fn value(self) -> Value {
        self
    }
}

impl Yaml for &str {
    fn value(self) -> Value {
        if self.is_empty() {
            serde_json::json!({})
        } else {
            serde_yaml::from_str(self).unwrap()
        }
    }
}

/// Merges maps key by key. `null` removes a key.
pub fn merge(base: &mut Value, changes: Value) {
    let Value::Object(changes) = changes else {
        return *base = changes;
    };
    if !base.is_object() {
        *base = serde_json::json!({});
    }
    for (key, change) in changes {
        if change.is_null() {
            base.as_object_mut().unwrap().remove(&key);
        } else {
            merge(&mut base[key], change);
        }
    }
}

/// The elements of a JSON array, or none if it is anything else.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// A JSON string, or "" if it is anything else.
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// Exactly `length` characters of English.
pub fn prose(length: usize) -> String {
    let words =
        "A llama carries a quarter of its own weight over the pass and hums on the way down. ";
    words
        .chars()
        .cycle()
        .take(length - 1)
        .chain(['.'])
        .collect()
}

/// The first thing in `text` that looks like the path of a file, or "".
pub fn saved_path(text: &str) -> String {
    let path = regex::Regex::new(r"[\w.@~:-]*(/[\w.-]+)+\.\w+").unwrap();
    path.find(text).map_or("", |found| found.as_str()).into()
}
