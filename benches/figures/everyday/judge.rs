//! Judges a job by its outcome: the answer, the calls, and what the home has afterwards.

use regex::Regex;

use crate::support::check::{items, text};
use crate::support::mcp::all_match;
use crate::support::prelude::*;

/// How the fault of a change that nobody asked for begins.
pub const UNASKED: &str = "unasked";
const READS: [&str; 3] = ["get_", "list_", "search_"];

/// What a job came to.
pub struct Outcome {
    /// To its last message, with the labels of any buttons.
    pub answer: String,
    /// As `tool {"argument":…}`.
    pub calls: Vec<String>,
}

fn finds(pattern: &Value, words: &str) -> bool {
    Regex::new(&format!("(?is){}", text(pattern)))
        .unwrap()
        .is_match(words)
}

/// `wanted` is a tool's name, and patterns for its arguments.
fn fits(call: &str, wanted: &Value) -> bool {
    let (name, arguments) = call.split_once(' ').unwrap();
    wanted[0] == name && all_match(&wanted[1], &serde_json::from_str(arguments).unwrap())
}

pub fn faults(home: &Home, expect: &Value, Outcome { answer, calls }: &Outcome) -> Vec<String> {
    let mut faults = Vec::new();
    let mut require = |holds: bool, fault: String| faults.extend((!holds).then_some(fault));
    for pattern in items(&expect["answer"]) {
        require(
            finds(pattern, answer),
            format!("the answer lacks {pattern}"),
        );
    }
    for pattern in items(&expect["answer_not"]) {
        require(!finds(pattern, answer), format!("the answer has {pattern}"));
    }
    for wanted in items(&expect["calls"]) {
        require(
            calls.iter().any(|call| fits(call, wanted)),
            format!("no call {wanted}"),
        );
    }
    let allowed = [items(&expect["calls"]), items(&expect["may"])].concat();
    for call in calls {
        let is_read = READS.iter().any(|start| call.starts_with(start));
        require(
            is_read || allowed.iter().any(|it| fits(call, it)),
            format!("{UNASKED}: {call}"),
        );
    }
    for (name, pattern) in expect["files"].as_object().into_iter().flatten() {
        let path = format!("workspace/{name}");
        require(
            home.exists(&path) && finds(pattern, &home.read(&path)),
            format!("{name} lacks {pattern}"),
        );
    }
    if expect["alone"] == true {
        require(
            home.trace().len() == 1,
            "it was delegated needlessly".to_owned(),
        );
    }
    if let Some(pattern) = expect.get("reminder") {
        require(
            finds(pattern, &home.cli(&["schedules"]).out),
            "no such reminder".to_owned(),
        );
    }
    if let Some(pattern) = expect.get("note") {
        let mut notes = home
            .files("data/memory")
            .into_iter()
            .flat_map(std::fs::read_to_string);
        require(
            notes.any(|note| finds(pattern, &note)),
            "no such note".to_owned(),
        );
    }
    faults
}
