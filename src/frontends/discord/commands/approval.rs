//! What a call that needs approval looks like, before and after the verdict.

use super::{buttons::ButtonPress, call_summary};
use crate::{
    domain::{
        approval::{Question, Verdict},
        identity::Address,
        ids::ApprovalId,
    },
    frontends::discord::send::{markup, piece::Piece, split},
    util::text,
};

/// With its title, a longer call comes as a file.
const MAX_INLINE_UNITS: usize = 1700;
/// How much of such arguments the message itself shows.
const MAX_ABRIDGED_BYTES: usize = 1100;
const MAX_WORDING_CHARACTERS: usize = 200;
const MAX_TARGET_BYTES: usize = 300;
const SHORTENED: &str = "This is shortened; the whole call is in the file.";

/// The call exactly as it would run, with a button for each verdict.
pub fn asking(id: ApprovalId, question: &Question) -> Piece {
    let title = title(question);
    let arguments = text::exact_json(&question.call.arguments);
    let whole = target_line(question.unstated_target()) + &arguments;
    let mut piece = if split::units(&title) + split::units(&whole) <= MAX_INLINE_UNITS {
        let block = text::fenced("json", &whole);
        Piece::text(format!("{title}:\n{block}"))
    } else {
        let shortened = call_summary::arguments(&question.call.arguments, MAX_ABRIDGED_BYTES);
        let target = target_line(question.target.as_deref());
        let block = text::fenced("json", &(target + &shortened));
        let text = format!("{title}. {SHORTENED}\n{block}");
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
    let asked_by = format!("for `{requester}`{mention}{origin}");
    match &question.wording {
        Some(wording) => {
            let wording = markup::escape(&text::clip(wording, MAX_WORDING_CHARACTERS));
            format!("`{agent}` wants to **{wording}** {asked_by}. It would call `{tool}`")
        }
        None => format!("`{agent}` wants to call `{tool}` {asked_by}"),
    }
}

fn target_line(target: Option<&str>) -> String {
    let Some(target) = target.filter(|target| !target.is_empty()) else {
        return String::new();
    };
    let quoted = text::exact_json(&target.into());
    format!(
        "// acts on {}\n",
        call_summary::ends(&quoted, MAX_TARGET_BYTES)
    )
}
