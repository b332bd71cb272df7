//! Why there is no page to show. A stranger learns nothing from these but the program's name.

use axum::{
    http::StatusCode,
    response::{IntoResponse, Response},
};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use tracing::error;

use super::{ICON, STYLE, widgets::problem};
use crate::engine::StoreError;

/// What is shown in place of a page.
#[derive(Debug)]
pub enum Refusal {
    WrongHost,
    OtherSite,
    NoSession,
    SpentLink,
    SignedOut,
    NotFound,
    /// The session is from before the console could act.
    ReadOnly,
    /// An action was refused for this reason.
    NotDone(String),
    /// The log has the cause.
    Broken,
}

impl From<StoreError> for Refusal {
    fn from(cause: StoreError) -> Self {
        error!("The console could not read the record: {cause}");
        Self::Broken
    }
}

impl Refusal {
    fn status_and_title(&self) -> (StatusCode, &'static str) {
        match self {
            Self::WrongHost => (StatusCode::FORBIDDEN, "Not under this name"),
            Self::OtherSite => (StatusCode::FORBIDDEN, "Not for other sites"),
            Self::NoSession => (StatusCode::UNAUTHORIZED, "Sign in"),
            Self::SpentLink => (StatusCode::UNAUTHORIZED, "This link no longer works"),
            Self::SignedOut => (StatusCode::OK, "Signed out"),
            Self::NotFound => (StatusCode::NOT_FOUND, "Nothing is here"),
            Self::ReadOnly => (StatusCode::FORBIDDEN, "Sign in again to do that"),
            Self::NotDone(_) => (StatusCode::CONFLICT, "That was not done"),
            Self::Broken => (StatusCode::INTERNAL_SERVER_ERROR, "Something went wrong"),
        }
    }

    fn advice(&self) -> Markup {
        html! {
            @match self {
                Self::WrongHost => p {
                    "If the name in this address is yours, add it to " code { "http.hosts" }
                    " and reload the settings."
                },
                Self::OtherSite => p { "The console answers only its own pages." },
                Self::NoSession | Self::SpentLink | Self::SignedOut | Self::ReadOnly => {
                    p { "Run this where llamero runs, and open the link that it prints." }
                    pre { "llamero console" }
                    p.quiet { "A link works once, for five minutes." }
                }
                Self::NotFound => {
                    p {
                        "The address is wrong, or what it showed is older than "
                        code { "runtime.retention" } "."
                    }
                    p { a.button href="/" { "Back to Now" } }
                }
                Self::NotDone(why) => {
                    p { (problem(why)) }
                    p { a.button href="/" { "Back to Now" } }
                }
                Self::Broken => p { "The bot's log says why." },
            }
        }
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let (status, title) = self.status_and_title();
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { (title) " · llamero" }
                    // Without a session there is nothing to fetch, so the page has it all.
                    link rel="icon" href="data:,";
                    style { (PreEscaped(STYLE)) }
                }
                body {
                    main.refusal { (PreEscaped(ICON)) h1 { (title) } (self.advice()) }
                }
            }
        };
        (status, page).into_response()
    }
}
