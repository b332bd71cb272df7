//! The real servers that `scripts/test-real` starts.

use std::process::Command;
use std::time::Duration;

use serde_json::json;

use super::check::set_patience;
use super::home::Home;

pub const SMALL: &str = "smol:135m";
/// Needs `--full`.
pub const LARGE: &str = "smol:1.7b";

pub fn real(variable: &str) -> String {
    std::env::var(variable)
        .unwrap_or_else(|_| panic!("{variable} is not set; run scripts/test-real"))
}

/// A home whose model makes its own calls.
pub fn on_ollama(model: &str, window: u64) -> Home {
    set_patience(Duration::from_mins(15));
    let home = Home::new();
    home.set(json!({"model": {
        "name": model, "base_url": real("REAL_OLLAMA_URL"), "context_window": window, "temperature": 0, "preload": false,
        "options": {"num_predict": 120}, "tool_calling": "native",
    }}));
    home
}

/// An orchestrator with no tools, and one subagent that adds through a real MCP server.
pub fn with_calculator() -> Home {
    let home = on_ollama(LARGE, 4096);
    home.set("{system_prompt: null, tools: [], runtime: {general_purpose: false}}");
    home.set("model: {tool_calling: auto}");
    let calculator = json!({
        "description": "Adds numbers exactly.",
        "system_prompt": "You add numbers with your tool.",
        "tools": ["mcp__everything__get-sum"],
        "mcp_servers": {"everything": {"command": real("REAL_MCP_EVERYTHING")}},
        "examples": ["What is 310 plus 58?"],
    });
    home.agent("calculator", calculator);
    home
}

pub fn ollama(args: &[&str]) -> String {
    String::from_utf8_lossy(&Command::new("ollama").args(args).output().unwrap().stdout)
        .into_owned()
}

/// Ollama's debug log, from a given moment on.
pub struct OllamaLog {
    skipped: usize,
}

impl OllamaLog {
    pub fn from_now() -> Self {
        Self {
            skipped: Self::whole().len(),
        }
    }

    pub fn text(&self) -> String {
        Self::whole().split_off(self.skipped)
    }

    fn whole() -> String {
        std::fs::read_to_string(real("REAL_OLLAMA_LOG")).unwrap()
    }

    /// For each request, its prompt tokens and how many of them were not cached.
    pub fn tokens_read(&self) -> Vec<(u64, u64)> {
        let line = regex::Regex::new(r"loading cache slot.* prompt=(\d+) used=\d+ remaining=(\d+)")
            .unwrap();
        line.captures_iter(&self.text())
            .map(|found| (found[1].parse().unwrap(), found[2].parse().unwrap()))
            .collect()
    }
}
