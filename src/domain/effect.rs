//! What a call does to the world.

use serde::{Deserialize, Serialize};

/// The kind of thing that a call does. Rights, order and truthfulness all follow from it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    /// Changes nothing, and sees only what everyone here may see.
    Read,
    /// Reads a file outside the workspace.
    ReadOutside,
    /// Hands a task to a subagent.
    Delegate,
    /// Puts a question to the person.
    Ask,
    /// Sets the plan that people see.
    Plan,
    /// Keeps a note or a reminder, or posts a file, in this conversation.
    Converse,
    /// Schedules work for a model.
    Job,
    /// Changes a file.
    Write,
    /// Changes an agent, a schedule, a skill or the instructions.
    WriteGuarded,
    /// Runs a command.
    Shell,
    /// Calls an MCP server, which says whether the tool only reads.
    Remote { read_only: bool },
}

impl Effect {
    /// Whether the world may be different afterwards.
    pub fn changes_something(self) -> bool {
        match self {
            Self::Read | Self::ReadOutside | Self::Delegate | Self::Ask | Self::Plan => false,
            Self::Converse | Self::Job | Self::Write | Self::WriteGuarded | Self::Shell => true,
            Self::Remote { read_only } => !read_only,
        }
    }

    /// Whether the call may depend on those before it in its reply, or they on it.
    pub fn must_keep_order(self) -> bool {
        self.changes_something() || matches!(self, Self::Ask | Self::Plan)
    }

    /// Whether the call keeps its own record, and so can be taken up again after a restart. It
    /// mostly waits, which is no working time.
    pub fn is_resumable(self) -> bool {
        matches!(self, Self::Delegate | Self::Ask)
    }

    /// Whether it is the writing of one file.
    pub fn writes_a_file(self) -> bool {
        matches!(self, Self::Write | Self::WriteGuarded)
    }
}
