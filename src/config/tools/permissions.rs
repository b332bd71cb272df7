//! Which calls people may make.

use super::known_tools::KnownTools;
use crate::{
    config::{file::PermissionsFile, problem::KeyLocation},
    domain::tool_pattern::Pattern,
};

/// The rules under `permissions`, which hold for every agent.
#[derive(Clone, Debug, Default)]
pub struct Permissions {
    /// Calls that never run, whoever asks.
    pub deny: Vec<Pattern>,
    /// Calls that always need approval.
    pub ask: Vec<Pattern>,
    /// Calls that run for owners without asking.
    pub owners_allow: Vec<Pattern>,
    /// Calls that run for members without asking.
    pub members_allow: Vec<Pattern>,
    /// Calls that never run for members.
    pub members_deny: Vec<Pattern>,
}

impl Permissions {
    /// Whether any call of a tool that asks by default runs for members without asking.
    pub fn spares_members(&self, tool: &str) -> bool {
        let is_whole_tool = |rule: &Pattern| rule.subject.is_none() && rule.concerns(tool);
        let mut closing = self.deny.iter().chain(&self.ask).chain(&self.members_deny);
        self.members_allow.iter().any(|rule| rule.concerns(tool)) && !closing.any(is_whole_tool)
    }

    pub(in crate::config) fn resolve(
        file: &PermissionsFile,
        known: &KnownTools,
        at: &KeyLocation,
    ) -> Self {
        let at_owners = at.key("owners");
        let at_members = at.key("members");
        Self {
            deny: known.patterns(&file.deny, &at.key("deny")),
            ask: known.patterns(&file.ask, &at.key("ask")),
            owners_allow: known.patterns(&file.owners.allow, &at_owners.key("allow")),
            members_allow: known.patterns(&file.members.allow, &at_members.key("allow")),
            members_deny: known.patterns(&file.members.deny, &at_members.key("deny")),
        }
    }
}
