//! The homes of docs/recipes.md, each as it is written there.

use crate::docs::{blocks, read};
use crate::support::http::{Api, CHAT, DESK, UPTIME, chat};
use crate::support::prelude::*;

/// Only the addresses are changed, to those of the fakes, and the orchestrator is given its name.
fn home_of(heading: &str) -> Home {
    let page = read("docs/recipes.md");
    let mut recipes = page.split("\n## ");
    let recipe = recipes.find(|it| it.starts_with(heading)).unwrap();
    let home = Home::new();
    home.model.install("qwen3.5:4b", &["tools"], 32_768);
    home.env("UPTIME_KEY", UPTIME).env("WEBUI_KEY", DESK);
    home.set("gateway: {allow: {users: []}}");
    for [_, file, text] in blocks(recipe) {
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
