//! The requests by which code finds out what a server has, before any model asks.

use itertools::Itertools;
use jiff::{Span, ZonedDateTime};
use serde_json::{Map, Value};

use super::naming;
use crate::{
    domain::{thing::Thing, tool_names},
    mcp::{Listing, RemoteTool, Server},
    util::{coerce, json, text::terms},
};

/// Of one server.
const MAX_LISTINGS: usize = 12;
/// So many calendars, projects or the like are each looked into.
pub const MAX_HOLDERS: usize = 6;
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
    /// For a listing of what one thing holds, such as a calendar's events.
    pub holder: Option<Holder>,
}

/// The argument by which a listing is told what to look into.
#[derive(Clone, PartialEq, Eq)]
pub struct Holder {
    pub argument: String,
    /// None until there is a thing to look into.
    pub id: Option<String>,
}

impl Lookup {
    /// This listing for each of the things that it can look into. None of them, if they are many.
    pub fn within<'a>(&self, things: impl Iterator<Item = &'a Thing>) -> Vec<Self> {
        let (Some(Holder { argument, .. }), Request::Listing(tool, arguments)) =
            (&self.holder, &self.request)
        else {
            return Vec::new();
        };
        let sort = naming::sort_in(argument);
        let holders = things.filter(|thing| thing.noun == sort);
        let ids = holders.filter_map(|thing| Some(&thing.id.as_ref()?.1));
        let ids: Vec<_> = ids.unique().take(MAX_HOLDERS + 1).collect();
        let for_one = |id: &&String| {
            let field = &tool.spec.parameters["properties"][argument];
            let mut arguments = arguments.clone();
            arguments[argument] = coerce::conform(id.as_str().into(), field).0?;
            Some(Self {
                request: Request::Listing(tool.clone(), arguments),
                holder: Some(Holder {
                    argument: argument.clone(),
                    id: Some((*id).clone()),
                }),
                ..self.clone()
            })
        };
        let are_few = ids.len() <= MAX_HOLDERS;
        ids.iter().filter(|_| are_few).filter_map(for_one).collect()
    }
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
        holder: None,
    });
    let tools = listing.tools.iter().filter(|tool| {
        server.settings.lookups
            && naming::sounds_like_listing(&tool.name)
            && super::seems_to_read(tool, listing)
    });
    let tools: Vec<_> = tools.collect();
    let sorts: Vec<_> = tools.iter().map(|tool| naming::noun(&tool.name)).collect();
    let listings = tools.into_iter().filter_map(|tool| {
        let (arguments, others) = arguments(&tool.spec.parameters, now)?;
        let holds_them = |argument: &str| {
            let sort = naming::sort_in(argument);
            sorts.contains(&sort) && sort != naming::noun(&tool.name)
        };
        let holder = match others[..] {
            [] => None,
            [argument] if holds_them(argument) => Some(Holder {
                argument: argument.to_owned(),
                id: None,
            }),
            _ => return None,
        };
        Some(Lookup {
            name: tool.spec.name.clone(),
            read_only: tool.read_only,
            request: Request::Listing(Box::new(tool.clone()), arguments),
            holder,
        })
    });
    let listings = listings.sorted_by_key(|lookup| lookup.holder.is_some());
    prompt.chain(listings.take(MAX_LISTINGS)).collect()
}

/// The arguments for a range of days, and the names of the other required ones.
fn arguments<'a>(schema: &'a Value, now: &ZonedDateTime) -> Option<(Value, Vec<&'a str>)> {
    let today = now.start_of_day().ok()?;
    let mut arguments = Map::new();
    let mut others = Vec::new();
    for name in json::items(&schema["required"])
        .iter()
        .filter_map(Value::as_str)
    {
        let Some(field) = TimeField::of(name, &schema["properties"][name]) else {
            others.push(name);
            continue;
        };
        let days_ahead = if field.is_end { DAYS_AHEAD } else { 0 };
        let day = today.checked_add(Span::new().days(days_ahead)).ok()?;
        arguments.insert(name.to_owned(), field.spell(&day).into());
    }
    // Without it, such a tool leaves out what is stopped or finished.
    if schema["properties"]["all"]["type"] == "boolean" {
        arguments.insert("all".to_owned(), true.into());
    }
    Some((arguments.into(), others))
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
