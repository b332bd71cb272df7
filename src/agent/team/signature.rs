//! A tool in one line: its name, the arguments that matter, and what it is for.

use std::{cmp::Reverse, fmt::Write};

use itertools::Itertools;
use serde_json::Value;

use crate::{
    domain::message::ToolSpec,
    util::{
        json,
        text::{self, terms},
    },
};

const MAX_DESCRIPTION_CHARACTERS: usize = 200;
const MAX_ARGUMENT_DESCRIPTION_CHARACTERS: usize = 70;
const MAX_OPTIONAL_ARGUMENTS: usize = 5;
const MAX_CHOICES: usize = 8;
const MAX_DEPTH: usize = 2;

/// Such as `Read(path, limit?: integer): Get what a file says.` Of many optional arguments, it has
/// those that the task's stems make likely.
pub fn line(spec: &ToolSpec, task: &[String]) -> String {
    let description = text::clip(
        &text::one_line(&spec.description),
        MAX_DESCRIPTION_CHARACTERS,
    );
    let arguments = fields(&spec.parameters, task, 0);
    format!("{}({arguments}): {description}", spec.name)
}

fn fields(schema: &Value, task: &[String], depth: usize) -> String {
    let Some(all) = schema["properties"].as_object() else {
        return String::new();
    };
    let is_required = |name: &str| json::items(&schema["required"]).iter().any(|it| it == name);
    let likelihood = |(name, field): &(&String, &Value)| {
        let words = format!("{} {}", terms::words_of_name(name).join(" "), field["enum"]);
        Reverse(
            terms::of_text(&words)
                .iter()
                .filter(|stem| task.contains(stem))
                .count(),
        )
    };
    let (required, optional): (Vec<_>, Vec<_>) =
        all.iter().partition(|(name, _)| is_required(name));
    let has_more = optional.len() > MAX_OPTIONAL_ARGUMENTS;
    let likely = optional
        .into_iter()
        .sorted_by_key(likelihood)
        .take(MAX_OPTIONAL_ARGUMENTS);

    let describe = |(name, field): (&String, &Value)| {
        let mut text = name.clone();
        if !is_required(name) {
            text.push('?');
        }
        if let Some(shape) = shape(field, task, depth) {
            let _ = write!(text, ": {shape}");
        }
        if let Some(about) = field["description"].as_str().filter(|_| depth == 0) {
            let about = text::clip(&text::one_line(about), MAX_ARGUMENT_DESCRIPTION_CHARACTERS);
            let _ = write!(text, " ({about})");
        }
        text
    };
    let shown = required.into_iter().chain(likely).map(describe);
    shown.chain(has_more.then(|| "…".to_owned())).join(", ")
}

/// None for text, which goes without saying.
fn shape(schema: &Value, task: &[String], depth: usize) -> Option<String> {
    if let Some(choices) = schema["enum"].as_array() {
        let more = if choices.len() > MAX_CHOICES {
            "|…"
        } else {
            ""
        };
        return Some(choices.iter().take(MAX_CHOICES).join("|") + more);
    }
    if let Some(alternatives) = schema["anyOf"].as_array() {
        return shape(alternatives.first()?, task, depth);
    }
    match schema["type"].as_str()? {
        "string" => None,
        "object" if depth < MAX_DEPTH => Some(format!("{{{}}}", fields(schema, task, depth + 1))),
        "array" => {
            let item = shape(&schema["items"], task, depth);
            Some(format!("[{}]", item.as_deref().unwrap_or("text")))
        }
        kind => Some(kind.to_owned()),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_line_has_the_required_arguments_and_the_likely_ones() {
        let seed = json!({"type": "object", "properties": {"kind": {"enum": ["pea", "bean"]}}});
        let properties = json!({
            "a": {}, "b": {}, "c": {}, "d": {}, "e": {},
            "bed": {"type": "integer", "description": "From the gate"},
            "seeds": {"type": "array", "items": seed},
        });
        let spec = ToolSpec {
            name: "tend".to_owned(),
            description: "Tends\n a bed.".to_owned(),
            parameters: json!({"type": "object", "properties": properties, "required": ["bed"]}),
        };
        assert_eq!(
            line(&spec, &terms::of_subject("Sow a seed.")),
            "tend(bed: integer (From the gate), seeds?: [{kind?: \"pea\"|\"bean\"}], a?, b?, c?, \
             d?, …): Tends a bed."
        );
    }
}
