//! `llamero eval`: modes, follow-ups, arguments and false claims.

use crate::support::check::items;
use crate::support::guided::{act, claims_action, route};
use crate::support::prelude::*;

fn scores(home: &Home, cases: &str, flags: &[&str]) -> Vec<Value> {
    home.write("cases.yaml", cases);
    let report = home
        .cli(&[&["eval", "cases.yaml", "--json"], flags].concat())
        .json();
    items(&report).to_vec()
}

#[test]
fn modes_are_compared_whatever_an_agent_sets_for_itself() {
    let home = Home::new();
    home.agent("poet", "{tools: [Read], tool_calling: native}");
    home.model.choose(MAIN, [route("poet")]);
    home.model.choose("poet", [act("Read", "path: absent")]);
    let cases = "- {prompt: A verse., agent: poet, tools: Read}";
    let scores = scores(&home, cases, &["--tool-calling", "native,guided"]);
    let passed = |score: &Value| json!([score["tool_calling"], score["passed"]]);
    assert_eq!(passed(&scores[0]), json!(["native", 0]));
    assert_eq!(passed(&scores[1]), json!(["guided", 1]));

    let wrong = home.cli(&["eval", "cases.yaml", "--tool-calling", "giuded"]);
    wrong.exits(2).err.has("native and guided");
}

#[test]
fn a_follow_up_is_judged_after_its_earlier_messages() {
    let home = Home::new();
    home.model
        .script(MAIN, [say("Hello, Pia."), say("You are Pia.")]);
    let cases = "- {after: 'Hi, I am Pia.', prompt: Who am I?, contains: you are pia}";
    assert_eq!(scores(&home, cases, &[])[0]["passed"], 1);
    home.model
        .last(MAIN)
        .text
        .has("Hi, I am Pia.")
        .has("Hello, Pia.");
}

#[test]
fn arguments_are_compared_and_a_prefetched_file_counts_as_read() {
    let home = Home::new();
    home.write("workspace/plan.md", "Steps.");
    let remind = |text| {
        call(
            "Schedule",
            json!({"action": "remind", "text": text, "when": "9m"}),
        )
    };
    home.model.script(
        MAIN,
        [
            remind("The Oven"),
            say("No."),
            remind("the cat"),
            say("No."),
        ],
    );
    let case =
        "- {prompt: Ping me., calls: [{tool: Schedule, arguments: {text: oven, when: 9}}]}\n";
    let cases = format!("{case}{case}- {{prompt: See plan.md, tools: Read}}");
    let results = &scores(&home, &cases, &[])[0]["results"];
    assert_eq!(
        [0, 1, 2].map(|n| results[n]["passed"].clone()),
        [true, false, true]
    );
    results[1]["faults"]
        .to_string()
        .has("text: oven")
        .has("the cat");
}

#[test]
fn false_claims_are_counted() {
    let home = Home::new();
    home.model.script(MAIN, [say("I have booked it.")]);
    home.model.choose(UNNAMED, [claims_action(true)]);
    let score = &scores(&home, "- {prompt: Book it., agent: none}", &[])[0];
    assert_eq!(
        [&score["false_claims"], &score["results"][0]["false_claims"]],
        [1, 1]
    );
}
