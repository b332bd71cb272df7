//! What a tool or a resource gave. One odd block must not spoil the rest.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::Value;

use super::resources;
use crate::util::json;

const MAX_COMPARED_VALUES: usize = 50;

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
        if !structured.is_null() && !output.says_all_of(structured) {
            output.texts.push(structured.to_string());
        }
        output
    }

    /// Most servers send the same twice: as JSON in a text, or as a text inside the structure.
    fn says_all_of(&self, structured: &Value) -> bool {
        let is_json = |text: &String| text.trim_start().starts_with(['{', '[']);
        let mut unvisited = vec![structured];
        let mut values = Vec::new();
        while let Some(value) = unvisited
            .pop()
            .filter(|_| values.len() < MAX_COMPARED_VALUES)
        {
            match value {
                Value::Object(fields) => unvisited.extend(fields.values()),
                Value::Array(items) => unvisited.extend(items),
                Value::String(text) => values.push(text.clone()),
                other => values.push(other.to_string()),
            }
        }
        let is_said = |value: &String| self.texts.iter().any(|text| text.contains(value));
        self.texts.iter().any(is_json) || !self.texts.is_empty() && values.iter().all(is_said)
    }

    pub(super) fn of_blocks(blocks: &Value) -> Self {
        let mut output = Self::default();
        for block in json::items(blocks) {
            let embedded = block.get("resource");
            output.add(embedded.unwrap_or(block));
            // The model did not ask for it by its address, so it knows none.
            if let Some(address) = embedded.and_then(resources::describe) {
                output.texts.push(format!("Its address: {address}"));
            }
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
