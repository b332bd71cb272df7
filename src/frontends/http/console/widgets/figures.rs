//! Numbers as the pages show them.

use std::{fmt, time::Duration};

use crate::util::{text, time};

const WHOLE: u64 = 10_000;

/// A length in a drawing, from 0 to 100%, in hundredths of a percent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Percent(u64);

impl Percent {
    pub fn of(part: u64, whole: u64) -> Self {
        Self((part.saturating_mul(WHOLE) / whole.max(1)).min(WHOLE))
    }
}

impl fmt::Display for Percent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{:02}%", self.0 / 100, self.0 % 100)
    }
}

/// 37%.
pub fn share(part: u64, whole: u64) -> String {
    format!("{}%", Percent::of(part, whole).0 / 100)
}

/// 0s, 40ms, 1.2s, 3m 5s.
pub fn millis(milliseconds: u64) -> String {
    match milliseconds {
        0 => "0s".to_owned(),
        1..100 => format!("{milliseconds}ms"),
        _ => time::short(Duration::from_millis(milliseconds)),
    }
}

/// 12,345.
pub fn count(count: u64) -> String {
    match count {
        0..1000 => count.to_string(),
        _ => format!("{},{:03}", self::count(count / 1000), count % 1000),
    }
}

/// 950, 34k, 1.2M.
pub fn short_count(count: u64) -> String {
    match count / 100_000 {
        0..10 => text::short_count(count),
        tenths => format!("{}.{}M", tenths / 10, tenths % 10),
    }
}

/// 4.7 GB.
pub fn gigabytes(bytes: u64) -> String {
    let tenths = bytes.div_ceil(100_000_000);
    format!("{}.{} GB", tenths / 10, tenths % 10)
}

/// The least of 1, 2, 5, 10, 20… that is at least this.
pub fn round_count(least: u64) -> u64 {
    let unit = 10_u64.pow(least.max(1).ilog10());
    let mut steps = [1, 2, 5].into_iter().map(|step| step * unit);
    steps.find(|step| *step >= least).unwrap_or(10 * unit)
}

/// Like [`round_count`], in the steps of a clock.
pub fn round_millis(least: u64) -> u64 {
    const SECONDS: [u64; 11] = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800];
    const HOUR: u64 = 3_600_000;
    if least < 1000 {
        return round_count(least);
    }
    let mut steps = SECONDS.into_iter().map(|seconds| seconds * 1000);
    match steps.find(|step| *step >= least) {
        Some(step) => step,
        None => round_count(least.div_ceil(HOUR)) * HOUR,
    }
}

/// A round time without its zeros: 5s, 2m, 1h.
pub fn axis_millis(milliseconds: u64) -> String {
    match milliseconds {
        0 => "0".to_owned(),
        _ if milliseconds.is_multiple_of(3_600_000) => format!("{}h", milliseconds / 3_600_000),
        1..60_000 if milliseconds.is_multiple_of(1000) => format!("{}s", milliseconds / 1000),
        1..1000 => format!("{milliseconds}ms"),
        _ => millis(milliseconds),
    }
}
