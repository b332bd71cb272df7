//! Requests in a list, and the words for how one stands.

use itertools::Itertools;
use maud::{Markup, html};

use super::{Clock, Tone, badge, choice, empty, figures};
use crate::{
    domain::{identity::FrontEnd, run::Status},
    engine::insight::{RequestList, RequestSummary, Standing, TurnFilter},
    util::{text, time},
};

/// The search box, one page of requests, and the way to the next.
pub fn searchable(list: &RequestList, filter: &TurnFilter, clock: &Clock) -> Markup {
    let words = match filter {
        TurnFilter::Matching(words) => words.as_str(),
        TurnFilter::All | TurnFilter::Failed => "",
    };
    html! {
        div.controls {
            form.search action="/requests" role="search" {
                input #search type="search" name="q" value=(words) maxlength="200"
                    placeholder="Search" aria-keyshortcuts="/"
                    aria-label="Search requests and answers";
            }
            nav.choices aria-label="Which requests" {
                (choice("All", "/requests", *filter == TurnFilter::All))
                (choice("Failed", "/requests?show=failed", *filter == TurnFilter::Failed))
            }
        }
        @if list.requests.is_empty() {
            (nothing(filter))
        } @else {
            (rows("listed", &list.requests, clock))
        }
        @if let Some(older) = list.older {
            nav.pager aria-label="Pages" {
                a.button rel="next" href=(address_from(filter, older)) { "Older" }
            }
        }
    }
}

fn nothing(filter: &TurnFilter) -> Markup {
    match filter {
        TurnFilter::All => empty(
            "No requests yet",
            "Say something to the bot, and watch the work appear here.",
        ),
        TurnFilter::Failed => empty(
            "Nothing has failed",
            "A request with a failed run shows here.",
        ),
        TurnFilter::Matching(_) => empty(
            "Nothing matches",
            "A request or its answer must have all of the words.",
        ),
    }
}

fn address_from(filter: &TurnFilter, start: i64) -> String {
    let mut query = url::form_urlencoded::Serializer::new(String::new());
    match filter {
        TurnFilter::All => &mut query,
        TurnFilter::Failed => query.append_pair("show", "failed"),
        TurnFilter::Matching(words) => query.append_pair("q", words),
    };
    query.append_pair("from", &start.to_string());
    format!("/requests?{}", query.finish())
}

/// `list` keeps the rows' ids apart from those of another list on the page.
pub fn rows(list: &str, requests: &[RequestSummary], clock: &Clock) -> Markup {
    html! {
        ol.card.rows {
            @for request in requests {
                li id={ (list) "-" (request.turn) } { (row(request, clock)) }
            }
        }
    }
}

fn row(request: &RequestSummary, clock: &Clock) -> Markup {
    let troubles = request.troubles;
    html! {
        a.row href=(address(request)) {
            span.text dir="auto" { (title(request)) }
            span.marks {
                @if troubles.failed_calls > 0 {
                    (badge(Tone::Warning, &text::plural(troubles.failed_calls, "failed call")))
                }
                @if troubles.slips > 0 {
                    (badge(Tone::Warning, &text::plural(troubles.slips, "slip")))
                }
                (standing(request))
            }
            span.facts {
                (asker(request))
                span { (clock.relative(request.at)) }
                @if request.agents.len() > 1 {
                    span { (request.agents.iter().skip(1).unique().join(", ")) }
                }
            }
            span.cost {
                @if let Some(took) = request.took {
                    (figures::short_count(request.usage.tokens())) " tokens · " (time::short(took))
                }
            }
        }
    }
}

pub fn address(request: &RequestSummary) -> String {
    format!("/requests/{}", request.turn)
}

pub fn title(request: &RequestSummary) -> &str {
    if request.text.is_empty() {
        "(No text)"
    } else {
        &request.text
    }
}

/// Who asked, and where.
pub fn asker(request: &RequestSummary) -> Markup {
    let way = match request.place.address.front_end() {
        _ if request.is_alert => "as an alert",
        _ if request.is_scheduled => "on schedule",
        FrontEnd::Discord if request.place.is_dm() => "in a DM",
        FrontEnd::Discord => "in a channel",
        FrontEnd::Terminal => "at a terminal",
        FrontEnd::Http => "through the API",
    };
    html! { span { bdi { (request.person) } " " (way) } }
}

pub fn standing(request: &RequestSummary) -> Markup {
    match request.standing {
        _ if request.is_undone => badge(Tone::Plain, "taken back"),
        Standing::Queued => badge(Tone::Plain, "queued"),
        Standing::Running => status(None),
        Standing::Ended(ended) => status(Some(ended)),
        Standing::Undelivered => badge(Tone::Bad, "undelivered"),
        Standing::NeverRan => badge(Tone::Plain, "merged"),
    }
}

/// Of a run. None is one that has not ended.
pub fn status(status: Option<Status>) -> Markup {
    let tone = match status {
        None => Tone::Busy,
        Some(Status::Done) => Tone::Good,
        Some(Status::Partial) => Tone::Warning,
        Some(Status::Failed) => Tone::Bad,
        Some(Status::Cancelled) => Tone::Plain,
    };
    badge(tone, status.map_or("running", Status::as_str))
}
