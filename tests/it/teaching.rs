//! `/teach` and `/lessons`.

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
