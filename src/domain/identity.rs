//! Who is asking, where, and with which rights.

use jiff::{Timestamp, tz::TimeZone};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::ids::{ChannelId, GuildId, RoleId, UserId};
use crate::util::time;

/// How far someone is trusted. Strangers have no rank: they are turned away before a request
/// exists.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rank {
    Member,
    Owner,
}

/// Stands for the name of a key to the HTTP API.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct KeyId(u64);

impl KeyId {
    /// The first 15 hex digits of the name's SHA-256.
    pub fn of_name(name: &str) -> Self {
        let mut start = [0; 8];
        start.copy_from_slice(&Sha256::digest(name)[..8]);
        Self(u64::from_be_bytes(start) >> 4)
    }
}

/// Tells one person from another. It says nothing about their rights, which are in their [`Rank`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "u64", into = "u64")]
pub enum PersonId {
    /// Whoever controls this machine: the terminal, the Rust API and the schedule files.
    Local,
    /// A watched bot or a hook. Its name says which.
    Alert,
    Discord(UserId),
    /// A program that calls the HTTP API.
    Key(KeyId),
}

impl PersonId {
    /// How [`Self::Local`] is stored. Discord gives nobody this id.
    const LOCAL: u64 = 0;
    /// Added to a stored [`Self::Key`]. Discord's ids stay below it until the year 2084.
    const KEYS: u64 = 1 << 63;
    /// How [`Self::Alert`] is stored. Nobody has this id either.
    const ALERT: u64 = 1;
}

impl From<u64> for PersonId {
    fn from(stored: u64) -> Self {
        match stored {
            Self::LOCAL => Self::Local,
            key @ Self::KEYS.. => Self::Key(KeyId(key - Self::KEYS)),
            Self::ALERT => Self::Alert,
            user => Self::Discord(UserId(user)),
        }
    }
}

impl From<PersonId> for u64 {
    fn from(id: PersonId) -> Self {
        match id {
            PersonId::Local => PersonId::LOCAL,
            PersonId::Alert => PersonId::ALERT,
            PersonId::Discord(user) => user.0,
            PersonId::Key(key) => PersonId::KEYS + key.0,
        }
    }
}

/// Someone who makes requests, with the rank that they had at the time.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Person {
    pub id: PersonId,
    pub name: String,
    pub rank: Rank,
}

impl Person {
    /// An owner without an account: the person at the terminal, or a schedule file.
    pub fn local(name: &str) -> Self {
        Self {
            id: PersonId::Local,
            name: name.to_owned(),
            rank: Rank::Owner,
        }
    }

    pub fn is_owner(&self) -> bool {
        self.rank == Rank::Owner
    }

    /// Their Discord account, if that is how they are known.
    pub fn on_discord(&self) -> Option<UserId> {
        match self.id {
            PersonId::Discord(user) => Some(user),
            PersonId::Local | PersonId::Alert | PersonId::Key(_) => None,
        }
    }
}

/// A Discord user whom somebody has named.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mention {
    pub user: UserId,
    pub name: String,
}

impl Mention {
    /// One whose name is not known.
    pub fn of(user: UserId) -> Self {
        let name = format!("<@{user}>");
        Self { user, name }
    }

    /// How an answer names them, so that readers see their current name.
    pub fn in_answer(&self) -> String {
        Self::of(self.user).name
    }
}

/// A way in, which also delivers the answers to what came in by it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FrontEnd {
    Discord,
    /// The command line and the Rust API.
    Terminal,
    /// The OpenAI-compatible API. A hook's answer is Discord's to deliver.
    Http,
}

impl FrontEnd {
    /// Whether its unfinished turns are the bot's to resume. A terminal's belong to the process
    /// that has the terminal.
    pub fn is_resumed_by_bot(self) -> bool {
        match self {
            Self::Discord => true,
            Self::Terminal | Self::Http => false,
        }
    }
}

/// Where something is to be shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Address {
    /// A Discord channel, thread or DM.
    Channel(ChannelId),
    /// Each owner's DM.
    Owners,
    /// One terminal conversation, told from others by a random number.
    Terminal(u64),
    /// One request to the HTTP API, told from its key's others by a random number.
    Http(KeyId, u64),
}

impl Address {
    /// Whether its turn is one exchange with a program that waits: it gets no files, and nothing
    /// that comes later.
    pub fn is_one_exchange(self) -> bool {
        matches!(self, Self::Http(..))
    }

    /// The front end that delivers here.
    pub fn front_end(self) -> FrontEnd {
        match self {
            Self::Channel(_) | Self::Owners => FrontEnd::Discord,
            Self::Terminal(_) => FrontEnd::Terminal,
            Self::Http(..) => FrontEnd::Http,
        }
    }
}

/// Where a conversation happens: an address, and what lies around it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    pub address: Address,
    /// None for a DM, the terminal and the API.
    pub guild: Option<GuildId>,
    /// The channel of a thread.
    pub parent: Option<ChannelId>,
    pub private_thread: bool,
}

impl Place {
    /// A place outside any guild.
    pub fn at(address: Address) -> Self {
        Self {
            address,
            guild: None,
            parent: None,
            private_thread: false,
        }
    }

    /// A terminal conversation that has not been used before.
    pub fn terminal() -> Self {
        Self::at(Address::Terminal(fastrand::u64(..)))
    }

    pub fn channel(&self) -> Option<ChannelId> {
        match self.address {
            Address::Channel(id) => Some(id),
            Address::Owners | Address::Terminal(_) | Address::Http(..) => None,
        }
    }

    pub fn is_dm(&self) -> bool {
        self.channel().is_some() && self.guild.is_none()
    }

    /// A moment for people to read here. In a channel, each sees it in their own zone and language.
    pub fn moment(&self, at: Timestamp, zone: &TimeZone) -> String {
        match self.channel() {
            Some(_) => format!("<t:{}:F>", at.as_second()),
            None => time::with_zone(at, zone),
        }
    }

    /// Whose notes and past conversations are visible here. A public thread shares its channel's.
    pub fn scope(&self) -> Scope {
        match self.address {
            Address::Channel(own) if self.private_thread => Scope::Channel(own),
            Address::Channel(own) => Scope::Channel(self.parent.unwrap_or(own)),
            Address::Owners | Address::Terminal(_) => Scope::Terminal,
            Address::Http(key, _) => Scope::Key(key),
        }
    }
}

/// A boundary that notes and recall never cross.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// A channel with its public threads, a private thread, or a DM.
    Channel(ChannelId),
    /// Every terminal conversation, and the jobs made in one. Its notes are `MEMORY.md`.
    Terminal,
    /// Every request that is made with one key.
    Key(KeyId),
}

impl Scope {
    /// The scope's name in the database and in `data/memory`.
    pub fn key(self) -> String {
        match self {
            Self::Channel(id) => id.to_string(),
            Self::Terminal => "terminal".to_owned(),
            Self::Key(KeyId(id)) => format!("key{id:015x}"),
        }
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
    /// A job or an alert. Nobody waits for it, so it may stay quiet, and may not schedule more.
    pub scheduled: bool,
    /// End at the model's first decision.
    pub route_only: bool,
    /// A program waits for one answer, so nobody could answer a question.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unattended: bool,
}

/// A user or a role that has been let in as a member.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Admitted {
    User(UserId),
    Role(RoleId),
}
