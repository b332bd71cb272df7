//! SearXNG's answer, in words for a model.

use itertools::Itertools;
use serde_json::Value;

use crate::util::{json::items, text};

const MAX_RESULTS: usize = 6;
const MAX_ANSWERS: usize = 3;
const MAX_FACTS: usize = 8;
const MAX_ENGINES: usize = 8;
const MAX_FIELD_CHARACTERS: usize = 300;
const MAX_SUMMARY_CHARACTERS: usize = 700;

/// Direct answers, an infobox, then the first results. It is an error if there are none because
/// engines did not answer.
pub fn describe(answer: &Value) -> Result<String, String> {
    let first = |key: &str, count: usize| items(&answer[key]).iter().take(count);
    let mut parts: Vec<String> = first("answers", MAX_ANSWERS).map(direct_answer).collect();
    parts.extend(first("infoboxes", 1).map(infobox));
    parts.extend(first("results", MAX_RESULTS).map(result));
    parts.retain(|part| !part.is_empty());

    let blocked = first("unresponsive_engines", MAX_ENGINES)
        .map(engine_failure)
        .join(", ");
    match (parts.is_empty(), blocked.is_empty()) {
        (true, true) => return Ok("No results. Try other words.".to_owned()),
        (true, false) => {
            return Err(format!(
                "The search engines did not answer: {blocked}. That says nothing about the \
                 subject. Tell the person that search is failing."
            ));
        }
        (false, false) => parts.push(format!("[These engines did not answer: {blocked}.]")),
        (false, true) => {}
    }
    Ok(parts.join("\n\n"))
}

fn result(result: &Value) -> String {
    lines([
        field(&result["title"]),
        address(&result["url"]),
        field(&result["content"]),
    ])
}

/// Older versions give a bare text. Translations and the weather have shapes of their own.
fn direct_answer(answer: &Value) -> String {
    let translations = items(&answer["translations"])
        .iter()
        .map(|one| &one["text"]);
    let places = [answer, &answer["answer"], &answer["current"]["summary"]];
    let texts = places.into_iter().chain(translations.take(MAX_ANSWERS));
    let said = lines(texts.map(summary));
    if said.is_empty() {
        return said;
    }
    lines([format!("Direct answer: {said}"), address(&answer["url"])])
}

fn infobox(infobox: &Value) -> String {
    let fact = |attribute: &Value| {
        let value = field(&attribute["value"]);
        (!value.is_empty()).then(|| format!("{}: {value}", field(&attribute["label"])))
    };
    let facts = items(&infobox["attributes"]).iter().filter_map(fact);
    let source = infobox["urls"][0].get("url").unwrap_or(&infobox["id"]);
    let head = [
        field(&infobox["infobox"]),
        address(source),
        summary(&infobox["content"]),
    ];
    lines(head.into_iter().chain(facts.take(MAX_FACTS)))
}

fn engine_failure(pair: &Value) -> String {
    format!("{} ({})", field(&pair[0]), field(&pair[1]))
}

fn lines(lines: impl IntoIterator<Item = String>) -> String {
    lines.into_iter().filter(|line| !line.is_empty()).join("\n")
}

fn field(value: &Value) -> String {
    text::clip(&whole(value), MAX_FIELD_CHARACTERS)
}

fn summary(value: &Value) -> String {
    text::clip(&whole(value), MAX_SUMMARY_CHARACTERS)
}

/// Half an address is of no use, so it has more room than other fields.
fn address(value: &Value) -> String {
    summary(value)
}

fn whole(value: &Value) -> String {
    match value {
        Value::String(words) => text::one_line(words),
        Value::Number(number) => number.to_string(),
        _ => String::new(),
    }
}
