//! What the pages are made of. Sizes are SVG attributes, since the pages' policy allows no
//! `style` attribute.

pub mod chart;
mod clock;
pub mod figures;
pub mod forms;
pub mod frame;
pub mod problems;
pub mod requests;
pub mod timeline;
pub mod waiting;

use maud::{Markup, html};

pub use self::clock::Clock;
use self::figures::Percent;
use crate::engine::insight::Paged;

/// How something stands, which decides its colour. Its word always says the same.
#[derive(Clone, Copy)]
pub enum Tone {
    Good,
    Busy,
    Warning,
    Bad,
    Plain,
}

impl Tone {
    pub fn class(self) -> &'static str {
        match self {
            Self::Good => "good",
            Self::Busy => "busy",
            Self::Warning => "warning",
            Self::Bad => "bad",
            Self::Plain => "plain",
        }
    }
}

pub fn badge(tone: Tone, word: &str) -> Markup {
    html! { span.badge.(tone.class()) { (word) } }
}

/// Large figures in a row, each under its title.
pub fn tiles(figures: &[(&str, String)]) -> Markup {
    html! {
        dl.tiles {
            @for (title, figure) in figures {
                div { dt { (title) } dd { (figure) } }
            }
        }
    }
}

/// An error, with what it has in backticks as code.
pub fn problem(text: &str) -> Markup {
    html! {
        span.problem {
            @for (index, piece) in text.split('`').enumerate() {
                @if index % 2 == 1 { code { (piece) } } @else { (piece) }
            }
        }
    }
}

/// Stands in for a list that has nothing in it.
pub fn empty(title: &str, advice: &str) -> Markup {
    html! { div.card.empty { p { strong { (title) } } p.quiet { (advice) } } }
}

/// A bar that is filled from the left, by each class to its mark. The longest comes first.
pub fn meter(marks: &[(&str, Percent)]) -> Markup {
    html! {
        svg.meter aria-hidden="true" {
            @for (class, mark) in marks {
                rect.(class) width=(mark) height="100%" {}
            }
        }
    }
}

/// `address` ends where the page's number goes.
pub fn pager<T>(paged: &Paged<T>, address: &str) -> Markup {
    let number = paged.number;
    html! {
        @if paged.pages > 1 {
            nav.pager aria-label="Pages" {
                @if number > 1 {
                    a.button rel="prev" href={ (address) (number - 1) } { "Previous" }
                }
                span.quiet { "Page " (number) " of " (paged.pages) }
                @if number < paged.pages {
                    a.button rel="next" href={ (address) (number + 1) } { "Next" }
                }
            }
        }
    }
}

/// One of a few links of which one is chosen.
pub fn choice(text: &str, address: &str, is_chosen: bool) -> Markup {
    html! { a href=(address) aria-current=[is_chosen.then_some("page")] { (text) } }
}
