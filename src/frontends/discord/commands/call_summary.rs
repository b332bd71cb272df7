//! A call's arguments, shortened so that a long one cannot push a short one out of sight.

use serde_json::Value;

use crate::util::text;

const MAX_FIELDS: usize = 24;
const MAX_NAME_CHARACTERS: usize = 30;
const GAP: &str = " … ";

/// One value that has no others within it.
struct Field {
    depth: usize,
    line: String,
}

/// A line for each value, in about `max_bytes`. The short ones are whole, and the long ones share
/// the room that is left.
pub fn arguments(arguments: &Value, max_bytes: usize) -> String {
    let mut fields = Vec::new();
    collect(arguments, "", 0, &mut fields);
    fields.sort_by_key(|field| (field.depth, field.line.len()));
    let left_out = fields.len().saturating_sub(MAX_FIELDS);
    fields.truncate(MAX_FIELDS);
    fields.sort_by_key(|field| field.line.len());

    let mut room = max_bytes;
    let mut lines = Vec::new();
    for field in &fields {
        let share = room / (fields.len() - lines.len());
        let line = ends(&field.line, share);
        room = room.saturating_sub(line.len() + 1);
        lines.push(line);
    }
    if left_out > 0 {
        lines.push(format!("… and {left_out} more"));
    }
    lines.join("\n")
}

fn collect(value: &Value, name: &str, depth: usize, fields: &mut Vec<Field>) {
    match value {
        Value::Object(map) if !map.is_empty() => {
            for (key, inner) in map {
                collect(inner, key, depth + 1, fields);
            }
        }
        Value::Array(items) if !items.is_empty() => {
            for item in items {
                collect(item, name, depth + 1, fields);
            }
        }
        single => {
            let name = Value::from(text::clip(name, MAX_NAME_CHARACTERS));
            let line = format!("{}: {}", text::exact_json(&name), text::exact_json(single));
            fields.push(Field { depth, line });
        }
    }
}

/// The text, or its start and its end in `max_bytes`.
pub fn ends(text: &str, max_bytes: usize) -> String {
    if text.len() <= max_bytes {
        return text.to_owned();
    }
    let half = max_bytes.saturating_sub(GAP.len()) / 2;
    let start = &text[..text.floor_char_boundary(half)];
    let end = &text[text.ceil_char_boundary(text.len() - half)..];
    format!("{start}{GAP}{end}")
}
