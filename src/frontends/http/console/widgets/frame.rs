//! What is around every page.

use std::time::Duration;

use maud::{DOCTYPE, Markup, html};

use super::choice;

/// A page in the navigation, with its address.
pub type Tab = (&'static str, &'static str);

pub const NOW: Tab = ("Now", "/");
pub const TEAM: Tab = ("Team", "/team");
pub const USAGE: Tab = ("Usage", "/usage");
pub const SCHEDULES: Tab = ("Schedules", "/schedules");

/// How soon a page is fetched again.
#[derive(Clone, Copy)]
pub enum Pace {
    /// It shows work that is under way, or where work would appear.
    Quick,
    Slow,
    /// What it shows cannot change.
    Never,
}

impl Pace {
    fn interval(self) -> Option<Duration> {
        match self {
            Self::Quick => Some(Duration::from_secs(1)),
            Self::Slow => Some(Duration::from_secs(5)),
            Self::Never => None,
        }
    }
}

pub fn page(title: &str, tab: Tab, pace: Pace, content: &Markup) -> Markup {
    let interval = pace.interval().map(|interval| interval.as_millis());
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta name="color-scheme" content="light dark";
                title { (title) " · llamero" }
                link rel="icon" href="/icon.svg";
                link rel="stylesheet" href="/console.css";
                script src="/console.js" defer {}
            }
            body {
                a.skip href="#main" { "Skip to the content" }
                header.top {
                    a.brand href="/" aria-label="llamero" {
                        img src="/icon.svg" alt="";
                        span { "llamero" }
                    }
                    nav aria-label="Console" {
                        @for (name, address) in [NOW, TEAM, USAGE, SCHEDULES] {
                            (choice(name, address, (name, address) == tab))
                        }
                    }
                }
                p #connection role="status" {}
                main #main data-refresh=[interval] { (content) }
                footer {
                    span { "llamero " (env!("CARGO_PKG_VERSION")) }
                    form method="post" action="/sign-out" { button { "Sign out" } }
                }
            }
        }
    }
}
