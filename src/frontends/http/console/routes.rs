//! From an address to its query and its page.

use std::collections::HashMap;

use axum::{
    extract::{Path, Query, State},
    http::{HeaderMap, Uri, header::ACCEPT},
    response::{IntoResponse, Redirect, Response},
};
use maud::Markup;

use super::{
    Console, pages,
    refusal::Refusal,
    widgets::{self, Clock},
};
use crate::{
    domain::ids::{ModelRequestId, TurnId},
    engine::insight::{Split, TurnFilter, transcript},
};

/// A parameter that cannot be read counts as left out, so a mangled address still shows a page.
type Parameters = Query<HashMap<String, String>>;
type Page = Result<Markup, Refusal>;

/// Addresses that people type for a page.
pub const NEAR_MISSES: [&str; 7] = [
    "/console",
    "/console/",
    "/requests/",
    "/requests/{id}/",
    "/team/",
    "/usage/",
    "/schedules/",
];

pub async fn near_miss(uri: Uri) -> Redirect {
    let path = match uri.path().trim_end_matches('/') {
        "/console" => "/",
        path => path,
    };
    match uri.query() {
        Some(query) => Redirect::to(&format!("{path}?{query}")),
        None => Redirect::to(path),
    }
}

/// The page for an address that nothing has. None if a program asked.
pub fn not_found_for_a_browser(headers: &HeaderMap) -> Option<Response> {
    let accepted = headers.get(ACCEPT)?.to_str().ok()?;
    let is_browser = accepted.starts_with("text/html");
    is_browser.then(|| Refusal::NotFound.into_response())
}

pub async fn now(State(console): State<Console>) -> Page {
    let insight = &console.insight;
    let now = insight.now().await?;
    let problems = insight.problems();
    let latest = insight.requests(TurnFilter::default(), None).await?;
    let page = move |clock: &Clock| pages::now(&now, &problems, &latest, clock);
    render(&console, page).await
}

pub async fn requests(State(console): State<Console>, Query(asked): Parameters) -> Page {
    let (filter, start) = which_requests(&console, &asked);
    let list = console.insight.requests(filter.clone(), start).await?;
    let page = move |clock: &Clock| pages::requests(&list, &filter, start, clock);
    render(&console, page).await
}

/// The filter, and where its page starts.
fn which_requests(console: &Console, asked: &HashMap<String, String>) -> (TurnFilter, Option<i64>) {
    let words = asked.get("q").map_or("", |words| words.trim());
    let filter = TurnFilter {
        only_failed: asked.get("show").is_some_and(|show| show == "failed"),
        words: console.insight.config().secrets.mask(words),
    };
    (filter, asked.get("from").and_then(|from| from.parse().ok()))
}

pub async fn request(
    State(console): State<Console>,
    Path(id): Path<String>,
    Query(asked): Parameters,
) -> Page {
    let turn = TurnId(number(&id)?);
    let insight = &console.insight;
    let found = insight.request(turn, page_number(&asked), pages::RUNS_A_PAGE);
    let report = found.await?.ok_or(Refusal::NotFound)?;
    let (filter, start) = which_requests(&console, &asked);
    let list = widgets::requests::query(&filter, start);
    render(&console, move |clock| pages::request(&report, &list, clock)).await
}

/// What `trace --steps` prints.
pub async fn steps(
    State(console): State<Console>,
    Path(id): Path<String>,
) -> Result<String, Refusal> {
    let found = console.insight.request(TurnId(number(&id)?), 1, usize::MAX);
    let transcripts = found.await?.ok_or(Refusal::NotFound)?.transcripts.items;
    render(&console, move |_| transcript::as_text(&transcripts)).await
}

pub async fn prompt(
    State(console): State<Console>,
    Path(id): Path<String>,
    Query(asked): Parameters,
) -> Page {
    let found = console.insight.prompt(ModelRequestId(number(&id)?)).await?;
    let (report, previous) = found.ok_or(Refusal::NotFound)?;
    let number = page_number(&asked);
    let page = move |clock: &Clock| pages::prompt(&report, previous.as_ref(), number, clock);
    render(&console, page).await
}

pub async fn team(State(console): State<Console>, Query(asked): Parameters) -> Page {
    let agents = console.insight.team(page_number(&asked)).await?;
    let lessons = console.insight.lessons().await?;
    let problems = console.insight.problems();
    render(&console, move |clock| {
        pages::team(&agents, &lessons, &problems, clock)
    })
    .await
}

pub async fn usage(State(console): State<Console>, Query(asked): Parameters) -> Page {
    let days = asked.get("days").and_then(|days| days.parse().ok());
    let days = days.filter(|days| pages::PERIODS.contains(days));
    let days = days.unwrap_or(pages::DEFAULT_PERIOD);
    let split = match asked.get("by").map(String::as_str) {
        Some("person") => Split::Person,
        _ => Split::Agent,
    };
    let report = console.insight.usage(days, split).await?;
    let number = page_number(&asked);
    render(&console, move |clock| {
        pages::usage(&report, split, number, clock)
    })
    .await
}

pub async fn schedules(State(console): State<Console>, Query(asked): Parameters) -> Page {
    let schedules = console.insight.schedules(page_number(&asked)).await?;
    let problems = console.insight.problems();
    render(&console, move |clock| {
        pages::schedules(&schedules, &problems, clock)
    })
    .await
}

fn number(id: &str) -> Result<i64, Refusal> {
    id.parse().map_err(|_| Refusal::NotFound)
}

fn page_number(asked: &HashMap<String, String>) -> usize {
    let number = asked.get("page").and_then(|page| page.parse().ok());
    number.unwrap_or(1)
}

/// Away from the one async thread, which the turns need.
async fn render<T: Send + 'static>(
    console: &Console,
    page: impl FnOnce(&Clock) -> T + Send + 'static,
) -> Result<T, Refusal> {
    let clock = Clock::now(console.insight.config().zone.clone());
    let rendered = tokio::task::spawn_blocking(move || page(&clock)).await;
    // The panic hook has logged it.
    rendered.map_err(|_| Refusal::Broken)
}
