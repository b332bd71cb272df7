//! What llamero makes of the protocol: revisions, order, cancellation, progress and resources.

use std::fs;
use std::time::Duration;

use crate::support::check::merge;
use crate::support::mcp::tool;
use crate::support::prelude::*;

const STATELESS: &str = "2026-07-28";

#[derive(Clone, Copy)]
enum Carrier {
    Stdio,
    Http,
}

const CARRIERS: [Carrier; 2] = [Carrier::Stdio, Carrier::Http];

/// The orchestrator's one server, `desk`.
enum Desk {
    Stdio(Mcp),
    Http(HttpMcp),
}

impl Desk {
    fn new(home: &Home, carrier: Carrier, mut quirks: Value, fields: &str) -> Self {
        match carrier {
            Carrier::Stdio => {
                let server = home.mcp("desk", quirks);
                home.set(json!({"mcp_servers": [server.entry_with(fields)]}));
                Self::Stdio(server)
            }
            Carrier::Http => {
                quirks["streams"] = true.into();
                let server = HttpMcp::with(quirks);
                home.set(json!({"mcp_servers": [server.entry_with("desk", fields)]}));
                Self::Http(server)
            }
        }
    }

    fn received(&self) -> Vec<Value> {
        match self {
            Self::Stdio(server) => server.received(),
            Self::Http(server) => server.received(),
        }
    }

    fn asked(&self, method: &str) -> Vec<Value> {
        let mut received = self.received();
        received.retain(|message| message["method"] == method);
        received
    }

    #[track_caller]
    fn sees_the_call_cancelled(&self, bot: &Bot) {
        let notice = bot.until_some("a cancellation", || {
            self.asked("notifications/cancelled").pop()
        });
        let call = self.asked("tools/call").remove(0);
        assert_eq!(notice["params"]["requestId"], call["id"]);
    }
}

fn tool_with(name: &str, fields: impl Yaml) -> Value {
    let mut definition = tool(name, "");
    merge(&mut definition, fields.value());
    definition
}

/// A tool that answers only after [`release`].
fn held_tool(home: &Home, name: &str, fields: &str) -> Value {
    let mut definition = tool_with(name, fields);
    definition["until"] = home.outside("released").into();
    definition
}

fn release(home: &Home) {
    fs::write(home.outside("released"), "").unwrap();
}

#[test]
fn a_server_that_refuses_initialize_is_reached_in_the_stateless_revision() {
    for carrier in CARRIERS {
        let home = Home::new();
        let quirks = json!({"only": STATELESS, "instructions": "Dates are day first."});
        let desk = Desk::new(&home, carrier, quirks, "");
        let request = home.turn([call("mcp__desk__echo", "text: hello")]);
        assert_eq!(request.results(), ["Echo: hello"]);
        request.system().has("Dates are day first.");
        let received = desk.received();
        assert_eq!(received[0]["method"], "initialize");
        assert_eq!(received[1]["method"], "server/discover");
        assert_eq!(desk.asked("tools/call").len(), 1);
    }
}

#[test]
fn the_stateless_revision_is_also_tried_after_a_refusal_that_names_none() {
    for carrier in CARRIERS {
        let home = Home::new();
        let quirks = json!({"only": STATELESS, "terse": true});
        let _desk = Desk::new(&home, carrier, quirks, "");
        home.result("mcp__desk__echo", "text: hello")
            .has("Echo: hello");
    }
}

#[test]
fn a_server_that_names_an_older_revision_gets_it() {
    for carrier in CARRIERS {
        let home = Home::new();
        let desk = Desk::new(&home, carrier, json!({"only": "2025-06-18"}), "");
        home.result("mcp__desk__echo", "text: hello")
            .has("Echo: hello");
        assert!(desk.asked("server/discover").is_empty());
    }
}

#[test]
fn a_server_of_an_unknown_revision_is_said_to_be_one() {
    let home = Home::new();
    let refusing = home.mcp("desk", "only: '2031-01-01'");
    home.set(json!({"mcp_servers": [refusing.entry()]}));
    home.turn([]);
    home.log().says("desk.*skipped.*revision.*update");
}

#[test]
fn long_instructions_are_clipped() {
    let home = Home::new();
    let instructions = format!("The start. {} The end.", prose(50_000));
    home.shared_mcp("desk", json!({"instructions": instructions}));
    let system = home.turn([]).system();
    system.has("The start.").lacks("The end.");
    assert!(system.len() < 4000);
}

#[test]
fn changing_calls_from_different_runs_take_turns() {
    let home = Home::new();
    let desk = home.shared_mcp("desk", json!({"tools": [held_tool(&home, "save", "")]}));
    for agent in ["north", "south"] {
        home.agent(agent, "");
        let steps = [call("mcp__desk__save", ""), say("That is it.")];
        home.model.script(agent, steps);
    }
    let bot = home.start();
    let both = delegate("north", "Save.").delegate("south", "Save.");
    let answer = bot.begin(owner("Go."), [both]);
    bot.sees("waiting for its turn");
    bot.until("the first call", || !desk.calls().is_empty());
    assert_eq!(desk.calls().len(), 1);
    release(&home);
    bot.sees(&answer);
    assert_eq!(desk.calls().len(), 2);
}

#[test]
fn calls_that_only_read_run_together() {
    let home = Home::new();
    let mut look = held_tool(&home, "look", "annotations: {readOnlyHint: true}");
    look["inputSchema"]["properties"] = "at: {type: string}".value();
    let desk = home.shared_mcp("desk", json!({"tools": [look]}));
    let bot = home.start();
    let both = call("mcp__desk__look", "at: north").call("mcp__desk__look", "at: south");
    let answer = bot.begin(owner("Go."), [both]);
    bot.until("both calls", || desk.calls().len() == 2);
    release(&home);
    bot.sees(&answer);
}

#[test]
fn a_call_that_times_out_is_cancelled() {
    for carrier in CARRIERS {
        let home = Home::new();
        let quirks = json!({"tools": [held_tool(&home, "slow", "")]});
        let desk = Desk::new(&home, carrier, quirks, "timeout: 1s");
        let bot = home.start();
        let request = bot.turn(owner("Go."), [call("mcp__desk__slow", "")]);
        request.news().has("timed out");
        desk.sees_the_call_cancelled(&bot);
        bot.logs("Raise the server's `timeout`");
    }
}

#[test]
fn stop_cancels_a_call_and_frees_the_server() {
    for carrier in CARRIERS {
        let home = Home::new();
        let tools = [held_tool(&home, "slow", ""), tool("quick", "")];
        let desk = Desk::new(&home, carrier, json!({"tools": tools}), "");
        let bot = home.start();
        bot.begin(owner("Go."), [call("mcp__desk__slow", "")]);
        bot.until("the call", || !desk.asked("tools/call").is_empty());
        bot.command(owner("/stop"));
        desk.sees_the_call_cancelled(&bot);
        bot.turn(owner("Again."), [call("mcp__desk__quick", "")]);
        assert_eq!(desk.asked("tools/call").len(), 2);
        assert_eq!(desk.asked("notifications/cancelled").len(), 1);
    }
}

#[test]
fn progress_shows_in_the_status_and_keeps_a_call_alive() {
    for carrier in CARRIERS {
        let home = Home::new();
        let fields = "{progress: {progress: 3, total: 4, message: Indexing}, \
            result: {content: [{type: text, text: Indexed.}]}}";
        let quirks = json!({"tools": [held_tool(&home, "index", fields)]});
        let _desk = Desk::new(&home, carrier, quirks, "timeout: 2s");
        let bot = home.start();
        let answer = bot.begin(owner("Go."), [call("mcp__desk__index", "")]);
        bot.sees("75% Indexing");
        std::thread::sleep(Duration::from_millis(2500));
        release(&home);
        bot.sees(&answer);
        assert_eq!(home.model.last(MAIN).results(), ["Indexed."]);
    }
}

#[test]
fn progress_does_not_keep_a_call_alive_for_ever() {
    let home = Home::new();
    let quirks = json!({"tools": [held_tool(&home, "spin", "progress: {progress: 1}")]});
    let desk = Desk::new(&home, Carrier::Stdio, quirks, "timeout: 1s");
    let bot = home.start();
    let request = bot.turn(owner("Go."), [call("mcp__desk__spin", "")]);
    request.news().has("timed out after 10s in all");
    desk.sees_the_call_cancelled(&bot);
}

#[test]
fn a_changed_list_of_tools_shows_from_the_next_turn() {
    for carrier in CARRIERS {
        for mut quirks in [json!({}), json!({"only": STATELESS, "ttl": 0})] {
            let home = Home::new();
            quirks["tools"] = json!([tool_with("grow", "adds: shoot")]);
            let _desk = Desk::new(&home, carrier, quirks, "");
            let bot = home.start();
            let during = bot.turn(owner("Go."), [call("mcp__desk__grow", "")]);
            assert!(!during.offers("mcp__desk__shoot"));
            assert!(bot.turn(owner("Again."), []).offers("mcp__desk__shoot"));
        }
    }
}

#[test]
fn a_stateless_server_is_asked_to_tell_of_changes() {
    for carrier in CARRIERS {
        let home = Home::new();
        let quirks = json!({"only": STATELESS, "tools": [tool_with("grow", "adds: shoot")]});
        let desk = Desk::new(&home, carrier, quirks, "");
        let bot = home.start();
        bot.until("a subscription", || {
            !desk.asked("subscriptions/listen").is_empty()
        });
        bot.turn(owner("Go."), [call("mcp__desk__grow", "")]);
        assert!(bot.turn(owner("Again."), []).offers("mcp__desk__shoot"));
    }
}

#[test]
fn an_unchanged_list_of_tools_is_read_once() {
    let home = Home::new();
    let desk = Desk::new(&home, Carrier::Stdio, json!({}), "");
    let bot = home.start();
    bot.turn(owner("One."), []);
    bot.turn(owner("Two."), []);
    assert_eq!(desk.asked("tools/list").len(), 1);
}

#[test]
fn resources_are_listed_and_read_and_links_are_followed() {
    let home = Home::new();
    let link = "{type: resource_link, uri: 'note://jam', name: Jam, description: A recipe.}";
    let find = tool_with("find", format!("result: {{content: [{link}]}}").as_str());
    let resources = json!({
        "note://jam": {"text": "Boil the plums."},
        "note://photo": {"blob": "cGl4ZWxz", "mimeType": "image/png"},
    });
    home.shared_mcp("desk", json!({"tools": [find], "resources": resources}));
    home.shared_mcp("plain", "");
    let request = home.turn([
        call("mcp__desk__list_resources", ""),
        call("mcp__desk__find", ""),
        call("mcp__desk__read_resource", "uri: note://jam"),
        call("mcp__desk__read_resource", "uri: note://photo"),
        call("mcp__desk__read_resource", "uri: note://nothing"),
    ]);
    let results = request.results();
    results[0].has("note://photo").has("note://{day} (Diary)");
    results[1]
        .has("note://jam (Jam: A recipe.)")
        .has("mcp__desk__read_resource");
    assert_eq!(results[2], "Boil the plums.");
    results[3].has(".png").lacks("cGl4ZWxz");
    results[4].has("Resource not found");
    assert!(!request.offers("mcp__plain__list_resources"));
    assert!(!request.offers("mcp__plain__read_resource"));
}

#[test]
fn a_servers_own_tool_keeps_its_name_beside_resources() {
    let home = Home::new();
    let quirks = json!({"tools": [tool("read_resource", "")], "resources": {}});
    let desk = home.shared_mcp("desk", quirks);
    home.result("mcp__desk__read_resource", "");
    assert_eq!(desk.calls(), ["read_resource {}"]);
    home.log().lacks("dropped");
}

fn tools_that_write_bad_json() -> Value {
    let answering = |name, result| {
        let raw = format!(r#"{{"jsonrpc":"2.0","id":ID,"result":{result}}}"#);
        tool_with(name, json!({"raw": raw}))
    };
    json!([
        answering(
            "cut",
            r#"{"content":[{"type":"text","text":"jam \ud83d"}]}"#
        ),
        answering("nan", r#"{"content":[],"structuredContent":{"mean":NaN}}"#),
        answering("junk", r#"{"content":undefined}"#),
    ])
}

#[test]
fn an_answer_that_is_not_json_gives_its_text_or_fails_at_once() {
    for carrier in CARRIERS {
        let home = Home::new();
        let quirks = json!({"tools": tools_that_write_bad_json()});
        let _desk = Desk::new(&home, carrier, quirks, "timeout: 1h");
        let steps = ["cut", "junk", "nan"].map(|name| call(&format!("mcp__desk__{name}"), ""));
        let results = home.turn(steps).results();
        assert_eq!(results[0], "jam \u{fffd}");
        results[1].has("cannot be read");
        results[2].has("NaN");
    }
}

#[test]
fn an_http_body_that_is_not_json_fails_at_once() {
    let home = Home::new();
    let far = HttpMcp::with(json!({"tools": tools_that_write_bad_json()}));
    home.set(json!({"mcp_servers": [far.entry_with("far", "timeout: 1h")]}));
    home.result("mcp__far__junk", "").has("cannot be read");
}

#[test]
fn a_question_for_an_absent_person_is_the_answer_and_one_for_the_model_fails() {
    let home = Home::new();
    let tools = [
        tool_with("confirm", "asks: elicitation/create"),
        tool_with("ponder", "asks: sampling/createMessage"),
    ];
    let server = home.shared_mcp("desk", json!({"only": STATELESS, "tools": tools}));
    home.model.script(MAIN, [call("mcp__desk__confirm", "")]);
    home.ask("Go.").has("`desk` asks").has("Sure?");
    json!(server.received())
        .to_string()
        .has("round-one")
        .has("decline");
    home.result("mcp__desk__ponder", "")
        .has("sampling")
        .has("does not offer");
}

#[test]
fn a_lost_session_is_replaced_also_where_it_gives_no_404() {
    let home = Home::new();
    let far = HttpMcp::with("no_404: true");
    home.set(json!({"mcp_servers": [far.entry_with("far", "")]}));
    let bot = home.start();
    bot.turn(owner("Hello."), []);
    far.expire_sessions();
    let request = bot.turn(owner("Go."), [call("mcp__far__echo", "text: back")]);
    request.news().has("Echo: back");
    assert_eq!(far.calls().len(), 1);
}

#[test]
fn a_404_is_told_in_plain_words() {
    let home = Home::new();
    let site = Site::new();
    home.set(json!({"mcp_servers": [{"name": "far", "url": site.url() + "/nowhere"}]}));
    let report = home.cli(&["doctor"]).all();
    report
        .has("HTTP 404")
        .has("Check its `url`")
        .lacks("rmcp::");
}
