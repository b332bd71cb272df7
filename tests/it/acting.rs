//! Acting through real servers: removals, ids, failures inside results, and results as a model sees them.

use crate::support::garden::{self, answering, changes};
use crate::support::guided::picks;
use crate::support::prelude::*;

fn on_bed(action: &str, id: u32) -> Reply {
    call(&format!("mcp__garden__{action}_bed"), json!({"bed_id": id}))
}

fn list() -> Reply {
    call("mcp__garden__list_beds", "")
}

/// What the model is told of a tool that gives this result.
fn told_of(home: &Home, result: &Value) -> String {
    home.shared_mcp("box", json!({"tools": [answering("get", "", result)]}));
    home.result("mcp__box__get", "")
}

#[test]
fn a_removal_asks_an_owner_too_and_names_what_would_go() {
    let home = Home::new();
    let server = garden::shared(&home, "{}");
    let bot = home.start();
    let answer = bot.begin(
        owner("Tidy up."),
        [list(), on_bed("water", 71), on_bed("delete", 85)],
    );
    let question = bot.button("Approve");
    question
        .text
        .has("delete bed “Runner beans”")
        .has("mcp__garden__delete_bed");
    assert_eq!(changes(&server), [r#"water_bed {"bed_id":71}"#]);
    bot.press(OWNER, &question, "Approve");
    bot.sees(&answer);
    assert_eq!(changes(&server).len(), 2);
}

#[test]
fn a_rule_or_yes_lifts_the_question_about_a_removal() {
    let home = Home::new();
    let server = garden::shared(&home, "{}");
    let steps = || [list(), on_bed("delete", 85)];
    home.turn(steps());
    assert!(changes(&server).is_empty());
    home.turn_of(MAIN, &["--yes"], steps());
    home.set("permissions: {owners: {allow: [mcp__garden__delete_bed]}}");
    home.turn(steps());
    assert_eq!(changes(&server).len(), 2);
}

#[test]
fn members_may_be_let_read_or_use_a_server_but_remove_nothing() {
    for (members, unasked) in [("ask", 0), ("read", 1), ("use", 2)] {
        let home = Home::new();
        let server = garden::shared(&home, json!({"members": members, "lookups": false}));
        let bot = home.start();
        bot.begin(
            member("Go."),
            [list(), on_bed("water", 71), on_bed("delete", 85)],
        );
        bot.button("Approve");
        assert_eq!(server.calls().len(), unasked, "{members}");
    }
}

#[test]
fn an_id_that_nobody_has_seen_is_held_back_and_then_asked_about() {
    let home = Home::new();
    let server = garden::with_gardener(&home, "{}");
    home.set("permissions: {owners: {allow: ['mcp__garden__*']}}");
    home.model.script(
        "gardener",
        [on_bed("water", 30), on_bed("water", 30), say("No luck.")],
    );
    let bot = home.start();
    // Neither the parent's words nor the clock make an id seen.
    bot.begin(owner("It is dry."), [delegate("gardener", "Water bed 30.")]);
    bot.button("Approve").text.has("may have made up");
    home.model
        .last("gardener")
        .news()
        .has("bed_id 30")
        .has("Look it up");
    assert!(changes(&server).is_empty());
}

#[test]
fn an_id_from_the_person_or_an_earlier_turn_is_sent() {
    let home = Home::new();
    let server = garden::with_gardener(&home, "lookups: false");
    let bot = home.start();
    for (message, step) in [
        ("Look.", list()),
        ("Go on.", on_bed("water", 72)),
        ("And 640.", on_bed("water", 640)),
    ] {
        home.model.script("gardener", [step, say("So.")]);
        bot.turn(owner(message), [delegate("gardener", "Go.")]);
    }
    assert_eq!(changes(&server).len(), 2);
}

#[test]
fn a_failure_inside_a_result_is_told_whatever_followed_it() {
    let home = Home::new();
    garden::shared(&home, "{}");
    let claim = "I have weeded and watered them.";
    home.model.script(
        MAIN,
        [list(), on_bed("weed", 71), on_bed("water", 72), say(claim)],
    );
    home.ask("Go.")
        .has("I could not weed bed “North tomatoes”. The shed is locked.");
    let calls = &home.trace()[0]["calls"];
    assert_eq!([&calls[1]["ok"], &calls[2]["ok"]], [false, true]);

    picks(&home, "reply: reports_action");
    home.model.script(
        MAIN,
        [list(), on_bed("weed", 71), on_bed("water", 72), say(claim)],
    );
    home.ask("Go.")
        .lacks(claim)
        .has("Done: water bed “South tomatoes”.")
        .has("locked");
}

#[test]
fn a_true_answer_about_an_earlier_turn_stands_and_changes_nothing() {
    let home = Home::new();
    let server = garden::shared(&home, "{}");
    picks(&home, "reply: reports_action");
    let bot = home.start();
    bot.turn(
        owner("Go."),
        [list(), on_bed("water", 85), on_bed("weed", 71)],
    );
    for (question, draft, shown) in [
        (
            "Did you water it?",
            "Yes, I watered it just now.",
            "just now",
        ),
        (
            "Did you weed the north bed?",
            "Yes, I weeded it.",
            "Earlier:",
        ),
        (
            "Did you mow the lawn?",
            "Yes, I mowed it.",
            "not done that in this conversation",
        ),
    ] {
        home.model.script(MAIN, [say(draft)]);
        home.discord.post(owner(question));
        bot.sees(shown);
    }
    assert_eq!(changes(&server).len(), 2);
}

#[test]
fn a_figure_from_nowhere_is_marked_and_a_copied_call_is_not_posted() {
    let home = Home::new();
    told_of(&home, &json!({"litres": 412}));
    let draft = "It holds 412 litres, and cost 977. [Source: get {}]";
    home.model
        .script(MAIN, [call("mcp__box__get", ""), say(draft)]);
    home.ask("The tank?")
        .has("did not find 977 in")
        .lacks("[Source");
}

#[test]
fn a_result_comes_in_the_models_terms_and_the_journal_keeps_what_was_sent() {
    let home = Home::new();
    home.set("runtime: {timezone: Europe/Oslo}");
    let photo = "iVBORw0KGgo/".repeat(100);
    let row = |id: u8| json!({"id": id, "at": format!("2030-07-1{id}T07:30:00Z"), "tags": [], "photo": photo});
    told_of(&home, &json!([row(1), row(2), row(3)]))
        .has("id | at")
        .has("(here Fri 2030-07-12 09:30)")
        .lacks("tags")
        .lacks("iVBOR");
    home.stored().has(r#"\"tags\": []"#);
}

#[test]
fn a_file_that_a_server_reads_stays_as_it_is() {
    let home = Home::new();
    let file = json!([{"a": 1, "b": null}, {"a": 2}, {"a": 3}]);
    home.shared_mcp("box", json!({"tools": [answering("read_file", "", &file)]}));
    home.result("mcp__box__read_file", "")
        .has(&format!("{file:#}"));
}

#[test]
fn any_agent_can_read_on_in_a_long_result() {
    let home = Home::new();
    let rows: Value = (0..3000)
        .map(|n| json!({"id": n, "name": format!("seed{n}x")}))
        .collect();
    let server = home.mcp("box", json!({"tools": [answering("dump", "", &rows)]}));
    home.agent(
        "clerk",
        json!({"tools": [], "mcp_servers": [server.entry()]}),
    );
    home.model
        .habit("clerk", |request| match &request.results()[..] {
            [] => call("mcp__box__dump", ""),
            [first] => {
                let key = first.rsplit_once("result ").unwrap().1;
                call("ShowMore", json!({"result": &key[..8], "find": "SEED2999"}))
            }
            _ => say("So."),
        });
    home.cli(&["ask", "--agent", "clerk", "Is seed2500x there?"])
        .ok();
    let results = home.model.last("clerk").results();
    results[0]
        .has("seed2500x")
        .has("of 3000 rows are left out")
        .lacks("seed2999x");
    results[1].has("2999 | seed2999x");
}

#[test]
fn arguments_stay_whole_and_overwriting_an_unread_file_is_said() {
    let home = Home::new();
    home.set("tools: ['*']").write("workspace/log.txt", "old");
    let line = "[Mon 2026-03-02 09:00] Boiler serviced";
    let write = || call("Write", json!({"path": "log.txt", "content": line}));
    home.model.script(MAIN, [write(), say("Noted.")]);
    home.ask("Go.").has("--restore");
    assert_eq!(home.read("workspace/log.txt"), line);

    home.write("workspace/log.txt", "old");
    home.model.script(
        MAIN,
        [call("Read", "path: log.txt"), write(), say("Noted.")],
    );
    assert_eq!(home.ask("Go."), "Noted.");
}
