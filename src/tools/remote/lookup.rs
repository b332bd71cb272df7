//! The requests by which code finds out what a server has, before any model asks.

use jiff::{Span, ZonedDateTime};
use serde_json::{Map, Value};

use super::naming;
use crate::{
    domain::tool_names,
    mcp::{Listing, RemoteTool, Server},
    util::{json, text::terms},
};

/// Of one server.
const MAX_LISTINGS: usize = 12;
/// How far ahead a listing that wants a range of days is asked.
pub const DAYS_AHEAD: i64 = 60;
const STARTS: [&str; 5] = ["start", "from", "since", "after", "min"];
const ENDS: [&str; 5] = ["end", "to", "until", "before", "max"];

/// One request that needs nothing from the person.
#[derive(Clone)]
pub struct Lookup {
    /// The name that the rules know it by.
    pub name: String,
    /// The server says that it changes nothing.
    pub read_only: bool,
    pub request: Request,
}

/// What is asked of the server.
#[derive(Clone)]
pub enum Request {
    /// The prompt of this name.
    Prompt(String),
    Listing(Box<RemoteTool>, Value),
}

/// The server's prompt, and its listing tools unless its settings forbid that.
pub fn of_server(server: &Server, listing: &Listing, now: &ZonedDateTime) -> Vec<Lookup> {
    let prompt = listing.prompt.iter().map(|name| Lookup {
        name: tool_names::mcp_tool(&server.settings.name, tool_names::PROMPT),
        read_only: true,
        request: Request::Prompt(name.clone()),
    });
    let tools = listing.tools.iter().filter(|tool| {
        server.settings.lookups
            && naming::sounds_like_listing(&tool.name)
            && super::seems_to_read(tool, listing)
    });
    let listings = tools.filter_map(|tool| {
        let arguments = arguments(&tool.spec.parameters, now)?;
        Some(Lookup {
            name: tool.spec.name.clone(),
            read_only: tool.read_only,
            request: Request::Listing(Box::new(tool.clone()), arguments),
        })
    });
    prompt.chain(listings.take(MAX_LISTINGS)).collect()
}

/// None if the tool requires anything but a range of days.
fn arguments(schema: &Value, now: &ZonedDateTime) -> Option<Value> {
    let today = now.start_of_day().ok()?;
    let mut arguments = Map::new();
    for name in json::items(&schema["required"])
        .iter()
        .filter_map(Value::as_str)
    {
        let field = TimeField::of(name, &schema["properties"][name])?;
        let days_ahead = if field.is_end { DAYS_AHEAD } else { 0 };
        let day = today.checked_add(Span::new().days(days_ahead)).ok()?;
        arguments.insert(name.to_owned(), field.spell(&day).into());
    }
    // Without it, such a tool leaves out what is stopped or finished.
    if schema["properties"]["all"]["type"] == "boolean" {
        arguments.insert("all".to_owned(), true.into());
    }
    Some(arguments.into())
}

/// An argument that takes a day or a moment.
#[derive(Clone, Copy)]
pub struct TimeField {
    /// It ends a range.
    pub is_end: bool,
    pub wants_time: bool,
}

impl TimeField {
    /// None unless its name or its description says that it is one.
    pub fn of(name: &str, field: &Value) -> Option<Self> {
        let words = terms::words_of_name(name);
        let has_any = |wanted: &[&str]| words.iter().any(|word| wanted.contains(&word.as_str()));
        let about = field["description"]
            .as_str()
            .unwrap_or_default()
            .to_lowercase();
        let says_any = |wanted: &[&str]| wanted.iter().any(|words| about.contains(words));
        let names_a_format =
            says_any(&["yyyy-mm-dd", "iso 8601", "iso8601", "3339", "format: date"]);
        let is_bound = has_any(&STARTS) || has_any(&ENDS);
        let is_named_so = has_any(&["date", "datetime", "due"])
            || is_bound && (has_any(&["time"]) || says_any(&["date"]));
        let is_text = field["type"] == "string" && field.get("enum").is_none();
        let wants_day = says_any(&["yyyy-mm-dd", "format: date"]) || has_any(&["date"]);
        (is_text && (names_a_format || is_named_so)).then(|| Self {
            is_end: has_any(&ENDS),
            wants_time: !wants_day || says_any(&["time", "hh:mm", "8601", "3339"]),
        })
    }

    pub fn spell(self, moment: &ZonedDateTime) -> String {
        let format = if self.wants_time {
            "%Y-%m-%dT%H:%M:%S%:z"
        } else {
            "%Y-%m-%d"
        };
        moment.strftime(format).to_string()
    }
}
