//! `/teach` and `/lessons`.

use crate::support::guided::{guided_home, route};
use crate::support::prelude::*;

fn home() -> Home {
    let home = Home::new();
    home.agent("chores", "");
    home
}

#[test]
fn the_message_is_answered_again_and_kept_until_it_is_forgotten() {
    let home = home();
    let bot = home.start();
    bot.turn(member("The gutters want doing."), []);
    bot.rest();
    bot.command(member("/teach").option("agent", "chores"))
        .text
        .has("Only an owner");

    home.model.script("chores", [say("On the list.")]);
    bot.command(owner("/teach").option("agent", "chores"));
    bot.sees("On the list.");
    home.model.last("chores").text.has("gutters");
    let listed = || home.cli(&["check"]).ok().out;
    listed().has("#1 to chores: The gutters want doing.");

    bot.rest();
    bot.command(owner("/teach").option("agent", "chat"));
    listed().has("#2 to chat").lacks("#1");
    bot.command(owner("/lessons").option("forget", 2));
    listed().lacks("gutters");
}

#[test]
fn what_was_taught_in_a_dm_shows_nowhere_else() {
    let home = home();
    let bot = home.start();
    bot.turn(owner("Order the ring.").dm(), []);
    bot.rest();
    bot.command(owner("/teach").dm().option("agent", "chores"));
    bot.command(owner("/lessons").dm()).text.has("the ring");
    bot.command(owner("/lessons")).text.lacks("the ring");
    home.cli(&["check"]).ok().out.has("#1").lacks("the ring");
}

#[test]
fn the_terminal_can_teach() {
    let home = home();
    home.model.script("chores", [say("On the list.")]);
    let input = "The gutters want doing.\n/teach chores\n/lessons\n";
    let output = home.pipe(&["chat"], input).ok();
    output.all().has("On the list.").has("#1 to chores");
}

#[test]
fn a_native_model_is_shown_a_lesson_once_in_each_conversation() {
    let home = home();
    let bot = home.start();
    bot.turn(owner("The gutters want doing."), []);
    bot.rest();
    bot.command(owner("/teach").option("agent", "chores"));
    bot.rest();
    bot.command(owner("/new"));
    let taught = "\"The gutters want doing.\": the helper chores";
    bot.turn(owner("Clear the drainpipes."), [])
        .news()
        .has(taught);
    let later = bot.turn(owner("And the drains."), []);
    assert_eq!(later.text.matches(taught).count(), 1);
}

#[test]
fn a_guided_model_gets_a_lesson_as_an_example_and_no_say_about_its_very_words() {
    let home = guided_home();
    home.agent("chores", "tools: []");
    home.model
        .habit_of_choosing(MAIN, |_| say(&route("chat").to_string()));
    home.pipe(&["chat"], "The gutters want doing.\n/teach chores\n")
        .ok();

    home.ask("Clear the drainpipes.");
    let routing = home.model.decisions().pop().unwrap();
    routing.text.has("The gutters want doing.");
    home.model.script("chores", [say("On the list.")]);
    home.ask("the gutters want doing").has("On the list.");
}
