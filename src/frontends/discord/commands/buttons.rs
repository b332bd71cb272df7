//! The bot's buttons. Each one's id says what it does, so that it still works after a restart.

use serenity::all::ButtonStyle;

use crate::{
    domain::{
        approval::Verdict,
        ids::{ApprovalId, FiringId, QuestionId, TurnId},
    },
    frontends::discord::send::piece::Button,
};

/// What pressing a button asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ButtonPress {
    Stop(TurnId),
    Decide(ApprovalId, Verdict),
    /// Answers a question with the option at this position.
    Choose(QuestionId, usize),
    Snooze(FiringId),
    Done(FiringId),
}

impl ButtonPress {
    /// A button that says what it does.
    pub fn button(self) -> Button {
        let (name, style) = match self {
            Self::Stop(_) => ("Stop", ButtonStyle::Secondary),
            Self::Decide(_, Verdict::Approve) => ("Approve", ButtonStyle::Success),
            Self::Decide(_, Verdict::Always) => ("Always", ButtonStyle::Secondary),
            Self::Decide(_, Verdict::Deny | Verdict::Lapsed) => ("Deny", ButtonStyle::Danger),
            Self::Choose(..) => ("Choose", ButtonStyle::Primary),
            Self::Snooze(_) => ("Snooze", ButtonStyle::Secondary),
            Self::Done(_) => ("Done", ButtonStyle::Success),
        };
        let id = match self {
            Self::Stop(turn) => format!("{name}:{turn}"),
            Self::Decide(approval, _) => format!("{name}:{approval}"),
            Self::Choose(question, option) => format!("{name}:{question}:{option}"),
            Self::Snooze(firing) | Self::Done(firing) => format!("{name}:{firing}"),
        };
        let label = name.to_owned();
        Button { id, label, style }
    }

    /// The press whose button has this id.
    pub fn parse(button_id: &str) -> Option<Self> {
        let mut numbers = button_id.split(':').skip(1);
        let number = numbers.next()?.parse().ok()?;
        let option = numbers.next().map_or(Ok(0), str::parse).ok()?;
        let candidates = [
            Self::Decide(ApprovalId(number), Verdict::Approve),
            Self::Decide(ApprovalId(number), Verdict::Always),
            Self::Decide(ApprovalId(number), Verdict::Deny),
            Self::Stop(TurnId(number)),
            Self::Choose(QuestionId(number), option),
            Self::Snooze(FiringId(number)),
            Self::Done(FiringId(number)),
        ];
        candidates
            .into_iter()
            .find(|press| press.button().id == button_id)
    }
}
