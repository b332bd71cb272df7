//! An MCP server's tools, and two more through which its resources are reached.

use std::{io, path::PathBuf, sync::Arc};

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{Call, Context, Intent, Tool, ToolError, ToolResult, spec_of};
use crate::{
    documents::reader,
    domain::{effect::Effect, event::EventKind, message::ToolSpec, tool_names},
    mcp::{Listing, Output, RemoteFile, RemoteTool, Server},
};

/// Of one result. Each takes a good part of a small window.
const MAX_SHOWN_IMAGES: usize = 3;

/// A tool for each thing that the server offers.
pub fn of_server(server: &Arc<Server>, listing: &Listing) -> Vec<Arc<dyn Tool>> {
    let server_name = &server.settings.name;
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
            server: server.clone(),
            spec: action.spec(server_name),
            action,
            reader: reader.clone(),
        })
    };
    actions.into_iter().map(tool).collect()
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
    fn spec(&self, server: &str) -> ToolSpec {
        match self {
            Self::Call(tool) => tool.spec.clone(),
            Self::ListResources => ToolSpec {
                name: tool_names::mcp_tool(server, "list_resources"),
                description: "List the resources that can be read.".to_owned(),
                parameters: json!({"type": "object", "properties": {}}),
            },
            Self::ReadResource => {
                let name = tool_names::mcp_tool(server, "read_resource");
                spec_of::<ReadArguments>(&name, "Read a listed or linked resource.")
            }
        }
    }
}

/// Passes a call on to the server.
struct Remote {
    server: Arc<Server>,
    spec: ToolSpec,
    action: Action,
    /// The name of the tool that follows this server's links.
    reader: Option<String>,
}

#[async_trait]
impl Tool for Remote {
    fn spec(&self) -> ToolSpec {
        self.spec.clone()
    }

    fn intent(&self, _: &Call) -> Result<Intent, ToolError> {
        let read_only = match &self.action {
            Action::Call(tool) => tool.read_only,
            Action::ListResources | Action::ReadResource => true,
        };
        Ok(Intent::new(Effect::Remote { read_only }, ""))
    }

    fn is_marked_read_only(&self) -> bool {
        matches!(&self.action, Action::Call(tool) if tool.read_only)
    }

    async fn run(&self, call: &Call) -> ToolResult {
        let show = |text: &str| {
            call.context.events.emit(EventKind::ToolProgress {
                tool: self.spec.name.clone(),
                text: text.to_owned(),
            });
        };
        let output = match &self.action {
            Action::Call(tool) => self.server.call(tool, &call.arguments, &show).await?,
            Action::ListResources => self.server.list_resources().await?,
            Action::ReadResource => {
                let ReadArguments { uri } = call.parse()?;
                self.server.read_resource(uri.trim(), &show).await?
            }
        };
        let is_error = output.is_error;
        let (text, images) = self.as_shown(call, output).await;
        match text.trim() {
            "" if is_error => Err("The tool failed without saying why.".into()),
            "" if matches!(self.action, Action::ReadResource) => Ok("It is empty.".into()),
            "" => Ok("Done, with no output.".into()),
            _ if is_error => Err(text.into()),
            _ => Ok(super::Output {
                images,
                ..text.into()
            }),
        }
    }
}

impl Remote {
    /// The text, and where its images were saved.
    async fn as_shown(&self, call: &Call, output: Output) -> (String, Vec<PathBuf>) {
        let mut lines = output.texts;
        let mut images = Vec::new();
        for file in output.files {
            let is_image = reader::image_extension(&file.bytes).is_some();
            match save(call, file).await {
                Ok(path) => {
                    lines.push(format!("Saved a file: {}", path.display()));
                    if is_image && images.len() < MAX_SHOWN_IMAGES {
                        images.push(path);
                    }
                }
                Err(error) => lines.push(format!("A file could not be saved: {error}")),
            }
        }
        if output.has_links
            && let Some(reader) = &self.reader
            && call.context.agent.tools.offers(reader)
        {
            lines.push(format!("To read one, call {reader} with its uri."));
        }
        (lines.join("\n"), images)
    }
}

async fn save(call: &Call, file: RemoteFile) -> io::Result<PathBuf> {
    let Context {
        config,
        conversation_files,
        ..
    } = &*call.context;
    let name = format!("result.{}", file.extension);
    conversation_files
        .save_masked(&name, file.bytes, &config.secrets)
        .await
}
