//! MCP servers and skills.

use crate::support::mcp::tool;
use crate::support::prelude::*;

#[test]
fn a_stdio_server_runs_its_tools_through_noise_and_pages() {
    let home = Home::new();
    home.shared_mcp("front-desk", "{noisy: true, paged: true}");
    let request = home.turn([
        call("mcp__front-desk__add", "{a: 40, b: 2}"),
        call("mcp__front-desk__fail", ""),
    ]);
    assert_eq!(request.results()[0], "42");
    request.results()[1].has("the drawer is stuck");
}

#[test]
fn a_server_gets_a_short_environment_and_its_folder() {
    let home = Home::new();
    let desk = home.mcp("desk", "");
    let shed = home.mcp("shed", "");
    home.env("UNRELATED", "leak")
        .write(".env", "FROM_DOTENV=leak\n");
    home.set(json!({"mcp_servers": [
        desk.entry_with("{env: {GIVEN: gift}, type: stdio}"),
        shed.entry_with("{cwd: workspace, transport: stdio}"),
    ]}));
    let names = [
        "GIVEN",
        "HOME",
        "UNRELATED",
        "FROM_DOTENV",
        "DISCORD_BOT_TOKEN",
    ];
    let request = home.turn(names.map(|name| call("mcp__desk__env", json!({"name": name}))));
    assert_eq!(
        request.results(),
        [
            "gift",
            &home.outside("user"),
            "(unset)",
            "(unset)",
            "(unset)"
        ]
    );
    assert!(desk.starts()[0].ends_with("/home") && shed.starts()[0].ends_with("/home/workspace"));
}

#[test]
fn each_broken_server_is_skipped_with_a_warning() {
    let home = Home::new();
    let keyless = home.mcp("keyless", "");
    let servers = json!([
        home.mcp("crasher", "start: crash").entry(),
        home.mcp("sleeper", "start: hang").entry_with("startup_timeout: 1s"),
        home.mcp("babbler", "start: babble").entry_with("startup_timeout: 1s"),
        {"name": "missing", "command": "no-such-npx"},
        keyless.entry_with("env: {KEY: '${UNSET_KEY}'}"),
        home.mcp("sound", "").entry(),
    ]);
    home.agent("scout", json!({"tools": [], "mcp_servers": servers}));
    let request = home.turn_of("scout", &[], [call("mcp__sound__echo", "text: alive")]);
    assert_eq!(request.results(), ["Echo: alive"]);
    assert!(
        request
            .tools()
            .iter()
            .filter(|tool| tool.starts_with("mcp__"))
            .all(|tool| tool.starts_with("mcp__sound__"))
    );
    let log = home.log();
    log.says("crasher.*flux capacitor")
        .has("sleeper")
        .has("babbler")
        .has("no-such-npx");
    log.lines()
        .find(|line| line.contains("UNSET_KEY"))
        .unwrap()
        .has("scout")
        .has("keyless");
    assert!(keyless.starts().is_empty());
}

#[test]
fn ask_starts_a_server_when_its_agent_first_runs_and_only_once() {
    let home = Home::new();
    let own = home.mcp("own", "stubborn: true");
    home.agent("scout", json!({"mcp_servers": [own.entry()]}));
    home.turn([]);
    assert_eq!(own.starts().len(), 0);
    home.turn([
        delegate("scout", "North.").delegate("scout", "South."),
        delegate("scout", "West."),
    ]);
    assert_eq!(own.starts().len(), 1);
    until("the server to be gone", || own.running() == 0);
}

#[test]
fn run_waits_for_no_server_and_leaves_none_behind() {
    let home = Home::new();
    let old = home.mcp("old", "stubborn: true");
    let new = home.mcp("new", "{stubborn: true, start: hang}");
    home.agent("scout", json!({"mcp_servers": [old.entry()]}));
    let bot = home.start();
    bot.until("the server to start", || old.running() == 1);

    home.agent(
        "scout",
        json!({"mcp_servers": [new.entry_with("startup_timeout: 1h")]}),
    );
    bot.command(owner("/reload"));
    bot.until("the reload to swap the servers", || {
        (old.running(), new.running()) == (0, 1)
    });
    bot.turn(owner("Hello"), []);
    bot.stop();
    until("the server to be gone", || new.running() == 0);
}

#[test]
fn a_call_that_hangs_times_out() {
    let home = Home::new();
    let desk = home.mcp("desk", "");
    home.set(json!({"mcp_servers": [desk.entry_with("timeout: 1s")]}));
    home.result("mcp__desk__hang", "")
        .says("time|within|answer");
    assert_eq!(desk.calls(), ["hang {}"]);
}

/// Calls `tool` in one turn after another until its server answers.
#[track_caller]
fn until_it_echoes(bot: &Bot, tool: &str) {
    bot.until("the server to answer again", || {
        std::thread::sleep(std::time::Duration::from_millis(100));
        bot.turn(owner("Again."), [call(tool, "text: back")])
            .news()
            .contains("Echo: back")
    });
}

#[test]
fn a_dead_server_is_restarted_and_its_last_call_is_not_repeated() {
    let home = Home::new();
    let desk = home.shared_mcp("desk", "");
    let bot = home.start();
    let fatal = bot.turn(owner("Go."), [call("mcp__desk__die", "")]);
    assert_eq!(fatal.tools(), home.model.first(MAIN).tools());
    until_it_echoes(&bot, "mcp__desk__echo");
    assert_eq!(desk.calls(), ["die {}", r#"echo {"text":"back"}"#]);
    assert_eq!((desk.starts().len(), desk.running()), (2, 1));
}

#[test]
fn an_http_server_gets_its_headers_and_a_new_session_when_one_expires() {
    let home = Home::new();
    let far = HttpMcp::new();
    home.env("FAR_URL", &far.url())
        .env("FAR_KEY", "key-for-the-far-server");
    let entry = "{name: far, type: http, url: $FAR_URL, headers: {Authorization: Bearer $FAR_KEY}}";
    home.set(json!({"mcp_servers": [entry.value()]}));
    let bot = home.start();
    bot.turn(owner("Go."), [call("mcp__far__echo", "text: first")])
        .news()
        .has("Echo: first");
    far.expire_sessions();
    until_it_echoes(&bot, "mcp__far__echo");
    assert_eq!(far.calls().len(), 2);
    assert_eq!(far.authorizations(), ["Bearer key-for-the-far-server"]);
}

#[test]
fn schemas_are_mended_and_a_hopeless_tool_costs_only_itself() {
    let home = Home::new();
    let mut referring = tool("referring", "place: {$ref: '#/$defs/place'}");
    referring["inputSchema"]["$defs"] =
        "place: {type: object, properties: {postcode: {type: string}}}".value();
    let mut listed = tool("listed", "");
    listed["inputSchema"] = "{type: [object, 'null'], properties: []}".value();
    let boolean =
        "{any: true, nested: {type: object, properties: {any: true}}, either: {anyOf: [true]}}";
    let sloppy = "{a: {type: string, required: true}, b: {enum: red}, c: {description: 5}}";
    let tools = json!([
        referring,
        listed,
        tool("boolean", boolean),
        tool("sloppy", sloppy),
        tool("choosy", "unit: {oneOf: [{const: metres}, {const: feet}]}"),
        tool("twin", ""),
        tool("twin", ""),
        {"name": "hopeless", "inputSchema": "none"},
    ]);
    home.shared_mcp("odd", json!({"tools": tools}));
    let request = home.turn([]);
    assert_eq!(home.model.refusals(), [""; 0]);
    request
        .tool("mcp__odd__referring")
        .to_string()
        .has("postcode")
        .lacks("$ref");
    request
        .tool("mcp__odd__choosy")
        .to_string()
        .has("metres")
        .lacks("oneOf");
    assert!(
        ["listed", "boolean", "sloppy"]
            .iter()
            .all(|name| request.offers(&format!("mcp__odd__{name}")))
    );
    assert!(
        request
            .tools()
            .iter()
            .filter(|name| name.ends_with("twin"))
            .count()
            <= 1
    );
    home.log().has("twin");
}

#[test]
fn images_are_saved_and_structured_content_is_read() {
    let home = Home::new();
    let mut camera = tool("camera", "");
    let mut gauge = tool("gauge", "");
    // "pixels pixels pixels" in base64.
    camera["result"] =
        "content: [{type: image, mimeType: image/png, data: cGl4ZWxzIHBpeGVscyBwaXhlbHM=}]".value();
    gauge["result"] = "{content: [], structuredContent: {depth: 417}}".value();
    home.shared_mcp("lab", json!({"tools": [camera, gauge]}));
    let request = home.turn([call("mcp__lab__camera", ""), call("mcp__lab__gauge", "")]);
    request.results()[0].has(".png").lacks("cGl4ZWxz");
    request.results()[1].has("417");
    home.stored().has("pixels pixels pixels");
}

#[test]
fn a_skill_is_loaded_on_demand_with_its_files() {
    let home = Home::new();
    home.set("skills_paths: [library]");
    home.skill(
        "library/tea",
        "Use when: brewing",
        "Steep for three minutes.",
    );
    home.write("library/tea/notes/oolong.md", "Oolong likes 90 degrees.");
    home.write("library/torn/SKILL.md", "No front matter here.");
    home.write("library/diary.txt", "Dear diary");
    home.skill("workspace/skills/knots", "On rope.", "Left over right.");
    let request = home.turn([
        call("Skill", "name: tea"),
        call("Skill", "{name: tea, file: notes/oolong.md}"),
        call("Skill", "{name: tea, file: ../diary.txt}"),
        call("Skill", "name: coffee"),
    ]);
    home.model
        .first(MAIN)
        .text
        .has("Use when: brewing")
        .lacks("Steep")
        .lacks("On rope.");
    request
        .text
        .has("Steep for three minutes.")
        .has("Oolong likes 90 degrees.")
        .lacks("Dear diary");
    request.news().has("tea");
    home.log().has("torn");
}
