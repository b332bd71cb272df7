//! How deeply JSON is nested. `serde_json` writes any depth, but reads only 127 levels.

use serde_json::Value;

/// How many lists and objects lie within one another. Any other value has no depth.
pub fn depth(value: &Value) -> usize {
    let deepest_part = match value {
        Value::Array(items) => items.iter().map(depth).max(),
        Value::Object(fields) => fields.values().map(depth).max(),
        _ => return 0,
    };
    1 + deepest_part.unwrap_or(0)
}

/// The JSON text, with `null` for each list or object that lies deeper than `max_depth`.
pub fn cut_below(json: &str, max_depth: usize) -> String {
    let mut kept = String::new();
    let mut depth = 0_usize;
    let mut in_string = false;
    let mut is_escaped = false;
    for character in json.chars() {
        if !in_string && matches!(character, '[' | '{') {
            depth += 1;
            if depth == max_depth + 1 {
                kept.push_str("null");
            }
        }
        if depth <= max_depth {
            kept.push(character);
        }
        match character {
            _ if is_escaped => is_escaped = false,
            '\\' => is_escaped = true,
            '"' => in_string = !in_string,
            ']' | '}' if !in_string => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_lies_too_deep_is_cut_and_brackets_in_strings_do_not_count() {
        let json = r#"{"a":[[1,{"b":"]"}],"[[\"[\\"],"c":{}}"#;
        assert_eq!(depth(&serde_json::from_str(json).unwrap()), 4);
        assert_eq!(cut_below(json, 4), json);
        assert_eq!(cut_below(json, 2), r#"{"a":[null,"[[\"[\\"],"c":{}}"#);
    }
}
