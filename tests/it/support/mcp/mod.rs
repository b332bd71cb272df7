//! MCP servers, over stdio and over streamable HTTP.
//!
//! Both offer `echo(text)`, `add(a, b)`, `env(name)`, `hang`, `die` and `fail`. The stdio server
//! is this very executable, started again with a variable that names its folder, so that the
//! tests need only Rust.

mod http;
mod oauth;
mod protocol;

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use serde_json::{Value, json};

pub use self::http::HttpMcp;
pub use self::oauth::Authority;
use self::protocol::{Protocol, describe_call};
pub use self::protocol::{all_match, tool};
use super::check::{Yaml, merge, text};
use super::process::is_alive;

const FOLDER: &str = "FAKE_MCP_FOLDER";

/// A stdio server. Its quirks are a map of those of [`Protocol`], and of these:
///
/// - `start`: `crash`, `hang` or `babble` instead of shaking hands
/// - `noisy`: floods stderr, and prints junk between its answers
/// - `stubborn`: outlives its stdin
pub struct Mcp {
    name: String,
    folder: PathBuf,
}

impl Mcp {
    pub(super) fn new(name: &str, folder: PathBuf, quirks: &Value) -> Self {
        fs::create_dir_all(&folder).unwrap();
        fs::write(folder.join("quirks"), quirks.to_string()).unwrap();
        Self {
            name: name.into(),
            folder,
        }
    }

    /// Its entry in a list of `mcp_servers`.
    pub fn entry(&self) -> Value {
        let module = module_path!().split_once("::").unwrap().1;
        json!({
            "name": self.name,
            "command": std::env::current_exe().unwrap(),
            "args": ["--exact", format!("{module}::the_fake_server_answers"), "--nocapture"],
            "env": {FOLDER: self.folder},
        })
    }

    pub fn entry_with(&self, fields: impl Yaml) -> Value {
        let mut entry = self.entry();
        merge(&mut entry, fields.value());
        entry
    }

    /// Every message that arrived.
    pub fn received(&self) -> Vec<Value> {
        let lines = self.lines("received");
        // The last line may be half written.
        lines.iter().map_while(|line| line.parse().ok()).collect()
    }

    /// Every call that arrived, as `tool {"argument":…}`.
    pub fn calls(&self) -> Vec<String> {
        self.received().iter().filter_map(describe_call).collect()
    }

    /// The working directory of every start.
    pub fn starts(&self) -> Vec<String> {
        self.lines("directories")
    }

    /// How many of its processes are running.
    pub fn running(&self) -> usize {
        self.lines("pids")
            .iter()
            .filter(|pid| is_alive(pid.parse().unwrap()))
            .count()
    }

    fn lines(&self, file: &str) -> Vec<String> {
        fs::read_to_string(self.folder.join(file))
            .unwrap_or_default()
            .lines()
            .map(String::from)
            .collect()
    }
}

/// Doubles as the stdio server's entry point, since a test binary runs nothing but tests.
#[test]
fn the_fake_server_answers() {
    serve_if_asked();
    let params = json!({"name": "add", "arguments": {"a": 2, "b": 3}});
    let request = json!({"id": 1, "method": "tools/call", "params": params});
    let (sender, sent) = mpsc::channel();
    Protocol::new(Value::Null).serve(&request, Arc::new(move |line| sender.send(line).unwrap()));
    let answer: Value = sent.recv().unwrap().parse().unwrap();
    assert_eq!(answer["result"]["content"][0]["text"], "5");
}

/// Becomes the stdio server, and never returns, if that is what this process was started as.
pub fn serve_if_asked() {
    let Some(folder) = std::env::var_os(FOLDER).map(PathBuf::from) else {
        return;
    };
    let quirks: Value = serde_json::from_slice(&fs::read(folder.join("quirks")).unwrap()).unwrap();
    append(&folder.join("pids"), &std::process::id().to_string());
    let directory = std::env::current_dir().unwrap();
    append(&folder.join("directories"), directory.to_str().unwrap());
    if quirks["start"] == "crash" {
        eprintln!("cannot find the flux capacitor");
        std::process::exit(1);
    }
    // The test runner may have left a line unfinished.
    print("");
    let protocol = Protocol::new(quirks.clone());
    for line in std::io::stdin().lines().map_while(Result::ok) {
        append(&folder.join("received"), &line);
        let request: Value = line.parse().unwrap();
        if quirks["noisy"] == true {
            eprintln!("{}", format!("{:99}\n", "noise").repeat(2000));
            print("this line is not JSON");
        }
        match (text(&quirks["start"]), text(&request["params"]["name"])) {
            ("hang", _) | (_, "hang") => {}
            ("babble", _) => {
                let babble = json!({"jsonrpc": "2.0", "id": request["id"], "result": {"a": 1}});
                print(&babble.to_string());
            }
            (_, "die") => std::process::exit(1),
            _ => protocol.serve(&request, Arc::new(|line| print(&line))),
        }
    }
    // Even a stubborn server goes with its folder, so that a failed test leaves nothing running.
    while quirks["stubborn"] == true && folder.exists() {
        std::thread::sleep(Duration::from_millis(100));
    }
    std::process::exit(0);
}

fn print(line: &str) {
    let _ = writeln!(std::io::stdout(), "{line}");
}

fn append(path: &Path, line: &str) {
    let mut file = OpenOptions::new()
        .create(true)
        .append(true)
        .open(path)
        .unwrap();
    file.write_all(format!("{line}\n").as_bytes()).unwrap();
}
