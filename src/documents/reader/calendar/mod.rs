//! An iCalendar file as a list of what is on and when, in the home's zone.

mod lines;
mod repeats;
mod zones;

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use jiff::{
    SignedDuration, Span, Timestamp, ToSpan,
    civil::{Date, DateTime},
};

pub use self::zones::Zones;
use self::{lines::Component, repeats::Rule, zones::Moment};
use super::{Document, markdown::Markdown};
use crate::util::time;

/// How many times of one repeating event are listed before today, and at least from today on.
const MAX_PAST_TIMES: usize = 20;
const MIN_COMING_TIMES: usize = 2;
/// A rare event's next time may lie this far ahead.
const YEARS_SEARCHED: i16 = 5;

/// One line of the list. Times are on the home's clocks.
struct Entry {
    start: DateTime,
    end: DateTime,
    text: String,
}

/// Lists the events of one file.
struct Lister<'a> {
    zones: &'a Zones,
    today: Date,
    /// The times of repeating events that have entries of their own, by the events' ids.
    moved: HashMap<String, Vec<Moment<'a>>>,
}

pub fn read(text: &str, mut zones: Zones) -> Document {
    let (components, is_complete) = lines::parse(text);
    for zone in components.iter().filter(|it| it.kind == "VTIMEZONE") {
        zones.learn(zone);
    }
    let is_listed = |it: &&Component| ["VEVENT", "VTODO", "VJOURNAL"].contains(&it.kind.as_str());
    let events = latest_revisions(components.iter().filter(is_listed).collect());
    let moved = events
        .iter()
        .filter_map(|it| Some((it.text("UID"), moment(it, "RECURRENCE-ID")?)));
    let today = zones.home.to_datetime(Timestamp::now()).date();
    let lister = Lister {
        zones: &zones,
        today,
        moved: moved.into_group_map(),
    };
    let mut entries = Vec::new();
    let mut undated = Vec::new();
    for event in &events {
        match lister.entries(event) {
            Some(found) => entries.extend(found),
            None => undated.push(format!("{}{}", title(event), details(event))),
        }
    }
    entries.sort_by_key(|entry| entry.start);
    let is_coming = |it: &Entry| it.start.date() >= today || it.end > today.into();
    let (coming, earlier): (Vec<_>, Vec<_>) = entries.into_iter().partition(is_coming);

    // A model may be shown only the start.
    let mut out = Markdown::default();
    let texts = |entries: Vec<Entry>| entries.into_iter().map(|it| it.text);
    let zone = time::zone_name(&zones.home);
    write_list(&mut out, &format!("Calendar, in {zone}"), texts(coming));
    write_list(&mut out, "Without a date", undated.into_iter());
    write_list(
        &mut out,
        &format!("Earlier, in {zone}"),
        texts(earlier).rev(),
    );

    let mut document = Document::of_text(out.finish());
    document.from_markup = true;
    if events.iter().any(|event| event.get("RRULE").is_some()) {
        document.caveats.push(format!(
            "Of a repeating event, only the last {MAX_PAST_TIMES} times before {today} and a year \
             of later ones are listed."
        ));
    }
    if !is_complete {
        document.is_partial = true;
        document
            .caveats
            .push("The file is cut off, so events may be missing.".to_owned());
    }
    document
}

/// An export may have an event both as it was and as it is.
fn latest_revisions(mut events: Vec<&Component>) -> Vec<&Component> {
    let identity = |event: &Component| (event.text("UID"), event.text("RECURRENCE-ID"));
    let revision = |event: &Component| event.text("SEQUENCE").parse().unwrap_or(0_u64);
    let revisions = events
        .iter()
        .map(|event| (identity(event), revision(event)));
    let latest = revisions.into_grouping_map().max();
    events.retain(|it| it.get("UID").is_none() || revision(it) == latest[&identity(it)]);
    events
}

fn write_list(out: &mut Markdown, heading: &str, lines: impl Iterator<Item = String>) {
    for (position, line) in lines.enumerate() {
        if position == 0 {
            out.heading(1, |out| out.words(heading));
        }
        out.list_item("-", |out| out.words(&line));
    }
}

impl Lister<'_> {
    /// None if it has no date.
    fn entries(&self, event: &Component) -> Option<Vec<Entry>> {
        let mut given = ["DUE", "DTSTART", "RECURRENCE-ID"].into_iter();
        let first = given.find_map(|name| moment(event, name))?;
        // One time that was moved may still carry the rule of all.
        let rules = event.all("RRULE").chain(event.all("EXRULE"));
        let rules = rules.filter(|_| event.get("RECURRENCE-ID").is_none());
        let written_rule = rules.map(|rule| &rule.value).unique().join(" & ");
        let rule = Rule::parse(&written_rule);

        let mut title = title(event);
        if let (Some(zone), None) = (first.zone, self.zones.at_home(first)) {
            title = format!("(in the zone {zone}, which is not known) {title}");
        }
        if rule.is_none() && !written_rule.is_empty() {
            title = format!("{title} (later times are not listed; it repeats by {written_rule})");
        }
        if event
            .get("RECURRENCE-ID")
            .is_some_and(|it| it.parameter("RANGE").is_some())
        {
            title += " (the later times change likewise, which this list does not show)";
        }
        let starts = self.starts(event, first, rule.as_ref());
        let past = starts.partition_point(|start| start.date() < self.today);
        // A long description is given once, at the next time.
        let described = past.min(starts.len().saturating_sub(1));
        let length = self.length(event, first);
        let entry = |(position, start): (usize, &DateTime)| {
            let end = start.saturating_add(length);
            let details = if position == described {
                details(event)
            } else {
                String::new()
            };
            Entry {
                start: *start,
                end,
                text: format!("{} {title}{details}", span(*start, end, first.is_whole_day)),
            }
        };
        let listed = starts
            .iter()
            .enumerate()
            .skip(past.saturating_sub(MAX_PAST_TIMES));
        Some(listed.map(entry).collect())
    }

    /// In order, until a year after today or after the first.
    fn starts(&self, event: &Component, first: Moment, rule: Option<&Rule>) -> Vec<DateTime> {
        let from = self.today.max(first.wall.date());
        let mut starts = vec![self.at_home(first)];
        if let Some(rule) = rule {
            let until = rule
                .until
                .as_deref()
                .and_then(|it| Moment::parse(it, first.zone));
            let is_in_time = |time: &Moment| match until {
                Some(until) if until.is_whole_day => time.wall.date() <= until.wall.date(),
                Some(until) => self.at_home(*time) <= self.at_home(until),
                None => true,
            };
            let on = |day: Date| Moment {
                wall: day.to_datetime(first.wall.time()),
                ..first
            };
            let days = rule.days(
                first.wall.date(),
                from.saturating_add(YEARS_SEARCHED.years()),
            );
            starts.extend(
                days.map(on)
                    .take_while(is_in_time)
                    .map(|it| self.at_home(it)),
            );
        }
        starts.extend(
            event
                .all("RDATE")
                .flat_map(Moment::all_of)
                .map(|it| self.at_home(it)),
        );

        let mut left_out = event.all("EXDATE").flat_map(Moment::all_of).collect_vec();
        if event.get("RECURRENCE-ID").is_none() {
            left_out.extend(self.moved.get(&event.text("UID")).into_iter().flatten());
        }
        // A day, or a time without a zone, is meant as the event's own.
        let as_start = |time: Moment| {
            let is_day = time.is_whole_day || first.is_whole_day;
            let wall = if is_day {
                time.wall.date().to_datetime(first.wall.time())
            } else {
                time.wall
            };
            let zone = if is_day {
                first.zone
            } else {
                time.zone.or(first.zone)
            };
            self.at_home(Moment { wall, zone, ..time })
        };
        let left_out: HashSet<_> = left_out.into_iter().map(as_start).collect();
        starts.retain(|start| !left_out.contains(start));
        starts.sort();
        starts.dedup();
        if rule.is_some() {
            let before = |day: Date| starts.partition_point(|start| start.date() < day);
            let count = before(from.saturating_add(1.year())).max(before(from) + MIN_COMING_TIMES);
            starts.truncate(count);
        }
        starts
    }

    fn length(&self, event: &Component, first: Moment) -> SignedDuration {
        let start = self.at_home(first);
        let after_duration = || {
            let duration: Span = event.text("DURATION").parse().ok()?;
            start.checked_add(duration).ok()
        };
        let end = moment(event, "DTEND").map(|end| self.at_home(end));
        end.or_else(after_duration)
            .map_or(SignedDuration::ZERO, |end| end.duration_since(start))
    }

    fn at_home(&self, moment: Moment) -> DateTime {
        self.zones.at_home(moment).unwrap_or(moment.wall)
    }
}

fn moment<'a>(event: &'a Component, name: &'static str) -> Option<Moment<'a>> {
    Moment::all_of(event.get(name)?).next()
}

fn span(start: DateTime, end: DateTime, is_whole_day: bool) -> String {
    let day = |time: DateTime| time.strftime("%a %Y-%m-%d").to_string();
    let clock = |time: DateTime| time.strftime("%H:%M").to_string();
    // An event of whole days ends at the start of the next one.
    let last_day = end.saturating_sub(1.day());
    match (is_whole_day, start.date() == end.date()) {
        (true, _) if last_day <= start => format!("{}, all day:", day(start)),
        (true, _) => format!("{} to {}:", day(start), day(last_day)),
        _ if end <= start => format!("{} {}:", day(start), clock(start)),
        (_, true) => format!("{} {} to {}:", day(start), clock(start), clock(end)),
        _ => format!(
            "{} {} to {} {}:",
            day(start),
            clock(start),
            day(end),
            clock(end)
        ),
    }
}

fn title(event: &Component) -> String {
    let kind = if event.kind == "VTODO" { "To do: " } else { "" };
    let status = match event.text("STATUS").to_uppercase().as_str() {
        "CANCELLED" => "CANCELLED: ",
        "COMPLETED" => "DONE: ",
        "TENTATIVE" => "Tentative: ",
        _ => kind,
    };
    match event.text("LOCATION") {
        place if place.is_empty() => format!("{status}{}", event.text("SUMMARY")),
        place => format!("{status}{}, at {place}", event.text("SUMMARY")),
    }
}

/// What follows the title.
fn details(event: &Component) -> String {
    let people = event.all("ORGANIZER").chain(event.all("ATTENDEE"));
    let names = people.map(|it| {
        it.parameter("CN")
            .unwrap_or(it.value.trim_start_matches("mailto:"))
    });
    let names = names.unique().join(", ");
    let parts = [
        (". With ", names),
        (". ", event.text("DESCRIPTION")),
        (" ", event.text("URL")),
    ];
    let given = parts.into_iter().filter(|(_, words)| !words.is_empty());
    given
        .map(|(before, words)| before.to_owned() + &words)
        .join("")
}
