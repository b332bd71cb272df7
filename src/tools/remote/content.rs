//! Reads what a server sent as text and tables, whether it is JSON, YAML inside text, or neither.

use std::sync::LazyLock;

use base64::{Engine, prelude::BASE64_STANDARD};
use itertools::Itertools;
use regex::{Captures, Regex};
use serde_json::Value;

use crate::{
    domain::thing::Row,
    util::{coerce, text},
};

/// Nothing shorter is worth taking out, and a long id may look the same.
const MIN_BASE64_BYTES: usize = 256;

/// A result or a prompt, in the order that it came.
#[derive(Debug, Default)]
pub struct Content {
    pub parts: Vec<Part>,
    /// Its fields, if the whole is one object without a list of others.
    pub record: Option<Row>,
}

/// One stretch of a server's words.
#[derive(Debug)]
pub enum Part {
    Text(String),
    Rows(Vec<Row>),
}

impl Content {
    /// Adds a text as it is, but for its base64.
    pub fn add_verbatim(&mut self, text: &str) {
        let text = without_base64(text);
        if !text.trim().is_empty() {
            self.parts.push(Part::Text(text));
        }
    }

    /// Adds a text, with the lists in YAML that it holds as rows.
    pub fn add_text(&mut self, text: &str) {
        static LIST: LazyLock<Regex> = LazyLock::new(|| {
            let item = r"- [A-Za-z_][0-9A-Za-z_]*:(?: .*)?\n(?:  .*(?:\n|\z))+";
            Regex::new(&format!("(?m)^(?:{item})+")).expect("the pattern is valid")
        });
        let mut unread = 0;
        for list in LIST.find_iter(text) {
            if let Ok(Value::Array(items)) = serde_yaml::from_str(list.as_str()) {
                self.add_verbatim(text[unread..list.start()].trim_matches('\n'));
                self.parts.push(Part::Rows(items.iter().map(row).collect()));
                unread = list.end();
            }
        }
        let rest = &text[unread..];
        self.add_verbatim(if unread > 0 {
            rest.trim_matches('\n')
        } else {
            rest
        });
    }

    pub fn add_json(&mut self, mut value: Value) {
        coerce::each_text(&mut value, &mut |text| {
            if text.len() >= MIN_BASE64_BYTES {
                *text = without_base64(text);
            }
        });
        if needs_unpacking(&value) {
            return self.unpack("", &value);
        }
        self.record = value.is_object().then(|| row(&value));
        self.parts.push(Part::Text(value.to_string()));
    }

    fn unpack(&mut self, name: &str, value: &Value) {
        let Value::Object(fields) = value else {
            if !name.is_empty() {
                self.parts.push(Part::Text(format!("{name}:")));
            }
            return match value {
                Value::Array(items) => self.parts.push(Part::Rows(items.iter().map(row).collect())),
                other => self.add_text(other.as_str().unwrap_or_default()),
            };
        };
        let mut cells = Row::new();
        for (name, field) in fields.iter().filter(|(_, it)| !needs_unpacking(it)) {
            add_cells(name, field, &mut cells);
        }
        self.add_verbatim(&as_pairs(&cells));
        for (name, field) in fields.iter().filter(|(_, it)| needs_unpacking(it)) {
            // The only field of an object is a wrapper, whose name says nothing.
            self.unpack(if fields.len() > 1 { name } else { "" }, field);
        }
    }

    /// Every row of its tables.
    pub fn rows(&self) -> impl Iterator<Item = &Row> {
        self.parts.iter().flat_map(|part| match part {
            Part::Rows(rows) => rows.as_slice(),
            Part::Text(_) => &[],
        })
    }
}

/// The object or list that the text spells, if it does.
pub fn as_json(text: &str) -> Option<Value> {
    let could_be = text.trim_start().starts_with(['{', '[']);
    could_be.then(|| serde_json::from_str(text).ok()).flatten()
}

/// Such as `state: on, area: Hall`.
pub fn as_pairs<'a>(cells: impl IntoIterator<Item = &'a (String, String)>) -> String {
    let pair = |(name, value): &(String, String)| format!("{name}: {value}");
    cells.into_iter().map(pair).join(", ")
}

/// Whether it holds rows or lines of text, which JSON spells at great length.
fn needs_unpacking(value: &Value) -> bool {
    match value {
        Value::Array(items) => !items.is_empty() && items.iter().all(Value::is_object),
        Value::Object(fields) => fields.values().any(needs_unpacking),
        Value::String(text) => text.trim_end().contains('\n'),
        _ => false,
    }
}

/// The fields of an object.
pub fn row(object: &Value) -> Row {
    let mut cells = Row::new();
    add_cells("", object, &mut cells);
    cells
}

/// A nested field is named by its path. An empty one is left out.
fn add_cells(name: &str, value: &Value, cells: &mut Row) {
    let shown = match value {
        Value::Null => return,
        Value::Object(fields) => {
            let dot = if name.is_empty() { "" } else { "." };
            for (inner, field) in fields {
                add_cells(&format!("{name}{dot}{inner}"), field, cells);
            }
            return;
        }
        Value::Array(items) => items.iter().map(as_cell).join(", "),
        scalar => as_cell(scalar),
    };
    if !shown.is_empty() {
        cells.push((name.to_owned(), shown));
    }
}

fn as_cell(value: &Value) -> String {
    match value {
        Value::String(text) if text.contains(['\n', '\r']) => text::one_line(text),
        Value::String(text) => text.trim().to_owned(),
        other => other.to_string(),
    }
}

/// Base64 that spells a text becomes that text, and any other a few words.
fn without_base64(text: &str) -> String {
    static BASE64: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?:[A-Za-z0-9+/]{60,}\n?)+[A-Za-z0-9+/]*={0,2}").expect("the pattern is valid")
    });
    let replace = |found: &Captures| {
        let run = &found[0];
        // Digits, hex or one repeated letter would decode too.
        let is_mixed = run.contains(char::is_uppercase) && run.contains(char::is_lowercase);
        if run.len() < MIN_BASE64_BYTES || !is_mixed {
            return run.to_owned();
        }
        let decoded = BASE64_STANDARD.decode(run.replace('\n', "")).ok();
        let words = decoded.and_then(|bytes| String::from_utf8(bytes).ok());
        let readable = words.filter(|words| !words.contains('\0'));
        readable.unwrap_or_else(|| format!("({} bytes of binary data left out)", run.len() * 3 / 4))
    };
    BASE64.replace_all(text, replace).into_owned()
}
