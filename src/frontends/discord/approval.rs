//! What a call that needs approval looks like, before and after the verdict.

use super::{buttons::ButtonPress, markup, piece::Piece, split};
use crate::{
    domain::{
        approval::{Question, Verdict},
        identity::Address,
        ids::ApprovalId,
    },
    util::text,
};

/// Longer arguments come as a file.
const MAX_INLINE_UNITS: usize = 1500;
/// How much of such arguments the message itself shows.
const PREVIEW_LENGTH: usize = 700;

/// The call exactly as it would run, with a button for each verdict.
pub fn asking(id: ApprovalId, question: &Question) -> Piece {
    let title = title(question);
    let arguments = text::exact_json(&question.call.arguments);
    let mut piece = if split::units(&arguments) <= MAX_INLINE_UNITS {
        let block = text::fenced("json", &arguments);
        Piece::text(format!("{title}:\n{block}"))
    } else {
        let block = text::fenced("json", &text::clip(&arguments, PREVIEW_LENGTH));
        let text =
            format!("{title}. This is only its start; the whole call is in the file.\n{block}");
        Piece::text(text).with_file("call.json", arguments.into_bytes())
    };

    for verdict in [Verdict::Approve, Verdict::Always, Verdict::Deny] {
        if verdict != Verdict::Always || question.offer_always {
            let press = ButtonPress::Decide(id, verdict);
            piece.buttons.push(press.button());
        }
    }
    if question.requester.is_owner() {
        piece.ping = question.requester.on_discord();
    }
    piece
}

/// The line that takes the question's place.
pub fn decided(question: &Question, verdict: Verdict) -> Piece {
    let verdict = verdict.past_tense();
    let tool = &question.call.name;
    let requester = &question.requester.name;
    let line = format!("{verdict}: `{tool}` for `{requester}`");
    Piece::text(markup::subtext(&line))
}

fn title(question: &Question) -> String {
    let agent = &question.agent;
    let tool = &question.call.name;
    let requester = &question.requester.name;
    let mention = match question.requester.on_discord() {
        Some(user) => format!(" (<@{user}>)"),
        None => String::new(),
    };
    let is_asked_elsewhere = question.address() != question.origin;
    let origin = match question.origin {
        Address::Channel(channel) if is_asked_elsewhere => format!(" in <#{channel}>"),
        _ => String::new(),
    };
    format!("`{agent}` wants to call `{tool}` for `{requester}`{mention}{origin}")
}
