//! What an agent's question looks like, while it is open and afterwards.

use super::buttons::ButtonPress;
use crate::{
    domain::{
        asking::{OpenQuestion, Resolution},
        ids::QuestionId,
    },
    frontends::discord::send::{
        markup,
        piece::{Button, Piece},
    },
    util::text,
};

/// With a button for each option, or else with how it ended.
pub fn pieces(
    id: QuestionId,
    question: &OpenQuestion,
    resolution: Option<&Resolution>,
) -> Vec<Piece> {
    let ending = match resolution {
        None if question.options.is_empty() => "Your next message answers this.".to_owned(),
        None => String::new(),
        Some(Resolution::Answered(answer)) => {
            format!("Answered: {}", markup::escape(&text::label(answer)))
        }
        Some(Resolution::PassedOver | Resolution::Lapsed) => "Not answered.".to_owned(),
    };
    let mut pieces = match ending.as_str() {
        "" => markup::pieces(&question.text),
        ending => markup::pieces(&format!("{}\n{}", question.text, markup::subtext(ending))),
    };
    if let Some(last) = pieces.last_mut().filter(|_| resolution.is_none()) {
        let button = |(position, option): (usize, &String)| Button {
            label: option.clone(),
            ..ButtonPress::Choose(id, position).button()
        };
        last.buttons = question.options.iter().enumerate().map(button).collect();
    }
    pieces
}
