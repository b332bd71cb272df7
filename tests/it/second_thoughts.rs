//! Messages that are edited or deleted, and a typed "stop".

use std::time::Duration;

use crate::support::prelude::*;

/// Keeps the conversation busy with a member's turn until the gate opens.
fn occupy(home: &Home, gate: &Gate) {
    home.model.script(MAIN, [wait(gate).say("Opened.")]);
    home.discord.post(member("Opening."));
    gate.reached(1);
}

#[track_caller]
fn edit(home: &Home, bot: &Bot, message: &Message, text: &str) {
    home.discord.edit(message, owner(text));
    bot.has_stored(&format!("request ->> 'text' = '{text}'"));
}

#[track_caller]
fn delete(home: &Home, bot: &Bot, message: &Message) {
    home.discord.delete(message);
    bot.has_stored(&format!("message = {} AND deleted", message.id));
}

#[test]
fn a_waiting_message_is_taken_as_edited_or_dropped() {
    let home = Home::new();
    let gate = Gate::new();
    let bot = home.start();
    occupy(&home, &gate);
    let [order, code, aside] =
        ["Order 20.", "Code 4417.", "For Mel."].map(|text| bot.hears(owner(text)));
    edit(&home, &bot, &order, "Order 2.");
    delete(&home, &bot, &code);
    home.discord.edit(&aside, owner("For Mel.").unaddressed());
    bot.has_stored(&format!("message = {} AND deleted", aside.id));
    gate.open();
    bot.rest();
    let request = home.model.last(MAIN);
    request.news().has("Order 2.");
    request
        .text
        .lacks("Order 20")
        .lacks("4417")
        .lacks("For Mel");
    assert_eq!(home.model.of(MAIN).len(), 2);
}

#[test]
fn changes_made_while_the_bot_was_down_are_found() {
    let home = Home::new();
    let bot = home.start();
    let never = Gate::new();
    home.model.script(MAIN, [wait(&never)]);
    let running = home.discord.post(member("Code 4417."));
    never.reached(1);
    let waiting = bot.hears(owner("Order 20."));
    bot.kill();
    home.discord.delete(&running);
    home.discord.edit(&waiting, owner("Order 2."));

    home.start().rest();
    let [_, request] = &home.model.of(MAIN)[..] else {
        panic!("expected one more request")
    };
    request.text.has("Order 2.").lacks("Order 20").lacks("4417");
    assert_eq!(home.discord.posts(GENERAL).len(), 1);
}

#[test]
fn an_edit_after_a_crash_takes_down_a_draft_that_was_never_confirmed() {
    let home = Home::new();
    let bot = home.start();
    home.discord.inject(Fault::status(502).applied().always());
    home.model
        .script(MAIN, [say("Ordering twenty ").wait(&Gate::new())]);
    let question = home.discord.post(owner("Order 20."));
    bot.sees("Ordering twenty");
    bot.kill();
    home.discord.clear_faults();
    home.discord.forget_nonces();
    home.discord.edit(&question, owner("Order 2."));

    home.model.script(MAIN, [say("Ordered two.")]);
    let bot = home.start();
    bot.sees("Ordered two.");
    bot.rest();
    assert!(home.discord.showing("Ordering twenty").is_empty());
}

#[test]
fn a_request_that_opened_a_thread_is_not_taken_for_deleted() {
    let home = Home::new();
    home.set(json!({"gateway": {"channels": {GENERAL.to_string(): {"auto_thread": true}}}}));
    let never = Gate::new();
    let bot = home.start();
    let answer = bot.begin(owner("About wool."), [wait(&never)]);
    never.reached(1);
    bot.kill();
    home.start().sees(&answer);
}

#[test]
fn an_edit_that_adds_the_mention_is_answered_once() {
    let home = Home::new();
    let old = owner("Long ago.")
        .unaddressed()
        .aged(Duration::from_hours(2));
    let old = home.discord.post(old);
    let bot = home.start();
    home.discord.edit(&old, owner("Long ago."));
    let message = home.discord.post(owner("High tide?").unaddressed());
    edit(&home, &bot, &message, "High tide?");
    bot.rest();
    home.discord.edit(&message, owner("Low tide?"));
    let text = &bot.turn(owner("Thanks."), []).text;
    text.has("High tide?").lacks("Low tide?").lacks("Long ago.");
}

#[test]
fn an_edit_voids_the_calls_that_were_being_chosen() {
    let home = Home::new();
    let desk = home.shared_mcp("desk", "");
    let gate = Gate::new();
    let stale = wait(&gate).call("mcp__desk__echo", "text: twenty");
    let right = call("mcp__desk__echo", "text: two");
    home.model.script(MAIN, [stale, right, say("Two it is.")]);
    let bot = home.start();
    let order = home.discord.post(owner("Order 20."));
    gate.reached(1);
    edit(&home, &bot, &order, "Order 2.");
    gate.open();

    assert_eq!(bot.sees("Two it is.").reply_to, Some(order.id));
    bot.rest();
    home.model.of(MAIN)[1].news().says("(?s)corrected.*Order 2");
    assert_eq!(desk.calls(), [r#"echo {"text":"two"}"#]);
    assert_eq!(home.model.of(MAIN).len(), 3);
}

#[test]
fn an_edit_during_the_answer_brings_no_second_one() {
    let home = Home::new();
    let gate = Gate::new();
    home.model.script(MAIN, [wait(&gate).say("At noon.")]);
    let bot = home.start();
    let question = home.discord.post(owner("Hihg tide?"));
    gate.reached(1);
    edit(&home, &bot, &question, "High tide?");
    gate.open();
    bot.sees("At noon.");
    bot.rest();
    assert_eq!(home.model.of(MAIN).len(), 1);
}

#[test]
fn a_message_that_waits_for_the_model_is_never_read_unedited() {
    let home = Home::new();
    let bot = home.start();
    home.cli(&["pause"]).ok();
    let order = home.discord.post(owner("Order 20."));
    bot.sees("paused");
    edit(&home, &bot, &order, "Order 2.");
    bot.has_stored("state = 'undone'");
    home.cli(&["resume"]).ok();
    bot.rest();
    assert!(home.model.heard("Order 2.") && !home.model.heard("Order 20."));
    assert_eq!(home.discord.showing("Plain words").len(), 1);
}

#[test]
fn deleting_stops_the_turn_and_takes_down_what_it_showed() {
    let home = Home::new();
    home.model
        .script(MAIN, [say("The code is ").wait(&Gate::new())]);
    let bot = home.start();
    let question = home.discord.post(owner("Repeat 4417."));
    bot.sees("The code is");
    delete(&home, &bot, &question);
    bot.rest();
    bot.until("a hang-up", || home.model.first(MAIN).hung_up());
    assert!(home.discord.posts(GENERAL).is_empty());
    bot.turn(owner("Hello"), []).text.lacks("4417");
}

#[test]
fn a_turns_other_messages_are_answered_unless_it_has_acted() {
    for (first_call, is_asked_again) in [
        (call("Recall", "query: trains"), true),
        (call("Remember", "text: Olive travels."), false),
    ] {
        let home = Home::new();
        let [first, never] = [Gate::new(), Gate::new()];
        home.model
            .script(MAIN, [first_call.wait(&first), wait(&never)]);
        let bot = home.start();
        home.discord.post(owner("Find a train."));
        first.reached(1);
        let slip = bot.hears(owner("Code 4417."));
        first.open();
        never.reached(1);
        delete(&home, &bot, &slip);
        bot.rest();

        let posted = if is_asked_again {
            "Plain words"
        } else {
            "Stopped."
        };
        assert_eq!(home.discord.showing(posted).len(), 1);
        let text = &bot.turn(owner("Hello"), []).text;
        assert_eq!(text.lacks("4417").contains("Find a train."), is_asked_again);
    }
}

#[test]
fn a_deleted_message_leaves_history_summaries_and_recall() {
    let home = Home::new();
    home.set("model: {context_window: 4k}");
    let bot = home.start();
    let slip = bot.hears(owner("The door code is 4417."));
    bot.rest();
    while home.model.summaries().is_empty() {
        bot.turn(owner(&prose(1500)), []);
        bot.rest();
    }
    bot.turn(owner("Hello"), []).text.has(SUMMARY);
    bot.rest();
    let summaries = "SELECT count(*) FROM steps WHERE kind = 'summary' AND conversation";
    let since = home.model.all().len();
    delete(&home, &bot, &slip);
    assert_eq!(home.count(summaries), 0);

    let request = bot.turn(owner("Look."), [call("Recall", "query: door")]);
    request.news().has("Nothing found");
    for request in &home.model.all()[since..] {
        request.text.lacks("4417");
    }
}

#[test]
fn deleting_reaches_the_background_runs_that_it_started() {
    let home = Home::new();
    let never = Gate::new();
    home.set("model: {parallel: 2}")
        .agent("digger", "background: true");
    home.model
        .script("digger", [say("Dug 4417."), wait(&never)]);
    let bot = home.start();
    let [ended, running] = [false, true].map(|hangs| {
        home.model.script(MAIN, [delegate("digger", "Dig 4417.")]);
        let message = bot.hears(owner("Dig."));
        if hangs {
            never.reached(1);
        } else {
            bot.rest();
            bot.turn(owner("And?"), []).news().has("Dug 4417.");
            bot.rest();
        }
        message
    });
    delete(&home, &bot, &running);
    delete(&home, &bot, &ended);
    bot.rest();
    bot.turn(owner("Hello"), []).text.has("And?").lacks("4417");
}

#[test]
fn a_word_alone_stops_ones_own_turn() {
    let home = Home::new();
    let bot = home.start();
    for (round, word) in [member("Stop!"), member("cancel").unaddressed()]
        .into_iter()
        .enumerate()
    {
        let never = Gate::new();
        home.model.script(MAIN, [wait(&never)]);
        home.discord.post(member("A long story."));
        never.reached(1);
        home.discord.post(word);
        bot.until("the turn to stop", || {
            home.discord.showing("Stopped.").len() > round
        });
    }
    bot.rest();
    assert_eq!(home.model.of(MAIN).len(), 2);
    bot.turn(member("Stop"), []).news().has("Stop");
}

#[test]
fn other_words_and_other_people_stop_nothing() {
    let home = Home::new();
    let gate = Gate::new();
    let bot = home.start();
    occupy(&home, &gate);
    bot.hears(member("Stop the dishwasher."));
    bot.hears(owner("stop"));
    home.discord.post(owner("cancel"));
    bot.sees("withdrawn");
    gate.open();
    bot.sees("Opened.");
    bot.rest();
    assert_eq!(home.model.of(MAIN).len(), 2);
    home.model.last(MAIN).news().has("dishwasher");
}
