//! Guided mode, when a choice cannot be used or a call fails.

use crate::guided::with_porter;
use crate::support::guided::{act, guided_home, no_calls, picks, route};
use crate::support::prelude::*;

#[test]
fn a_route_that_cannot_be_read_is_chat() {
    let home = guided_home();
    with_porter(&home);
    for choices in [vec![], vec![route("nobody")], vec![json!({"to": 7})]] {
        home.model.choose(MAIN, choices);
        assert_eq!(home.ask("Hello."), "Plain words from main.");
    }
    home.model.last(MAIN).text.lacks("porter");
}

#[test]
fn a_worker_that_never_chooses_a_call_fails_and_the_chat_never_hears_of_it() {
    let home = guided_home();
    home.model.choose(MAIN, [route("reminder")]);
    home.pipe(&["chat"], "Ping me.\nHello.\n")
        .err
        .has("no usable reply");
    let [chat] = &home.model.requests()[..] else {
        panic!("expected one answer")
    };
    chat.text.has("Hello.").lacks("choice");
}

#[test]
fn a_worker_may_find_that_no_tool_fits_and_code_then_says_so() {
    let home = guided_home();
    home.agent("scribe", "tools: [Write]");
    home.model.choose(MAIN, [route("scribe")]);
    home.model.choose("scribe", [act("unrelated", "")]);
    home.ask("Find my hat.").has("I did nothing");
    assert!(home.model.requests().is_empty());
}

#[test]
fn a_failed_command_is_the_models_to_explain_and_code_adds_that_it_failed() {
    let home = guided_home();
    home.set("{runtime: {sandbox: 'off'}, permissions: {owners: {allow: [Bash]}}}");
    home.agent("tester", "tools: [Bash]");
    home.model.choose(MAIN, [route("tester")]);
    home.model
        .choose("tester", [act("Bash", "command: exit 3"), no_calls()]);
    home.ask("Test it.")
        .has("Plain words from tester.")
        .has("`Bash` failed");
}

#[test]
fn a_worker_that_has_only_failed_gets_one_more_try() {
    let home = guided_home();
    home.agent("reader", "tools: [Read]");
    let tries = ["a", "b", "c"].map(|path| act("Read", json!({"path": path})));
    home.model.choose("reader", tries);
    let output = home
        .cli(&["ask", "--agent", "reader", "Find the plan."])
        .ok();
    output.out.has("b does not exist").lacks("c does not exist");
}

#[test]
fn a_choice_that_is_cut_off_is_a_slip() {
    let home = guided_home();
    home.agent("scribe", "");
    home.model.habit_of_choosing("scribe", |_| {
        say(r#"{"calls":[{"tool":"Wri"#).cut_by_length()
    });
    home.cli(&["ask", "--agent", "scribe", "Write."]).exits(1);
    home.model.decisions()[1].news().has("cut off");
}

#[test]
fn a_failed_call_or_a_refused_hand_over_is_told_by_code() {
    let home = guided_home();
    with_porter(&home);
    home.agent("reader", "tools: [Read]");
    home.model
        .choose(MAIN, [route("porter"), route("reader"), route("porter")]);
    picks(&home, "{tool: fail, plan: same}");
    home.model.choose("reader", [act("Read", "path: absent")]);
    home.ask("Tea.")
        .has("I could not fail. The drawer is stuck.");
    home.ask("The plan?").has("absent does not exist");
    home.set("permissions: {deny: ['Agent(porter)']}");
    home.ask("Tea.").has("I did not do that").has("forbid");
    assert!(home.model.requests().is_empty());
}

#[test]
fn a_native_model_that_slips_twice_gets_its_third_try_guided() {
    let home = Home::new();
    home.agent("poet", "tools: []");
    home.model.script(MAIN, [say(""), say("")]);
    home.model.choose(MAIN, [route("poet")]);
    assert_eq!(home.ask("A verse."), "Plain words from poet.");
}

#[test]
fn whitespace_after_a_decision_is_not_waited_for() {
    let home = guided_home();
    home.agent("poet", "tools: []");
    let never = Gate::new();
    home.model.habit_of_choosing(MAIN, move |_| {
        say(r#"{"to":"poet","kind":"do"}"#).say("\n").wait(&never)
    });
    assert_eq!(home.ask("A verse."), "Plain words from poet.");
}

#[test]
fn a_host_that_ignores_or_refuses_schemas_gets_native_calls() {
    let home = guided_home();
    home.pipe(&["chat"], &"Hello.\n".repeat(6))
        .ok()
        .err
        .has("ignores schemas");
    assert!(home.model.last(MAIN).offers("Read"));

    let home = guided_home();
    home.model
        .habit_of_choosing(MAIN, |_| refuse(400, "structured output is not supported"));
    assert_eq!(home.ask("Hello."), "Plain words from main.");
    assert!(home.model.last(MAIN).offers("Read"));
}
