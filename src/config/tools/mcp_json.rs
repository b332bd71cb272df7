//! `mcp.json` and `.mcp.json`: MCP servers in the forms that other programs use.

use std::path::Path;

use itertools::Itertools;
use jsonc_parser::ParseOptions;
use serde_json::{Map, Value};

use super::servers::Servers;
use crate::{
    config::{
        problem::{Problem, Source},
        syntax::{entries::Entries, env::Env, yaml},
    },
    util::{coerce, files},
};

/// The second is Claude Code's own, and adds only servers that the home does not have already.
pub const FILES: [&str; 2] = ["mcp.json", ".mcp.json"];
/// Where most programs, VS Code's `mcp.json` and VS Code's settings have their servers.
const PLACES: [&[&str]; 3] = [&["mcpServers"], &["servers"], &["mcp", "servers"]];
const TRANSPORT_KEYS: [&str; 3] = ["command", "url", "serverUrl"];

/// Reads the servers of a home's JSON files.
pub struct McpJson<'a> {
    /// The agent that they belong to.
    pub owner: &'a str,
    pub env: &'a Env,
    pub workspace: &'a Path,
}

impl McpJson<'_> {
    /// Adds the files' servers, and returns what is wrong with them.
    pub fn read(&self, servers: &mut Servers) -> Vec<Problem> {
        let [ours, theirs] = FILES.map(|name| self.env.home.join(name));
        let mut problems = self.read_file(&ours, &[], servers);
        let known: Vec<String> = servers.names().map(str::to_owned).collect();
        problems.extend(self.read_file(&theirs, &known, servers));
        problems
    }

    fn read_file(&self, file: &Path, left_out: &[String], servers: &mut Servers) -> Vec<Problem> {
        let text = match files::read_optional(file) {
            Ok(text) if text.trim().is_empty() => return Vec::new(),
            Ok(text) => text,
            Err(error) => {
                let message = format!("cannot be read: {error}. Its servers are skipped.");
                return vec![Problem::skip(file, message)];
            }
        };
        let source = Source::new(file, &as_yaml(&text));
        let root = source.root();
        match parse(&source).map(|json| find_servers(&json)) {
            Ok(Some((keys, mut entries))) => {
                if let Some(by_name) = entries.as_object_mut() {
                    by_name.retain(|name, _| !left_out.contains(name));
                }
                coerce::each_text(&mut entries, &mut |text| *text = self.with_folders(text));
                let entries = Entries::new(entries);
                servers.read(&entries, self.owner, &root.keys(&keys), self.env);
            }
            Ok(None) => root.warn(
                "has no \"mcpServers\". Write {\"mcpServers\": {\"name\": {\"command\": …}}}.",
            ),
            Err(error) => root.skip(format!(
                "is not valid JSON: {error}. Its servers are skipped."
            )),
        }
        source.take_problems()
    }

    /// The text without the variables that an editor would fill in from where it runs.
    fn with_folders(&self, text: &str) -> String {
        let literally = |path: &Path| path.to_string_lossy().replace('$', "$$");
        let name = Path::new(self.workspace.file_name().unwrap_or_default());
        text.replace("${workspaceFolder}", &literally(self.workspace))
            .replace("${workspaceFolderBasename}", &literally(name))
            .replace("${userHome}", "${HOME}")
            .replace("${pathSeparator}", "/")
            .replace("${/}", "/")
    }
}

/// The servers, and the keys that lead to them. A plugin's file holds nothing else.
fn find_servers(json: &Value) -> Option<(Vec<String>, Value)> {
    for keys in PLACES {
        if let Some(servers) = keys.iter().try_fold(json, |value, key| value.get(key)) {
            return Some((
                keys.iter().map(ToString::to_string).collect(),
                servers.clone(),
            ));
        }
    }
    let is_server = |entry: &Value| TRANSPORT_KEYS.iter().any(|key| entry.get(key).is_some());
    let mut entries = json.as_object().into_iter().flat_map(Map::values);
    entries.any(is_server).then(|| (Vec::new(), json.clone()))
}

/// The text without the comments and tabs that YAML would refuse, since YAML's parser finds the
/// line of a problem. Its lines keep their numbers.
fn as_yaml(json: &str) -> String {
    let is_comment = |line: &str| line.trim_start().starts_with("//") && !line.contains("*/");
    let mut lines = json
        .lines()
        .map(|line| if is_comment(line) { "" } else { line });
    lines.join("\n").replace('\t', " ")
}

/// A file with `#` comments is YAML. If it is not that either, JSON's error is the one to show.
fn parse(source: &Source) -> Result<Value, String> {
    let options = ParseOptions {
        allow_missing_commas: false,
        ..ParseOptions::default()
    };
    jsonc_parser::parse_to_serde_value(&source.text, &options).or_else(|error| {
        let unreported = Source::new(&source.file, &source.text);
        yaml::parse(&unreported).ok_or_else(|| error.to_string())
    })
}
