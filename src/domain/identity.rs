//! Who is asking, where, and with which rights.

use serde::{Deserialize, Serialize};

use super::ids::{ChannelId, GuildId, RoleId, UserId};

/// Strangers have no rank: they are turned away before a request exists.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rank {
    Member,
    Owner,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Person {
    pub id: UserId,
    pub name: String,
    pub rank: Rank,
}

impl Person {
    /// An owner without a Discord account: the person at the terminal, or a schedule file.
    pub fn local(name: &str) -> Self {
        Self {
            id: UserId(0),
            name: name.to_owned(),
            rank: Rank::Owner,
        }
    }

    pub fn is_owner(&self) -> bool {
        self.rank == Rank::Owner
    }

    pub fn on_discord(&self) -> Option<UserId> {
        (self.id.0 != 0).then_some(self.id)
    }
}

/// Where something is to be shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Address {
    Channel(ChannelId),
    /// Each owner's DM.
    Owners,
    /// One terminal conversation, told from others by a random number.
    Terminal(u64),
}

/// Where a conversation happens.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    pub address: Address,
    /// None for a DM and the terminal.
    pub guild: Option<GuildId>,
    /// The channel of a thread.
    pub parent: Option<ChannelId>,
    pub private_thread: bool,
}

impl Place {
    pub fn at(address: Address) -> Self {
        Self {
            address,
            guild: None,
            parent: None,
            private_thread: false,
        }
    }

    pub fn terminal() -> Self {
        Self::at(Address::Terminal(fastrand::u64(..)))
    }

    pub fn channel(&self) -> Option<ChannelId> {
        match self.address {
            Address::Channel(id) => Some(id),
            Address::Owners | Address::Terminal(_) => None,
        }
    }

    pub fn is_dm(&self) -> bool {
        self.channel().is_some() && self.guild.is_none()
    }

    /// Whose notes and past conversations are visible here. A public thread shares its channel's.
    pub fn scope(&self) -> Scope {
        Scope(
            self.parent
                .filter(|_| !self.private_thread)
                .or(self.channel()),
        )
    }
}

/// A boundary that notes and recall never cross: a channel, or else the terminal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scope(pub Option<ChannelId>);

impl Scope {
    pub fn key(self) -> String {
        self.0
            .map_or_else(|| "terminal".to_owned(), |id| id.to_string())
    }
}

/// What narrows a request's rights. Every subagent and background run inherits them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[expect(clippy::struct_excessive_bools, reason = "independent flags")]
pub struct Limits {
    /// Deny instead of asking.
    pub dont_ask: bool,
    /// Deny whatever changes something.
    pub read_only: bool,
    /// The request is old, so changes ask first.
    pub late: bool,
    /// A job, which may not schedule more.
    pub scheduled: bool,
    /// End at the model's first decision.
    pub route_only: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Admitted {
    User(UserId),
    Role(RoleId),
}
