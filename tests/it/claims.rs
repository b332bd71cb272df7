//! Nobody is told that something was done when it was not.

use crate::support::guided::{claims_action, guided_home, no_calls, picks, route};
use crate::support::prelude::*;

const CLAIM: &str = "I have booked the table.";

#[test]
fn a_claim_with_nothing_behind_it_is_replaced_in_either_mode() {
    for home in [Home::new(), guided_home()] {
        home.model.script(MAIN, [say(CLAIM)]);
        home.model.choose(UNNAMED, [claims_action(true)]);
        let bot = home.start();
        home.discord.post(owner("Book a table."));
        bot.sees("I have not done that");
        bot.settle();
        assert!(home.discord.showing(CLAIM).is_empty());
        bot.turn(owner("Oh."), []).text.lacks(CLAIM);
    }
}

#[test]
fn a_native_model_that_forgot_to_call_is_guided_to_the_call() {
    let home = Home::new();
    let server = home.shared_mcp("desk", "");
    home.model.script(MAIN, [say(CLAIM), say(CLAIM)]);
    picks(
        &home,
        "{reply: reports_action, tool: echo, plan: same, text: table}",
    );
    home.model.choose(MAIN, [route("desk")]);
    assert_eq!(home.ask("Book a table."), CLAIM);
    assert_eq!(server.calls().len(), 1);
    assert!(home.model.last(MAIN).pairs_calls_with_results());
}

#[test]
fn an_example_that_was_copied_as_the_task_gives_way_to_the_persons_words() {
    let home = Home::new();
    home.agent("porter", "examples: [Ring the bell.]");
    home.turn([delegate("porter", "Ring the bell.")]);
    home.model
        .last("porter")
        .news()
        .has("Go ahead.")
        .lacks("bell");
}

#[test]
fn a_call_between_tools_tags_is_run_and_not_posted() {
    let home = Home::new();
    let written = say(r#"<tools>{"name": "Read", "arguments": {"path": "absent"}}</tools>"#);
    home.turn([written]).news().has("absent does not exist");
}

#[test]
fn a_claim_after_a_denied_or_failed_call_gives_way_to_what_happened() {
    let home = Home::new();
    home.shared_mcp("desk", "");
    home.agent("porter", "")
        .set("permissions: {deny: [mcp__desk__add]}");
    home.model
        .habit_of_choosing(UNNAMED, |_| say(&claims_action(true).to_string()));

    home.model
        .script(MAIN, [call("mcp__desk__add", "{a: 1, b: 2}"), say(CLAIM)]);
    home.ask("Go.").has("I could not add").lacks(CLAIM);

    home.model
        .script(MAIN, [delegate("porter", "Go."), say(CLAIM)]);
    home.model
        .script("porter", [call("mcp__desk__fail", ""), say("No luck.")]);
    home.ask("Go.").has("The drawer is stuck").lacks(CLAIM);

    let both = || call("mcp__desk__echo", "text: a").call("mcp__desk__fail", "");
    home.model.script(MAIN, [both(), say(CLAIM)]);
    home.ask("Go.")
        .has("Done: echo (text a).")
        .has("The drawer is stuck")
        .lacks(CLAIM);

    home.model
        .script(MAIN, [both(), say(&format!("{CLAIM} {}", prose(400)))]);
    home.ask("Go.").has(CLAIM).has("The drawer is stuck");
}

#[test]
fn a_true_claim_and_an_answer_that_claims_nothing_cost_no_request() {
    let home = Home::new();
    home.shared_mcp("desk", "");
    home.agent("porter", "");
    home.model.script(
        MAIN,
        [delegate("porter", "Go."), say(CLAIM), say("It is sunny.")],
    );
    home.model.script(
        "porter",
        [call("mcp__desk__echo", "text: table"), say(CLAIM)],
    );
    assert_eq!(home.ask("Book a table."), CLAIM);
    assert_eq!(home.ask("Weather?"), "It is sunny.");
    assert!(home.model.decisions().is_empty());
}

#[test]
fn an_answer_stands_unless_the_second_look_finds_a_claim() {
    let home = Home::new();
    let looks = [
        say(&claims_action(false).to_string()),
        say("Perhaps."),
        refuse(500, "no"),
    ];
    for look in looks {
        home.model.habit_of_choosing(UNNAMED, move |_| look.clone());
        home.model.script(MAIN, [say(CLAIM)]);
        assert_eq!(home.ask("What did you do last week?"), CLAIM);
    }
    assert_eq!(home.model.decisions().len(), 3);
}

#[test]
fn a_worker_that_chose_no_call_cannot_claim_one() {
    let home = guided_home();
    home.write("workspace/plan.md", "Step one.");
    home.agent("scribe", "tools: [Read, Write]");
    home.model.choose(MAIN, [route("scribe")]);
    home.model.choose("scribe", [no_calls()]);
    home.model.choose(UNNAMED, [claims_action(true)]);
    home.model.script("scribe", [say("I have saved it.")]);
    home.ask("Continue plan.md in a new file.")
        .has("I have not done that");
}

#[test]
fn an_amount_from_an_attachment_keeps_its_currency() {
    let home = Home::new();
    let bot = home.start();
    home.model.script(MAIN, [say("It is $12.")]);
    let asked = owner("What is the fee?").file("club.txt", "The fee is 12 euros.");
    home.discord.post(asked);
    bot.sees("It is 12 euros.");
}
