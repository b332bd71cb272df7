//! Usage: charts by day, split by agent or by person, and the sums behind them.

use maud::{Markup, html};

use crate::{
    engine::insight::{Paged, Split, Tally, UsageReport},
    frontends::http::console::widgets::{
        Clock,
        chart::{self, Column, Unit},
        choice, empty,
        figures::{self, Percent},
        frame::{self, Pace},
        meter, pager,
    },
};

/// In days.
pub const PERIODS: [u8; 3] = [7, 30, 90];
pub const DEFAULT_PERIOD: u8 = 30;
/// Only so many colours can be told apart. The other names share one more.
const MAX_SERIES: usize = 5;
const NAMES_A_PAGE: usize = 20;

/// What one chart shows.
type Measure = (&'static str, Unit, fn(&Tally) -> u64);

const MEASURES: [Measure; 4] = [
    ("Turns", Unit::Count, |tally| tally.turns),
    ("Model time", Unit::Millis, |tally| tally.model_ms),
    ("Failures", Unit::Count, |tally| tally.failures),
    ("Slips", Unit::Count, |tally| tally.slips),
];

pub fn usage(report: &UsageReport, split: Split, page: usize, clock: &Clock) -> Markup {
    let days = report.days.len();
    let series = series(report);
    let content = html! {
        header.heading {
            h1 { "Usage" }
            p.quiet { "From " (clock.exact(report.since)) " until now, in " (clock.zone_name()) "." }
        }
        div.controls {
            nav.choices aria-label="Split" {
                (choice("By agent", &address(days, Split::Agent), split == Split::Agent))
                (choice("By person", &address(days, Split::Person), split == Split::Person))
            }
            nav.choices aria-label="Period" {
                @for period in PERIODS.map(usize::from) {
                    (choice(&format!("{period} days"), &address(period, split), period == days))
                }
            }
        }
        @if report.totals.is_empty() {
            (empty("Nothing has run in these days", "The charts begin with the first request."))
        } @else {
            ul.legend {
                @for (index, name) in series.iter().enumerate() {
                    li { span.swatch.(chart::series_class(index)) {} bdi { (name) } }
                }
            }
            div.grid {
                @for (title, unit, value) in MEASURES {
                    (chart::columns(title, unit, &series, &columns(report, value)))
                }
            }
            (by_name(report, split, page))
            (by_day(report))
        }
    };
    frame::page("Usage", frame::USAGE, Pace::Slow, &content)
}

fn word(split: Split) -> &'static str {
    match split {
        Split::Agent => "agent",
        Split::Person => "person",
    }
}

fn address(days: usize, split: Split) -> String {
    format!("/usage?days={days}&by={}", word(split))
}

fn series(report: &UsageReport) -> Vec<&str> {
    let first = report.totals.iter().take(MAX_SERIES);
    let mut names: Vec<&str> = first.map(|(key, _)| report.names[key].as_str()).collect();
    if report.totals.len() > MAX_SERIES {
        names.push("others");
    }
    names
}

fn columns(report: &UsageReport, value: fn(&Tally) -> u64) -> Vec<Column> {
    let mut columns = Vec::new();
    for (day, tallies) in &report.days {
        let named = report.totals.iter().take(MAX_SERIES);
        let mut values: Vec<u64> = named
            .map(|(key, _)| tallies.get(key).map_or(0, value))
            .collect();
        let all: u64 = tallies.values().map(value).sum();
        values.push(all - values.iter().sum::<u64>());
        columns.push(Column { day: *day, values });
    }
    columns
}

fn by_name(report: &UsageReport, split: Split, page: usize) -> Markup {
    let paged = Paged::of(
        report.totals.iter().enumerate().collect(),
        page,
        NAMES_A_PAGE,
    );
    let most = report.totals.first().map_or(0, |(_, tally)| tally.model_ms);
    html! {
        div.card.table tabindex="0" role="region" aria-label="Sums" {
            table {
                (titles(word(split)))
                tbody {
                    @for (index, (key, tally)) in &paged.items {
                        @let class = chart::series_class(MAX_SERIES.min(*index));
                        tr {
                            th scope="row" {
                                bdi { (report.names[key]) }
                                (meter(&[(class.as_str(), Percent::of(tally.model_ms, most))]))
                            }
                            (cells(tally))
                        }
                    }
                }
            }
        }
        (pager(&paged, &format!("{}&page=", address(report.days.len(), split))))
    }
}

/// The charts' numbers, for those who cannot point at a column.
fn by_day(report: &UsageReport) -> Markup {
    html! {
        details.more {
            summary { "Each day's numbers" }
            div.card.table tabindex="0" role="region" aria-label="Days" {
                table {
                    (titles("day"))
                    tbody {
                        @for (day, tallies) in report.days.iter().rev() {
                            tr {
                                th scope="row" { (day.strftime("%a %b %-d")) }
                                (cells(&tallies.values().copied().sum()))
                            }
                        }
                    }
                }
            }
        }
    }
}

fn titles(first: &str) -> Markup {
    let others = ["model time", "turns", "runs", "tokens", "failures", "slips"];
    html! {
        thead { tr { th { (first) } @for title in others { th { (title) } } } }
    }
}

fn cells(tally: &Tally) -> Markup {
    html! {
        td { (figures::millis(tally.model_ms)) }
        td { (figures::count(tally.turns)) }
        td { (figures::count(tally.runs)) }
        td { (figures::short_count(tally.tokens)) }
        td { (figures::count(tally.failures)) }
        td { (figures::count(tally.slips)) }
    }
}
