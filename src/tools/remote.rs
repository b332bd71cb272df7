//! An MCP server's tool.

use std::sync::Arc;

use async_trait::async_trait;

use super::{Call, Intent, Tool, ToolError, ToolResult};
use crate::{
    domain::{effect::Effect, message::ToolSpec},
    mcp::{Listing, RemoteFile, RemoteTool, Server},
};

/// A tool for each thing that the server offers.
pub fn of_server(server: &Arc<Server>, listing: &Listing) -> Vec<Arc<dyn Tool>> {
    let mut tools: Vec<Arc<dyn Tool>> = Vec::new();
    for tool in &listing.tools {
        tools.push(Arc::new(Remote {
            server: server.clone(),
            tool: tool.clone(),
        }));
    }
    tools
}

/// Passes a call on to the server that offers the tool.
struct Remote {
    server: Arc<Server>,
    tool: RemoteTool,
}

#[async_trait]
impl Tool for Remote {
    fn spec(&self) -> ToolSpec {
        self.tool.spec.clone()
    }

    fn intent(&self, _: &Call) -> Result<Intent, ToolError> {
        let read_only = self.tool.read_only;
        Ok(Intent::new(Effect::Remote { read_only }, ""))
    }

    async fn run(&self, call: &Call) -> ToolResult {
        let arguments = call.arguments.clone();
        let output = self.server.call(&self.tool.name, arguments).await?;
        let mut text = output.text;
        for file in output.files {
            text.push('\n');
            text.push_str(&save(call, file).await);
        }
        match text.trim() {
            "" if output.is_error => Err("The tool failed without saying why.".into()),
            "" => Ok("Done, with no output.".into()),
            _ if output.is_error => Err(text.into()),
            _ => Ok(text.into()),
        }
    }
}

/// Returns the line that tells the model where the file went.
async fn save(call: &Call, file: RemoteFile) -> String {
    let name = format!("result.{}", file.extension);
    match call
        .context
        .conversation_files
        .save(&name, file.bytes)
        .await
    {
        Ok(path) => format!("Saved a file: {}", path.display()),
        Err(error) => format!("A file could not be saved: {error}"),
    }
}
