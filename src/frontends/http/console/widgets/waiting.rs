//! The calls and questions that wait for somebody, each with its buttons.

use maud::{Markup, html};

use super::{Clock, forms};
use crate::{
    domain::{approval::Question, asking::OpenQuestion},
    engine::insight::{Pending, Waiting},
    util::text,
};

/// Each card has an id, so that a refresh never turns it into another one.
pub fn all(waiting: &Waiting, clock: &Clock) -> Markup {
    html! {
        @if !waiting.approvals.is_empty() {
            section #approvals .waiting {
                h2 { "Waiting for approval" }
                @for pending in &waiting.approvals { (approval(pending, clock)) }
            }
        }
        @if !waiting.questions.is_empty() {
            section #questions .waiting {
                h2 { "Waiting for an answer" }
                @for pending in &waiting.questions { (question(pending, clock)) }
            }
        }
    }
}

/// The call is shown whole, since what is left out could be what does harm.
fn approval(pending: &Pending<Question>, clock: &Clock) -> Markup {
    let Pending { id, turn, question } = pending;
    html! {
        article.card id={ "approval-" (id) } {
            h3 {
                a href={ "/requests/" (turn) } {
                    (question.agent) " wants to "
                    @match &question.wording {
                        Some(wording) => (wording),
                        None => { "call " (question.call.name) }
                    }
                }
            }
            p.facts {
                span { "for " bdi { (question.requester.name) } }
                span { "lapses " (clock.relative(question.expires)) }
                @if let Some(target) = question.unstated_target() {
                    span { "leads to " code { (target) } }
                }
            }
            pre { (question.call.name) " " (text::exact_json(&question.call.arguments)) }
            div.actions {
                (forms::button("Approve", "approve", *id))
                @if question.offer_always { (forms::button("Always", "always", *id)) }
                (forms::button("Deny", "deny", *id))
            }
        }
    }
}

fn question(pending: &Pending<OpenQuestion>, clock: &Clock) -> Markup {
    let Pending { id, turn, question } = pending;
    let which = forms::hidden("id", &id.to_string());
    let options = html! {
        (which)
        @for (position, option) in question.options.iter().enumerate() {
            button.button name="option" value=(position) { (option) }
        }
    };
    html! {
        article.card id={ "question-" (id) } {
            h3 dir="auto" { a href={ "/requests/" (turn) } { (question.text) } }
            p.facts {
                span { "asked of " bdi { (question.person.name) } }
                span { "lapses " (clock.relative(question.expires)) }
            }
            @if !question.options.is_empty() { (forms::form("answer", &options)) }
            (forms::form("answer", &html! { (which) (forms::line("Your own words", "Answer")) }))
        }
    }
}
