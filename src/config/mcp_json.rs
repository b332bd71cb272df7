//! `mcp.json`: MCP servers in the form that Claude Desktop uses.

use itertools::Itertools;
use serde_json::Value;

use super::{
    entries::Entries,
    env::Env,
    problem::{Problem, Source},
    servers::Servers,
    yaml,
};
use crate::util::files;

pub const FILE: &str = "mcp.json";
const SERVERS_KEY: &str = "mcpServers";

/// Adds the file's servers, if the home has one, and returns what is wrong with it.
pub fn read(owner: &str, env: &Env, servers: &mut Servers) -> Vec<Problem> {
    let file = env.home.join(FILE);
    let text = match files::read_optional(&file) {
        Ok(text) if text.trim().is_empty() => return Vec::new(),
        Ok(text) => text,
        Err(error) => {
            let message = format!("cannot be read: {error}. Its servers are skipped.");
            return vec![Problem::skip(&file, message)];
        }
    };
    let source = Source::new(&file, &as_yaml(&text));
    let root = source.root();
    match parse(&text, &source) {
        Ok(json) => match json.get(SERVERS_KEY) {
            Some(entries) => {
                let entries = Entries::new(entries.clone());
                servers.read(&entries, owner, &root.key(SERVERS_KEY), env);
            }
            None => root.warn(
                "has no \"mcpServers\". Write {\"mcpServers\": {\"name\": {\"command\": …}}}.",
            ),
        },
        Err(error) => root.skip(format!(
            "is not valid JSON: {error}. Its servers are skipped."
        )),
    }
    source.take_problems()
}

/// The text without the comments and tabs that YAML would refuse. Its lines keep their numbers.
fn as_yaml(json: &str) -> String {
    let is_comment = |line: &str| line.trim_start().starts_with("//");
    let mut lines = json
        .lines()
        .map(|line| if is_comment(line) { "" } else { line });
    lines.join("\n").replace('\t', " ")
}

/// Read as YAML, JSON may have trailing commas. If that fails too, JSON's error is the one to show.
fn parse(json: &str, as_yaml: &Source) -> serde_json::Result<Value> {
    serde_json::from_str(json).or_else(|error| {
        let unreported = Source::new(&as_yaml.file, &as_yaml.text);
        yaml::parse(&unreported).ok_or(error)
    })
}
