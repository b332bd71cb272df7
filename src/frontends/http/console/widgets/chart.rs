//! Stacked columns, one for each day.

use jiff::civil::Date;
use maud::{Markup, html};

use super::figures::{self, Percent};

const GRID_LINES: u64 = 4;
const DAY_LABELS: usize = 4;

/// What a chart's numbers are.
#[derive(Clone, Copy)]
pub enum Unit {
    Count,
    Millis,
}

impl Unit {
    pub fn show(self, value: u64) -> String {
        match self {
            Self::Count => figures::count(value),
            Self::Millis => figures::millis(value),
        }
    }

    fn show_on_axis(self, value: u64) -> String {
        match self {
            Self::Count => figures::short_count(value),
            Self::Millis => figures::axis_millis(value),
        }
    }

    fn round_up(self, value: u64) -> u64 {
        match self {
            Self::Count => figures::round_count(value),
            Self::Millis => figures::round_millis(value),
        }
    }
}

/// One day, with a value for each series.
pub struct Column {
    pub day: Date,
    pub values: Vec<u64>,
}

impl Column {
    fn sum(&self) -> u64 {
        self.values.iter().sum()
    }
}

/// The class that colours a series.
pub fn series_class(index: usize) -> String {
    format!("series-{index}")
}

pub fn columns(title: &str, unit: Unit, series: &[&str], columns: &[Column]) -> Markup {
    let total = columns.iter().map(Column::sum).sum();
    let highest = columns.iter().map(Column::sum).max().unwrap_or(0);
    let step = unit.round_up(highest.div_ceil(GRID_LINES));
    let steps = highest.div_ceil(step).max(1);
    let top = steps * step;
    let days = columns.len() as u64;
    let about = format!("{title} by day, at most {}", unit.show(highest));
    html! {
        figure.card.chart {
            figcaption { span { (title) } b { (unit.show(total)) } }
            svg role="img" aria-label=(about) {
                @for value in (0..=steps).map(|count| count * step) {
                    @let y = Percent::of(top - value, top);
                    line x2="100%" y1=(y) y2=(y) {}
                    text.value x="-8" y=(y) { (unit.show_on_axis(value)) }
                }
                @for (place, column) in (0..).zip(columns) {
                    (stack(column, place, days, top, &tooltip(column, unit, series)))
                }
                @for (place, column) in labelled(columns) {
                    text.day x=(Percent::of(2 * place + 1, 2 * days)) y="100%" dy="18" {
                        (column.day.strftime("%b %-d"))
                    }
                }
            }
        }
    }
}

/// A few days at even distances, the last among them.
fn labelled(columns: &[Column]) -> Vec<(u64, &Column)> {
    let mut placed: Vec<(u64, &Column)> = (0..).zip(columns).collect();
    placed.reverse();
    let distance = columns.len().div_ceil(DAY_LABELS).max(1);
    placed.into_iter().step_by(distance).collect()
}

/// A column takes seven tenths of its day's width.
fn stack(column: &Column, place: u64, days: u64, top: u64, tooltip: &str) -> Markup {
    let mut pieces = Vec::new();
    let mut reached = 0;
    for (index, value) in column.values.iter().enumerate() {
        reached += value;
        if *value > 0 {
            pieces.push((index, top - reached, *value));
        }
    }
    html! {
        g {
            title { (tooltip) }
            rect.slot x=(Percent::of(place, days)) width=(Percent::of(1, days)) height="100%" {}
            @for (index, above, value) in pieces {
                rect.(series_class(index))
                    x=(Percent::of(20 * place + 3, 20 * days)) width=(Percent::of(7, 10 * days))
                    y=(Percent::of(above, top)) height=(Percent::of(value, top)) {}
            }
        }
    }
}

fn tooltip(column: &Column, unit: Unit, series: &[&str]) -> String {
    let day = column.day.strftime("%a %b %-d");
    let mut lines = vec![format!("{day}: {}", unit.show(column.sum()))];
    for (name, value) in series.iter().zip(&column.values) {
        if *value > 0 {
            lines.push(format!("{name}: {}", unit.show(*value)));
        }
    }
    lines.join("\n")
}
