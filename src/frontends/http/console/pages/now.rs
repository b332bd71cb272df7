//! Now: the hosts, what is under way, and the latest requests.

use maud::{Markup, html};

use crate::{
    config::Provider,
    engine::insight::{
        HostReport, LoadedModel, Now, Problems, RequestList, RunningTurn, Sighting, TurnFilter,
    },
    frontends::http::console::widgets::{
        Clock, Tone, badge,
        figures::{self, Percent},
        forms,
        frame::{self, Pace},
        meter, problem, problems, requests as listed, tiles, timeline, waiting,
    },
    util::text,
};

pub fn now(now: &Now, wrong: &Problems, latest: &RequestList, clock: &Clock) -> Markup {
    let today = now.today;
    let content = html! {
        header #heading .heading {
            h1 { (headline(now, wrong, clock)) }
            div.actions {
                (forms::pause_or_resume(now.pause.is_some()))
                (forms::reload())
                @if let Some(at) = now.reloaded { span.quiet { "Reloaded " (clock.relative(at)) } }
            }
        }
        (problems::all(wrong, clock))
        (waiting::all(&now.waiting, clock))
        div #overview .overview {
            (tiles(&[
                ("Turns today", figures::count(today.turns)),
                ("Model time", figures::millis(today.model_ms)),
                ("Failures", figures::count(today.failures)),
                ("Slips", figures::count(today.slips)),
            ]))
            section.hosts aria-label="Hosts" {
                @for report in &now.hosts { (host(report)) }
            }
        }
        @if !now.running.is_empty() {
            section #running {
                (counted_title("Running", now.running.len(), now.running_count))
                @for turn in &now.running { (running(turn, clock)) }
            }
        }
        @if !now.queued.is_empty() {
            section #queued {
                (counted_title("In the queue", now.queued.len(), now.queued_count))
                (listed::rows("queued", &now.queued, "", clock))
            }
        }
        section #try { (trial(&now.subagents)) }
        section #latest {
            h2 { "Latest requests" }
            (listed::searchable(latest, &TurnFilter::default(), None, clock))
        }
    };
    frame::page("Now", frame::NOW, Pace::Quick, &content)
}

/// The list alone, as searched or further back.
pub fn requests(
    list: &RequestList,
    filter: &TurnFilter,
    start: Option<i64>,
    clock: &Clock,
) -> Markup {
    let title = if start.is_none() {
        "Requests"
    } else {
        "Older requests"
    };
    let content = html! {
        header.heading { a.back href="/" { "Now" } h1 { (title) } }
        section { (listed::searchable(list, filter, start, clock)) }
    };
    frame::page(title, frame::NOW, Pace::Slow, &content)
}

fn headline(now: &Now, wrong: &Problems, clock: &Clock) -> Markup {
    let is_down = |host: &HostReport| matches!(host.sighting, Sighting::Down(_));
    html! {
        @if let Some(pause) = now.pause {
            "Paused"
            @if let Some(until) = pause.until { " until " (clock.exact(until)) }
        } @else if now.hosts.iter().any(is_down) {
            "A host is not answering"
        } @else if !now.waiting.approvals.is_empty() {
            "Waiting for an owner"
        } @else if !now.waiting.questions.is_empty() {
            "Waiting for an answer"
        } @else if now.running_count > 0 {
            "Working on " (text::plural(now.running_count, "request"))
        } @else if now.queued_count > 0 {
            (text::plural(now.queued_count, "request")) " in the queue"
        } @else if wrong.count() > 0 {
            (text::plural(wrong.count(), "problem")) " to mend"
        } @else {
            "All quiet"
        }
    }
}

fn counted_title(title: &str, shown: usize, total: usize) -> Markup {
    html! {
        h2 {
            (title)
            @if shown < total { span.quiet { " the first " (shown) " of " (total) } }
        }
    }
}

fn host(host: &HostReport) -> Markup {
    let kind = match host.provider {
        Provider::Ollama => "Ollama",
        Provider::OpenAi => "OpenAI-compatible",
    };
    let state = match host.sighting {
        Sighting::Down(_) => badge(Tone::Bad, "down"),
        _ if host.load.running > 0 => badge(Tone::Busy, "working"),
        Sighting::Up(_) => badge(Tone::Good, "idle"),
        Sighting::NotYet => badge(Tone::Plain, "asking"),
    };
    html! {
        article.card.host {
            header { h3 { (host.name) } (state) }
            p.facts {
                span { (kind) }
                span { (host.load.running) " of " (text::plural(host.slots, "slot")) " busy" }
                span { (host.load.waiting) " in the queue" }
            }
            @match &host.sighting {
                Sighting::Down(why) => p { (problem(why)) },
                Sighting::Up(loaded) if host.provider == Provider::Ollama => {
                    @for model in loaded { (loaded_model(model)) }
                    @if loaded.is_empty() { p.quiet { "No model is loaded." } }
                }
                Sighting::Up(_) | Sighting::NotYet => p.quiet { (host.models.join(", ")) },
            }
        }
    }
}

fn loaded_model(model: &LoadedModel) -> Markup {
    let on_gpu = Percent::of(model.gpu_bytes, model.bytes);
    html! {
        div.loaded {
            code { (model.name) }
            span.facts {
                span { (figures::gigabytes(model.bytes)) }
                @if let Some(window) = model.window {
                    span { (figures::count(window as u64)) " tokens" }
                }
                @if model.gpu_bytes == 0 {
                    span { "on the CPU" }
                } @else {
                    span { (figures::share(model.gpu_bytes, model.bytes)) " on the GPU" }
                }
            }
            @if model.is_spilled() { (meter(&[("load", on_gpu)])) }
        }
    }
}

fn trial(subagents: &[String]) -> Markup {
    let content = html! {
        @if !subagents.is_empty() {
            select name="agent" aria-label="For whom" {
                option value="" { "orchestrator" }
                @for name in subagents { option { (name) } }
            }
        }
        (forms::line("Try a message", "Send"))
    };
    forms::form("try", &content)
}

fn running(turn: &RunningTurn, clock: &Clock) -> Markup {
    let summary = &turn.summary;
    let address = listed::address(summary);
    html! {
        article.card id={ "running-" (summary.turn) } {
            header {
                h3 dir="auto" { a href=(address) { (listed::title(summary)) } }
                (forms::button("Stop", "stop", summary.turn.0))
            }
            p.facts { (listed::asker(summary)) span { (clock.relative(summary.at)) } }
            (timeline::tree(&turn.runs, clock.now, |run| format!("{address}#run-{run}")))
        }
    }
}
