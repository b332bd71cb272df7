//! The three requests that we make, with their results read leniently: one odd tool or block must not spoil the rest.

use base64::{Engine, prelude::BASE64_STANDARD};
use rmcp::{
    Peer, RoleClient, ServiceError,
    model::{
        CallToolRequest, CallToolRequestParams, ClientRequest, ListToolsRequest,
        PaginatedRequestParams, PingRequest,
    },
};
use serde_json::Value;
use tracing::warn;

use super::schema;
use crate::{
    domain::{message::ToolSpec, tool_names},
    util::text,
};

const MAX_PAGES: usize = 1000;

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
    pub tools: Vec<RemoteTool>,
    /// What the server tells models about its use.
    pub instructions: String,
}

/// An image or other binary content in a result.
#[derive(Debug)]
pub struct RemoteFile {
    pub extension: String,
    pub bytes: Vec<u8>,
}

#[derive(Debug, Default)]
pub struct Output {
    pub text: String,
    pub files: Vec<RemoteFile>,
    pub is_error: bool,
}

async fn request(peer: &Peer<RoleClient>, request: ClientRequest) -> Result<Value, ServiceError> {
    serde_json::to_value(peer.send_request(request).await?)
        .map_err(|_| ServiceError::UnexpectedResponse)
}

pub async fn answers_ping(peer: &Peer<RoleClient>) -> bool {
    matches!(
        request(peer, ClientRequest::PingRequest(PingRequest::default())).await,
        Ok(_) | Err(ServiceError::McpError(_))
    )
}

/// In name order, so that the prompt is the same after a restart.
pub async fn list_tools(peer: &Peer<RoleClient>, server: &str) -> Result<Vec<RemoteTool>, String> {
    let (mut tools, mut cursor) = (Vec::<RemoteTool>::new(), None);
    for _ in 0..MAX_PAGES {
        let ask =
            ListToolsRequest::with_param(PaginatedRequestParams::default().with_cursor(cursor));
        let page = request(peer, ClientRequest::ListToolsRequest(ask))
            .await
            .map_err(|error| format!("it did not list its tools ({error})."))?;
        for entry in page["tools"]
            .as_array()
            .ok_or("its list of tools made no sense.")?
        {
            match tool(entry, server) {
                Ok(tool) if !tools.iter().any(|known| known.spec.name == tool.spec.name) => {
                    tools.push(tool)
                }
                Ok(tool) => warn!(
                    "The tool {} of the MCP server {server} is dropped: another has the name {}.",
                    tool.name, tool.spec.name
                ),
                Err(why) => warn!(
                    "The tool {} of the MCP server {server} is dropped: {why}.",
                    entry["name"]
                ),
            }
        }
        cursor = page["nextCursor"]
            .as_str()
            .filter(|cursor| !cursor.is_empty())
            .map(str::to_owned);
        if cursor.is_none() {
            tools.sort_by(|a, b| a.name.cmp(&b.name));
            return Ok(tools);
        }
    }
    Err("its list of tools never ends.".to_owned())
}

fn tool(entry: &Value, server: &str) -> Result<RemoteTool, &'static str> {
    let name = entry["name"]
        .as_str()
        .filter(|name| !name.is_empty())
        .ok_or("it has no name")?;
    let spec = ToolSpec {
        name: tool_names::mcp_tool(server, name),
        description: text::clip(
            entry["description"].as_str().unwrap_or_default().trim(),
            2000,
        ),
        parameters: schema::rewrite(&entry["inputSchema"])?,
    };
    Ok(RemoteTool {
        name: name.to_owned(),
        spec,
        read_only: entry["annotations"]["readOnlyHint"] == true,
    })
}

pub async fn call(
    peer: &Peer<RoleClient>,
    tool: &str,
    arguments: Value,
) -> Result<Output, ServiceError> {
    let mut params = CallToolRequestParams::new(tool.to_owned());
    params.arguments = if let Value::Object(fields) = arguments {
        Some(fields)
    } else {
        None
    };
    Ok(output(
        &request(
            peer,
            ClientRequest::CallToolRequest(CallToolRequest::new(params)),
        )
        .await?,
    ))
}

fn output(result: &Value) -> Output {
    let (mut texts, mut files) = (Vec::new(), Vec::new());
    for block in result["content"]
        .as_array()
        .into_iter()
        .flatten()
        .map(|block| block.get("resource").unwrap_or(block))
    {
        let binary = block["data"].as_str().or(block["blob"].as_str());
        match (
            block["text"]
                .as_str()
                .or(block["uri"].as_str().filter(|_| binary.is_none())),
            binary,
        ) {
            (Some(text), _) => texts.push(text.to_owned()),
            (None, Some(data)) => {
                let extension = block["mimeType"]
                    .as_str()
                    .and_then(|kind| kind.split(['/', '+', ';']).nth(1))
                    .unwrap_or("bin");
                match BASE64_STANDARD.decode(data) {
                    Ok(bytes) => files.push(RemoteFile {
                        extension: extension.to_owned(),
                        bytes,
                    }),
                    Err(_) => texts.push(format!("(An unreadable {extension} file was left out.)")),
                }
            }
            (None, None) => {}
        }
    }
    if texts.is_empty() && !result["structuredContent"].is_null() {
        texts.push(result["structuredContent"].to_string());
    }
    Output {
        text: texts.join("\n"),
        files,
        is_error: result["isError"] == true,
    }
}
