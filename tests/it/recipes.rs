//! The homes of docs/recipes.md, each as it is written there.

use std::{fs, os::unix::fs::PermissionsExt};

use crate::docs::{blocks, read};
use crate::support::check::{items, text};
use crate::support::garden::answering;
use crate::support::http::{Api, CHAT, DESK, UPTIME, chat};
use crate::support::prelude::*;

fn recipe(heading: &str) -> String {
    let page = read("docs/recipes.md");
    let mut recipes = page.split("\n## ");
    recipes
        .find(|it| it.starts_with(heading))
        .unwrap()
        .to_owned()
}

/// Runs the recipe's `llamero add`, with these answers to its questions.
fn add(home: &Home, heading: &str, answers: &str) {
    let recipe = recipe(heading);
    let line = recipe.lines().find(|it| it.starts_with("llamero add"));
    let args: Vec<_> = line.unwrap().split(' ').skip(1).collect();
    home.pipe(&args, answers).ok();
    home.cli(&["check", "--strict"]).ok();
}

/// Adds the recipe's server. `npx` starts a fake in its place, which has this tool.
fn add_caldav(home: &Home, heading: &str, tool: &str) -> Mcp {
    let fields = "{summary: {type: string}}";
    let tools = [answering(tool, fields, &json!("f81d4fae"))];
    let server = home.mcp("caldav", json!({"tools": tools}));
    let entry = server.entry();
    let args: Vec<_> = items(&entry["args"]).iter().map(text).collect();
    let script = format!(
        "#!/bin/sh\n[ \"$CALDAV_USERNAME $CALDAV_PASSWORD\" = 'family pa$$word' ] || exit 1\n\
         FAKE_MCP_FOLDER={} exec {} {}\n",
        entry["env"]["FAKE_MCP_FOLDER"],
        entry["command"],
        args.join(" ")
    );
    home.write("bin/npx", script);
    fs::set_permissions(home.path("bin/npx"), fs::Permissions::from_mode(0o755)).unwrap();
    home.env("PATH", home.path("bin").to_str().unwrap());
    add(home, heading, "http://127.0.0.1:5232/\nfamily\npa$$word\n");
    server
}

/// A member asks, and the agent makes the call without anybody's approval.
fn member_has_it_done(home: &Home, agent: &str, words: &str, call: Reply) {
    home.model.script(UNNAMED, [call, say("That is done.")]);
    home.start().turn(member(words), [delegate(agent, words)]);
}

/// Only the addresses are changed, to those of the fakes, and the orchestrator is given its name.
fn home_of(heading: &str) -> Home {
    let home = Home::new();
    home.model.install("qwen3.5:4b", &["tools"], 32_768);
    home.env("UPTIME_KEY", UPTIME).env("WEBUI_KEY", DESK);
    home.set("gateway: {allow: {users: []}}");
    for [_, file, text] in blocks(&recipe(heading)) {
        match file.as_str() {
            "" => {}
            "settings.yaml" => drop(home.set(text.replace("0.0.0.0:8787", "127.0.0.1:0").as_str())),
            _ => home.write(&file, text),
        }
    }
    home.cli(&["check", "--strict"]).ok();
    home
}

#[test]
fn the_household_shares_its_manuals_and_not_its_papers() {
    let home = home_of("A household");
    let bot = home.start();
    let asked = bot.turn(member("What does E24 on the dishwasher mean?"), []);
    asked
        .text
        .has("filter is blocked")
        .has("manuals/dishwasher.md");
    let question = "How much is the deposit for the flat?";
    bot.turn(member(question), []).text.lacks("1,960");
    bot.turn(owner(question).dm(), []).text.has("1,960");
}

#[test]
fn the_watchdog_answers_an_alert_from_its_runbook() {
    let home = home_of("A home-lab");
    let bot = home.start();
    let api = Api::of(&bot.process);
    api.send("POST", "/hooks/uptime", UPTIME, "The NAS is down")
        .is(202);
    assert_eq!(bot.sees("Plain words").channel, GENERAL);
    let request = home.model.requests().pop().unwrap();
    request.text.has("The NAS is down").has("check its power");
    assert_eq!(request.tools(), ["WebFetch"]);
}

#[test]
fn the_team_is_listed_and_answers_without_discord() {
    let home = home_of("A team");
    home.unset("DISCORD_BOT_TOKEN");
    let process = home.spawn(home.command(&["run"]), "");
    let api = Api::of(&process);
    let models = api.get("/v1/models", DESK).json().to_string();
    models.has("llamero").has("editor").has("researcher");

    home.model.script(
        MAIN,
        [delegate("editor", "Shorten it."), say("It is shorter.")],
    );
    let answer = api.post(CHAT, DESK, &chat(&["Shorten this."])).answer();
    assert_eq!(answer, "It is shorter.");
    assert_eq!(home.trace()[1]["agent"], "editor");
}

#[test]
fn a_member_switches_a_light_in_home_assistant() {
    let home = home_of("Home Assistant");
    let switch = answering(
        "HassTurnOn",
        "name: {type: string}",
        &json!({"success": true}),
    );
    let server = HttpMcp::with(json!({"tools": [switch], "prompt": "- names: Porch light"}));
    add(
        &home,
        "Home Assistant",
        &format!("{}\nlong-lived\n", server.url()),
    );
    home.read("agents/home-assistant.md").has("/api/mcp/assist");

    let on = call("mcp__home-assistant__HassTurnOn", "name: Porch light");
    member_has_it_done(&home, "home-assistant", "Turn on the porch light.", on);
    assert_eq!(server.calls(), [r#"HassTurnOn {"name":"Porch light"}"#]);
    assert_eq!(server.authorizations(), ["Bearer long-lived"]);
}

#[test]
fn a_member_adds_to_the_family_calendar() {
    let home = home_of("A family calendar");
    let server = add_caldav(&home, "A family calendar", "create-event");
    let create = call("mcp__calendar__create-event", "summary: Dentist");
    member_has_it_done(&home, "calendar", "Add the dentist.", create);
    assert_eq!(server.calls(), [r#"create-event {"summary":"Dentist"}"#]);
}

#[test]
fn a_member_adds_to_the_shopping_list() {
    let home = home_of("A shared shopping list");
    let server = add_caldav(&home, "A shared shopping list", "create-todo");
    let create = call("mcp__shopping-list__create-todo", "summary: Milk");
    member_has_it_done(&home, "shopping-list", "We need milk.", create);
    assert_eq!(server.calls(), [r#"create-todo {"summary":"Milk"}"#]);
}
