//! Mends front matter that YAML rejects, but that other programs load and people therefore write.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use serde_json::Value;

use super::{
    loose_keys::{self, LooseKey},
    read, yaml,
};
use crate::{config::file::AgentFile, util::text};

/// These hold free text, which may start with a bracket or run over several lines.
const PROSE_KEYS: [&str; 3] = ["description", "argumenthint", "whentouse"];

/// The fields with each value quoted that needs it. Every line keeps its number.
pub fn mended(fields: &str) -> String {
    let lines: Vec<&str> = fields.split('\n').collect();
    let mut mended = Vec::new();
    let mut rest = lines.as_slice();
    while let [first, following @ ..] = rest {
        let (entry, after) = rest.split_at(1 + lines_of_prose(first, following));
        mended.push(with_value_quoted(entry));
        rest = after;
    }
    mended.join("\n")
}

/// The key and the rest of a line that starts a top-level entry.
fn key_and_value(line: &str) -> Option<(&str, &str)> {
    static ENTRY: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^([\w-]+):(?:\s+(.*))?$").expect("valid"));
    let found = ENTRY.captures(line)?;
    let value = found.get(2).map_or("", |value| value.as_str());
    Some((found.get(1)?.as_str(), value.trim()))
}

fn is_prose(key: &str) -> bool {
    PROSE_KEYS.contains(&text::folded(key).as_str())
}

/// How many of the following lines carry on the text that `first` begins.
fn lines_of_prose(first: &str, following: &[&str]) -> usize {
    if !key_and_value(first).is_some_and(|(key, _)| is_prose(key)) {
        return 0;
    }
    let mut is_in_example = opens_example(first, false);
    let carries_on = |line: &&&str| {
        let starts_an_entry = !is_in_example && key_and_value(line).is_some();
        is_in_example = opens_example(line, is_in_example);
        !starts_an_entry && !line.starts_with('#') && !has_a_setting(line)
    };
    following.iter().take_while(carries_on).count()
}

/// Claude Code writes dialogues between `<example>` tags, with lines such as `user: …`.
fn opens_example(line: &str, was_open: bool) -> bool {
    match (line.rfind("<example>"), line.rfind("</example>")) {
        (None, None) => was_open,
        (opening, closing) => opening > closing,
    }
}

/// Taken for text, a mistyped `tools:` would leave its agent with every tool.
fn has_a_setting(line: &str) -> bool {
    static SETTINGS: LazyLock<Vec<String>> = LazyLock::new(|| {
        let schema = read::schema_of::<AgentFile>();
        let fields = schema["properties"].as_object().into_iter().flatten();
        fields.map(|(key, _)| text::folded(key)).collect()
    });
    let starts_the_line = |key: &LooseKey| {
        key.before.trim_matches([' ', '\t', '"', '\'']).is_empty()
            && key.name.starts_with(char::is_lowercase)
            && !key.name.contains(' ')
    };
    let first = loose_keys::keys_in(line).next().filter(starts_the_line);
    first.is_some_and(|key| SETTINGS.iter().any(|setting| key.slips_from(setting) <= 1))
}

/// Real files have descriptions with bare colons, and cron lines that start with `*`.
fn with_value_quoted(entry: &[&str]) -> String {
    let written = entry.join("\n");
    let Some((key, value)) = key_and_value(entry[0]) else {
        return written;
    };
    let is_structured = value.starts_with(['[', '{', '"', '\'']) && !is_prose(key);
    if is_structured || yaml::is_valid(&written) {
        return written;
    }
    let further_lines = entry[1..].iter().map(|line| line.trim());
    let whole = std::iter::once(value).chain(further_lines).join(" ");
    let padding = "\n".repeat(entry.len() - 1);
    format!("{key}: {}{padding}", Value::from(whole.trim()))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn read(fields: &str) -> Option<Value> {
        let mended = mended(fields);
        assert_eq!(mended.matches('\n').count(), fields.matches('\n').count());
        serde_yaml::from_str(&mended).ok()
    }

    #[test]
    fn prose_is_taken_as_it_stands() {
        let fields = "description: Use when\n  asked: often\n\nargument-hint: [from] [to]\nx: 1";
        let expected =
            json!({"description": "Use when asked: often", "argument-hint": "[from] [to]", "x": 1});
        assert_eq!(read(fields), Some(expected));
    }

    #[test]
    fn a_dialogue_belongs_to_its_description() {
        let fields = "description: Hi. Examples:\n<example>\nuser: go\n</example>\ncolor: red";
        let description = "Hi. Examples: <example> user: go </example>";
        let expected = json!({"description": description, "color": "red"});
        assert_eq!(read(fields), Some(expected));
    }

    #[test]
    fn a_mistyped_setting_stays_a_mistake() {
        for line in [
            "  tools: Read",
            "tools:Read",
            "tool = Read",
            "skills_paths:[a]",
        ] {
            assert_eq!(read(&format!("description: Use when: asked\n{line}")), None);
        }
    }
}
