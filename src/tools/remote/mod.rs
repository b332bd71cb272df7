//! An MCP server's tools, and two more through which its resources are reached.
//!
//! What a server sends is read by [`content`], searched for a [`failure`] inside it, and given a
//! [`layout`] that a model can take in. Its [`things`] go into the server's [`memory`].

pub mod content;
mod elicitation;
mod failure;
pub mod layout;
pub mod lookup;
mod memory;
pub mod naming;
mod result;
mod show_more;
mod things;

use std::sync::Arc;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use self::elicitation::Person;
pub use self::{
    memory::{Finding, ServerMemory},
    result::saved_files,
    show_more::ShowMore,
    things::Things,
};
use super::{Call, Intent, Output, Tool, ToolError, ToolResult, spec_of};
use crate::{
    config::MemberAccess,
    domain::{effect::Effect, message::ToolSpec, step::CallOutcome, tool_names},
    mcp::{Listing, RemoteTool, Server},
};

/// A tool for each thing that the server offers.
pub fn of_server(memory: &Arc<ServerMemory>, listing: &Listing) -> Vec<Arc<dyn Tool>> {
    let server_name = &memory.server.settings.name;
    let own_tools = listing.tools.iter().cloned();
    let mut actions: Vec<_> = own_tools.map(Action::Call).collect();
    let mut reader = None;
    if listing.has_resources {
        reader = Some(Action::ReadResource.spec(server_name).name);
        for action in [Action::ListResources, Action::ReadResource] {
            // A server that has a tool of that name knows best what it should do.
            if !listing.has_tool(&action.spec(server_name).name) {
                actions.push(action);
            }
        }
    }
    let tool = |action: Action| -> Arc<dyn Tool> {
        Arc::new(Remote {
            seems_to_read: match &action {
                Action::Call(tool) => seems_to_read(tool, listing),
                Action::ListResources | Action::ReadResource => true,
            },
            memory: memory.clone(),
            spec: action.spec(server_name),
            action,
            reader: reader.clone(),
        })
    };
    actions.into_iter().map(tool).collect()
}

/// Whether the server says that it only reads or, if the server marks no tool, its name does.
pub fn seems_to_read(tool: &RemoteTool, listing: &Listing) -> bool {
    tool.read_only || !listing.marks_reads && naming::sounds_like_reading(&tool.name)
}

enum Action {
    Call(RemoteTool),
    ListResources,
    ReadResource,
}

#[derive(Deserialize, JsonSchema)]
struct ReadArguments {
    uri: String,
}

impl Action {
    fn name(&self) -> &str {
        match self {
            Self::Call(tool) => &tool.name,
            Self::ListResources => "list_resources",
            Self::ReadResource => "read_resource",
        }
    }

    fn is_read_only(&self) -> bool {
        match self {
            Self::Call(tool) => tool.read_only,
            Self::ListResources | Self::ReadResource => true,
        }
    }

    fn spec(&self, server: &str) -> ToolSpec {
        match self {
            Self::Call(tool) => tool.spec.clone(),
            Self::ListResources => ToolSpec {
                name: tool_names::mcp_tool(server, self.name()),
                description: "List the resources that can be read.".to_owned(),
                parameters: json!({"type": "object", "properties": {}}),
            },
            Self::ReadResource => {
                let name = tool_names::mcp_tool(server, self.name());
                spec_of::<ReadArguments>(&name, "Read a listed or linked resource.")
            }
        }
    }
}

/// Passes a call on to the server.
struct Remote {
    memory: Arc<ServerMemory>,
    spec: ToolSpec,
    action: Action,
    seems_to_read: bool,
    /// The name of the tool that follows this server's links.
    reader: Option<String>,
}

#[async_trait]
impl Tool for Remote {
    fn spec(&self) -> ToolSpec {
        self.spec.clone()
    }

    fn intent(&self, call: &Call) -> Result<Intent, ToolError> {
        let read_only = self.action.is_read_only();
        Ok(Intent {
            removes: self.removes(call),
            ..intent(&self.memory.server, read_only)
        })
    }

    fn seems_to_read(&self) -> bool {
        self.seems_to_read
    }

    async fn run(&self, call: &Call) -> ToolResult {
        let person = Person::new(call, &self.spec.name, &self.memory.server.settings.name);
        let server = &self.memory.server;
        let output = match &self.action {
            Action::Call(tool) => server.call(tool, &call.arguments, &person).await,
            Action::ListResources => server.list_resources().await,
            Action::ReadResource => {
                let ReadArguments { uri } = call.parse()?;
                server.read_resource(uri.trim(), &person).await
            }
        };
        if !self.seems_to_read {
            self.memory
                .note_change(self.removes(call).then_some(&call.arguments));
        }
        if let Some(question) = person.finish().await? {
            return Ok(Output::new(CallOutcome::Unanswered, question));
        }
        result::of_call(self, call, output?).await
    }
}

impl Remote {
    fn removes(&self, call: &Call) -> bool {
        let says_so = naming::sounds_like_removing(self.action.name())
            || naming::picks_a_removal(&call.arguments);
        says_so && !self.action.is_read_only()
    }
}

/// What a request to this server would do.
pub fn intent(server: &Server, read_only: bool) -> Intent {
    Intent {
        is_open_to_members: match server.settings.members {
            MemberAccess::Ask => false,
            MemberAccess::Read => read_only,
            MemberAccess::Use => true,
        },
        ..Intent::new(Effect::Remote { read_only }, "")
    }
}
