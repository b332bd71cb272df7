//! Files in, validated and fully resolved definitions out. No other module sees YAML or a variable.
//!
//! [`syntax`] parses a file and fits it to the types in [`file`], and [`load`] resolves those into
//! a [`Config`]. Each step reports mistakes at their key ([`problem`]) and carries on, so that one
//! run shows them all.

mod agents;
mod file;
mod folders;
mod load;
mod models;
mod origins;
mod problem;
mod resolved;
mod schema;
mod sections;
mod summary;
mod syntax;
mod tools;

#[cfg(test)]
pub use self::file::Effort;
#[cfg(fuzzing)]
pub use self::syntax::{env::Env, markdown::front_matter};
pub use self::{
    agents::{
        Agent,
        addition::Addition,
        builder::AgentDefinition,
        definitions::{GENERAL_PURPOSE, ORCHESTRATOR},
        skill::{SKILL_MANIFEST, skill_file},
    },
    file::{MemberAccess, PermissionMode, Provider, ToolCalling},
    folders::DEFAULT_DATA_DIR,
    models::{Model, Think, catalog::default_host, ocr::Ocr, speech::Speech},
    origins::{Origin, Origins},
    problem::{Problem, SettingsError},
    resolved::Config,
    schema::schema,
    sections::{
        cases::{Case, ExpectedCall},
        documents::DocumentFolder,
        gateway::{Gateway, Watch},
        http::{Hook, Http, Key},
        jobs::{Job, Target},
    },
    summary::summed_up,
    tools::catalogue,
    tools::{
        permissions::Permissions,
        servers::{Folder, Server, ServerPrompt, Transport},
    },
};
