//! An MCP server's tool.

use std::{fmt::Write, sync::Arc};

use async_trait::async_trait;

use super::{Call, Intent, Tool, ToolError, ToolResult};
use crate::{
    domain::{effect::Effect, message::ToolSpec},
    mcp::{Output, RemoteTool, Server},
};

pub struct Remote {
    pub server: Arc<Server>,
    pub tool: RemoteTool,
}

#[async_trait]
impl Tool for Remote {
    fn spec(&self) -> ToolSpec {
        self.tool.spec.clone()
    }

    fn intent(&self, _: &Call) -> Result<Intent, ToolError> {
        Ok(Intent::new(
            Effect::Remote {
                read_only: self.tool.read_only,
            },
            "",
        ))
    }

    async fn run(&self, call: &Call) -> ToolResult {
        let Output {
            mut text,
            files,
            is_error,
        } = self
            .server
            .call(&self.tool.name, call.arguments.clone())
            .await?;
        for (extension, bytes) in files {
            let _ = match call
                .context
                .conversation_files
                .save(&format!("result.{extension}"), bytes)
                .await
            {
                Ok(path) => write!(text, "\nSaved a file: {}", path.display()),
                Err(error) => write!(text, "\nA file could not be saved: {error}"),
            };
        }
        match text.trim() {
            "" if is_error => Err("The tool failed without saying why.".into()),
            "" => Ok("Done, with no output.".into()),
            _ if is_error => Err(text.into()),
            _ => Ok(text.into()),
        }
    }
}
