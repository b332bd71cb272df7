//! Deals out tools and MCP servers to the agents.

use super::{
    known_tools::KnownTools, path_rules::PathRules, permissions::Permissions, servers::Servers,
    tool_lists::ToolList,
};
use crate::{
    config::{
        agents::definitions::Definition,
        file::{PermissionMode, SettingsFile},
        problem::KeyLocation,
        syntax::env::Env,
    },
    domain::{tool_names, tool_pattern::Pattern},
};

const ALL_MCP_TOOLS: &str = "mcp__*";

/// What every agent's tool list is made from.
pub struct AgentTools<'a> {
    settings: &'a SettingsFile,
    root: &'a KeyLocation<'a>,
    paths: PathRules<'a>,
    agent_names: Vec<String>,
    top_level: &'a Servers,
    /// The servers of each definition, in the order of the definitions.
    own: Vec<Servers>,
    /// The top-level servers that no subagent has claimed.
    shared: Servers,
    /// What no agent has.
    denied: Vec<Pattern>,
}

impl<'a> AgentTools<'a> {
    /// `withheld` names the top-level servers that broken files claim.
    pub fn new(
        settings: &'a SettingsFile,
        root: &'a KeyLocation<'a>,
        definitions: &[Definition],
        top_level: &'a Servers,
        withheld: &[String],
        paths: PathRules<'a>,
    ) -> Self {
        let mut agent_names = Vec::new();
        let mut own = Vec::new();
        for definition in definitions {
            agent_names.push(definition.name.clone());
            own.push(own_servers(definition, top_level, paths.env));
        }
        let shared = top_level.unclaimed(&own, withheld);
        let anywhere = KnownTools::new(&agent_names, own.iter().chain([top_level]), paths);
        let denied = anywhere.patterns(&settings.disallowed_tools, &root.key("disallowed_tools"));
        Self {
            settings,
            root,
            paths,
            agent_names,
            top_level,
            own,
            shared,
            denied,
        }
    }

    pub fn of_orchestrator(&self) -> ToolList {
        let mut list = ToolList {
            deny: self.denied.clone(),
            ..ToolList::default()
        };
        if let Some(tools) = &self.settings.tools {
            let known = KnownTools::new(&self.agent_names, [&self.shared], self.paths);
            list.allow = known.patterns(tools, &self.root.key("tools"));
        } else {
            for tool in tool_names::CONVERSATION.iter().chain(&tool_names::LEAN) {
                list.grant(tool);
            }
        }
        if !list.lists(tool_names::AGENT) {
            list.grant(tool_names::AGENT);
        }
        list.grant_companions();
        for server in self.shared.usable() {
            list.grant_server(server);
        }
        list
    }

    /// `index` is the definition's place among those that `new` was given.
    pub fn of_subagent(&self, index: usize, definition: &Definition, has_memory: bool) -> ToolList {
        let Definition { file, at, .. } = definition;
        let own = &self.own[index];
        let known = KnownTools::new(&self.agent_names, [own, &self.shared], self.paths);

        let mut list = ToolList {
            deny: self.denied.clone(),
            ..ToolList::default()
        };
        let disallowed = known.patterns(&file.disallowed_tools, &at.key("disallowed_tools"));
        list.deny.extend(disallowed);
        if let Some(tools) = &file.tools {
            list.allow = known.patterns(tools, &at.key("tools"));
            list.is_spelled_out = !list.lists(tool_names::ASK_USER_QUESTION);
        } else {
            for tool in tool_names::WORKING {
                list.grant(tool);
            }
            list.grant(ALL_MCP_TOOLS);
        }

        for server in own.usable() {
            list.grant_server(server);
        }
        // If its own server is skipped, the name must not lead to a shared one.
        for server in self.shared.not_hidden_by(own).usable() {
            list.share_server(server);
        }

        if file.skills_paths.is_some() {
            list.grant(tool_names::SKILL);
        }
        if file.documents.is_some() {
            list.grant(tool_names::SEARCH_DOCUMENTS);
        }
        if file.permission_mode == PermissionMode::Plan {
            list.grant(tool_names::TODO_WRITE);
        }
        if has_memory {
            list.grant(tool_names::REMEMBER);
        }
        list.grant_companions();
        list
    }

    /// These rules may name the tools of any agent.
    pub fn permissions(&self) -> Permissions {
        let all_servers = self.own.iter().chain([self.top_level]);
        let anywhere = KnownTools::new(&self.agent_names, all_servers, self.paths);
        let at = self.root.key("permissions");
        Permissions::resolve(&self.settings.permissions, &anywhere, &at)
    }
}

/// The servers that the definition defines or claims.
fn own_servers(definition: &Definition, top_level: &Servers, env: &Env) -> Servers {
    let Definition { name, file, at, .. } = definition;
    let mut own = Servers::default();
    let claims = own.read(&file.mcp_servers, name, &at.key("mcp_servers"), env);
    for claim in &claims {
        own.claim(claim, top_level);
    }
    own
}
