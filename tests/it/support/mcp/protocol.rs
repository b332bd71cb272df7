//! What a fake server says, whatever carries it.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::check::{Yaml, items, merge, text};

const STATELESS: &str = "2026-07-28";

/// Sends one line to the client.
pub type Sink = Arc<dyn Fn(String) + Send + Sync>;

/// The quirks that both transports have:
///
/// - `only`: the one revision that it speaks; it refuses any other, and if `terse`, does not
///   say why
/// - `paged`: lists one tool a page
/// - `instructions`
/// - `prompt`: the text of its only prompt
/// - `resources`: a map from each uri to its contents
/// - `ttl`: in 2026-07-28, the lifetime of its list of tools, whose changes it then keeps quiet
/// - `tools`: definitions to offer instead. Each returns its arguments, unless it has
///   - `result`, or `raw`: a whole line, in which `ID` stands for the request's id
///   - `answers`: pairs of patterns for its arguments, and the result if they all match
///   - `until`: a file to wait for, with `progress` to report meanwhile
///   - `adds`: a tool that is offered from then on
///   - `asks`: the method of a question, whose answer it returns, with the fields of its `form`
pub struct Protocol {
    quirks: Value,
    tools: Mutex<Vec<Value>>,
    /// The id and the stream of a `subscriptions/listen`.
    subscriber: Mutex<Option<(Value, Sink)>>,
}

/// A tool definition for the `tools` quirk.
pub fn tool(name: &str, properties: impl Yaml) -> Value {
    let schema = json!({"type": "object", "properties": properties.value()});
    json!({"name": name, "description": format!("The {name} tool."), "inputSchema": schema})
}

/// Whether each argument matches the pattern under its name, in any letter case.
pub fn all_match(patterns: &Value, arguments: &Value) -> bool {
    patterns.as_object().unwrap().iter().all(|(name, pattern)| {
        let given = &arguments[name];
        let given = given
            .as_str()
            .map_or_else(|| given.to_string(), str::to_owned);
        regex::Regex::new(&format!("(?is){}", text(pattern)))
            .unwrap()
            .is_match(&given)
    })
}

pub fn describe_call(request: &Value) -> Option<String> {
    if request["method"] != "tools/call" {
        return None;
    }
    let params = &request["params"];
    let arguments = params.get("arguments").cloned().unwrap_or(json!({}));
    Some(format!("{} {arguments}", text(&params["name"])))
}

fn usual_tools() -> Vec<Value> {
    vec![
        tool("echo", "text: {type: string}"),
        tool("add", "{a: {type: integer}, b: {type: integer}}"),
        tool("env", "name: {type: string}"),
        tool("hang", ""),
        tool("die", ""),
        tool("fail", ""),
    ]
}

impl Protocol {
    pub fn new(quirks: Value) -> Self {
        let tools = quirks["tools"].as_array().cloned();
        Self {
            tools: Mutex::new(tools.unwrap_or_else(usual_tools)),
            quirks,
            subscriber: Mutex::default(),
        }
    }

    pub fn is_stateless(&self) -> bool {
        self.quirks["only"] == STATELESS
    }

    /// The error for a request in a revision that it does not speak.
    pub fn version_refusal(&self, request: &Value) -> Option<Value> {
        let only = self.quirks.get("only")?;
        let params = &request["params"];
        let requested = if self.is_stateless() {
            &params["_meta"]["io.modelcontextprotocol/protocolVersion"]
        } else {
            params.get("protocolVersion")?
        };
        if requested == only {
            return None;
        }
        let data = json!({"supported": [only]});
        let mut error = json!({"code": -32022, "message": "Unsupported version", "data": data});
        if self.quirks["terse"] == true {
            error = json!({"code": -32601, "message": "No such method"});
        }
        Some(json!({"jsonrpc": "2.0", "id": request.get("id")?, "error": error}))
    }

    pub fn serve(&self, request: &Value, send: Sink) {
        let (Some(id), Some(method)) = (request.get("id"), request["method"].as_str()) else {
            return;
        };
        if let Some(refusal) = self.version_refusal(request) {
            return send(refusal.to_string());
        }
        let line = match method {
            "tools/call" => return self.call(request, send),
            "subscriptions/listen" => return self.subscribe(id, send),
            _ => match self.result(method, &request["params"]) {
                Ok(result) => self.answer(id, result),
                Err(error) => json!({"jsonrpc": "2.0", "id": id, "error": error}).to_string(),
            },
        };
        send(line);
    }

    fn answer(&self, id: &Value, result: Value) -> String {
        let mut whole = json!({});
        if self.is_stateless() {
            let ttl = self.quirks["ttl"].as_u64().unwrap_or(3_600_000);
            whole = json!({"resultType": "complete", "ttlMs": ttl, "cacheScope": "private"});
        }
        merge(&mut whole, result);
        json!({"jsonrpc": "2.0", "id": id, "result": whole}).to_string()
    }

    fn result(&self, method: &str, params: &Value) -> Result<Value, Value> {
        let tools = self.tools.lock().unwrap();
        let resources = self.quirks["resources"].as_object();
        Ok(match (method, resources) {
            ("initialize" | "server/discover", _) => self.greeting(),
            ("ping", _) => json!({}),
            ("tools/list", _) if self.quirks["paged"] == true => {
                let page: usize = text(&params["cursor"]).parse().unwrap_or(0);
                let mut result = json!({"tools": [tools[page]]});
                if page + 1 < tools.len() {
                    result["nextCursor"] = (page + 1).to_string().into();
                }
                result
            }
            ("tools/list", _) => json!({"tools": *tools}),
            ("prompts/list", _) => json!({"prompts": [{"name": "Guide"}]}),
            ("prompts/get", _) => {
                let content = json!({"type": "text", "text": self.quirks["prompt"]});
                json!({"messages": [{"role": "assistant", "content": content}]})
            }
            ("resources/list", Some(resources)) => {
                let entry = |uri| json!({"uri": uri, "name": "A resource"});
                json!({"resources": resources.keys().map(entry).collect::<Vec<_>>()})
            }
            ("resources/templates/list", Some(_)) => {
                json!({"resourceTemplates": [{"uriTemplate": "note://{day}", "name": "Diary"}]})
            }
            ("resources/read", Some(resources)) => {
                let missing = json!({"code": -32002, "message": "Resource not found"});
                let mut contents = resources.get(text(&params["uri"])).ok_or(missing)?.clone();
                contents["uri"] = params["uri"].clone();
                json!({"contents": [contents]})
            }
            _ => return Err(json!({"code": -32601, "message": "No such method"})),
        })
    }

    fn greeting(&self) -> Value {
        let mut greeting = json!({
            "capabilities": {"tools": {"listChanged": self.quirks["ttl"].is_null()}},
            "serverInfo": {"name": "fake", "version": "1"},
            "instructions": self.quirks["instructions"],
        });
        if self.is_stateless() {
            greeting["supportedVersions"] = json!([STATELESS]);
        } else {
            greeting["protocolVersion"] = "2025-06-18".into();
        }
        if self.quirks["prompt"].is_string() {
            greeting["capabilities"]["prompts"] = json!({});
        }
        if self.quirks["resources"].is_object() {
            greeting["capabilities"]["resources"] = json!({});
        }
        greeting
    }

    fn subscribe(&self, id: &Value, send: Sink) {
        let meta = json!({"io.modelcontextprotocol/subscriptionId": id});
        let params = json!({"_meta": meta, "notifications": {"toolsListChanged": true}});
        send(notification("subscriptions/acknowledged", &params));
        *self.subscriber.lock().unwrap() = Some((meta, send));
    }

    fn call(&self, request: &Value, send: Sink) {
        let id = &request["id"];
        let params = &request["params"];
        let tools = self.tools.lock().unwrap().clone();
        let definition = tools.iter().find(|tool| tool["name"] == params["name"]);
        let definition = definition.cloned().unwrap_or_default();
        if let Some(name) = definition["adds"].as_str() {
            self.add_tool(name, &send);
        }
        let line = if let Some(raw) = definition["raw"].as_str() {
            raw.replace("ID", &id.to_string())
        } else if let Some(method) = definition["asks"].as_str() {
            self.answer(id, ask(method, &definition["form"], params))
        } else {
            let mut answers = items(&definition["answers"]).iter();
            let fitting = answers.find(|pair| all_match(&pair[0], &params["arguments"]));
            let fixed = fitting
                .map(|pair| &pair[1])
                .or(definition.get("result"))
                .cloned();
            self.answer(id, fixed.unwrap_or_else(|| run(params)))
        };
        let Some(signal) = definition["until"].as_str().map(PathBuf::from) else {
            return send(line);
        };
        let mut progress = definition.get("progress").cloned();
        if let Some(progress) = &mut progress {
            progress["progressToken"] = params["_meta"]["progressToken"].clone();
        }
        std::thread::spawn(move || {
            while !signal.exists() && signal.parent().unwrap().exists() {
                if let Some(progress) = &progress {
                    send(notification("progress", progress));
                }
                std::thread::sleep(Duration::from_millis(50));
            }
            send(line);
        });
    }

    fn add_tool(&self, name: &str, send: &Sink) {
        self.tools.lock().unwrap().push(tool(name, ""));
        if !self.is_stateless() {
            send(notification("tools/list_changed", &json!({})));
        } else if let Some((meta, send)) = &*self.subscriber.lock().unwrap() {
            send(notification("tools/list_changed", &json!({"_meta": meta})));
        }
    }
}

fn notification(name: &str, params: &Value) -> String {
    let method = format!("notifications/{name}");
    json!({"jsonrpc": "2.0", "method": method, "params": params}).to_string()
}

fn ask(method: &str, form: &Value, params: &Value) -> Value {
    if let Some(answers) = params.get("inputResponses") {
        let said = format!("{} {answers}", text(&params["requestState"]));
        return json!({"content": [{"type": "text", "text": said}]});
    }
    let schema =
        json!({"type": "object", "properties": form.as_object().cloned().unwrap_or_default()});
    let question = json!({"message": "Sure?", "requestedSchema": schema});
    json!({
        "resultType": "input_required",
        "inputRequests": {"sure": {"method": method, "params": question}},
        "requestState": "round-one",
    })
}

fn run(params: &Value) -> Value {
    let arguments = &params["arguments"];
    let output = match text(&params["name"]) {
        "echo" => format!("Echo: {}", text(&arguments["text"])),
        "add" => {
            let terms = ["a", "b"].iter().filter_map(|key| arguments[key].as_i64());
            terms.sum::<i64>().to_string()
        }
        "env" => std::env::var(text(&arguments["name"])).unwrap_or_else(|_| "(unset)".into()),
        "fail" => "the drawer is stuck".into(),
        _ => arguments.to_string(),
    };
    json!({"content": [{"type": "text", "text": output}], "isError": params["name"] == "fail"})
}
