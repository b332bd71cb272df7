//! What guided mode checks before a change: its condition, its time, and that it is the one meant.

use crate::support::garden::{self, answering, ask, changes, watered};
use crate::support::guided::{guided_home, picks, route};
use crate::support::prelude::*;

/// A `gardener` with this description, and these tools in place of the garden's.
fn with_tools(description: &str, tools: &[Value]) -> (Home, Mcp) {
    let home = guided_home();
    let server = home.mcp("garden", json!({"tools": tools}));
    let settings =
        json!({"description": description, "tools": [], "mcp_servers": [server.entry_with("{}")]});
    home.agent("gardener", settings);
    (home, server)
}

fn with_pumps() -> (Home, Mcp) {
    let pumps = json!([
        {"unit_id": "u7", "name": "Well", "status": "running"},
        {"unit_id": "u8", "name": "Pond", "status": "halted"},
        {"unit_id": "u9", "name": "Barn", "status": "running"},
        {"unit_id": "u10", "name": "Yard", "status": "running"},
    ]);
    let by_id = "unit_id: {type: string}";
    let worked = json!({"success": true});
    let tools = [
        answering("list_pumps", "", &pumps),
        answering("start_pump", by_id, &worked),
        answering("restart_pump", by_id, &worked),
    ];
    with_tools("Runs the pumps.", &tools)
}

#[test]
fn a_condition_is_looked_up_and_decides() {
    let (home, server) = garden::guided();
    for (verdict, told) in [
        ("false", "I did nothing"),
        ("unknown", "cannot tell"),
        ("true", "Done"),
    ] {
        assert!(changes(&server).is_empty());
        picks(&home, json!({"condition": verdict}));
        ask(&home, "if", "If the beans have two rows, water them.").has(told);
    }
    assert_eq!(changes(&server), watered(&[85]));
}

#[test]
fn code_compares_states_whatever_kind_the_model_reads_and_however_it_judges() {
    let (home, server) = garden::guided();
    picks(&home, "{condition: 'true', state: wet}");
    for message in [
        "If the beans are wet, water them.",
        "Water the beans if they are soaked.",
        "Water the beans unless they are dry.",
        "Water the beans if they aren't dry.",
    ] {
        ask(&home, "do", message).has("I did nothing").has("dry");
    }
    assert!(changes(&server).is_empty());
    ask(&home, "do", "Water the beans if they aren't soaked.").has("Done");
    assert_eq!(changes(&server), watered(&[85]));
}

#[test]
fn a_condition_holds_back_each_request_of_its_sentence() {
    let (home, server) = garden::guided();
    home.model
        .choose(MAIN, [route("gardener"), route("gardener")]);
    home.ask("If the beans are wet, water the beans and cover the north tomatoes.")
        .says("(?s)I did nothing.*I did nothing");
    assert!(changes(&server).is_empty());
}

#[test]
fn a_question_that_only_supposes_is_answered_and_changes_nothing() {
    let (home, server) = garden::guided();
    for message in [
        "If the beans dry out, which bed is next?",
        "If the beans dry out, what can I do?",
    ] {
        ask(&home, "if", message).has("Plain words");
    }
    assert!(changes(&server).is_empty());
    ask(&home, "if", "If the beans are dry, water them?").has("Done");
}

#[test]
fn a_model_that_wavers_between_states_settles_no_condition() {
    let (home, server) = garden::guided();
    home.model
        .choose(UNNAMED, [json!({"state": "dry"}), json!({"state": "wet"})]);
    ask(&home, "if", "If the beans are parched, water them.").has("cannot tell");
    assert!(changes(&server).is_empty());
}

#[test]
fn what_is_meant_for_later_is_not_done_now_unasked() {
    let (home, server) = garden::guided();
    for message in [
        "Water the beans tomorrow at 6pm.",
        "In two hours, water the beans.",
    ] {
        ask(&home, "do", message).has("I can only water bed “Runner beans” now");
    }
    assert!(changes(&server).is_empty());
    picks(&home, "tool: cover_bed");
    ask(&home, "do", "Frost comes tomorrow, cover the beans.").has("Done");
}

#[test]
fn an_id_that_is_named_otherwise_than_its_things_is_supplied() {
    let (home, server) = with_pumps();
    picks(&home, "{state: running, unit_id: pond}");
    ask(&home, "do", "Start the pond pump.").has("Done");
    assert_eq!(changes(&server), [r#"start_pump {"unit_id":"u8"}"#]);
}

#[test]
fn what_has_been_started_already_is_offered_a_restart() {
    let (home, server) = with_pumps();
    picks(&home, "state: running");
    ask(&home, "do", "Start the well pump again.")
        .has("“Well” is running already. Shall I restart it?");
    assert!(changes(&server).is_empty());
}

#[test]
fn the_one_whose_status_differs_is_pointed_out() {
    let (home, _server) = with_pumps();
    ask(&home, "ask", "Are all the pumps fine?");
    home.model
        .last("gardener")
        .text
        .has("The exception is “Pond”, which is halted.");
}

#[test]
fn a_tool_is_not_picked_for_having_the_agents_own_words() {
    let seeds = json!([{"id": 4, "name": "Peas"}, {"id": 5, "name": "Kale"}]);
    let mut add = answering("add_item", "name: {type: string}", &json!({"id": 6}));
    add["description"] = "Adds an entry to the seed store.".into();
    let tick = answering(
        "tick_item",
        "item_id: {type: integer}",
        &json!({"success": true}),
    );
    let (home, server) = with_tools(
        "Keeps the seed store.",
        &[answering("list_items", "", &seeds), add, tick],
    );
    picks(&home, "{tool: tick_item, plan: same, name: leeks}");
    ask(&home, "do", "Strike the leeks from the seed store.").has("I found no item like that");
    assert!(changes(&server).is_empty());
    home.model.decisions()[0]
        .news()
        .has("[gardener has the seed store]");
}

#[test]
fn a_wish_for_a_thing_to_stay_as_it_is_changes_nothing_unasked() {
    let (home, server) = garden::guided();
    picks(&home, "{tool: water_bed, plan: same}");
    ask(&home, "do", "I want the beans dry.").has("“Runner beans” is dry already.");
    assert!(changes(&server).is_empty());
}

#[test]
fn a_thing_and_a_number_need_no_verb() {
    let fans = json!([{"id": 4, "name": "Roof fan"}]);
    let arguments = "{fan_id: {type: integer}, level: {type: integer}}";
    let set = answering("set_speed", arguments, &json!({"success": true}));
    let (home, server) = with_tools(
        "Airs the greenhouse.",
        &[answering("list_fans", "", &fans), set],
    );
    picks(&home, "plan: different");
    ask(&home, "do", "Heat the roof to 30").has("I am not sure");
    ask(&home, "do", "roof fan to 3 please").has("Done");
    assert_eq!(changes(&server), [r#"set_speed {"fan_id":4,"level":3}"#]);
}

#[test]
fn a_title_that_the_model_has_padded_goes_back_to_the_persons_words() {
    let (home, server) = garden::guided();
    picks(&home, "title: Fresh winter leeks");
    ask(&home, "do", "Create a bed of leeks tomorrow at 9am.").has("Done");
    changes(&server)[0].has(r#""title":"leeks""#);
}

#[test]
fn only_a_plain_order_is_carried_out_when_it_is_read_as_a_prohibition() {
    let (home, server) = garden::guided();
    for message in [
        "Do not water the beans.",
        "Water the beans? Never!",
        "Leave the beans.",
    ] {
        ask(&home, "dont", message).has("I will leave that");
    }
    assert!(changes(&server).is_empty());
    ask(&home, "dont", "Water the beans.").has("Done");
}

#[test]
fn a_condition_in_another_language_is_not_cut_from_its_request() {
    let (home, server) = garden::guided();
    picks(
        &home,
        "{first: true, english: 'If the beans are wet, water the beans.', condition: 'false'}",
    );
    ask(&home, "do", "Wenn die Bohnen nass sind, gieß die Bohnen.").has("I did nothing");
    assert!(changes(&server).is_empty());
    assert_eq!(
        home.model
            .decisions()
            .iter()
            .filter(|it| it.text.contains("first request"))
            .count(),
        0
    );
}
