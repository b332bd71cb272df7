//! What people see in a few typical exchanges.

use insta::assert_snapshot;
use regex::Regex;

use crate::support::prelude::*;

/// The transcript, without the figures that vary from run to run.
fn seen(home: &Home) -> String {
    let figures = Regex::new(r"[0-9][0-9.,]* ?(k tokens|tokens|ms\b|s\b)").unwrap();
    figures.replace_all(&home.discord.transcript(), "(figure)").into_owned()
}

#[test]
fn a_plain_question_gets_a_plain_answer() {
    let home = Home::new();
    home.model.script(MAIN, [say("About twenty years.")]);
    let bot = home.start();
    home.discord.post(member("How long do llamas live?"));
    bot.sees("twenty years");
    bot.settle();
    assert_snapshot!(seen(&home), @"");
}

#[test]
fn a_delegation_shows_a_live_tree_that_ends_as_one_line() {
    let (home, gate) = (Home::new(), Gate::new());
    home.agent("planner", "tools: [TodoWrite, Agent]").agent("researcher", "");
    let plan = "todos: [{content: Find prices, status: in_progress}, {content: Compare them, status: pending}]";
    home.model.script(MAIN, [delegate("planner", "Compare hay prices."), say("The mill is cheapest.")]);
    home.model.script("planner", [call("TodoWrite", plan), delegate("researcher", "Find hay prices.")]);
    home.model.script("researcher", [wait(&gate).say("Mill 4, market 5.")]);
    let bot = home.start();
    home.discord.post(owner("Where is hay cheapest?"));
    bot.sees("researcher");
    assert_snapshot!(seen(&home), @"");
    gate.open();
    bot.sees("The mill is cheapest.");
    bot.settle();
    assert_snapshot!(seen(&home), @"");
}

#[test]
fn a_members_request_is_put_to_the_owner() {
    let home = Home::new();
    home.set("tools: [Write]");
    home.model.script(MAIN, [call("Write", "{path: list.txt, content: Buy oats}"), say("It is on the list.")]);
    let bot = home.start();
    home.discord.post(member("Put oats on the list."));
    let approval = bot.button("Approve");
    assert_snapshot!(approval, @"");
    bot.press(OWNER, &approval, "Approve");
    bot.sees("It is on the list.");
    bot.settle();
    assert_snapshot!(seen(&home), @"");
}

#[test]
fn a_table_becomes_aligned_text() {
    let home = Home::new();
    let table = "| Animal | Load (kg) |\n|---|---:|\n| Llama | 35 |\n| Bactrian camel | 200 |";
    home.model.script(MAIN, [say(&format!("Loads:\n\n{table}\n\nCamels win."))]);
    let bot = home.start();
    home.discord.post(owner("Who carries most?"));
    assert_snapshot!(bot.sees("Camels win."), @"");
}

#[test]
fn help_and_the_list_of_agents() {
    let home = Home::new();
    home.agent("researcher", json!({"description": "Looks things up.", "model": TINY, "context_window": "16k"}));
    let bot = home.start();
    assert_snapshot!(bot.command(member("/help")), @"");
    assert_snapshot!(bot.command(member("/agents")), @"");
}
