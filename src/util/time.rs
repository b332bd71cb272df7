//! Durations and cron lines as people write them, and times as people read them.

use std::time::Duration;

use croner::parser::{CronParser, FixedTimeRule, Seconds, Year};
use jiff::{SignedDuration, Span, SpanRelativeTo, Timestamp, ZonedDateTime, tz::TimeZone};

use super::text;

const CENTURY: Duration = Duration::from_hours(100 * 365 * 24);

/// `90s`, `20 minutes`, `1h30m`, `7d`; a bare number is seconds.
pub fn duration(text: &str) -> Result<Duration, String> {
    let text = text.trim().to_lowercase();
    let parsed = match text.parse::<f64>() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => text.parse::<Span>().ok().and_then(|span| {
            let days = i64::from(span.get_years()) * 365 + i64::from(span.get_months()) * 30;
            let rest = span
                .years(0)
                .months(0)
                .to_duration(SpanRelativeTo::days_are_24_hours())
                .ok()?;
            (rest + SignedDuration::from_hours(days * 24))
                .try_into()
                .ok()
        }),
    };
    let parsed = parsed.filter(|length| *length <= CENTURY);
    parsed.ok_or_else(|| {
        format!(
            "`{text}` is not a duration. Write a number and a unit, such as 90s, 10m, 6h or 7d."
        )
    })
}

/// 0.4s, 12s, 3m 5s, 2h 10m.
pub fn short(length: Duration) -> String {
    match length.as_secs() {
        ..10 => format!("{:.1}s", length.as_secs_f64()),
        s @ 10..60 => format!("{s}s"),
        s @ 60..3600 if s % 60 == 0 => format!("{}m", s / 60),
        s @ 60..3600 => format!("{}m {}s", s / 60, s % 60),
        s => format!("{}h {}m", s / 3600, s % 3600 / 60),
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

pub fn local(time: Timestamp, zone: &TimeZone) -> String {
    time.to_zoned_datetime(zone.clone())
        .strftime("%a %Y-%m-%d %H:%M")
        .to_string()
}

pub fn zone(name: &str) -> Result<TimeZone, String> {
    TimeZone::get(name.trim()).map_err(|_| {
        let city = |zone: &str| text::folded(zone.rsplit('/').next().unwrap_or(zone));
        match jiff::tz::db()
            .available()
            .find(|zone| city(zone.as_str()) == city(name))
        {
            Some(zone) => format!("`{name}` is not a time zone. Did you mean `{zone}`?"),
            None => {
                format!("`{name}` is not a time zone. Write a name such as Europe/Oslo or UTC.")
            }
        }
    })
}

pub fn zone_name(zone: &TimeZone) -> &str {
    zone.iana_name().unwrap_or("local time")
}

/// The first time after `after` that a five-field cron line names.
pub fn next_cron(line: &str, after: &ZonedDateTime) -> Result<Timestamp, String> {
    // With this rule a job at a fixed hour runs once on the days that the clocks change.
    let parser = CronParser::builder().fixed_time_rule(FixedTimeRule::NoWildcard);
    let parser = parser
        .seconds(Seconds::Disallowed)
        .year(Year::Disallowed)
        .build();
    let next = parser
        .parse(line)
        .and_then(|cron| cron.find_next_occurrence(after, false));
    let next = next.map_err(|error| {
        format!(
            "`{line}` is not a cron line ({error}). Write minute, hour, day, month and weekday, such as \"30 7 * \
            * 1-5\"."
        )
    })?;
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
