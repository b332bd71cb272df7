//! A server that behaves as real ones do: ids, rows of JSON, and failures inside results.

use serde_json::{Value, json};

use super::check::Yaml;
use super::guided::{guided_home, read_as};
use super::home::Home;
use super::mcp::{Mcp, tool};
use super::model::MAIN;

/// A tool whose arguments are all required, and that answers with this text or JSON.
pub fn answering(name: &str, properties: impl Yaml, result: &Value) -> Value {
    let mut definition = tool(name, properties);
    let fields = definition["inputSchema"]["properties"].as_object();
    let required: Value = fields
        .into_iter()
        .flat_map(|fields| fields.keys().cloned())
        .collect();
    definition["inputSchema"]["required"] = required;
    let text = result
        .as_str()
        .map_or_else(|| format!("{result:#}"), str::to_owned);
    definition["result"] = json!({"content": [{"type": "text", "text": text}]});
    definition
}

pub fn tools() -> Vec<Value> {
    let beds = json!([
        {"id": 71, "title": "North tomatoes", "keeper": "olive", "state": "dry", "rows": 2, "sown": true},
        {"id": 72, "title": "South tomatoes", "keeper": "milo", "state": "wet", "rows": 2, "sown": true},
        {"id": 85, "title": "Runner beans", "keeper": "olive", "state": "dry", "rows": 2, "sown": true},
    ]);
    let mut list = answering("list_beds", "", &beds);
    list["annotations"] = json!({"readOnlyHint": true});
    let by_id = "bed_id: {type: integer}";
    let worked = json!({"success": true});
    let refused = json!({"success": false, "error": "the shed is locked"});
    let sowing = "{title: {type: string}, start: {type: string, format: date-time}}";
    vec![
        list,
        answering("water_bed", by_id, &worked),
        answering("cover_bed", by_id, &worked),
        answering("weed_bed", by_id, &refused),
        answering("delete_bed", by_id, &worked),
        answering("create_bed", sowing, &json!({"id": 90})),
    ]
}

/// Gives the server to the orchestrator, with these further settings.
pub fn shared(home: &Home, settings: impl Yaml) -> Mcp {
    let server = home.mcp("garden", json!({"tools": tools()}));
    home.set(json!({"mcp_servers": [server.entry_with(settings)]}));
    server
}

/// Gives the server to a subagent `gardener`.
pub fn with_gardener(home: &Home, settings: impl Yaml) -> Mcp {
    let server = home.mcp("garden", json!({"tools": tools()}));
    let entry = server.entry_with(settings);
    home.agent("gardener", json!({"tools": [], "mcp_servers": [entry]}));
    server
}

/// A guided home with a `gardener`, and its server.
pub fn guided() -> (Home, Mcp) {
    let home = guided_home();
    let server = with_gardener(&home, "{}");
    (home, server)
}

/// The calls that were no listings.
pub fn changes(server: &Mcp) -> Vec<String> {
    let mut calls = server.calls();
    calls.retain(|call| !call.starts_with("list_"));
    calls
}

/// The answer to a message that is read as of this kind.
pub fn ask(home: &Home, kind: &str, message: &str) -> String {
    home.model.choose(MAIN, [read_as("gardener", kind)]);
    home.ask(message)
}

pub fn watered(ids: &[u32]) -> Vec<String> {
    ids.iter()
        .map(|id| format!(r#"water_bed {{"bed_id":{id}}}"#))
        .collect()
}
