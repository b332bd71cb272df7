//! Times as people read them, in the bot's time zone.

use jiff::{Timestamp, tz::TimeZone};
use maud::{Markup, html};

use crate::util::time;

const MINUTES_A_DAY: u64 = 24 * 60;

/// The moment at which a page is rendered.
pub struct Clock {
    pub now: Timestamp,
    zone: TimeZone,
}

impl Clock {
    pub fn now(zone: TimeZone) -> Self {
        Self {
            now: Timestamp::now(),
            zone,
        }
    }

    pub fn zone_name(&self) -> &str {
        time::zone_name(&self.zone)
    }

    /// Sat 2027-03-27 18:20.
    pub fn exact(&self, at: Timestamp) -> Markup {
        html! { time datetime=(at) { (time::local(at, &self.zone)) } }
    }

    /// "5 min ago" or "in 2 days", with the exact time as its title.
    pub fn relative(&self, at: Timestamp) -> Markup {
        let is_past = at <= self.now;
        let minutes = self.now.duration_since(at).as_mins().unsigned_abs();
        let distance = match minutes {
            0..60 => format!("{minutes} min"),
            60..2880 => with_rest(minutes / 60, "h", minutes % 60, "min"),
            _ => with_rest(minutes / MINUTES_A_DAY, "days", minutes / 60 % 24, "h"),
        };
        let words = match (minutes, is_past) {
            (0, true) => "just now".to_owned(),
            (0, false) => "in a moment".to_owned(),
            (_, true) => format!("{distance} ago"),
            (_, false) => format!("in {distance}"),
        };
        html! { time datetime=(at) title=(time::local(at, &self.zone)) { (words) } }
    }
}

fn with_rest(count: u64, unit: &str, rest: u64, smaller_unit: &str) -> String {
    match rest {
        0 => format!("{count} {unit}"),
        _ => format!("{count} {unit} {rest} {smaller_unit}"),
    }
}
