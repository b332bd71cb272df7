//! Says which part of a text an answer rests on, where the model saw only part.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use crate::{
    domain::{
        step::{self, Step},
        tool_names,
    },
    tools::excerpt,
    util::text,
};

/// Each text that the steps show only part of: its name or its path, and which part.
pub fn all(steps: &[Step]) -> Vec<(&str, String)> {
    static TITLE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)^\[(?:Content of (.+)|File (.+?), saved as .+)\]$")
            .expect("the pattern is valid")
    });
    let mut found = Vec::new();
    for step in steps {
        let (Step::Input { text, .. } | Step::Joined { text, .. } | Step::Prefetched { text, .. }) =
            step
        else {
            continue;
        };
        for (title, shown) in TITLE.captures_iter(text).zip(TITLE.split(text).skip(1)) {
            let name = title.get(1).or(title.get(2)).map(|it| it.as_str());
            found.extend(name.zip(excerpt::part_in(shown)));
        }
    }
    let reads = step::finished_calls(steps).filter(|(call, _)| call.name == tool_names::READ);
    found.extend(reads.filter_map(|(call, result)| {
        call.arguments["path"]
            .as_str()
            .zip(excerpt::part_in(&result.text))
    }));
    found
}

/// None once a model has gone on to read more, since it then knows what it has left out.
pub fn remarks(steps: &[Step]) -> Vec<String> {
    let further = [
        tool_names::SUMMARIZE,
        tool_names::QUERY_TABLE,
        tool_names::GREP,
        tool_names::BASH,
    ];
    let has_read_on = step::finished_calls(steps).any(|(call, result)| {
        let picks_lines = call.name == tool_names::READ
            && ["offset", "limit", "page"]
                .iter()
                .any(|it| !call.arguments[it].is_null());
        !result.outcome.is_failure() && (picks_lines || further.contains(&&*call.name))
    });
    let parts = all(steps)
        .into_iter()
        .filter(|_| !has_read_on)
        .unique_by(|(name, _)| *name);
    let remark = |(name, part): (&str, String)| {
        let name = if name.starts_with('/') {
            name.rsplit('/').next().unwrap_or(name)
        } else {
            name
        };
        format!("Of `{}` I read only {part}.", text::label(name))
    };
    parts.map(remark).collect()
}
