//! Calls that wait for an owner's word.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{
    identity::{Address, Person},
    message::ToolCall,
};

/// What an owner is asked about one call.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Question {
    pub agent: String,
    pub requester: Person,
    /// Where the request was made.
    pub origin: Address,
    pub call: ToolCall,
    /// The file or address that the call really leads to, after links and `..`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    /// A server's call in words, with the labels of the things that it names.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub wording: Option<String>,
    /// Whether a lasting grant would spare the next question.
    pub offer_always: bool,
    pub expires: Timestamp,
}

impl Question {
    /// The target, unless one of the arguments spells it out.
    pub fn unstated_target(&self) -> Option<&str> {
        let target = self.target.as_deref()?;
        let mut arguments = self.call.arguments.as_object()?.values();
        let is_stated = arguments.any(|argument| argument == target);
        if is_stated { None } else { Some(target) }
    }

    /// Where it is asked: in place if an owner made the request, and else in the owners' DMs.
    pub fn address(&self) -> Address {
        if self.requester.is_owner() {
            self.origin
        } else {
            Address::Owners
        }
    }
}

/// The answer to a [`Question`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Approve,
    /// Also grants the tool to this requester for good.
    Always,
    Deny,
    /// Nobody answered in time, or the run ended first.
    Lapsed,
}

impl Verdict {
    /// How a settled question is headed.
    pub fn past_tense(self) -> &'static str {
        match self {
            Self::Approve => "Approved",
            Self::Always => "Approved from now on",
            Self::Deny => "Denied",
            Self::Lapsed => "Not decided in time",
        }
    }
}
