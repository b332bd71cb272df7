//! Schedules: what fires next, and how each last ended.

use maud::{Markup, html};

use crate::{
    domain::run::NO_REPLY,
    engine::insight::{LastFiring, Problems, ScheduleReport, Schedules},
    frontends::http::console::widgets::{
        Clock, Tone, badge, empty, forms,
        frame::{self, Pace},
        pager, problem, problems, requests,
    },
};

const WITHOUT_DISCORD: &str = "None of these can post, because `gateway.provider` is `none`. Set it \
                               to `discord`, and restart the bot.";

pub fn schedules(schedules: &Schedules, wrong: &Problems, clock: &Clock) -> Markup {
    let upcoming = &schedules.upcoming;
    let content = html! {
        header.heading {
            h1 { "Schedules" }
            p.quiet { "Soonest first. Times are in " (clock.zone_name()) "." }
        }
        (problems::all(wrong, clock))
        @if !schedules.can_post && upcoming.total > 0 {
            p.card { (problem(WITHOUT_DISCORD)) }
        }
        @if upcoming.items.is_empty() {
            (empty(
                "Nothing is scheduled",
                "Ask the bot for a reminder, or put a recurring job in schedules/.",
            ))
        } @else {
            ol #upcoming .card.rows {
                @for report in &upcoming.items { (schedule(report, schedules.can_post, clock)) }
            }
            (pager(upcoming, "/schedules?page="))
        }
        @if !schedules.failed_jobs.is_empty() {
            section #failed {
                h2 { "Jobs that went wrong in the last week" }
                (requests::rows("failed", &schedules.failed_jobs, "", clock))
            }
        }
    };
    frame::page("Schedules", frame::SCHEDULES, Pace::Slow, &content)
}

fn schedule(schedule: &ScheduleReport, can_post: bool, clock: &Clock) -> Markup {
    html! {
        li.schedule id={ "schedule-" (schedule.id) } {
            div.next {
                strong {
                    @if !can_post {
                        "cannot post"
                    } @else if schedule.next <= clock.now {
                        "waits for Discord"
                    } @else {
                        (clock.relative(schedule.next))
                    }
                }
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
                    @if schedule.zone != clock.zone_name() { span { "in " (schedule.zone) } }
                }
            }
            div.last { (last(&schedule.last, clock)) }
            @if schedule.person.is_some() { (forms::button("Cancel", "cancel", schedule.id)) }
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
            LastFiring::Unsent(due) => p.facts {
                (badge(Tone::Warning, "not yet posted")) span { (clock.relative(*due)) }
            },
            LastFiring::Undelivered(due, why) => {
                p.facts { (badge(Tone::Bad, "undelivered")) span { (clock.relative(*due)) } }
                p.quiet { (why) "." }
            }
            LastFiring::Skipped(due, why) => {
                p.facts { (badge(Tone::Warning, "skipped")) span { (clock.relative(*due)) } }
                @if let Some(why) = why { p.quiet { (why) "." } }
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
