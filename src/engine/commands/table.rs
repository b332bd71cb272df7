//! Every command, described once for Discord's menu, the terminal and `/help`.

/// What a command does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Ask,
    New,
    Stop,
    Undo,
    Retry,
    Agents,
    Status,
    Trace,
    Usage,
    MemoryView,
    MemoryClear,
    Schedules,
    Help,
    Model,
    Teach,
    Lessons,
    Reload,
    Pause,
    Resume,
    AccessAdd,
    AccessRevoke,
    AccessList,
}

/// What a parameter takes, which decides how it is entered and completed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Text,
    Agent,
    /// A subagent, or `chat`.
    Handler,
    Model,
    User,
    Role,
}

/// One argument that a command takes.
pub struct Parameter {
    pub name: &'static str,
    pub about: &'static str,
    pub kind: Kind,
    pub required: bool,
}

/// A command, as people see it.
pub struct Command {
    pub action: Action,
    /// Two words make a subcommand.
    pub name: &'static str,
    pub about: &'static str,
    pub parameters: &'static [Parameter],
    pub owners_only: bool,
    /// It changes what everyone here sees, so they all see the reply.
    pub public: bool,
}

const fn command(action: Action, name: &'static str, about: &'static str) -> Command {
    Command {
        action,
        name,
        about,
        parameters: &[],
        owners_only: false,
        public: false,
    }
}

const fn optional(name: &'static str, kind: Kind, about: &'static str) -> Parameter {
    Parameter {
        name,
        about,
        kind,
        required: false,
    }
}

const fn required(name: &'static str, kind: Kind, about: &'static str) -> Parameter {
    Parameter {
        name,
        about,
        kind,
        required: true,
    }
}

impl Command {
    const fn with(self, parameters: &'static [Parameter]) -> Self {
        Self { parameters, ..self }
    }

    const fn public(self) -> Self {
        Self {
            public: true,
            ..self
        }
    }

    const fn for_owners(self) -> Self {
        Self {
            owners_only: true,
            ..self
        }
    }
}

const WHO: &[Parameter] = &[
    optional("user", Kind::User, "A person"),
    optional("role", Kind::Role, "A role"),
];

/// In the order that `/help` lists them.
pub const COMMANDS: &[Command] = &[
    command(Action::Ask, "ask", "Ask a subagent directly")
        .with(&[
            required("agent", Kind::Agent, "The subagent"),
            required("prompt", Kind::Text, "What it should do"),
        ])
        .public(),
    command(Action::New, "new", "Start the conversation afresh").public(),
    command(Action::Stop, "stop", "Stop the work that is under way"),
    command(Action::Undo, "undo", "Forget the last exchange").public(),
    command(Action::Retry, "retry", "Answer the last request again").public(),
    command(Action::Agents, "agents", "List the subagents"),
    command(
        Action::Status,
        "status",
        "Show the model, the queue and what is running",
    ),
    command(
        Action::Trace,
        "trace",
        "Show who worked on the last request",
    ),
    command(
        Action::Usage,
        "usage",
        "Show tokens and model time for the last week",
    ),
    command(
        Action::MemoryView,
        "memory view",
        "Show the notes kept here",
    ),
    command(
        Action::MemoryClear,
        "memory clear",
        "Delete the notes kept here",
    )
    .public(),
    command(
        Action::Schedules,
        "schedules",
        "List reminders and jobs, cancel one, or run one now",
    )
    .with(&[
        optional("cancel", Kind::Text, "The number to cancel"),
        optional("run", Kind::Text, "The number or name to run now"),
    ]),
    command(Action::Help, "help", "List the commands"),
    command(
        Action::Model,
        "model",
        "Show or change this conversation's model",
    )
    .with(&[optional(
        "name",
        Kind::Model,
        "An alias, a model, or `default`",
    )])
    .for_owners()
    .public(),
    command(
        Action::Teach,
        "teach",
        "Say who should have had the last message",
    )
    .with(&[required("agent", Kind::Handler, "A subagent, or `chat`")])
    .for_owners()
    .public(),
    command(
        Action::Lessons,
        "lessons",
        "List what was taught, or forget one",
    )
    .with(&[optional("forget", Kind::Text, "The number to forget")])
    .for_owners(),
    command(Action::Reload, "reload", "Read the settings again").for_owners(),
    command(
        Action::Pause,
        "pause",
        "Unload the models and hold all work",
    )
    .with(&[optional("duration", Kind::Text, "Such as 2h")])
    .for_owners(),
    command(Action::Resume, "resume", "End a pause").for_owners(),
    command(Action::AccessAdd, "access add", "Let a person or a role in")
        .with(WHO)
        .for_owners(),
    command(
        Action::AccessRevoke,
        "access revoke",
        "Take back access and lasting approvals",
    )
    .with(WHO)
    .for_owners(),
    command(Action::AccessList, "access list", "Show who has access").for_owners(),
];
