//! Reads what `/api/show` says of a model.

use serde_json::Value;

use crate::{
    config::Model,
    model::{
        abilities::{Abilities, SchemaSupport},
        family::Family,
        http,
    },
    util::json,
};

pub fn abilities(model: &Model, shown: &Value) -> Abilities {
    let capabilities = json::items(&shown["capabilities"]);
    let can = |what: &str| capabilities.iter().any(|capability| capability == what);
    let info = &shown["model_info"];
    let architecture = info["general.architecture"]
        .as_str()
        .or(shown["details"]["family"].as_str())
        .unwrap_or_default();
    let template = shown["template"].as_str().unwrap_or_default();
    let family = Family::on_ollama(architecture, template);
    Abilities {
        // Servers from before `capabilities` list none.
        tools: can("tools") || capabilities.is_empty(),
        vision: can("vision"),
        schemas: schema_support(model, shown),
        thinking_levels: thinking_levels(shown, family, can("thinking")),
        max_window: http::size(&info[format!("{architecture}.context_length")]),
        parameters: parameters(shown),
        family,
    }
}

/// Ollama's cloud and its MLX engine, which runs safetensors, ignore `format`.
fn schema_support(model: &Model, shown: &Value) -> SchemaSupport {
    let is_remote = model.is_in_the_cloud() || shown["remote_host"].is_string();
    if is_remote || shown["details"]["format"] == "safetensors" {
        SchemaSupport::Ignored
    } else {
        SchemaSupport::Followed
    }
}

fn thinking_levels(shown: &Value, family: Family, can_think: bool) -> Vec<Value> {
    let listed = json::items(&shown["thinking"]["values"]);
    if !listed.is_empty() {
        listed.to_vec()
    } else if !can_think {
        vec![false.into()]
    } else if family.thinking_levels.is_empty() {
        vec![false.into(), true.into()]
    } else {
        let names = family.thinking_levels.iter();
        names.map(|name| Value::from(*name)).collect()
    }
}

/// The exact count, or else the rounded one, such as "3.1B".
fn parameters(shown: &Value) -> Option<u64> {
    if let Some(count @ 1..) = shown["model_info"]["general.parameter_count"].as_u64() {
        return Some(count);
    }
    let rounded = shown["details"]["parameter_size"].as_str()?.trim();
    let (number, unit) = rounded.split_at_checked(rounded.len().checked_sub(1)?)?;
    let unit: u64 = match unit {
        "M" => 1_000_000,
        "B" => 1_000_000_000,
        "T" => 1_000_000_000_000,
        _ => return None,
    };
    let whole_units: u64 = number.split('.').next()?.parse().ok()?;
    whole_units.checked_mul(unit)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_size_is_what_the_host_reports_or_unknown() {
        let rounded = |size: &str| parameters(&json!({"details": {"parameter_size": size}}));
        assert_eq!(rounded("3.9B"), Some(3_000_000_000));
        assert_eq!(rounded("134.52M"), Some(134_000_000));
        assert_eq!([rounded(""), rounded("big"), rounded("é")], [None; 3]);
        let exact = json!({"model_info": {"general.parameter_count": 7}});
        assert_eq!(parameters(&exact), Some(7));
    }
}
