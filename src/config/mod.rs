//! Files in, validated and fully resolved definitions out. No other module sees YAML or a variable.
//!
//! `yaml` parses a file, `read` fits it to the types in `file`, and `load` resolves those into a
//! [`Config`]. Each step reports mistakes at their key (`problem`) and carries on, so that one run
//! shows them all.

mod agent_definition;
mod agent_files;
mod agent_tools;
mod agents;
mod cases;
mod catalog;
mod definitions;
mod document_rights;
mod documents;
mod dotenv;
mod entries;
mod env;
mod file;
mod folders;
mod gateway;
mod http;
mod jobs;
mod key_lines;
mod known_tools;
mod load;
mod loose_yaml;
mod markdown;
mod mcp_json;
mod models;
mod origins;
mod path_rules;
mod permissions;
mod private_skills;
mod problem;
mod read;
mod resolved;
mod resolver;
mod schema;
mod servers;
mod skill;
mod speech;
mod summary;
mod tool_lists;
mod values;
mod withheld;
mod yaml;

#[cfg(test)]
pub use self::file::Effort;
pub use self::{
    agent_definition::AgentDefinition,
    agents::Agent,
    cases::{Case, ExpectedCall},
    catalog::default_host,
    definitions::{GENERAL_PURPOSE, ORCHESTRATOR},
    documents::DocumentFolder,
    file::{PermissionMode, Provider, ToolCalling},
    folders::DEFAULT_DATA_DIR,
    gateway::{Gateway, Watch},
    http::{Hook, Http, Key},
    jobs::{Job, Target},
    models::{Model, Think},
    origins::{Origin, Origins},
    permissions::Permissions,
    problem::{Problem, SettingsError},
    resolved::Config,
    schema::schema,
    servers::{Server, Transport},
    skill::{SKILL_MANIFEST, skill_file},
    speech::Speech,
    summary::summed_up,
};
#[cfg(fuzzing)]
pub use self::{env::Env, markdown::front_matter};
