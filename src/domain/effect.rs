//! What a call does to the world.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Changes nothing, and sees only what everyone here may see.
    Read,
    ReadOutside,
    Delegate,
    Plan,
    /// Keeps a note or a reminder, or posts a file, in this conversation.
    Converse,
    /// Schedules work for a model.
    Job,
    Write,
    /// Changes an agent, a schedule, a skill or the instructions.
    WriteGuarded,
    Shell,
    Remote {
        read_only: bool,
    },
}

impl Effect {
    pub fn changes_something(self) -> bool {
        !matches!(
            self,
            Self::Read
                | Self::ReadOutside
                | Self::Delegate
                | Self::Plan
                | Self::Remote { read_only: true }
        )
    }
}
