//! A request: its tree as a timeline, and each run's steps beside what its model was sent.

use maud::{Markup, html};

use super::cache;
use crate::{
    domain::{ids::RunId, model_request::Ending, run::Usage, step::CallOutcome},
    engine::insight::{
        Decision, RequestReport, Standing, StoredModelRequest, TimedRun,
        transcript::{Call, Item, Transcript},
    },
    frontends::http::console::widgets::{
        Clock, Tone, badge, empty, figures, forms,
        frame::{self, Pace},
        pager, requests, tiles, timeline, waiting,
    },
    util::{text, time},
};

pub const RUNS_A_PAGE: usize = 8;
/// The whole is in the steps as text.
const MAX_TEXT_CHARACTERS: usize = 6000;
const MAX_PREVIEW_CHARACTERS: usize = 120;
/// The whole is on the prompt's page.
const MAX_OFFERED_CHARACTERS: usize = 400;
const UNKNOWN: &str = "–";

/// `list` is the query of the list that led here.
pub fn request(report: &RequestReport, list: &str, clock: &Clock) -> Markup {
    let summary = &report.summary;
    let address = requests::address(summary);
    let content = html! {
        header #heading .heading {
            @if list.is_empty() {
                a.back href="/" { "Now" }
            } @else {
                a.back href={ "/requests" (list) } { "Requests" }
            }
            h1.asked dir="auto" { (requests::title(summary)) }
            p.facts {
                (requests::standing(summary))
                (requests::troubles(summary))
                (requests::asker(summary))
                span { (clock.exact(summary.at)) }
                @if !report.runs.is_empty() {
                    span { a href={ (address) "/steps.txt" } { "Steps as text" } }
                }
            }
            @if matches!(summary.standing, Standing::Queued | Standing::Running) {
                (forms::button("Stop", "stop", summary.turn.0))
            } @else if report.can_be_retried {
                div.actions {
                    (forms::button("Retry", "retry", summary.turn.0))
                    @if !report.subagents.is_empty() {
                        (forms::teach(summary.turn, &report.subagents))
                    }
                }
            }
        }
        (waiting::all(&report.waiting, clock))
        @if report.runs.is_empty() {
            (not_begun(summary.standing))
        } @else {
            (totals(report))
            section #timeline .card aria-label="Timeline" {
                (timeline::tree(&report.runs, clock.now, |run| address_of(report, run)))
            }
            @for transcript in &report.transcripts.items { (run(report, transcript)) }
            (pager(&report.transcripts, &format!("{address}?page=")))
        }
    };
    let has_open_run = report.runs.iter().any(|timed| timed.run.ended.is_none());
    // Even one that has ended may yet be summarised, or taken back.
    let pace = if has_open_run || summary.standing == Standing::Queued {
        Pace::Quick
    } else {
        Pace::Slow
    };
    let title = format!("Request {}", summary.turn);
    frame::page(&title, frame::NOW, pace, &content)
}

fn not_begun(standing: Standing) -> Markup {
    if standing == Standing::Queued {
        empty(
            "It has not begun",
            "Its timeline appears here when it does.",
        )
    } else {
        let why = "It was withdrawn, or answered together with another message.";
        empty("It has no run of its own", why)
    }
}

fn totals(report: &RequestReport) -> Markup {
    let usage: Usage = report.runs.iter().map(|timed| timed.run.usage).sum();
    let sent = report.runs.iter().flat_map(|timed| &timed.requests);
    let cached = cache::share(sent.map(|stored| &stored.request));
    tiles(&[
        ("Waited", time::short(report.summary.waited)),
        ("Took", time::short(report.summary.took.unwrap_or_default())),
        ("Model time", figures::millis(usage.model_ms())),
        ("Tokens", figures::count(usage.tokens())),
        ("Cached", cached.unwrap_or_else(|| UNKNOWN.to_owned())),
    ])
}

/// Where a run's steps are, on this page or another.
fn address_of(report: &RequestReport, run: RunId) -> String {
    let position = report.runs.iter().position(|timed| timed.run.id == run);
    let page = position.unwrap_or(0) / RUNS_A_PAGE + 1;
    if page == report.transcripts.number {
        format!("#run-{run}")
    } else {
        format!("?page={page}#run-{run}")
    }
}

fn run(report: &RequestReport, transcript: &Transcript) -> Markup {
    let run = &transcript.run;
    let timed = report.runs.iter().find(|timed| timed.run.id == run.id);
    html! {
        article.card.run id={ "run-" (run.id) } {
            header {
                h2 { (run.agent) }
                span.facts { span { code { (run.model) } } span { "run " (run.id) } }
                (requests::status(run.outcome.as_ref().map(|outcome| outcome.status)))
            }
            ol.steps {
                @for item in &transcript.items { (step(report, item)) }
                @if let Some((title, text)) = transcript.ending() { (words(title, text)) }
            }
            @if let Some(timed) = timed { (model_requests(report, timed)) }
        }
    }
}

fn step(report: &RequestReport, item: &Item) -> Markup {
    match item {
        Item::Task(text) => words("task", text),
        Item::Prefetched { name, failure } => match failure {
            Some(why) => words("unread", &format!("{name}: {why}")),
            None => words("read", name),
        },
        Item::Reading(text) => words("reading", text),
        Item::Said(text) => words("said", text),
        Item::Call(made) => call(report, made),
        Item::Slip(text) => words("slip", text),
        Item::Nudge(text) => words("nudge", text),
        Item::Summarised => words("summary", "The older history was summarised."),
    }
}

fn words(title: &str, text: &str) -> Markup {
    html! {
        li data-step=(title) {
            span.kind { (title) }
            div.words dir="auto" { (both_ends(text.trim())) }
        }
    }
}

/// A long text loses its middle, since an error's cause is often in its last line.
fn both_ends(text: &str) -> String {
    let characters: Vec<char> = text.chars().collect();
    if characters.len() <= MAX_TEXT_CHARACTERS {
        return text.to_owned();
    }
    let half = MAX_TEXT_CHARACTERS / 2;
    let start = String::from_iter(&characters[..half]);
    let end = String::from_iter(&characters[characters.len() - half..]);
    format!("{start}\n…\n{end}")
}

/// One that went wrong is open from the start, since it is what people come to read.
fn call(report: &RequestReport, call: &Call) -> Markup {
    let tone = match call.outcome {
        None => Tone::Plain,
        Some(CallOutcome::Failed | CallOutcome::Denied) => Tone::Bad,
        Some(CallOutcome::Partial | CallOutcome::Repeated) => Tone::Warning,
        Some(_) => Tone::Good,
    };
    let has_failed = call.outcome.is_some_and(CallOutcome::is_failure);
    let arguments = text::exact_json(&call.arguments);
    html! {
        li data-step="call" {
            span.kind { "call" }
            details.call open[has_failed] {
                summary {
                    code { (call.tool) }
                    span.preview { (preview(call)) }
                    @if call.approved { (badge(Tone::Plain, "approved")) }
                    (badge(tone, call.status()))
                }
                pre aria-label="Arguments" { (text::clip(&arguments, MAX_TEXT_CHARACTERS)) }
                @if !call.result.is_empty() {
                    pre.result.(tone.class()) aria-label="Result" {
                        (both_ends(&call.result))
                    }
                }
                @if let Some(run) = call.subagent {
                    p { a href=(address_of(report, run)) { "See the steps of run " (run) } }
                }
            }
        }
    }
}

/// The arguments' values, without their names.
fn preview(call: &Call) -> String {
    let mut values = Vec::new();
    for (_, value) in call.arguments.as_object().into_iter().flatten() {
        values.push(match value.as_str() {
            Some(text) => text.to_owned(),
            None => value.to_string(),
        });
    }
    text::one_line(&text::clip(&values.join(", "), MAX_PREVIEW_CHARACTERS))
}

fn model_requests(report: &RequestReport, timed: &TimedRun) -> Markup {
    html! {
        section.sent {
            h3 { "Sent to the model" }
            @if timed.requests.is_empty() { p.quiet { "Nothing is recorded." } }
            ol {
                @for stored in &timed.requests {
                    li { (model_request(stored, report.decisions.get(&stored.id))) }
                }
            }
        }
    }
}

fn decision(decision: &Decision, ending: &Ending) -> Markup {
    html! {
        span.figures {
            b { (decision.name) }
            @if *ending == Ending::Answered && !decision.is_readable {
                (badge(Tone::Warning, "unreadable"))
            }
        }
        @for field in &decision.fields {
            @let picked = field.picked.as_deref().unwrap_or(UNKNOWN);
            span.pick dir="auto" {
                (field.name) ": " b { (text::clip(picked, MAX_PREVIEW_CHARACTERS)) }
                @if !field.offered.is_empty() {
                    @let offered = text::clip(&field.offered.join(" · "), MAX_OFFERED_CHARACTERS);
                    span.quiet { " of " (offered) }
                }
            }
        }
    }
}

fn model_request(stored: &StoredModelRequest, decided: Option<&Decision>) -> Markup {
    let request = &stored.request;
    let usage = request.usage;
    let took = time::millis(time::between(request.sent, request.ended)) + usage.queue_ms;
    html! {
        a href={ "/prompts/" (stored.id) } {
            @if let Some(decided) = decided { (decision(decided, &request.ending)) }
            span.figures {
                @match request.ending {
                    Ending::Answered => span {
                        b { (figures::count(usage.prompt_tokens)) } " in, "
                        b { (figures::count(usage.output_tokens)) } " out"
                    },
                    Ending::Stopped => (badge(Tone::Plain, "stopped")),
                    Ending::Failed(_) => (badge(Tone::Bad, "failed")),
                }
                span.quiet { (figures::millis(took)) }
            }
            (timeline::split(usage))
            span.quiet {
                @if let Some(share) = cache::share([request]) { b { (share) " cached. " } }
                (cache::reason(request).unwrap_or_default())
            }
        }
    }
}
