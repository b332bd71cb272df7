//! What is wrong with the home, which the pages show before all else.

use maud::{Markup, html};

use super::{Clock, forms, problem};
use crate::{engine::insight::Problems, util::text};

/// The rest is folded away, since a collection of agents can have hundreds.
const MAX_OPEN_WARNINGS: usize = 5;

pub fn all(problems: &Problems, clock: &Clock) -> Markup {
    let warnings = &problems.warnings;
    let (open, folded) = warnings.split_at(warnings.len().min(MAX_OPEN_WARNINGS));
    html! {
        @if problems.count() > 0 {
            section #problems .card aria-label="Problems" {
                @if let Some((at, why)) = &problems.failed_reload {
                    h2 { "The reload " (clock.relative(*at)) " failed, so the old settings stay" }
                    p { (problem(why)) }
                }
                @if !problems.down_servers.is_empty() {
                    h2 { (text::plural(problems.down_servers.len(), "server")) " down" }
                }
                @for server in &problems.down_servers {
                    div.actions {
                        p {
                            code { (server.name) } " of " (server.owner) ": "
                            @if let Some((_, why)) = &server.last_failure { (problem(why)) }
                        }
                        (forms::restart(server))
                    }
                }
                @if !warnings.is_empty() { h2 { "To mend in the home's files" } }
                @for warning in open { p { (problem(warning)) } }
                @if !folded.is_empty() {
                    details.more {
                        summary { (folded.len()) " more" }
                        @for warning in folded { p { (problem(warning)) } }
                    }
                }
            }
        }
    }
}
