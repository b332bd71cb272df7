//! What comes with a task: a server's prompt, known things, a shortlist of tools, the zone and the days.

use crate::support::garden::{self, answering};
use crate::support::mcp::tool;
use crate::support::prelude::*;

const DEVICES: &str = "The devices:\n- names: Scullery Lamp\n  domain: light\n";

/// What the gardener is shown for this task.
fn shown(home: &Home, bot: &Bot, post: Post, task: &str) -> String {
    bot.turn(post, [delegate("gardener", task)]);
    home.model.last("gardener").text.clone()
}

#[test]
fn a_servers_only_prompt_reaches_its_agent_alone_unless_it_is_turned_off() {
    for (prompt, is_given) in [
        (Value::Null, true),
        (json!("Guide"), true),
        (json!("none"), false),
    ] {
        let home = Home::new();
        let server = home.mcp("house", json!({"prompt": DEVICES}));
        let entry = server.entry_with(json!({"prompt": prompt}));
        home.agent("porter", json!({"mcp_servers": [entry]}));
        home.turn([delegate("porter", "Go.")])
            .text
            .lacks("Scullery");
        assert_eq!(
            home.model.last("porter").text.contains("Scullery Lamp"),
            is_given
        );
    }
}

#[test]
fn the_things_that_a_task_names_are_looked_up_unless_that_is_turned_off() {
    for lookups in [true, false] {
        let home = Home::new();
        let server = garden::with_gardener(&home, json!({"lookups": lookups}));
        let bot = home.start();
        let text = shown(&home, &bot, owner("Go."), "See to the beans.");
        assert_eq!(text.contains("bed “Runner beans”, id 85"), lookups);
        assert_eq!(server.calls().len(), usize::from(lookups));
        home.model.last(MAIN).text.lacks("Runner");
    }
}

#[test]
fn a_thing_that_was_made_is_known_to_the_next_turn() {
    let home = Home::new();
    garden::with_gardener(&home, "lookups: false");
    let sow = call(
        "mcp__garden__create_bed",
        "{title: Leeks, start: '2030-04-01T09:00:00Z'}",
    );
    home.model.script("gardener", [sow, say("Sown.")]);
    let bot = home.start();
    shown(&home, &bot, owner("Sow."), "Sow.");
    shown(&home, &bot, owner("Water it."), "Water it.").has("bed “Leeks”, id 90");
}

#[test]
fn nobody_learns_of_a_thing_from_a_server_that_they_may_not_read() {
    let mut dice = fastrand::Rng::with_seed(1);
    for _ in 0..12 {
        let members = ["ask", "read", "use"][dice.usize(..3)];
        let rule = ["allow", "deny", "none"][dice.usize(..3)];
        let is_shared = dice.bool();
        let home = Home::new();
        let server = home.mcp(
            "garden",
            json!({"tools": garden::tools(), "prompt": DEVICES}),
        );
        let servers = json!({"mcp_servers": [server.entry_with(json!({"members": members}))]});
        if is_shared {
            home.set(servers).agent("gardener", "");
        } else {
            home.agent("gardener", servers);
        }
        if rule != "none" {
            home.set(json!({"permissions": {"members": {rule: ["mcp__garden"]}}}));
        }
        let bot = home.start();
        let task = "Are the beans by the lamp?";
        shown(&home, &bot, owner(task), task)
            .has("Runner beans")
            .has("Scullery");
        home.model.forget();

        shown(&home, &bot, member(task), task);
        let may_read = rule == "allow" || rule == "none" && members != "ask";
        let heard = ["Runner beans", "Scullery"].map(|label| home.model.heard(label));
        assert_eq!(
            heard, [may_read; 2],
            "{members}, {rule}, shared: {is_shared}"
        );
    }
}

#[test]
fn many_tools_are_shortlisted_and_any_can_be_found_and_called() {
    let home = Home::new();
    let mut tools: Vec<_> = (0..300)
        .map(|n| tool(&format!("filler_{n}"), "a: {type: string}"))
        .collect();
    tools.push(answering(
        "ring_bell",
        "times: {type: integer}",
        &json!("Ding."),
    ));
    let server = home.shared_mcp("desk", json!({"tools": tools}));
    home.set("model: {context_window: 8k}");
    let wrapped = call(
        "UseTool",
        "{name: mcp__desk__ring_bell, arguments: {times: 1}}",
    );
    let steps = [
        wrapped,
        call("ring_bell", "times: 2"),
        call("FindHelp", "query: filler 7"),
        say("So."),
    ];
    home.model.script(MAIN, steps);
    home.ask("Would you ring the bell?");

    let first = home.model.first(MAIN);
    first
        .news()
        .has("mcp__desk__ring_bell(times: integer)")
        .lacks("filler");
    assert!(first.offers("UseTool") && !first.offers("mcp__desk__ring_bell"));
    assert_eq!(
        server.calls(),
        [r#"ring_bell {"times":1}"#, r#"ring_bell {"times":2}"#]
    );
    home.model.last(MAIN).news().has("mcp__desk__filler_7(");
}

#[test]
fn a_subagent_knows_the_zone_the_speaker_the_day_and_the_notes_that_bear_on_it() {
    let home = Home::new();
    garden::with_gardener(&home, "{}");
    home.set("runtime: {timezone: Asia/Kolkata}");
    home.write(
        "MEMORY.md",
        "- The leeks need shade.\n- The safe is in the hall.\n",
    );
    let bot = home.start();
    shown(
        &home,
        &bot,
        owner("Go."),
        "Sow leeks on 9 March 2041 at 11am.",
    )
    .has("+05:30 Asia/Kolkata, for olive")
    .has("2041-03-09T11:00:00+05:30")
    .has("need shade")
    .lacks("safe");
}

#[test]
fn an_agent_and_the_person_are_told_of_a_server_that_is_down_and_a_reload_retries_it() {
    let home = Home::new();
    let server = home.mcp("diary", "start: crash");
    home.agent("planner", json!({"mcp_servers": [server.entry()]}));
    let bot = home.start();
    bot.turn(owner("Go."), [delegate("planner", "What is on?")]);
    bot.sees("The server `diary` is down");
    home.model.last("planner").text.has("diary is down");

    home.mcp("diary", "");
    bot.command(owner("/reload"));
    bot.turn(owner("Go."), [delegate("planner", "What is on?")]);
    assert!(home.model.last("planner").offers("mcp__diary__echo"));
}
