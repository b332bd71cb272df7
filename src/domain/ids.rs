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
    UserId(u64);
    RoleId(u64);
    GuildId(u64);
    ChannelId(u64);
    MessageId(u64);
    ConversationId(i64);
    /// Names one request and all the work that answers it.
    TurnId(i64);
    /// Names one agent's work on one task. `llamero trace` takes it.
    RunId(i64);
    StepId(i64);
    ApprovalId(i64);
}
