//! What the times in a calendar are on the home's clocks.

use std::collections::HashMap;

use jiff::{
    civil::{Date, DateTime, Time},
    tz::{self, Offset, TimeZone},
};

use super::{
    lines::{Component, Property},
    repeats::Rule,
};

const LAST_CLOCK_CHANGE: Date = Date::constant(2100, 1, 1);

/// The zones that a calendar can name.
pub struct Zones {
    pub home: TimeZone,
    /// By their names, in lower case.
    known: HashMap<String, TimeZone>,
    /// Those that the file describes: when their clocks change, and to what.
    described: HashMap<String, Vec<(DateTime, Offset)>>,
}

/// A time as the file gives it.
#[derive(Clone, Copy)]
pub struct Moment<'a> {
    pub wall: DateTime,
    /// None is the home's.
    pub zone: Option<&'a str>,
    pub is_whole_day: bool,
}

impl<'a> Moment<'a> {
    pub fn parse(text: &str, zone: Option<&'a str>) -> Option<Self> {
        let text = text.trim();
        let (day, time) = text.split_once('T').unwrap_or((text, ""));
        let is_whole_day = time.is_empty();
        let day: Date = day.trim_end_matches('Z').parse().ok()?;
        let clock = time.trim_end_matches('Z').replace(':', "");
        let clock = if is_whole_day {
            Time::midnight()
        } else {
            Time::strptime("%H%M%S", format!("{clock:0<6}")).ok()?
        };
        let zone = if time.ends_with('Z') {
            Some("UTC")
        } else {
            zone
        };
        Some(Self {
            wall: day.to_datetime(clock),
            zone: zone.filter(|_| !is_whole_day),
            is_whole_day,
        })
    }

    /// Each in a list. Of a period, its start.
    pub fn all_of(property: &'a Property) -> impl Iterator<Item = Self> {
        let starts = property
            .value
            .split(',')
            .filter_map(|it| it.split('/').next());
        starts.filter_map(|text| Self::parse(text, property.parameter("TZID")))
    }
}

impl Zones {
    /// It reads the system's files, so it must come before the child is confined.
    pub fn load(home: Option<&str>) -> Self {
        let names = tz::db().available();
        let zones = names.filter_map(|name| {
            Some((
                name.as_str().to_lowercase(),
                TimeZone::get(name.as_str()).ok()?,
            ))
        });
        let mut known: HashMap<_, _> = zones.collect();
        known.insert("utc".to_owned(), TimeZone::UTC);
        let home = home.and_then(|name| known.get(&name.to_lowercase()));
        Self {
            home: home.cloned().unwrap_or_else(TimeZone::system),
            known,
            described: HashMap::new(),
        }
    }

    /// Takes in a VTIMEZONE. Outlook's names, such as "Romance Standard Time", are known only so.
    pub fn learn(&mut self, zone: &Component) {
        let name = zone.text("TZID");
        if self.known(&name).is_none() {
            let mut changes: Vec<_> = zone
                .children
                .iter()
                .filter_map(clock_changes)
                .flatten()
                .collect();
            changes.sort();
            self.described.insert(name, changes);
        }
    }

    /// None if its zone is not known.
    pub fn at_home(&self, moment: Moment) -> Option<DateTime> {
        let Some(name) = moment.zone else {
            return Some(moment.wall);
        };
        let instant = if let Some(zone) = self.known(name) {
            zone.to_timestamp(moment.wall)
        } else {
            let changes = self.described.get(name)?;
            let passed = changes.partition_point(|(at, _)| *at <= moment.wall);
            changes
                .get(passed.saturating_sub(1))?
                .1
                .to_timestamp(moment.wall)
        };
        Some(self.home.to_datetime(instant.ok()?))
    }

    /// Some programs put a path of their own before the name.
    fn known(&self, name: &str) -> Option<&TimeZone> {
        let name = name.to_lowercase();
        let ends = name.match_indices('/').map(|(at, _)| &name[at + 1..]);
        std::iter::once(&*name)
            .chain(ends)
            .find_map(|name| self.known.get(name))
    }
}

/// Of a zone's summer time or its standard time.
fn clock_changes(season: &Component) -> Option<Vec<(DateTime, Offset)>> {
    let offset = jiff::fmt::strtime::parse("%z", season.text("TZOFFSETTO"))
        .ok()?
        .offset()?;
    let first = Moment::all_of(season.get("DTSTART")?).next()?.wall;
    let listed = season
        .all("RDATE")
        .flat_map(Moment::all_of)
        .map(|it| it.wall);
    let mut times: Vec<_> = listed.chain([first]).collect();
    if let Some(rule) = Rule::parse(&season.text("RRULE")) {
        let until = rule.until.as_deref().and_then(|it| Moment::parse(it, None));
        let last = until.map_or(LAST_CLOCK_CHANGE, |it| {
            it.wall.date().min(LAST_CLOCK_CHANGE)
        });
        let days = rule.days(first.date(), last).take_while(|day| *day <= last);
        times.extend(days.map(|day| day.to_datetime(first.time())));
    }
    Some(times.into_iter().map(|time| (time, offset)).collect())
}
