use serde_json::json;

use super::*;

fn schema() -> Value {
    json!({
        "type": "object",
        "required": ["max_days"],
        "additionalProperties": false,
        "properties": {
            "max_days": {"type": "integer", "maximum": 9},
            "on": {"type": "boolean"},
            "name": {"type": "string"},
            "tags": {"type": "array", "items": {"type": "string"}},
            "mode": {"enum": ["required", "off"]},
        },
    })
}

#[test]
fn near_misses_are_coerced() {
    let given = json!({"maxDays": "3.0", "on": "Yes", "name": 7, "tags": "a", "mode": false});
    let wanted = json!({"max_days": 3, "on": true, "name": "7", "tags": ["a"], "mode": "off"});
    assert_eq!(conform(given, &schema()), (Some(wanted), vec![]));
}

#[test]
fn every_misfit_is_named_and_the_rest_kept() {
    let given = json!({"max_days": 2.5, "nmae": 1, "tags": ["a", {}], "on": null});
    let (kept, mismatches) = conform(given, &schema());
    assert_eq!(kept, Some(json!({"tags": ["a"]})));
    let told: Vec<_> = mismatches
        .iter()
        .map(|mismatch| format!("{}: {}", mismatch.path.join("."), mismatch.message))
        .collect();
    let wanted = [
        "max_days: must be a whole number, not 2.5.",
        "nmae: unknown key. Did you mean `name`?",
        "tags.1: must be text, not {}.",
    ];
    assert_eq!(told, wanted);
}
