//! MCP servers, over stdio and over streamable HTTP.
//!
//! Both offer `echo(text)`, `add(a, b)`, `env(name)`, `hang`, `die` and `fail`. The stdio server is this very
//! executable, started again with a variable that names its folder, so that the tests need only Rust.

use std::collections::HashSet;
use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router, routing};
use serde_json::{Value, json};

use super::check::{Yaml, items, merge, text};
use super::process::is_alive;
use super::server::Server;

const FOLDER: &str = "FAKE_MCP_FOLDER";

/// A stdio server. Its quirks are a map:
///
/// - `start`: `crash`, `hang` or `babble` instead of shaking hands
/// - `noisy`: floods stderr, and prints junk between its answers
/// - `stubborn`: outlives its stdin
/// - `paged`: lists one tool a page
/// - `tools`: definitions to offer instead; each returns its `result`, or else its arguments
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

    /// Every call that arrived, as `tool {"argument":…}`.
    pub fn calls(&self) -> Vec<String> {
        self.lines("calls")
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
    let request = json!({"id": 1, "method": "tools/call", "params": {"name": "add", "arguments": {"a": 2, "b": 3}}});
    assert_eq!(
        respond(&request, &Value::Null).unwrap()["result"]["content"][0]["text"],
        "5"
    );
}

/// Becomes the stdio server, and never returns, if that is what this process was started as.
pub fn serve_if_asked() {
    let Some(folder) = std::env::var_os(FOLDER).map(PathBuf::from) else {
        return;
    };
    let quirks: Value = serde_json::from_slice(&fs::read(folder.join("quirks")).unwrap()).unwrap();
    append(&folder.join("pids"), &std::process::id().to_string());
    append(
        &folder.join("directories"),
        std::env::current_dir().unwrap().to_str().unwrap(),
    );
    if quirks["start"] == "crash" {
        eprintln!("cannot find the flux capacitor");
        std::process::exit(1);
    }
    // The test runner may have left a line unfinished.
    print("");
    for line in std::io::stdin().lines().map_while(Result::ok) {
        let request: Value = serde_json::from_str(&line).unwrap();
        if let Some(call) = describe_call(&request) {
            append(&folder.join("calls"), &call);
        }
        if quirks["noisy"] == true {
            eprintln!("{}", format!("{:99}\n", "noise").repeat(2000));
            print("this line is not JSON");
        }
        match (text(&quirks["start"]), text(&request["params"]["name"])) {
            ("hang", _) | (_, "hang") => {}
            ("babble", _) => print(
                &json!({"jsonrpc": "2.0", "id": request["id"], "result": {"a": 1}}).to_string(),
            ),
            (_, "die") => std::process::exit(1),
            _ => respond(&request, &quirks)
                .iter()
                .for_each(|response| print(&response.to_string())),
        }
    }
    // Even a stubborn server goes with its temporary folder, so that a failed test leaves nothing running.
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

fn describe_call(request: &Value) -> Option<String> {
    let params = &request["params"];
    let arguments = params
        .get("arguments")
        .map_or("{}".into(), Value::to_string);
    (request["method"] == "tools/call").then(|| format!("{} {arguments}", text(&params["name"])))
}

/// A tool definition for the `tools` quirk.
pub fn tool(name: &str, properties: impl Yaml) -> Value {
    let schema = json!({"type": "object", "properties": properties.value()});
    json!({"name": name, "description": format!("The {name} tool."), "inputSchema": schema})
}

fn respond(request: &Value, quirks: &Value) -> Option<Value> {
    let (id, params) = (request.get("id")?, &request["params"]);
    let tools = quirks["tools"].as_array().cloned().unwrap_or_else(|| {
        vec![
            tool("echo", json!({"text": {"type": "string"}})),
            tool(
                "add",
                json!({"a": {"type": "integer"}, "b": {"type": "integer"}}),
            ),
            tool("env", json!({"name": {"type": "string"}})),
            tool("hang", ""),
            tool("die", ""),
            tool("fail", ""),
        ]
    });
    let result = match request["method"].as_str()? {
        "initialize" => json!({
            "protocolVersion": "2025-06-18",
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "fake", "version": "1"},
        }),
        "tools/list" if quirks["paged"] == true => {
            let page: usize = text(&params["cursor"]).parse().unwrap_or(0);
            json!({"tools": [tools[page]], "nextCursor": (page + 1 < tools.len()).then(|| (page + 1).to_string())})
        }
        "tools/list" => json!({"tools": tools}),
        "tools/call" => {
            let fixed = items(&quirks["tools"])
                .iter()
                .find(|tool| tool["name"] == params["name"]);
            fixed
                .and_then(|tool| tool.get("result").cloned())
                .unwrap_or_else(|| run(params))
        }
        "ping" => json!({}),
        _ => {
            return Some(
                json!({"jsonrpc": "2.0", "id": id, "error": {"code": -32601, "message": "No such method"}}),
            );
        }
    };
    Some(json!({"jsonrpc": "2.0", "id": id, "result": result}))
}

fn run(params: &Value) -> Value {
    let arguments = &params["arguments"];
    let output = match text(&params["name"]) {
        "echo" => format!("Echo: {}", text(&arguments["text"])),
        "add" => ["a", "b"]
            .iter()
            .filter_map(|key| arguments[key].as_i64())
            .sum::<i64>()
            .to_string(),
        "env" => std::env::var(text(&arguments["name"])).unwrap_or_else(|_| "(unset)".into()),
        "fail" => "the drawer is stuck".into(),
        _ => arguments.to_string(),
    };
    json!({"content": [{"type": "text", "text": output}], "isError": params["name"] == "fail"})
}

#[derive(Default)]
struct Remote {
    sessions: HashSet<String>,
    calls: Vec<String>,
    authorizations: HashSet<String>,
}

/// A streamable HTTP server.
pub struct HttpMcp {
    remote: Arc<Mutex<Remote>>,
    server: Server,
}

impl HttpMcp {
    pub fn new() -> Self {
        let remote = Arc::default();
        let router = Router::new()
            .route("/mcp", routing::post(serve_http))
            .with_state(Arc::clone(&remote));
        Self {
            remote,
            server: Server::new(router),
        }
    }

    pub fn url(&self) -> String {
        self.server.url() + "/mcp"
    }

    pub fn calls(&self) -> Vec<String> {
        self.remote.lock().unwrap().calls.clone()
    }

    /// Each distinct `Authorization` header; "" for a request without one.
    pub fn authorizations(&self) -> Vec<String> {
        self.remote
            .lock()
            .unwrap()
            .authorizations
            .iter()
            .cloned()
            .collect()
    }

    pub fn expire_sessions(&self) {
        self.remote.lock().unwrap().sessions.clear();
    }
}

async fn serve_http(
    State(remote): State<Arc<Mutex<Remote>>>,
    headers: HeaderMap,
    request: Json<Value>,
) -> Response {
    let header = |name| {
        headers
            .get(name)
            .map_or("", |value| value.to_str().unwrap())
            .to_owned()
    };
    let mut remote = remote.lock().unwrap();
    remote.authorizations.insert(header("authorization"));
    let mut session = header("mcp-session-id");
    if request["method"] == "initialize" {
        session = fastrand::u64(..).to_string();
        remote.sessions.insert(session.clone());
    }
    if !remote.sessions.contains(&session) {
        return StatusCode::NOT_FOUND.into_response();
    }
    remote.calls.extend(describe_call(&request));
    match respond(&request, &Value::Null) {
        Some(response) => ([("mcp-session-id", session)], Json(response)).into_response(),
        None => StatusCode::ACCEPTED.into_response(),
    }
}
