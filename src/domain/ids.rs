//! Typed ids, so that a user's cannot be passed for a channel's.

use std::fmt;

use serde::{Deserialize, Serialize};

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident($inner:ty);)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(transparent)]
        pub struct $name(pub(crate) $inner);

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    )*};
}

ids! {
    /// A Discord user.
    UserId(u64);
    /// A role in a Discord server.
    RoleId(u64);
    /// A Discord server.
    GuildId(u64);
    /// A Discord channel, thread or DM.
    ChannelId(u64);
    /// A Discord message. Later ones have greater ids.
    MessageId(u64);
    /// The turns at one address that share a history.
    ConversationId(i64);
    /// Names one request and all the work that answers it.
    TurnId(i64);
    /// Names one agent's work on one task. `llamero trace` takes it.
    RunId(i64);
    /// A step in the journal. Later ones have greater ids.
    StepId(i64);
    /// One request to a model. Later ones have greater ids.
    ModelRequestId(i64);
    /// One question to the owners about one call.
    ApprovalId(i64);
    /// One question of an agent's to the person whom it works for.
    QuestionId(i64);
    /// One firing of a reminder.
    FiringId(i64);
}
