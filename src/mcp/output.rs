//! What a tool or a resource gave. One odd block must not spoil the rest.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::Value;

use super::resources;
use crate::util::json;

/// An image or other binary content in a result.
#[derive(Debug)]
pub struct RemoteFile {
    pub extension: String,
    pub bytes: Vec<u8>,
}

/// A server's result, sorted into what a model can read and what it cannot.
#[derive(Debug, Default)]
pub struct Output {
    pub texts: Vec<String>,
    pub files: Vec<RemoteFile>,
    /// Some of the texts name resources that can be read.
    pub has_links: bool,
    pub is_error: bool,
}

impl Output {
    pub(super) fn of_tool(result: &Value) -> Self {
        let mut output = Self::of_blocks(&result["content"]);
        output.is_error = result["isError"] == true;
        let structured = &result["structuredContent"];
        if output.texts.is_empty() && !structured.is_null() {
            output.texts.push(structured.to_string());
        }
        output
    }

    pub(super) fn of_blocks(blocks: &Value) -> Self {
        let mut output = Self::default();
        for block in json::items(blocks) {
            let embedded = block.get("resource");
            output.add(embedded.unwrap_or(block));
        }
        output
    }

    fn add(&mut self, block: &Value) {
        if let Some(text) = block["text"].as_str() {
            self.texts.push(text.to_owned());
        } else if let Some(data) = block["data"].as_str().or(block["blob"].as_str()) {
            self.add_file(block["mimeType"].as_str().unwrap_or_default(), data);
        } else if let Some(link) = resources::describe(block) {
            self.texts.push(link);
            self.has_links = true;
        }
    }

    fn add_file(&mut self, media_type: &str, data: &str) {
        let subtype = media_type.split(['/', '+', ';']).nth(1);
        let extension = subtype.unwrap_or("bin").to_owned();
        if let Ok(bytes) = BASE64_STANDARD.decode(data) {
            self.files.push(RemoteFile { extension, bytes });
        } else {
            let notice = format!("(An unreadable {extension} file was left out.)");
            self.texts.push(notice);
        }
    }
}
