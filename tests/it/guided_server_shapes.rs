//! Guided mode on servers of other shapes: marked names, nested things, paths, and tools for any device.

use crate::support::garden::{self, ask, changes, watered};
use crate::support::guided::{guided_home, picks, route};
use crate::support::prelude::*;

#[test]
fn a_servers_mark_on_some_of_its_tools_is_no_part_of_what_they_do() {
    let home = guided_home();
    let mut tools = garden::tools();
    for tool in &mut tools[1..4] {
        tool["name"] = format!("acme_{}", tool["name"].as_str().unwrap()).into();
        tool["description"] = "Looks after a bed.".into();
    }
    let server = home.mcp("garden", json!({"tools": tools}));
    home.agent(
        "gardener",
        json!({"tools": [], "mcp_servers": [server.entry()]}),
    );
    ask(&home, "do", "Water the beans.").has("Done: water bed “Runner beans”.");
}

#[test]
fn a_word_that_a_description_quotes_picks_its_tool_over_one_that_only_mentions_it() {
    let home = guided_home();
    let mut tools = garden::tools();
    tools[1]["description"] = "Waters a bed. Use it for 'soak' or 'wet'.".into();
    tools[2]["description"] = "Covers a bed, so that no rain can soak it.".into();
    let server = home.mcp("garden", json!({"tools": tools}));
    home.agent(
        "gardener",
        json!({"tools": [], "mcp_servers": [server.entry()]}),
    );
    picks(&home, "tool: cover_bed");
    ask(&home, "do", "Soak the beans.");
    assert_eq!(changes(&server), watered(&[85]));
}

#[test]
fn what_a_thing_holds_is_known_too_and_a_change_says_where_it_is() {
    let home = guided_home();
    let sheds = json!([{"name": "Red shed", "url": "/red/"}, {"name": "Old shed", "url": "/old/"}]);
    let mut tools = [
        garden::answering("list_sheds", "", &sheds),
        garden::answering("list_spades", "shedUrl: {type: string}", &json!([])),
        garden::answering(
            "sharpen_spade",
            "{uid: {type: string}, shedUrl: {type: string}}",
            &json!("ok"),
        ),
    ];
    let spades = json!([{"uid": "s7", "title": "Big digger"}]).to_string();
    tools[1]["answers"] =
        json!([[{"shedUrl": "old"}, {"content": [{"type": "text", "text": spades}]}]]);
    let server = home.mcp("garden", json!({"tools": tools}));
    home.agent(
        "gardener",
        json!({"tools": [], "mcp_servers": [server.entry()]}),
    );

    ask(&home, "do", "Sharpen the digger.").has("Done: sharpen spade “Big digger” in “Old shed”.");
    assert_eq!(
        changes(&server),
        [r#"sharpen_spade {"uid":"s7","shedUrl":"/old/"}"#]
    );
    ask(&home, "ask", "Which spades are in the old shed?");
    home.model.last("gardener").news().has("Big digger");
}

#[test]
fn paths_come_from_the_words_and_from_the_folder_that_the_server_was_started_on() {
    let home = guided_home();
    home.write("plots/plan.txt", "");
    let folder = home.path("plots").display().to_string();
    let tools = [
        garden::answering("list_directory", "path: {type: string}", &json!("plan.txt")),
        garden::answering(
            "read_file",
            "path: {type: string}",
            &json!("Beans go north."),
        ),
    ];
    let server = home.mcp("garden", json!({"tools": tools}));
    let mut entry = server.entry();
    entry["args"]
        .as_array_mut()
        .unwrap()
        .push(folder.clone().into());
    home.agent("gardener", json!({"tools": [], "mcp_servers": [entry]}));

    picks(&home, "tool: list_directory");
    ask(&home, "ask", "What is in the garden directory?");
    ask(&home, "ask", "What does plan.txt over there say?");
    let listed = format!("list_directory {}", json!({"path": folder}));
    assert_eq!(
        server.calls(),
        [&listed, r#"read_file {"path":"plan.txt"}"#]
    );
}

/// Pumps and gates, as a home's server has them: by name, with tools for any device.
fn with_devices(home: &Home) -> Mcp {
    let devices = json!([
        {"name": "Well pump", "domain": "pump", "area": "Yard"},
        {"name": "Pond pump", "domain": "pump", "area": "Pond"},
        {"name": "Yard gate opener", "domain": "motor", "area": "Drive"},
        {"name": "Back gate bolt", "domain": "bolt", "area": "Yard"},
    ]);
    let by_name = "{name: {type: string}, area: {type: string}, slope: {type: string}, domain: {type: string}}";
    let mut tools = vec![garden::answering("list_devices", "", &devices)];
    for name in ["switch_on", "switch_off", "halt", "pump_drain"] {
        tools.push(garden::answering(
            name,
            by_name,
            &json!({"success": name != "halt"}),
        ));
        tools.last_mut().unwrap()["inputSchema"]["required"] = json!([]);
    }
    let server = home.mcp("garden", json!({"tools": tools}));
    home.agent(
        "gardener",
        json!({"tools": [], "mcp_servers": [server.entry()]}),
    );
    server
}

#[test]
fn each_order_gets_its_own_action_its_own_thing_and_the_servers_own_filter() {
    for (message, calls) in [
        (
            "Switch on the well pump and then switch off the pond pump.",
            &[
                r#"switch_on {"name":"Well pump"}"#,
                r#"switch_off {"name":"Pond pump"}"#,
            ][..],
        ),
        (
            "Switch off the yard gate.",
            &[r#"switch_off {"name":"Yard gate opener"}"#],
        ),
        (
            "Switch on all the uphill pumps.",
            &[r#"switch_on {"domain":"pump","slope":"uphill"}"#],
        ),
    ] {
        let home = guided_home();
        let server = with_devices(&home);
        home.model
            .choose(MAIN, calls.iter().map(|_| route("gardener")));
        home.ask(message);
        assert_eq!(changes(&server), calls, "{message}");
    }
}

#[test]
fn when_a_tool_for_anything_refuses_one_for_the_sort_is_tried_if_it_fits() {
    for (plan, count) in [("different", 1), ("same", 2)] {
        let home = guided_home();
        let server = with_devices(&home);
        picks(&home, json!({"plan": plan}));
        ask(&home, "do", "Halt the well pump.").has("could not halt");
        assert_eq!(changes(&server).len(), count, "{plan}");
    }
}

#[test]
fn a_native_model_that_gives_up_after_a_guess_is_guided_to_the_known_thing() {
    let home = Home::new();
    let server = with_devices(&home);
    home.model
        .script(MAIN, [call("Pump", "{}"), say("I have no such tool.")]);
    home.model.choose(MAIN, [route("gardener")]);
    let guess = call("mcp__garden__halt", "name: well_pump_1");
    home.model
        .script("gardener", [guess, say("There is no such pump.")]);
    home.ask("Switch off the well pump.")
        .has("Done: switch off “Well pump”.")
        .lacks("could not")
        .lacks("no such pump");
    assert_eq!(
        changes(&server)[1..],
        [r#"switch_off {"name":"Well pump"}"#]
    );
}
