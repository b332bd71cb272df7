//! Requests in a list, and the words for how one stands.

use itertools::Itertools;
use maud::{Markup, html};

use super::{Clock, Tone, badge, choice, empty, figures, forms};
use crate::{
    domain::{identity::FrontEnd, run::Status},
    engine::insight::{RequestList, RequestSummary, Standing, TurnFilter},
    util::{text, time},
};

/// The search box, the page of requests that begins at `start`, and the way to the next.
pub fn searchable(
    list: &RequestList,
    filter: &TurnFilter,
    start: Option<i64>,
    clock: &Clock,
) -> Markup {
    let option = |text, only_failed| {
        let words = filter.words.clone();
        let query = query(&TurnFilter { only_failed, words }, None);
        choice(
            text,
            &format!("/requests{query}"),
            only_failed == filter.only_failed,
        )
    };
    html! {
        div.controls {
            // Otherwise Back could bring the box and the list from different searches.
            form.search action="/requests" role="search" autocomplete="off" {
                input #search type="search" name="q" value=(filter.words) maxlength="200"
                    placeholder="Search" aria-keyshortcuts="/" aria-label="Search requests";
                @if filter.only_failed { (forms::hidden("show", "failed")) }
            }
            nav.choices aria-label="Which requests" {
                (option("All", false))
                (option("Failed", true))
            }
        }
        @if list.requests.is_empty() {
            (nothing(filter))
        } @else {
            (rows("listed", &list.requests, &query(filter, start), clock))
        }
        @if let Some(older) = list.older {
            nav.pager aria-label="Pages" {
                a.button rel="next" href={ "/requests" (query(filter, Some(older))) } { "Older" }
            }
        }
    }
}

fn nothing(filter: &TurnFilter) -> Markup {
    if !filter.words.is_empty() {
        empty("Nothing matches", "A request must have all of the words.")
    } else if filter.only_failed {
        let advice = "A request shows here if a run or a call of it fails or is denied.";
        empty("Nothing has failed", advice)
    } else {
        let advice = "Say something to the bot, and watch the work appear here.";
        empty("No requests yet", advice)
    }
}

/// What follows `/requests` in the address of this list. Empty for the newest of all.
pub fn query(filter: &TurnFilter, start: Option<i64>) -> String {
    let mut query = url::form_urlencoded::Serializer::new(String::new());
    if !filter.words.is_empty() {
        query.append_pair("q", &filter.words);
    }
    if filter.only_failed {
        query.append_pair("show", "failed");
    }
    if let Some(start) = start {
        query.append_pair("from", &start.to_string());
    }
    match query.finish() {
        pairs if pairs.is_empty() => pairs,
        pairs => format!("?{pairs}"),
    }
}

/// `list` keeps the rows' ids apart from those of another list on the page. Each link carries the
/// list's [`query`], so that a request's page can lead back to it.
pub fn rows(list: &str, requests: &[RequestSummary], query: &str, clock: &Clock) -> Markup {
    html! {
        ol.card.rows {
            @for request in requests {
                li id={ (list) "-" (request.turn) } { (row(request, query, clock)) }
            }
        }
    }
}

fn row(request: &RequestSummary, query: &str, clock: &Clock) -> Markup {
    html! {
        a.row href={ (address(request)) (query) } {
            span.text dir="auto" { (title(request)) }
            span.marks { (troubles(request)) (standing(request)) }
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

/// What went wrong on the way, even if the request was answered.
pub fn troubles(request: &RequestSummary) -> Markup {
    let troubles = request.troubles;
    html! {
        @if troubles.failed_calls > 0 {
            (badge(Tone::Bad, &text::plural(troubles.failed_calls, "failed call")))
        }
        @if troubles.slips > 0 { (badge(Tone::Warning, &text::plural(troubles.slips, "slip"))) }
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
    if request.is_tried {
        return html! { span { "tried in the console" } };
    }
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
