//! The bot's buttons. Each one's id says what it does, so that it still works after a restart.

use serenity::all::ButtonStyle;

use crate::{
    domain::{
        approval::Verdict,
        ids::{ApprovalId, TurnId},
    },
    frontends::discord::send::piece::Button,
};

/// What pressing a button asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ButtonPress {
    Stop(TurnId),
    Decide(ApprovalId, Verdict),
}

impl ButtonPress {
    pub fn button(self) -> Button {
        let (label, style) = match self {
            Self::Stop(_) => ("Stop", ButtonStyle::Secondary),
            Self::Decide(_, Verdict::Approve) => ("Approve", ButtonStyle::Success),
            Self::Decide(_, Verdict::Always) => ("Always", ButtonStyle::Secondary),
            Self::Decide(_, Verdict::Deny | Verdict::Lapsed) => ("Deny", ButtonStyle::Danger),
        };
        let number = match self {
            Self::Stop(turn) => turn.0,
            Self::Decide(approval, _) => approval.0,
        };
        Button {
            id: format!("{label}:{number}"),
            label,
            style,
        }
    }

    /// The press whose button has this id.
    pub fn parse(button_id: &str) -> Option<Self> {
        let (_, number) = button_id.split_once(':')?;
        let number = number.parse().ok()?;
        let candidates = [
            Self::Decide(ApprovalId(number), Verdict::Approve),
            Self::Decide(ApprovalId(number), Verdict::Always),
            Self::Decide(ApprovalId(number), Verdict::Deny),
            Self::Stop(TurnId(number)),
        ];
        candidates
            .into_iter()
            .find(|press| press.button().id == button_id)
    }
}
