//! What commands return.

use std::{sync::Arc, time::Duration};

use jiff::tz::TimeZone;

use super::Command;
use crate::{
    config::Agent,
    domain::{
        identity::{Admitted, PersonId},
        ids::{ChannelId, GuildId, UserId},
        lesson::Lesson,
        run::Run,
        schedule::StoredSchedule,
    },
    engine::{Progress, insight::transcript::Transcript},
    store::{Pause, UsageRow},
    util::secrets::Secrets,
};

/// What a command did or found. It may hold secrets, which are masked when it is rendered.
pub enum Reply {
    Asking {
        agent: String,
        prompt: String,
    },
    NewConversation,
    Stopping,
    /// Nothing was running, but messages were waiting.
    Withdrawn,
    Undone,
    Retrying,
    Taught(Lesson),
    Lessons(Vec<Lesson>),
    LessonForgotten,
    /// The name of the conversation's model.
    Model(String),
    Notes(Vec<Notes>),
    NotesCleared {
        /// `MEMORY.md` was renamed and not deleted.
        kept_backup: bool,
    },
    /// A member's notes are gone, and an owner's are left.
    OwnNotesCleared,
    /// The subagents.
    Agents(Vec<Arc<Agent>>),
    Status(Box<StatusReport>),
    Trace {
        /// The latest tree of runs here, root first.
        runs: Vec<Run>,
        /// Their steps. Empty for anyone but an owner and the person who asked.
        transcripts: Vec<Transcript>,
    },
    Usage(Vec<UsageRow>),
    /// The commands that the person may use.
    Help(Vec<&'static Command>),
    Schedules(Vec<StoredSchedule>),
    ScheduleCancelled,
    ScheduleFired,
    Reloaded {
        warnings: Vec<String>,
    },
    /// The plain sentence that `llamero pause` or `llamero resume` would print.
    PauseChanged(String),
    AccessChanged(Vec<AccessChange>),
    Access(AccessList),
}

/// The lines of one file of notes.
pub struct Notes {
    /// None for the notes of the place itself.
    pub subagent: Option<String>,
    pub lines: Vec<String>,
}

/// How things stand in one conversation.
pub struct StatusReport {
    pub model: String,
    pub window: usize,
    pub open_requests: usize,
    pub pause: Option<Pause>,
    /// For showing when the pause ends.
    pub zone: TimeZone,
    /// Only for an owner.
    pub diagnostics: Option<Diagnostics>,
    pub running: Vec<Progress>,
}

/// How things stand beyond one conversation.
pub struct Diagnostics {
    /// How many calls the conversation's model host is serving.
    pub running_calls: usize,
    pub waiting_calls: usize,
    /// The names of the MCP servers that are down.
    pub failed_servers: Vec<String>,
    pub uptime: Duration,
}

/// What `/access add` or `/access revoke` did for one user or role.
pub enum AccessChange {
    Added(Admitted),
    Revoked(Admitted),
    /// Their lasting approvals are gone, but the settings still make them a member.
    StillInSettings(Admitted),
}

/// Everyone who has access.
pub struct AccessList {
    pub owners: Vec<UserId>,
    pub in_settings: Vec<Admitted>,
    /// Everyone in these channels and guilds is a member there.
    pub channels: Vec<ChannelId>,
    pub guilds: Vec<GuildId>,
    /// By `/access add`.
    pub added: Vec<Admitted>,
    /// Who may use which tool without asking.
    pub lasting_approvals: Vec<(PersonId, String)>,
}

/// Why nothing was done. Only the person who asked needs to see it.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Refusal(String);

impl Refusal {
    pub(in crate::engine) fn masked(&self, secrets: &Secrets) -> Self {
        Self(secrets.mask(&self.0))
    }
}

impl<T: Into<String>> From<T> for Refusal {
    fn from(text: T) -> Self {
        Self(text.into())
    }
}
