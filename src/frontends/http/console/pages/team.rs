//! Team: each agent with its model, its window and all that it has.

use maud::{Markup, html};

use crate::{
    domain::lesson::Lesson,
    engine::insight::{AgentReport, Condition, Paged, Problems, ServerReport},
    frontends::http::console::widgets::{
        Clock, Tone, badge,
        figures::{self, Percent},
        forms,
        frame::{self, Pace},
        meter, pager, problem, problems,
    },
    util::text,
};

/// The rest of a list is folded away.
const MAX_OPEN_NAMES: usize = 12;

pub fn team(
    agents: &Paged<AgentReport>,
    lessons: &[Lesson],
    wrong: &Problems,
    clock: &Clock,
) -> Markup {
    let content = html! {
        header.heading {
            h1 { "Team" }
            p.quiet {
                @match agents.total - 1 {
                    0 => "The orchestrator works alone. A file in agents/ gives it a subagent.",
                    subagents => { "The orchestrator and " (text::plural(subagents, "subagent")) }
                }
            }
        }
        (problems::all(wrong, clock))
        div #agents .grid { @for report in &agents.items { (agent(report, clock)) } }
        (pager(agents, "/team?page="))
        @if !lessons.is_empty() {
            section #lessons {
                h2 { "What was taught" }
                ol.card.rows { @for taught in lessons { (lesson(taught)) } }
            }
        }
    };
    frame::page("Team", frame::TEAM, Pace::Slow, &content)
}

fn lesson(lesson: &Lesson) -> Markup {
    html! {
        li.lesson.actions id={ "lesson-" (lesson.id) } {
            p { bdi { (lesson.words) } span.quiet { " goes to " (lesson.handler()) } }
            (forms::button("Forget", "forget", lesson.id))
        }
    }
}

fn agent(agent: &AgentReport, clock: &Clock) -> Markup {
    let mode = agent.mode.map_or(agent.tool_calling, |mode| mode.as_str());
    html! {
        article.card.agent id={ "agent-" (agent.name) } {
            header {
                h2 { (agent.name) }
                span title={ "tool_calling: " (agent.tool_calling) } { (badge(Tone::Plain, mode)) }
            }
            p.facts { span { code { (agent.model) } } span { (agent.host) } }
            @if !agent.description.is_empty() { p.about dir="auto" { (agent.description) } }
            (window(agent))
            dl.has {
                (names("Subagents", &agent.delegates))
                (names("Tools", &agent.tools))
                (names("Skills", &agent.skills))
                (names("Documents", &agent.documents))
                @if !agent.servers.is_empty() {
                    dt { "Servers" }
                    dd { @for report in &agent.servers { (server(report, clock)) } }
                }
            }
        }
    }
}

fn window(agent: &AgentReport) -> Markup {
    let mark = |tokens| Percent::of(tokens, agent.window);
    let peak = agent.peak_tokens.unwrap_or(0);
    html! {
        div.window {
            (meter(&[("peak", mark(peak)), ("fixed", mark(agent.fixed_tokens))]))
            ul.legend {
                li title=(agent.largest_parts) {
                    span.swatch.fixed {}
                    "fixed prompt " b { "~" (figures::count(agent.fixed_tokens)) }
                }
                @if peak > 0 {
                    li { span.swatch.peak {} "recent peak " b { (figures::count(peak)) } }
                }
                li { "window " b { (figures::count(agent.window)) } }
            }
        }
    }
}

fn names(title: &str, names: &[String]) -> Markup {
    let (open, folded) = names.split_at(names.len().min(MAX_OPEN_NAMES));
    let chips = |names: &[String]| html! { ul.chips { @for name in names { li { (name) } } } };
    html! {
        @if !names.is_empty() {
            dt { (title) }
            dd {
                (chips(open))
                @if !folded.is_empty() {
                    details.more { summary { (folded.len()) " more" } (chips(folded)) }
                }
            }
        }
    }
}

fn server(server: &ServerReport, clock: &Clock) -> Markup {
    let state = match server.condition {
        Condition::Starting => badge(Tone::Busy, "starting"),
        Condition::Up => badge(Tone::Good, "up"),
        Condition::Down => badge(Tone::Bad, "down"),
    };
    html! {
        div.server {
            p.facts {
                span { code { (server.name) } }
                span { (text::plural(server.tools, "tool")) }
                (state)
            }
            @if let Some((at, why)) = &server.last_failure {
                p.quiet { "Last error, " (clock.relative(*at)) ": " (problem(why)) }
            }
            (forms::restart(server))
        }
    }
}
