//! What a reminder looks like, and what follows a press of its buttons.

use jiff::Timestamp;

use super::{
    buttons::ButtonPress,
    responder::{Audience, Responder},
};
use crate::{
    domain::{
        ids::{FiringId, UserId},
        platform::PlatformError,
    },
    engine::scheduler::snooze::FiringError,
    frontends::discord::send::{markup, piece::Piece},
};

pub fn pieces(user: Option<UserId>, text: &str, firing: Option<FiringId>) -> Vec<Piece> {
    let mut pieces = match user {
        Some(user) => markup::pieces(&format!("<@{user}> {text}")),
        None => markup::pieces(text),
    };
    if let Some(first) = pieces.first_mut() {
        first.ping = user;
    }
    if let (Some(last), Some(id)) = (pieces.last_mut(), firing) {
        let presses = [ButtonPress::Snooze(id), ButtonPress::Done(id)];
        last.buttons = presses.map(ButtonPress::button).into();
    }
    pieces
}

/// `outcome` has the reminder's new time, if it was snoozed.
pub async fn answer_press(
    mut responder: Responder<'_>,
    outcome: Result<Option<Timestamp>, FiringError>,
) -> Result<(), PlatformError> {
    let told = match outcome {
        Ok(None) => return responder.remove_buttons().await,
        Ok(Some(next)) => format!("Snoozed until <t:{}:t>.", next.as_second()),
        // A crash may have kept the first press from taking the buttons away.
        Err(gone @ FiringError::Gone) => gone.to_string(),
        Err(FiringError::Store(error)) => return Err(error.into()),
        Err(refusal) => return responder.refuse(&refusal.to_string()).await,
    };
    responder.remove_buttons().await?;
    responder.say(&told, Audience::Caller).await
}
