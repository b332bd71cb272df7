//! Handing work down: siblings, nesting, the caps, and the record of it all.

use crate::support::check::items;
use crate::support::prelude::*;

/// A home in which the orchestrator and then `level1` to `level5` each delegate once, to the next.
fn five_levels(max_depth: u8) -> Home {
    let home = Home::new();
    home.set(json!({"runtime": {"max_depth": max_depth}}));
    for level in 1..=5 {
        let name = format!("level{level}");
        let next = format!("level{}", level + 1);
        let model = if level % 2 == 0 { MODEL } else { TINY };
        home.agent(&name, json!({"model": model, "tools": ["Task"]}));
        home.model
            .script(&name, (level < 5).then(|| delegate(&next, "Go deeper.")));
    }
    home.turn([delegate("level1", "Go deeper.")]);
    home
}

#[test]
fn a_five_level_trace_has_the_right_shape_and_its_costs_add_up() {
    let home = five_levels(5);
    let runs = home.trace();
    assert_eq!(runs.len(), 6);
    let mut parent = &Value::Null;
    for (depth, run) in runs.iter().enumerate() {
        let name = if depth == 0 {
            MAIN.into()
        } else {
            format!("level{depth}")
        };
        let requests = home.model.of(&name);
        assert_eq!(
            [&run["depth"], &run["parent_id"], &run["status"]],
            [&json!(depth), parent, &json!("done")]
        );
        assert!(depth == 0 || run["agent"] == name);
        assert_eq!(run["model"], requests[0].model());
        assert_eq!(
            run["prompt_tokens"],
            requests.iter().map(Request::tokens).sum::<u64>()
        );
        for (field, each) in [("load_ms", 10), ("prefill_ms", 20), ("generation_ms", 30)] {
            assert_eq!(run[field], each * requests.len(), "{field} of {name}");
        }
        parent = &run["id"];
    }

    let usage = home.cli(&["usage", "--json"]).ok().json();
    let sum = |rows: &[Value], field: &str| {
        rows.iter()
            .map(|row| row[field].as_u64().unwrap())
            .sum::<u64>()
    };
    for field in [
        "prompt_tokens",
        "output_tokens",
        "queue_ms",
        "load_ms",
        "prefill_ms",
        "generation_ms",
    ] {
        assert_eq!(sum(items(&usage), field), sum(&runs, field), "{field}");
    }
    assert_eq!(sum(items(&usage), "runs"), 6);
    home.cli(&["trace"])
        .ok()
        .out
        .says("level1.*level2.*level3.*level4.*level5");
}

#[test]
fn a_call_past_max_depth_is_told_the_whole_chain() {
    let home = five_levels(3);
    let deepest = home.model.last("level3");
    deepest
        .news()
        .has("NESTING_DEPTH_EXCEEDED")
        .says("level1.*level2.*level3");
    assert!(deepest.offers("ask_level4") && home.model.of("level4").is_empty());
}

#[test]
fn a_subagent_delegates_only_to_those_it_lists() {
    let home = Home::new();
    home.agent("boss", "tools: 'Read, Agent(one, two)'")
        .agent("one", "")
        .agent("two", "")
        .agent("three", "");
    home.model.script("one", [delegate("two", "Take over.")]);
    let by_name = call("Agent", "{subagent_type: three, prompt: Go.}");
    let boss = home.turn_of(
        "boss",
        &[],
        [delegate("three", "Go."), by_name, delegate("one", "Go.")],
    );
    assert_eq!(boss.tools(), ["Read", "ask_one", "ask_two"]);
    assert_eq!(
        ["one", "two", "three"].map(|name| home.model.of(name).len()),
        [2, 0, 0]
    );
}

#[test]
fn siblings_return_in_call_order_and_one_failure_spares_the_rest() {
    let home = Home::new();
    let gate = Gate::new();
    home.set("model: {parallel: 3}")
        .agent("slow", "")
        .agent("lost", "model: 'absent:3b'")
        .agent("quick", "");
    home.model.script(
        MAIN,
        [delegate("slow", "Go.")
            .delegate("lost", "Go.")
            .delegate("quick", "Go.")],
    );
    home.model
        .script("slow", [wait(&gate).say("Slow and steady.")]);
    let ask = home.spawn(home.command(&["ask", "Hello"]), "");
    gate.reached(1);
    until("the quick one to finish first", || {
        home.trace().iter().any(|run| run["status"] == "done")
    });
    gate.open();
    ask.finish().ok();
    home.model
        .last(MAIN)
        .results()
        .join("|")
        .says(r"Slow and steady.*\|.*absent:3b.*\|.*from quick");
}

#[test]
fn past_twelve_subagents_there_is_one_agent_tool() {
    let home = Home::new();
    for number in 1..=11 {
        home.agent(&format!("hand{number}"), "");
    }
    let twelve = home.turn([call("Task", "{subagent_type: hand3, prompt: Fetch water.}")]);
    assert!(twelve.offers("ask_hand11") && !twelve.offers("Agent"));
    home.model.last("hand3").news().has("Fetch water.");

    home.agent("hand12", "");
    let thirteen = home.turn([call("Agent", "{subagent_type: hand12, prompt: Chop wood.}")]);
    assert!(thirteen.offers("Agent") && !thirteen.offers("ask_hand11"));
    thirteen.text.has("Does the hand7 work.");
    home.model.last("hand12").news().has("Chop wood.");
}

#[test]
fn general_purpose_exists_unless_turned_off() {
    let home = Home::new();
    home.result("ask_general_purpose", "prompt: Tidy up.")
        .has("Plain words from unnamed.");
    assert!(home.model.last(UNNAMED).offers("Write"));
    home.set("runtime: {general_purpose: false}");
    assert!(!home.turn([]).offers("ask_general_purpose"));
}

#[test]
fn a_model_that_delegates_for_ever_ends_at_the_caps() {
    let home = Home::new();
    home.set("runtime: {max_turns: 6, max_runs: 3}")
        .agent("scout", "");
    home.model.habit(MAIN, |request| {
        delegate("scout", &format!("Hill {}.", request.messages().len()))
    });
    let output = home.cli(&["ask", "--json", "Hello"]).exits(1).json();
    assert_eq!(output["status"], "partial");
    assert_ne!(output["answer"], "");
    assert_eq!(
        (home.model.of(MAIN).len(), home.model.of("scout").len()),
        (6, 3)
    );
}

#[test]
fn an_empty_answer_is_never_done() {
    let home = Home::new();
    home.agent("mute", "");
    home.model.habit("mute", |_| say(" \n"));
    assert!(!home.result("ask_mute", "prompt: Speak.").trim().is_empty());
    assert_eq!(home.trace()[1]["status"], "failed");
}

#[test]
fn an_answer_too_big_for_the_parent_is_saved_and_shortened() {
    let home = Home::new();
    home.set("model: {context_window: 4096}")
        .agent("talker", json!({"model": TINY, "context_window": "64k"}));
    home.model.script(
        "talker",
        [say(&format!("First. {0} Middle. {0} Last.", prose(20_000)))],
    );
    home.result("ask_talker", "prompt: Talk.")
        .has("First.")
        .has("Last.")
        .lacks("Middle.");
    assert_eq!(home.model.refusals(), [""; 0]);
    home.stored().has("Middle.");
}

#[test]
fn a_pasted_block_is_handed_over_by_path() {
    let home = Home::new();
    home.agent("critic", "");
    let code = (0..30)
        .map(|n| format!("let step_{n} = {n};"))
        .collect::<Vec<_>>()
        .join("\n");
    home.model
        .script(MAIN, [delegate("critic", "Review the code.")]);
    home.model
        .habit("critic", |request| match request.results().pop() {
            None => call("Read", json!({"path": saved_path(&request.news())})),
            Some(_) => say("Looks fine."),
        });
    home.ask(&format!("Review this:\n```rust\n{code}\n```"));
    home.model.last("critic").news().has("let step_29 = 29;");
}

#[test]
fn stopping_a_turn_cancels_the_whole_tree() {
    let home = Home::new();
    let never = Gate::new();
    home.agent("upper", "tools: [Agent]").agent("lower", "");
    home.model.script("upper", [delegate("lower", "Go.")]);
    home.model.script("lower", [wait(&never)]);
    let bot = home.start();
    let answer = bot.begin(owner("Go."), [delegate("upper", "Go.")]);
    never.reached(1);
    bot.command(owner("/stop"));
    bot.settle();
    bot.until("the model request to be dropped", || {
        home.model.last("lower").hung_up()
    });
    assert_eq!(
        home.trace()
            .iter()
            .map(|run| &run["status"])
            .collect::<Vec<_>>(),
        ["cancelled"; 3]
    );
    assert!(
        bot.turn(owner("Still there?"), [])
            .pairs_calls_with_results()
    );
    assert!(home.discord.showing(&answer).is_empty());
}
