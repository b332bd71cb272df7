//! A tree of runs against time, with what each request to a model spent its time on.

use std::ops::Range;

use jiff::Timestamp;
use maud::{Markup, html};

use super::{
    figures::{self, Percent},
    requests,
};
use crate::{
    domain::{
        ids::RunId,
        model_request::{Ending, ModelRequest},
        run::Usage,
    },
    engine::insight::TimedRun,
    util::{text, time},
};

const MAX_TICKS: u64 = 5;

/// A part of the time that a request to a model takes.
struct Phase {
    /// Its class, and its name for people.
    name: &'static str,
    about: &'static str,
    millis: u64,
}

fn phases(usage: Usage) -> [Phase; 4] {
    let all = [
        ("queue", "Waiting for the host", usage.queue_ms),
        ("load", "Loading the model", usage.load_ms),
        ("read", "Reading the prompt", usage.prefill_ms),
        ("write", "Writing the reply", usage.generation_ms),
    ];
    all.map(|(name, about, millis)| Phase {
        name,
        about,
        millis,
    })
}

/// The time from the first run's start to the last thing that happened.
struct Scale {
    start: Timestamp,
    now: Timestamp,
    millis: u64,
}

impl Scale {
    fn of(runs: &[TimedRun], now: Timestamp) -> Self {
        let starts = runs.iter().map(|timed| timed.run.started);
        let start = starts.min().unwrap_or(now);
        let run_ends = runs.iter().map(|timed| timed.run.ended.unwrap_or(now));
        // A summary is written after its run has ended.
        let requests = runs.iter().flat_map(|timed| &timed.requests);
        let request_ends = requests.map(|stored| stored.request.ended);
        let end = run_ends.chain(request_ends).max().unwrap_or(now);
        Self {
            start,
            now,
            millis: time::millis(time::between(start, end)).max(1),
        }
    }

    fn offset(&self, at: Timestamp) -> u64 {
        time::millis(time::between(self.start, at))
    }

    fn ticks(&self) -> impl Iterator<Item = u64> {
        let step = figures::round_millis(self.millis.div_ceil(MAX_TICKS));
        // A label at the very end would not fit.
        let last = self.millis * 9 / 10;
        (0..=last / step).map(move |count| count * step)
    }

    fn bar(&self, class: &str, span: Range<u64>, title: &str) -> Markup {
        let x = Percent::of(span.start, self.millis);
        let width = Percent::of(span.end.saturating_sub(span.start), self.millis);
        html! { rect.(class) x=(x) y="15%" width=(width) height="70%" { title { (title) } } }
    }
}

/// `address_of` says where a run's name leads.
pub fn tree(runs: &[TimedRun], now: Timestamp, address_of: impl Fn(RunId) -> String) -> Markup {
    let scale = Scale::of(runs, now);
    let rows = text::tree(runs, |timed| (timed.run.id, timed.run.parent));
    html! {
        div.timeline {
            @for (branch, timed) in rows {
                @let run = &timed.run;
                div.lane id={ "lane-" (run.id) } {
                    a.name href=(address_of(run.id)) {
                        span.branch aria-hidden="true" { (branch) }
                        (run.agent)
                    }
                    (lane(timed, &scale))
                    span.state { (state(timed)) }
                }
            }
            div.lane.axis aria-hidden="true" {
                svg {
                    @for tick in scale.ticks() {
                        text x=(Percent::of(tick, scale.millis)) y="14" {
                            (figures::axis_millis(tick))
                        }
                    }
                }
            }
        }
        (legend(runs.iter().map(|timed| timed.run.usage).sum()))
    }
}

fn state(timed: &TimedRun) -> Markup {
    let run = &timed.run;
    html! {
        @match (&run.outcome, run.ended) {
            (Some(outcome), Some(ended)) => {
                span.quiet { (time::short(time::between(run.started, ended))) }
                (requests::status(Some(outcome.status)))
            }
            _ => span.badge.busy { span { (timed.activity.as_deref().unwrap_or("running")) } },
        }
    }
}

fn lane(timed: &TimedRun, scale: &Scale) -> Markup {
    let run = &timed.run;
    let life = scale.offset(run.started)..scale.offset(run.ended.unwrap_or(scale.now));
    let spent = phases(run.usage).map(|it| format!("{} {}", it.name, figures::millis(it.millis)));
    html! {
        svg role="img" aria-label=(spent.join(", ")) {
            @for tick in scale.ticks() {
                @let x = Percent::of(tick, scale.millis);
                line x1=(x) x2=(x) y2="100%" {}
            }
            (scale.bar("other", life.clone(), "Tools, subagents and approvals"))
            @for stored in &timed.requests {
                (request_bars(&stored.request, scale))
            }
            @if run.ended.is_none() {
                @let last_request = timed.requests.last().map(|stored| stored.request.ended);
                @let since = scale.offset(last_request.unwrap_or(run.started));
                (scale.bar("open", since..life.end, "Under way"))
            }
        }
    }
}

fn request_bars(request: &ModelRequest, scale: &Scale) -> Markup {
    let sent = scale.offset(request.sent);
    let ended = scale.offset(request.ended);
    let mut bars = Vec::new();
    let mut start = sent.saturating_sub(request.usage.queue_ms);
    for phase in phases(request.usage) {
        // The host has its own clock, which may not agree with ours.
        let end = (start + phase.millis).min(ended);
        if end > start {
            let title = format!("{}: {}", phase.about, figures::millis(phase.millis));
            bars.push(scale.bar(phase.name, start..end, &title));
        }
        start = end;
    }
    if let Ending::Failed(why) = &request.ending {
        bars.push(scale.bar("broken", sent..ended, why));
    }
    html! { @for bar in bars { (bar) } }
}

/// The phases of one request, filling a bar.
pub fn split(usage: Usage) -> Markup {
    let whole = usage.queue_ms + usage.model_ms();
    let mut marks = Vec::new();
    let mut end = 0;
    for phase in phases(usage) {
        end += phase.millis;
        marks.insert(0, (phase.name, Percent::of(end, whole)));
    }
    super::meter(&marks)
}

/// What each colour stands for, and its sum.
pub fn legend(usage: Usage) -> Markup {
    html! {
        ul.legend {
            @for phase in phases(usage) {
                li title=(phase.about) {
                    span.swatch.(phase.name) {}
                    (phase.name) " " b { (figures::millis(phase.millis)) }
                }
            }
        }
    }
}
