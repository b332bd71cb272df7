//! The console: pages that show owners what the engine is doing and has done, and let them act.
//!
//! `guard` decides who gets in. `routes` asks the engine's read-only queries, and has
//! one of `pages` turn the answer into HTML with the help of `widgets`. `console.js` keeps a page
//! live by fetching it again and patching in what changed. Its forms post to `actions`.

mod actions;
mod guard;
mod pages;
mod refusal;
mod routes;
mod widgets;

use axum::{
    Router,
    http::header::CONTENT_TYPE,
    middleware::from_fn_with_state,
    routing::{get, post},
};

pub use self::routes::not_found_for_a_browser;
use crate::engine::{EngineHandle, Passes, insight::Insight};

const STYLE: &str = concat!(
    include_str!("assets/base.css"),
    include_str!("assets/pages.css")
);
const SCRIPT: &str = include_str!("assets/console.js");
const ICON: &str = include_str!("assets/icon.svg");

/// All that the console can reach.
#[derive(Clone)]
struct Console {
    engine: EngineHandle,
    insight: Insight,
    passes: Passes,
}

/// Everything but the sign-in link needs a session.
pub fn router(engine: &EngineHandle) -> Router {
    let console = Console {
        engine: engine.clone(),
        insight: engine.insight(),
        passes: engine.passes(),
    };
    let asset = |kind: &'static str, text: &'static str| {
        get(move || async move { ([(CONTENT_TYPE, kind)], text) })
    };
    let mut near_misses = Router::new();
    for path in routes::NEAR_MISSES {
        near_misses = near_misses.route(path, get(routes::near_miss));
    }
    Router::new()
        .route("/actions/{name}", post(actions::act))
        .route_layer(from_fn_with_state(
            console.clone(),
            guard::need_right_to_act,
        ))
        .merge(near_misses)
        .route("/", get(routes::now))
        .route("/requests", get(routes::requests))
        .route("/requests/{id}", get(routes::request))
        .route("/requests/{id}/steps.txt", get(routes::steps))
        .route("/prompts/{id}", get(routes::prompt))
        .route("/team", get(routes::team))
        .route("/usage", get(routes::usage))
        .route("/schedules", get(routes::schedules))
        .route("/console.css", asset("text/css; charset=utf-8", STYLE))
        .route("/console.js", asset("text/javascript", SCRIPT))
        .route("/icon.svg", asset("image/svg+xml", ICON))
        .route("/sign-out", post(guard::sign_out))
        .route_layer(from_fn_with_state(console.clone(), guard::need_session))
        .route("/sign-in/{token}", get(guard::sign_in))
        .route_layer(from_fn_with_state(console.clone(), guard::check_source))
        .with_state(console)
}
