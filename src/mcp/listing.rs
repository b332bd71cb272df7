//! What a server offers. One odd tool must not spoil the rest.

use std::{collections::HashSet, time::Duration};

use serde_json::Value;

use super::{
    failure::{self, RequestError},
    schema,
    session::Session,
};
use crate::{
    config::{self, ServerPrompt},
    domain::{message::ToolSpec, tool_names},
    util::{json, text},
};

/// Both are read with every request of the agent that has the server.
const MAX_DESCRIPTION_CHARS: usize = 2000;
const MAX_INSTRUCTIONS_CHARS: usize = 2000;
const PROMPTS_TIMEOUT: Duration = Duration::from_secs(5);

/// One of a server's tools.
#[derive(Clone, Debug)]
pub struct RemoteTool {
    /// As the server knows it.
    pub name: String,
    pub spec: ToolSpec,
    /// The server says that it changes nothing.
    pub read_only: bool,
}

/// What a server offers.
#[derive(Debug, Default)]
pub struct Listing {
    /// In name order, so that the prompt is the same after a restart.
    pub tools: Vec<RemoteTool>,
    /// What the server tells models about its use.
    pub instructions: String,
    pub has_resources: bool,
    /// It marks some of its tools as read-only, so the others are not.
    pub marks_reads: bool,
    /// The name of the prompt that its agent gets.
    pub prompt: Option<String>,
    /// A warning for each tool or prompt that is left out.
    pub(super) dropped: Vec<String>,
}

impl Listing {
    pub(super) async fn fetch(
        session: &Session,
        settings: &config::Server,
        patience: Duration,
    ) -> Result<Self, RequestError> {
        let capabilities = &session.info.capabilities;
        // Some servers have tools and do not say so, so every one is asked.
        let pages = match session.pages("tools/list", patience).await {
            Err(RequestError::Refused(_)) if capabilities.tools.is_none() => Vec::new(),
            pages => pages?,
        };
        let instructions = session.info.instructions.as_deref().unwrap_or_default();
        let mut listing = Self {
            instructions: failure::excerpt(instructions, MAX_INSTRUCTIONS_CHARS),
            has_resources: capabilities.resources.is_some(),
            ..Self::default()
        };
        let mut names = HashSet::new();
        for page in &pages {
            let Some(entries) = page["tools"].as_array() else {
                return Err(RequestError::Unreadable("it holds no list".to_owned()));
            };
            for entry in entries {
                listing.add(entry, &settings.name, &mut names);
            }
            if let Some(lifetime) = page["ttlMs"].as_u64() {
                let lifetime = Duration::from_millis(lifetime);
                session.notices.tools_expire_in(lifetime);
            }
        }
        listing.tools.sort_by(|a, b| a.name.cmp(&b.name));
        listing.marks_reads = listing.tools.iter().any(|tool| tool.read_only);
        if capabilities.prompts.is_some() && settings.prompt != ServerPrompt::None {
            // Its tools are of use without it.
            let pages = session.pages("prompts/list", PROMPTS_TIMEOUT).await;
            listing.choose_prompt(&pages.unwrap_or_default(), settings);
        } else {
            listing.choose_prompt(&[], settings);
        }
        Ok(listing)
    }

    fn choose_prompt(&mut self, pages: &[Value], settings: &config::Server) {
        let all: Vec<_> = pages
            .iter()
            .flat_map(|page| json::items(&page["prompts"]))
            .collect();
        let name = |prompt: &Value| prompt["name"].as_str().unwrap_or_default().to_owned();
        match (&settings.prompt, &all[..]) {
            (ServerPrompt::Only, [only]) if json::items(&only["arguments"]).is_empty() => {
                self.prompt = Some(name(only));
            }
            (ServerPrompt::Named(wanted), _) if all.iter().any(|it| name(it) == *wanted) => {
                self.prompt = Some(wanted.clone());
            }
            (ServerPrompt::Named(wanted), _) => {
                let advice = text::suggest(wanted, all.iter().map(|it| name(it)));
                let server = &settings.name;
                self.dropped.push(format!(
                    "The MCP server {server} has no prompt `{wanted}`. {advice}"
                ));
            }
            _ => {}
        }
    }

    /// Whether one of its tools has this name, as models see it.
    pub fn has_tool(&self, name: &str) -> bool {
        self.tools.iter().any(|tool| tool.spec.name == name)
    }

    fn add(&mut self, entry: &Value, server: &str, names: &mut HashSet<String>) {
        // llamero offers no tasks. The owner could do nothing about a warning.
        if entry["execution"]["taskSupport"] == "required" {
            return;
        }
        let why = match read_tool(entry, server) {
            Ok(tool) if !names.insert(tool.spec.name.clone()) => {
                format!("another has the name {}", tool.spec.name)
            }
            Ok(tool) => return self.tools.push(tool),
            Err(why) => why.to_owned(),
        };
        let name = &entry["name"];
        self.dropped.push(format!(
            "The tool {name} of the MCP server {server} is dropped: {why}."
        ));
    }
}

fn read_tool(entry: &Value, server: &str) -> Result<RemoteTool, &'static str> {
    let name = entry["name"].as_str().unwrap_or_default();
    if name.is_empty() {
        return Err("it has no name");
    }

    let description = entry["description"].as_str().unwrap_or_default();
    let spec = ToolSpec {
        name: tool_names::mcp_tool(server, name),
        description: failure::excerpt(description, MAX_DESCRIPTION_CHARS),
        parameters: schema::rewrite(&entry["inputSchema"])?,
    };
    Ok(RemoteTool {
        name: name.to_owned(),
        spec,
        read_only: entry["annotations"]["readOnlyHint"] == true,
    })
}
