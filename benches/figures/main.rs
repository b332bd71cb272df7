//! Measures the release binary against the loopback fakes, and prints each figure beside its
//! target.
//!
//! `cargo bench --bench figures` runs them all; add `-- NAME…` for those that start so.
//! Memory and CPU figures need Linux.

#[path = "../../tests/it/support/mod.rs"]
mod support;

mod console;
mod documents;
mod endurance;
mod everyday;
mod http;
mod jobs;
mod reading;
mod replies;
mod report;
mod retrieval;
mod scale;
mod servers;
mod size;
mod speed;
mod tables;

use std::process::ExitCode;

use report::Report;

type Benchmark = fn(&mut Report);

const BENCHMARKS: &[(&str, Benchmark)] = &[
    ("latency", speed::latency),
    ("size", size::footprint),
    ("prompt", size::prompt),
    ("skills", scale::agents_and_skills),
    ("collections", scale::collections),
    ("database", scale::large_database),
    ("recall", speed::recall),
    ("documents", documents::ten_thousand_files),
    ("files", documents::many_short_files),
    ("retrieval", retrieval::figures),
    ("servers", servers::many_tools_and_things),
    ("repeat", servers::repeated_command),
    ("results", servers::long_results),
    ("jobs", jobs::due_at_once),
    ("tree", jobs::tree_of_runs),
    ("api", http::latency),
    ("clients", http::crowd),
    ("replies", replies::odd_and_large),
    ("reading", reading::files),
    ("tables", tables::sums),
    ("everyday-real-life", everyday::real_life),
    ("everyday-simple", everyday::simple),
    ("soak", endurance::soak),
    ("history", speed::history),
    ("console", console::pages),
    ("crash-native", endurance::crash_native),
    ("crash-guided", endurance::crash_guided),
    ("crash-questions", endurance::crash_questions),
];

fn main() -> ExitCode {
    support::mcp::serve_if_asked();
    // `cargo test --all-targets` runs this too, but without the flag and against a debug binary.
    if !std::env::args().any(|arg| arg == "--bench") {
        return ExitCode::SUCCESS;
    }
    let wanted: Vec<_> = std::env::args()
        .skip(1)
        .filter(|arg| !arg.starts_with('-'))
        .collect();
    let names: Vec<_> = BENCHMARKS.iter().map(|(name, _)| *name).collect();
    let is_known = |wanted: &str| names.iter().any(|name| name.starts_with(wanted));
    if let Some(unknown) = wanted.iter().find(|wanted| !is_known(wanted)) {
        eprintln!(
            "There is no benchmark {unknown:?}. Choose from: {}.",
            names.join(", ")
        );
        return ExitCode::from(2);
    }

    let mut report = Report::default();
    for (name, benchmark) in BENCHMARKS {
        if wanted.is_empty() || wanted.iter().any(|wanted| name.starts_with(wanted)) {
            println!("{name}");
            benchmark(&mut report);
        }
    }
    if report.missed {
        ExitCode::FAILURE
    } else {
        ExitCode::SUCCESS
    }
}
