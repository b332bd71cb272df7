//! Which tools and MCP servers each agent has, and who may call them.

pub mod agent_tools;
pub mod catalogue;
pub mod known_tools;
pub mod mcp_json;
pub mod path_rules;
pub mod permissions;
pub mod servers;
pub mod tool_lists;
