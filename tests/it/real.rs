//! What the fakes assume, checked on real Ollama, llama-server and MCP servers. `scripts/test-real`
//! runs these.

use std::process::Command;
use std::time::Duration;

use crate::support::check::items;
use crate::support::dictation::dictate;
use crate::support::guided::{guided_home, picks, route};
use crate::support::prelude::*;
use crate::support::real::{OllamaLog, SMALL, ollama, on_ollama, real, with_calculator};

#[test]
#[ignore = "needs scripts/test-real"]
fn a_second_turn_reads_only_its_new_tokens() {
    let home = on_ollama(SMALL, 4096);
    let _relay = dictate(&home, "Blue");
    let log = OllamaLog::from_now();
    home.agent("scout", "");
    home.pipe(&["chat"], "Name a colour.\nName another one.\n")
        .ok();
    let read = log.tokens_read();
    println!("prompt tokens, and those read: {read:?}");
    let [(first, _), (second, new)] = read[..] else {
        panic!("expected two requests, got {read:?}")
    };
    assert!(first > 300 && new < 60 && second - new >= first, "{read:?}");
}

#[test]
#[ignore = "needs scripts/test-real"]
fn nothing_is_truncated_silently() {
    let home = on_ollama(SMALL, 1024);
    let _relay = dictate(&home, &"Blue is a colour. ".repeat(15));
    let log = OllamaLog::from_now();
    home.set("{tools: [], runtime: {general_purpose: false}}");
    // Rare letter pairs take far more tokens than llamero guesses, so only the server can know that
    // they overflow.
    let dense = "qz xj vq zk ".repeat(170);
    home.set(json!({"system_prompt": dense}));
    home.cli(&["ask", "Hello."])
        .exits(1)
        .err
        .has("does not fit the context window");

    home.set(json!({"system_prompt": "Be brief."}));
    let turns = format!("{}\n", prose(700)).repeat(8);
    home.pipe(&["chat"], &turns).ok().err.lacks("error");
    home.stored().has("Summary of what came before");
    log.text()
        .lacks("truncating input")
        .lacks("context limit hit");
    assert!(log.tokens_read().iter().all(|(prompt, _)| *prompt <= 1024));
}

#[test]
#[ignore = "needs scripts/test-real"]
fn every_odd_schema_is_accepted_once_rewritten() {
    let schemas = [
        json!({"type": "object", "properties": {"a": true, "b": {"type": "object", "properties": {"c": false}}}}),
        json!({"type": "object", "properties": {"a": {"anyOf": [true, {"type": "string"}]}}}),
        json!({"type": "object", "properties": {"a": {"type": "string", "required": true}}, "required": true}),
        json!({"type": ["object", "null"], "properties": {"a": {"type": ["string", "null"]}}}),
        json!({"type": "object", "properties": []}),
        json!({"type": "object", "properties": {"a": {"enum": "one", "description": 7}}}),
        json!({"type": "object", "properties": {"a": {"$ref": "#/$defs/a"}}, "$defs": {"a": {"const": "x"}}}),
        json!({"type": "object", "properties": {"a": {"oneOf": [{"type": "string"}, {"type": "integer"}]}}}),
        json!({"allOf": [{"properties": {"a": {"type": "integer", "minimum": 1, "default": 2}}}]}),
        json!({"anyOf": [{"properties": {"a": {"type": "string", "format": "uri", "pattern": "^h"}}}, {"properties": {}}]}),
        json!({"type": "object", "properties": {"a": {"type": "array", "items": true}}, "additionalProperties": false}),
    ];
    let tool =
        |(n, schema): (usize, &Value)| json!({"name": format!("t{n}"), "inputSchema": schema});
    let home = on_ollama(SMALL, 4096);
    let _relay = dictate(&home, "Hello");
    home.shared_mcp(
        "odd",
        json!({"tools": schemas.iter().enumerate().map(tool).collect::<Value>()}),
    );
    home.cli(&["ask", "Hello."])
        .err
        .lacks("dropped")
        .lacks("could not run");
    assert!(home.trace()[0]["output_tokens"].as_u64().unwrap() > 0);
    home.cli(&["doctor"])
        .out
        .has(&format!("has {} tools", schemas.len()));
}

#[test]
#[ignore = "needs scripts/test-real"]
fn a_missing_model_is_named_and_pause_unloads_a_loaded_one() {
    let home = on_ollama("no-such-model", 4096);
    home.cli(&["ask", "Hello."])
        .exits(1)
        .err
        .has("ollama pull no-such-model");

    home.set(json!({"model": {"name": SMALL, "context_window": "64k"}}));
    home.cli(&["ask", "Hello."])
        .err
        .has("trained on or loaded with 8192 tokens");
    ollama(&["ps"]).has(SMALL);
    home.cli(&["pause"]).ok().out.has("unloaded");
    until("the model to be unloaded", || {
        !ollama(&["ps"]).contains(SMALL)
    });
}

#[test]
#[ignore = "needs scripts/test-real"]
fn llama_server_serves_a_subagent() {
    set_patience(Duration::from_mins(5));
    let home = Home::new();
    let server = json!({"provider": "openai", "base_url": real("REAL_LLAMA_SERVER_URL"), "name": SMALL, "options": {"max_tokens": 60}});
    home.set(json!({"models": {"cpp": server}})).agent(
        "scout",
        "{model: cpp, temperature: 0, tools: [Read], tool_calling: native}",
    );
    let result = home
        .turn([delegate("scout", "What is the capital of France?")])
        .results()
        .concat();
    println!("llama-server said: {result}");
    let scout = &home.trace()[1];
    assert!(
        scout["status"] == "done" || scout["status"] == "partial",
        "{scout}"
    );
    assert!(
        scout["prompt_tokens"].as_u64().unwrap() > 20
            && scout["output_tokens"].as_u64().unwrap() > 0
    );
}

#[test]
#[ignore = "needs scripts/test-real"]
fn both_hosts_report_a_small_model_and_hold_it_to_its_tools_schemas() {
    let llama_server = json!({"provider": "openai", "base_url": real("REAL_LLAMA_SERVER_URL"), "options": {"num_predict": null, "max_tokens": 400}});
    for host in [json!({"options": {"num_predict": 400}}), llama_server] {
        let home = on_ollama(SMALL, 4096);
        home.set(json!({"model": host}))
            .set("model: {tool_calling: auto}");
        let bell = json!({"name": "ring", "inputSchema": {"type": "object"}});
        let server = home.mcp("bell", json!({"tools": [bell]}));
        home.agent(
            "porter",
            json!({"tools": ["mcp__bell__ring"], "mcp_servers": [server.entry()], "max_turns": 2}),
        );
        home.cli(&["doctor"])
            .out
            .has("comes to guided, since its model has 0.1 billion");
        // Of its own accord, this model neither calls a tool nor declines to.
        let output = home.cli(&["ask", "--agent", "porter", "Ring the bell."]);
        assert!(
            !server.calls().is_empty() || output.out.contains("I did nothing"),
            "{}",
            output.all()
        );
    }
}

#[test]
#[ignore = "needs scripts/test-real"]
fn doctor_finds_that_the_model_fits_and_that_its_template_caches() {
    let report = on_ollama(SMALL, 4096).cli(&["doctor"]).out;
    report.has("fits in memory").has("keeps the prompt cached");
}

#[test]
#[ignore = "needs scripts/test-real"]
fn three_writes_in_one_reply_all_reach_the_official_memory_server() {
    let home = Home::new();
    let env = json!({"MEMORY_FILE_PATH": home.outside("memory.jsonl")});
    home.set(json!({"mcp_servers": {"memory": {"command": real("REAL_MCP_MEMORY"), "env": env}}}));
    let mut reply = Reply::default();
    for name in ["Ann", "Bo", "Cy"] {
        let entity = json!({"name": name, "entityType": "person", "observations": []});
        reply = reply.call(
            "mcp__memory__create_entities",
            json!({"entities": [entity]}),
        );
    }
    home.turn([reply]);
    let saved = std::fs::read_to_string(home.outside("memory.jsonl")).unwrap();
    saved.has("Ann").has("Bo").has("Cy");
}

#[test]
#[ignore = "needs scripts/test-real"]
fn mcp_servers_from_npm_and_pypi_work_over_stdio() {
    let home = Home::new();
    let servers = json!({"everything": {"command": real("REAL_MCP_EVERYTHING")}, "time": {"command": real("REAL_MCP_TIME")}});
    home.set(json!({"mcp_servers": servers, "model": {"context_window": "32k"}}));
    home.result("mcp__everything__get-sum", "{a: '20', b: 22}")
        .has("42");
    home.result("mcp__everything__get-tiny-image", "")
        .has("Saved a file")
        .has(".png")
        .lacks("iVBOR");
    home.result("mcp__everything__get-env", "")
        .has("PATH")
        .lacks("DISCORD_BOT_TOKEN");
    home.result("mcp__time__get_current_time", "timezone: Asia/Tokyo")
        .has("+09:00");
    home.result("mcp__time__get_current_time", "timezone: Nowhere")
        .has("Error");
    home.log().lacks("WARN");
}

#[test]
#[ignore = "needs scripts/test-real"]
fn the_official_servers_form_is_answered_by_a_button() {
    let home = Home::new();
    home.set(json!({"mcp_servers": {"everything": {"command": real("REAL_MCP_EVERYTHING")}}, "model": {"context_window": "32k"}}));
    let bot = home.start();
    let answer = bot.begin(
        owner("Go."),
        [call("mcp__everything__trigger-elicitation-request", "")],
    );
    bot.button("Decline").text.has("`everything` asks");
    home.discord.post(owner("Ada Lovelace"));
    bot.press(OWNER, &bot.button("Accept"), "Accept");
    bot.sees(&answer);
    home.model.last(MAIN).results().concat().has("Ada Lovelace");
}

/// A calendar `family` on a real Radicale. Returns the server, and the entry for caldav-mcp.
fn radicale(home: &Home) -> (Process, Value) {
    let port = free_port();
    home.write(
        "radicale/collection-root/ann/family/.Radicale.props",
        r#"{"tag": "VCALENDAR", "D:displayname": "Family"}"#,
    );
    let mut command = Command::new(real("REAL_RADICALE"));
    command.args([
        "--config",
        "",
        "--auth-type",
        "none",
        "--server-hosts",
        &format!("127.0.0.1:{port}"),
    ]);
    command
        .arg("--storage-filesystem-folder")
        .arg(home.path("radicale"));
    let server = home.spawn(command, "");
    until("the server to listen", || {
        std::net::TcpStream::connect(("127.0.0.1", port)).is_ok()
    });
    let env = json!({"CALDAV_BASE_URL": format!("http://127.0.0.1:{port}"), "CALDAV_USERNAME": "ann", "CALDAV_PASSWORD": "none"});
    (
        server,
        json!({"command": real("REAL_MCP_CALDAV"), "env": env}),
    )
}

fn free_port() -> u16 {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    listener.local_addr().unwrap().port()
}

#[test]
#[ignore = "needs scripts/test-real"]
fn a_real_calendar_gets_the_right_hour_and_the_event_moves_in_the_next_turn() {
    let home = guided_home();
    let (_server, entry) = radicale(&home);
    home.set("runtime: {timezone: Pacific/Auckland}");
    home.agent(
        "diary",
        json!({"tools": [], "mcp_servers": {"calendar": entry}}),
    );
    home.model
        .habit_of_choosing(MAIN, |_| say(&route("diary").to_string()));
    let events = || {
        let files = home
            .files("radicale/collection-root/ann/family")
            .into_iter();
        let own = files.filter(|file| {
            file.extension().is_some_and(|it| it == "ics")
                && !file.to_string_lossy().contains(".Radicale")
        });
        own.map(|file| std::fs::read_to_string(file).unwrap())
            .collect::<Vec<_>>()
    };
    let bot = home.start();

    picks(&home, "{tool: create_event, plan: same, summary: Farrier}");
    home.discord
        .post(owner("Book the farrier for 3 March 2031 at 11am"));
    bot.sees("Done: create event");
    events()[0].has("DTSTART:20310302T220000Z");

    picks(&home, "{tool: update_event, plan: same}");
    home.discord.post(owner("Move it to 4pm"));
    bot.sees("Done: update event");
    assert_eq!(events().len(), 1);
    events()[0]
        .has("DTSTART:20310303T030000Z")
        .has("DTEND:20310303T040000Z")
        .has("Farrier");
}

#[test]
#[ignore = "needs scripts/test-real"]
fn an_mcp_server_from_npm_works_over_http() {
    let port = free_port();
    let home = Home::new();
    // This server has no option for its address, and would listen on every interface.
    let loopback = "const server = require('net').Server.prototype, listen = server.listen;
        server.listen = function (port, ...rest) { return listen.call(this, Number(port), '127.0.0.1', ...rest) }";
    home.write("loopback.cjs", loopback);
    let mut command = Command::new("node");
    command
        .arg("--require")
        .arg(home.path("loopback.cjs"))
        .arg(real("REAL_MCP_EVERYTHING"));
    command.arg("streamableHttp").env("PORT", port.to_string());
    let _server = home.spawn(command, "");
    until("the server to listen", || {
        std::net::TcpStream::connect(("127.0.0.1", port)).is_ok()
    });
    let servers = json!({"everything": {"url": format!("http://127.0.0.1:{port}/mcp")}});
    home.set(json!({"mcp_servers": servers, "model": {"context_window": "32k"}}));
    home.result("mcp__everything__echo", "message: héllo")
        .has("héllo");
}

#[test]
#[ignore = "needs scripts/test-real --full"]
fn full_chain_from_a_mention_through_a_subagent_and_its_server() {
    let home = with_calculator();
    home.set("subagents: {calculator: {mcp_servers: {broken: {command: no-such-program}}}}");
    let bot = home.start();
    home.discord.post(owner("What is 48213 plus 17529?"));
    bot.sees("65742");
    bot.settle();

    let log = bot.stop().err;
    println!(
        "{log}\n{}\n{}",
        home.discord.transcript(),
        home.cli(&["trace"]).out
    );
    log.has("The MCP server broken of calculator is skipped")
        .has("`no-such-program` was not found");
    let runs = home.cli(&["trace", "--json"]).json();
    let ran: Vec<_> = items(&runs)
        .iter()
        .map(|run| format!("{} {}", run["agent"], run["status"]))
        .collect();
    assert_eq!(ran, [r#""orchestrator" "done""#, r#""calculator" "done""#]);
    home.stored().has("The sum of 48213 and 17529 is 65742");
}

#[test]
#[ignore = "needs scripts/test-real"]
fn tesseract_reads_a_receipt_and_a_scan_and_search_finds_them() {
    use crate::support::files::{png, printed, scan};

    let home = Home::new();
    home.set("runtime: {ocr: tesseract}");
    let receipt = printed(&[
        "Harbour Hardware",
        "Garden hose            24.90",
        "Thank you",
    ]);
    let lease = printed(&["Tenancy agreement", "The deposit is 1450 euros."]);
    home.write("workspace/documents/receipt.png", png(&receipt));
    home.write("workspace/documents/lease.pdf", scan(&lease));
    home.result("Read", "path: documents/receipt.png")
        .has("Garden hose 24.90");
    home.result("Read", "path: documents/lease.pdf")
        .has("The deposit is 1450 euros.");
    home.result("SearchDocuments", "query: hose")
        .has("24.90")
        .has("Recognised");
    home.result("SearchDocuments", "query: deposit")
        .has("lease.pdf, page 1")
        .has("1450");
}
