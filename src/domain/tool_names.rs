//! The names of tools.

use itertools::Itertools;

pub const AGENT: &str = "Agent";
pub const ASK_USER_QUESTION: &str = "AskUserQuestion";
pub const BASH: &str = "Bash";
pub const CALCULATE: &str = "Calculate";
pub const EDIT: &str = "Edit";
pub const FIND_HELP: &str = "FindHelp";
pub const GLOB: &str = "Glob";
pub const GREP: &str = "Grep";
pub const QUERY_TABLE: &str = "QueryTable";
pub const READ: &str = "Read";
pub const READ_CHANNEL: &str = "ReadChannel";
pub const RECALL: &str = "Recall";
pub const REMEMBER: &str = "Remember";
pub const SCHEDULE: &str = "Schedule";
pub const SEARCH_DOCUMENTS: &str = "SearchDocuments";
pub const SEND_FILE: &str = "SendFile";
pub const SHOW_MORE: &str = "ShowMore";
pub const SKILL: &str = "Skill";
pub const SUMMARIZE: &str = "Summarize";
pub const TODO_WRITE: &str = "TodoWrite";
pub const USE_TOOL: &str = "UseTool";
pub const WEB_FETCH: &str = "WebFetch";
pub const WEB_SEARCH: &str = "WebSearch";
pub const WRITE: &str = "Write";

/// Rules know the reading of a server's prompt as its tool of this name.
pub const PROMPT: &str = "get_prompt";

/// The tools that act on the conversation itself.
pub const CONVERSATION: [&str; 5] = [REMEMBER, RECALL, READ_CHANNEL, SEND_FILE, SCHEDULE];
/// The tools that get a task done.
pub const WORKING: [&str; 11] = [
    READ,
    GLOB,
    GREP,
    SEARCH_DOCUMENTS,
    SKILL,
    TODO_WRITE,
    WEB_FETCH,
    WEB_SEARCH,
    WRITE,
    EDIT,
    BASH,
];
/// The working tools that the orchestrator has by default.
pub const LEAN: [&str; 5] = [READ, SEARCH_DOCUMENTS, SKILL, WEB_FETCH, WEB_SEARCH];

/// The tools that every agent may have, since they only help it to use its others.
pub const COMPANIONS: [&str; 3] = [ASK_USER_QUESTION, FIND_HELP, SHOW_MORE];
/// The tools that can always be called, but that no request pays for unless it needs them.
pub const ON_DEMAND: [&str; 4] = [QUERY_TABLE, CALCULATE, SUMMARIZE, SHOW_MORE];

pub fn built_ins() -> impl Iterator<Item = &'static str> {
    WORKING
        .into_iter()
        .chain(CONVERSATION)
        .chain(ON_DEMAND)
        .chain(COMPANIONS)
        .unique()
}

/// An agent's name as tools spell it. Two names with one spelling clash.
pub fn spelled(agent: &str) -> String {
    agent.replace(['-', '.'], "_")
}

/// The tool that hands a task to this subagent.
pub fn ask_tool(agent: &str) -> String {
    format!("ask_{}", spelled(agent))
}

/// The subagent that a tool of this name would ask.
pub fn asked_by(tool: &str) -> Option<String> {
    tool.strip_prefix("ask_").map(spelled)
}

/// Whether it is the one tool for all subagents, which Claude Code has also called `Task`.
pub fn is_agent_tool(tool: &str) -> bool {
    [AGENT, "Task"].contains(&tool)
}

/// An MCP tool's name as its server has it. Any other name stays as it is.
pub fn without_server(tool: &str) -> &str {
    let server_and_tool = tool.strip_prefix("mcp__").unwrap_or_default();
    match server_and_tool.split_once("__") {
        Some((_, name)) => name,
        None => tool,
    }
}

/// The name under which a server's tool is offered to models.
pub fn mcp_tool(server: &str, tool: &str) -> String {
    let name = format!("mcp__{server}__{tool}");
    name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_")
}
