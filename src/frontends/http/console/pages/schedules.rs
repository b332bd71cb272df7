//! Schedules: what fires next, and how each last ended.

use maud::{Markup, html};

use crate::{
    domain::run::NO_REPLY,
    engine::insight::{LastFiring, Paged, ScheduleReport},
    frontends::http::console::widgets::{
        Clock, Tone, badge, empty,
        frame::{self, Pace},
        pager, requests,
    },
};

pub fn schedules(schedules: &Paged<ScheduleReport>, clock: &Clock) -> Markup {
    let content = html! {
        header.heading {
            h1 { "Schedules" }
            p.quiet { "Soonest first. Times are in " (clock.zone_name()) "." }
        }
        @if schedules.items.is_empty() {
            (empty(
                "Nothing is scheduled",
                "Ask the bot for a reminder, or put a recurring job in schedules/.",
            ))
        } @else {
            ol.card.rows { @for report in &schedules.items { (schedule(report, clock)) } }
            (pager(schedules, "/schedules?page="))
        }
    };
    frame::page("Schedules", frame::SCHEDULES, Pace::Slow, &content)
}

fn schedule(schedule: &ScheduleReport, clock: &Clock) -> Markup {
    html! {
        li.schedule {
            div.next {
                strong { (clock.relative(schedule.next)) }
                span.quiet { (clock.exact(schedule.next)) }
            }
            div {
                p.text dir="auto" { (schedule.text) }
                p.facts {
                    span {
                        @if schedule.is_job { "job " } @else { "reminder " }
                        (schedule.name)
                    }
                    @if let Some(person) = &schedule.person { span { "for " bdi { (person) } } }
                    @match &schedule.repeats {
                        Some(rule) => span { code { (rule) } },
                        None => span { "once" },
                    }
                }
            }
            div.last { (last(&schedule.last, clock)) }
        }
    }
}

fn last(last: &LastFiring, clock: &Clock) -> Markup {
    html! {
        @match last {
            LastFiring::Never => p.quiet { "No firing is on record." },
            LastFiring::Posted(due) => p.facts {
                (badge(Tone::Good, "posted")) span { (clock.relative(*due)) }
            },
            LastFiring::Undelivered(due, why) => {
                p.facts { (badge(Tone::Bad, "undelivered")) span { (clock.relative(*due)) } }
                p.quiet { (why) "." }
            }
            LastFiring::Skipped(due) => {
                p.facts { (badge(Tone::Warning, "skipped")) span { (clock.relative(*due)) } }
                p.quiet { "It was too late, still at work, or had nowhere to post." }
            }
            LastFiring::Ran(request) => {
                p.facts {
                    (requests::standing(request))
                    span { a href=(requests::address(request)) { (clock.relative(request.at)) } }
                }
                p.quiet.text dir="auto" {
                    @if request.answer == NO_REPLY {
                        "It had nothing to say."
                    } @else {
                        (request.answer)
                    }
                }
            }
        }
    }
}
