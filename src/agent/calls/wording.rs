//! A server's call as a person would say it, with each id as its thing's label.

use itertools::Itertools;
use jiff::{Timestamp, tz::TimeZone};
use serde_json::Value;

use crate::{
    agent::{context::known::Known, team::toolset::Toolset},
    domain::message::ToolCall,
    tools::remote::{content, naming},
    util::{
        text::{self, terms},
        time,
    },
};

const MAX_DETAILS: usize = 5;
/// An argument of such a name is what the call is about, and needs no name beside it.
const SUBJECTS: [&str; 5] = ["name", "title", "summary", "item", "path"];

/// Such as `complete task “Paint the shed”`. None for a built-in tool.
pub fn of(call: &ToolCall, toolset: &Toolset, known: &Known, zone: &TimeZone) -> Option<String> {
    let action = toolset.choices.tools.action_of(&call.name)?;
    let mut subjects = Vec::new();
    let mut details = Vec::new();
    let mut has_own_subject = false;
    let mut amount = String::new();
    let mut place = String::new();
    let cells = cells(&call.arguments);
    let has_others = cells.iter().map(|(field, _)| field).dedup().count() > 1;
    for (field, value) in cells {
        let words = terms::words_of_name(&field).join(" ");
        let is_subject = SUBJECTS.contains(&words.as_str()) || action.ends_with(&words);
        let is_id =
            naming::is_identifying(&field) || naming::is_address(&field) || value.contains("://");
        let sort = naming::sort_in(&field);
        let is_amount =
            action.starts_with("set ") && action.ends_with(&words) && value.parse::<f64>().is_ok();
        let label = known.label_of(&value, &call.name, &format!("{action} {words}"));
        match label.filter(|_| is_id || is_subject) {
            Some(label) if !sort.is_empty() && !action.contains(&sort) && has_others => {
                place = format!(" in “{}”", text::label(label));
            }
            Some(label) => subjects.push(label.to_owned()),
            None if is_amount => {
                amount = format!(" to {value}");
            }
            None if action.ends_with(&words) => {
                has_own_subject = true;
                subjects.insert(0, value);
            }
            None if is_subject => subjects.push(value),
            None => details.push(format!("{words} {}", as_read(&value, zone))),
        }
    }
    let subjects = subjects
        .iter()
        .map(|it| format!(" “{}”", text::label(it)))
        .join(if has_own_subject { " in" } else { "," })
        + &amount
        + &place;
    if details.is_empty() {
        return Some(format!("{action}{subjects}"));
    }
    let more = if details.len() > MAX_DETAILS {
        ", …"
    } else {
        ""
    };
    let details = details.iter().take(MAX_DETAILS).join(", ");
    Some(format!("{action}{subjects} ({details}{more})"))
}

/// A list of ids gives a cell for each.
fn cells(arguments: &Value) -> Vec<(String, String)> {
    let mut cells = Vec::new();
    for (field, value) in content::row(arguments) {
        if naming::is_identifying(&field) {
            cells.extend(value.split(", ").map(|id| (field.clone(), id.to_owned())));
        } else {
            cells.push((field, value));
        }
    }
    cells
}

fn as_read(value: &str, zone: &TimeZone) -> String {
    match value.parse::<Timestamp>() {
        Ok(moment) => time::local(moment, zone),
        Err(_) => text::label(value),
    }
}
