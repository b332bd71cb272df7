//! One request to a model: what it was sent, and where that parted from the closest earlier one.

use maud::{Markup, html};

use super::cache;
use crate::{
    domain::{
        model_request::ModelRequest,
        sent_prompt::{Fork, Part, Role, SentPrompt},
    },
    engine::insight::{MAX_KEPT_PROMPTS, Paged, PromptReport},
    frontends::http::console::widgets::{
        Clock, Tone, badge, empty,
        figures::{self, Percent},
        frame::{self, Pace},
        meter, pager, tiles, timeline,
    },
    util::text,
};

const PARTS_A_PAGE: usize = 100;
const MAX_PREVIEW_CHARACTERS: usize = 140;
/// How much is shown on either side of a difference.
const BYTES_BEFORE: usize = 120;
const CHARACTERS_AFTER: usize = 280;

pub fn prompt(
    report: &PromptReport,
    previous: Option<&PromptReport>,
    page: usize,
    clock: &Clock,
) -> Markup {
    let stored = &report.stored;
    let request = &stored.request;
    let earlier = previous.and_then(|previous| previous.prompt.as_ref());
    let content = html! {
        header.heading {
            @if let Some((agent, turn)) = &stored.sender {
                a.back href={ "/requests/" (turn) } { "Request " (turn) }
                h1 { "What " (agent) " sent its model" }
            } @else {
                a.back href="/" { "Now" }
                h1 { "The warm-up" }
            }
            p.facts {
                span { code { (request.model) } }
                span { (request.host) }
                span { (clock.exact(request.sent)) }
            }
        }
        (totals(request))
        section.card aria-label="Time" {
            (timeline::split(request.usage))
            (timeline::legend(request.usage))
        }
        section #cache {
            h2 { "The cache" }
            (cache_card(report, previous, clock))
        }
        @if let Some(prompt) = &report.prompt {
            (sent(prompt, earlier, page))
        } @else {
            h2 { "The prompt" }
            (empty("It was not kept", &format!(
                "Only the latest {MAX_KEPT_PROMPTS} are, while http.listen is set, and none \
                 outlasts anything that is erased from its conversation."
            )))
        }
    };
    frame::page("Sent to the model", frame::NOW, Pace::Never, &content)
}

fn totals(request: &ModelRequest) -> Markup {
    let usage = request.usage;
    let speed = match (usage.output_tokens * 1000).checked_div(usage.generation_ms) {
        Some(tokens) => format!("{tokens}/s"),
        None => "–".to_owned(),
    };
    tiles(&[
        ("Tokens in", figures::count(usage.prompt_tokens)),
        (
            "Of the window",
            figures::share(usage.prompt_tokens, request.window),
        ),
        ("Tokens out", figures::count(usage.output_tokens)),
        ("Written at", speed),
    ])
}

fn cache_card(report: &PromptReport, previous: Option<&PromptReport>, clock: &Clock) -> Markup {
    let request = &report.stored.request;
    let cached = request.cached();
    let earlier = previous.and_then(|previous| previous.prompt.as_ref());
    html! {
        div.card.cache {
            p {
                @if let Some(share) = cache::share([request]) { b { (share) " cached. " } }
                (cache::reason(request).unwrap_or_default())
            }
            @if let Some(tokens) = cached.tokens() {
                (meter(&[("cached", Percent::of(tokens, request.usage.prompt_tokens))]))
            }
            p.quiet {
                (cache::source(cached))
                @if let Some(PromptReport { stored, .. }) = previous {
                    " " a href={ "/prompts/" (stored.id) } { "The closest earlier prompt" }
                    @match &stored.sender {
                        Some((agent, _)) => { " was sent by " (agent) ", " }
                        None => " was the warm-up, ",
                    }
                    (clock.relative(stored.request.sent)) "."
                }
            }
            @if let (Some(prompt), Some(earlier)) = (&report.prompt, earlier) {
                (difference(prompt, earlier))
            }
        }
    }
}

fn difference(prompt: &SentPrompt, earlier: &SentPrompt) -> Markup {
    let fork = prompt.fork_from(earlier);
    let before = earlier.parts.get(fork.part);
    html! {
        @if let (Some(before), Some(now)) = (before, prompt.parts.get(fork.part)) {
            div.difference {
                @let (shared, rest) = around(before, fork);
                div { h3 { "Before, " (before.role) } pre { (shared) del { (rest) } } }
                @let (shared, rest) = around(now, fork);
                div { h3 { "Now, " (now.role) } pre { (shared) ins { (rest) } } }
            }
        }
    }
}

/// A little of the part's text on either side of the fork.
fn around(part: &Part, fork: Fork) -> (String, String) {
    let (shared, rest) = part.text.split_at(fork.offset);
    let start = shared.ceil_char_boundary(shared.len().saturating_sub(BYTES_BEFORE));
    let ellipsis = if start > 0 { "…" } else { "" };
    (
        format!("{ellipsis}{}", &shared[start..]),
        text::clip(rest, CHARACTERS_AFTER),
    )
}

fn sent(prompt: &SentPrompt, earlier: Option<&SentPrompt>, page: usize) -> Markup {
    let shared_parts = earlier.map_or(0, |earlier| prompt.fork_from(earlier).part);
    let paged = Paged::of(
        prompt.parts.iter().enumerate().collect(),
        page,
        PARTS_A_PAGE,
    );
    html! {
        section #prompt {
            h2 { "The prompt" }
            ol.card.parts {
                @for (index, part) in &paged.items {
                    li { (part_row(part, *index < shared_parts, *index + 1 == paged.total)) }
                }
            }
            (pager(&paged, "?page="))
        }
        @if let Some(schema) = &prompt.schema {
            section { h2 { "The reply was held to" } pre.card { (format!("{schema:#}")) } }
        }
        @if !prompt.reply.is_empty() {
            section { h2 { "The reply" } pre.card dir="auto" { (prompt.reply) } }
        }
    }
}

fn part_row(part: &Part, is_shared: bool, is_last: bool) -> Markup {
    let (kind, name) = match &part.role {
        Role::System => ("system", None),
        Role::Tool(name) => ("tool", Some(name)),
        Role::User => ("user", None),
        Role::Assistant => ("assistant", None),
        Role::Calls => ("calls", None),
        Role::Result(name) => ("result", Some(name)),
    };
    html! {
        details open[is_last] {
            summary {
                span.kind { (kind) }
                @if let Some(name) = name { code { (name) } }
                span.preview { (text::one_line(&text::clip(&part.text, MAX_PREVIEW_CHARACTERS))) }
                @if is_shared { (badge(Tone::Good, "as before")) }
            }
            pre dir="auto" { (part.text) }
        }
    }
}
