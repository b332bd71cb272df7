//! Printing figures, and the little statistics that they need.

use std::fmt::Display;
use std::time::Duration;

#[derive(Default)]
pub struct Report {
    pub missed: bool,
}

impl Report {
    /// Prints a figure that must not exceed `target`.
    pub fn at_most<T: Display + PartialOrd + Copy>(
        &mut self,
        what: &str,
        figure: T,
        target: T,
        unit: &str,
    ) {
        let verdict = if figure <= target { "" } else { "  MISSED" };
        self.missed |= figure > target;
        println!("  {what:<52}{figure:>9.2} {unit:<5} target: at most {target}{verdict}");
    }
}

/// Prints a figure that has no target.
pub fn note(what: &str, figure: impl Display, unit: &str) {
    println!("{}", format!("  {what:<52}{figure:>9.2} {unit}").trim_end());
}

/// The time, in milliseconds, that `percent` of the samples stay within.
pub fn percentile(samples: &[Duration], percent: usize) -> f64 {
    let mut sorted = samples.to_vec();
    sorted.sort();
    sorted[(sorted.len() * percent).div_ceil(100) - 1].as_secs_f64() * 1000.0
}

pub fn mebibytes(kibibytes: u32) -> f64 {
    f64::from(kibibytes) / 1024.0
}
