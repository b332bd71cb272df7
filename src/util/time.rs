//! Durations and cron lines as people write them, and times as people read them.

use std::time::Duration;

use croner::parser::{CronParser, FixedTimeRule, Seconds, Year};
use jiff::{
    SignedDuration, Span, SpanRelativeTo, Timestamp, ZonedDateTime,
    civil::{Date, DateTime},
    tz::TimeZone,
};

use super::text;

const CENTURY: Duration = Duration::from_hours(100 * 365 * 24);

/// `90s`, `20 minutes`, `1h30m`, `7d`; a bare number is seconds.
pub fn duration(text: &str) -> Result<Duration, String> {
    let text = text.trim().to_lowercase();
    let length = match text.parse::<f64>() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => duration_with_units(&text),
    };
    match length {
        Some(length) if length <= CENTURY => Ok(length),
        _ => Err(format!(
            "`{text}` is not a duration. Write a number and a unit, such as 90s, 10m, 6h or 7d."
        )),
    }
}

/// Without a date to count from, a year is 365 days and a month 30.
fn duration_with_units(text: &str) -> Option<Duration> {
    let span: Span = text.parse().ok()?;
    let days = i64::from(span.get_years()) * 365 + i64::from(span.get_months()) * 30;
    let smaller_units = span.years(0).months(0);
    let rest = smaller_units
        .to_duration(SpanRelativeTo::days_are_24_hours())
        .ok()?;
    let total = SignedDuration::from_hours(days * 24) + rest;
    total.try_into().ok()
}

/// 0.4s, 12s, 3m 5s, 2h 10m.
pub fn short(length: Duration) -> String {
    let hours = length.as_secs() / 3600;
    let minutes = length.as_secs() / 60 % 60;
    let seconds = length.as_secs() % 60;
    match (hours, minutes, seconds) {
        (0, 0, ..10) => format!("{:.1}s", length.as_secs_f64()),
        (0, 0, _) => format!("{seconds}s"),
        (0, _, 0) => format!("{minutes}m"),
        (0, _, _) => format!("{minutes}m {seconds}s"),
        _ => format!("{hours}h {minutes}m"),
    }
}

pub fn millis(length: Duration) -> u64 {
    length.as_millis().try_into().unwrap_or(u64::MAX)
}

/// How long after `earlier` it is at `later`; zero if it is not.
pub fn between(earlier: Timestamp, later: Timestamp) -> Duration {
    later.duration_since(earlier).try_into().unwrap_or_default()
}

pub fn from_now(length: Duration) -> Timestamp {
    Timestamp::now()
        .checked_add(length)
        .unwrap_or(Timestamp::MAX)
}

pub fn ago(length: Duration) -> Timestamp {
    Timestamp::now()
        .checked_sub(length)
        .unwrap_or(Timestamp::MIN)
}

/// Sat 2027-03-27 18:20.
pub fn local(time: Timestamp, zone: &TimeZone) -> String {
    time.to_zoned_datetime(zone.clone())
        .strftime("%a %Y-%m-%d %H:%M")
        .to_string()
}

/// When a zone's clocks first show this. A time that they skip comes as much later as they jump.
pub fn on_wall_clock(wall: DateTime, zone: &TimeZone) -> Option<Timestamp> {
    zone.to_timestamp(wall).ok()
}

/// This date, and each one after it.
pub fn dates_from(first: Date) -> impl Iterator<Item = Date> {
    std::iter::successors(Some(first), |date| date.tomorrow().ok())
}

/// The time zone of this IANA name.
pub fn zone(name: &str) -> Result<TimeZone, String> {
    if let Ok(zone) = TimeZone::get(name.trim()) {
        return Ok(zone);
    }
    let advice = match zone_of_city(name) {
        Some(zone) => format!("Did you mean `{zone}`?"),
        None => "Write a name such as Europe/Oslo or UTC.".to_owned(),
    };
    Err(format!("`{name}` is not a time zone. {advice}"))
}

/// The IANA name that ends in this city.
pub fn zone_of_city(city: &str) -> Option<String> {
    let city = city_of(city);
    let mut zones = jiff::tz::db().available();
    let zone = zones.find(|zone| city_of(zone.as_str()) == city)?;
    Some(zone.to_string())
}

fn city_of(zone: &str) -> String {
    let last_part = zone.rsplit('/').next().unwrap_or(zone);
    text::folded(last_part)
}

/// [`local`], followed by the zone's name.
pub fn with_zone(moment: Timestamp, zone: &TimeZone) -> String {
    format!("{} ({})", local(moment, zone), zone_name(zone))
}

pub fn zone_name(zone: &TimeZone) -> &str {
    zone.iana_name().unwrap_or("local time")
}

/// The first time after `after` that a five-field cron line names.
pub fn next_cron(line: &str, after: &ZonedDateTime) -> Result<Timestamp, String> {
    let parser = CronParser::builder()
        // With this rule a job at a fixed hour runs once on the days that the clocks change.
        .fixed_time_rule(FixedTimeRule::NoWildcard)
        .seconds(Seconds::Disallowed)
        .year(Year::Disallowed)
        .build();
    let explain = |error| {
        format!(
            "`{line}` is not a cron line ({error}). Write minute, hour, day, month and weekday, \
             such as \"30 7 * * 1-5\"."
        )
    };
    let cron = parser.parse(line).map_err(explain)?;
    let next = cron.find_next_occurrence(after, false).map_err(explain)?;
    Timestamp::from_second(next.timestamp().as_second()).map_err(|error| error.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_are_read_as_people_write_them() {
        for (text, seconds) in [
            ("90", 90),
            ("20 Minutes", 1200),
            ("1h30m", 5400),
            ("1.5h", 5400),
            ("7d", 604_800),
            ("1y", 31_536_000),
        ] {
            assert_eq!(duration(text), Ok(Duration::from_secs(seconds)), "{text}");
        }
        for text in ["", "soon", "-5m", "1e30", "nan", "9999y"] {
            assert!(duration(text).is_err(), "{text}");
        }
    }

    #[test]
    fn a_city_leads_to_its_zone() {
        assert!(zone("new york").unwrap_err().contains("`America/New_York`"));
        assert!(zone("Atlantis").unwrap_err().contains("such as"));
    }
}
