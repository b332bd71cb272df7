//! What a message is: its parts, and for each who handles it and what it wants.

use serde::{Deserialize, Serialize};

/// One thing that a message says.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Part {
    /// The person's own.
    pub words: String,
    pub handler: String,
    pub kind: Kind,
}

/// What a part wants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// To know something.
    Question,
    /// To have something done.
    Request,
    /// To have something done, if something else is so.
    Conditional,
    /// That something is not done.
    Prohibition,
    /// Nothing.
    Remark,
}

impl Kind {
    pub fn wants_action(self) -> bool {
        matches!(self, Self::Request | Self::Conditional)
    }
}
