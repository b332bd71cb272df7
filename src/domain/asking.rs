//! Questions that an agent puts to the person whom it works for.

use itertools::Itertools;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{
    identity::{Address, Person},
    ids::MessageId,
};

/// What the person is asked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OpenQuestion {
    /// Nobody else can answer.
    pub person: Person,
    pub address: Address,
    pub reply_to: Option<MessageId>,
    pub text: String,
    /// Each gets a button.
    pub options: Vec<String>,
    pub expires: Timestamp,
}

impl OpenQuestion {
    /// For where there are no buttons.
    pub fn in_words(&self) -> String {
        in_words(&self.text, &self.options)
    }
}

/// A question, with its options as a list.
pub fn in_words(text: &str, options: &[String]) -> String {
    let options = options.iter().map(|option| format!("\n- {option}"));
    format!("{text}{}", options.format(""))
}

/// How a question ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Resolution {
    /// With an option, or the person's own words.
    Answered(String),
    /// The person went on to something else.
    PassedOver,
    /// Nobody answered in time, or the run ended first.
    Lapsed,
}
