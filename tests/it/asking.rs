//! An agent or a server asks the person, and goes on with the answer.

use crate::support::mcp::tool;
use crate::support::prelude::*;
use crate::support::{garden, question_crash};

fn which() -> Reply {
    call(
        "AskUserQuestion",
        "{question: Which bed?, options: [North, South]}",
    )
}

/// Has the gardener ask. Returns the answer that will end the turn.
fn begin(home: &Home, bot: &Bot) -> String {
    home.model.script("gardener", [which(), say("So.")]);
    bot.begin(
        owner("Water the tomatoes."),
        [delegate("gardener", "Water them.")],
    )
}

#[test]
fn a_press_answers_after_a_crash_and_only_the_persons_own() {
    let home = Home::new();
    garden::with_gardener(&home, "{}");
    let bot = home.start();
    let answer = begin(&home, &bot);
    let question = bot.button("South");
    bot.kill();

    let bot = home.start();
    bot.press(MEMBER, &question, "North");
    bot.press(OWNER, &question, "South");
    bot.sees(&answer);
    home.model
        .last("gardener")
        .news()
        .has("South")
        .lacks("North");
    bot.sees("Answered: South");
    assert_eq!(home.discord.showing("Which bed?").len(), 1);
}

#[test]
fn others_go_first_and_the_persons_next_message_answers() {
    let home = Home::new();
    garden::with_gardener(&home, "{}");
    let bot = home.start();
    begin(&home, &bot);
    bot.button("South");
    bot.turn(member("Hello."), []);

    let answer = bot.begin(owner("The one by the wall."), []);
    bot.sees(&answer);
    home.model.last("gardener").news().has("by the wall");
    home.model.last(MAIN).text.lacks("Hello.");
    bot.turn(member("Thanks."), [])
        .text
        .has("Hello.")
        .has(&answer);
}

#[test]
fn a_question_lapses_and_nothing_is_guessed() {
    let home = Home::new();
    garden::with_gardener(&home, "{}");
    let bot = home.start();
    begin(&home, &bot);
    bot.button("South");
    bot.stop();
    let long_ago =
        "UPDATE questions SET question = json_set(question, '$.expires', '2020-01-01T00:00:00Z')";
    home.database().execute(long_ago, []).unwrap();

    home.start().sees("I got no answer");
    assert_eq!(home.model.of("gardener").len(), 1);
}

#[test]
fn where_nobody_can_answer_the_question_is_the_answer() {
    let home = Home::new();
    let server = garden::with_gardener(&home, "{}");
    home.model.script(
        "gardener",
        [which().call("mcp__garden__water_bed", "bed_id: 71")],
    );
    home.model
        .script(MAIN, [delegate("gardener", "Water the tomatoes.")]);
    assert_eq!(home.ask("Go."), "Which bed?\n- North\n- South");
    assert!(garden::changes(&server).is_empty());
}

#[test]
fn at_the_terminal_the_next_line_answers() {
    let home = Home::new();
    garden::shared(&home, "{}");
    home.model.script(MAIN, [which(), say("So."), which()]);
    home.pipe(&["chat"], "Go.\nsouth\nAgain.\n")
        .ok()
        .out
        .has("- North")
        .has("So.");
    home.model.last(MAIN).text.has("answered: South");
}

#[test]
fn a_servers_form_is_put_to_the_person_and_can_be_declined() {
    let home = Home::new();
    let mut confirm = tool("confirm", "");
    confirm["asks"] = "elicitation/create".into();
    confirm["form"] =
        json!({"size": {"type": "string", "enum": ["s", "l"], "enumNames": ["Small", "Large"]}});
    home.shared_mcp("desk", json!({"only": "2026-07-28", "tools": [confirm]}));
    let bot = home.start();
    for (button, sent) in [("Large", r#"{"size":"l"}"#), ("Decline", "decline")] {
        let answer = bot.begin(owner("Go."), [call("mcp__desk__confirm", "")]);
        let question = bot.button(button);
        question.text.has("`desk` asks").has("Sure?");
        bot.press(OWNER, &question, button);
        bot.sees(&answer);
        home.model.last(MAIN).news().has(sent);
    }
}

#[test]
fn seeded_kills_show_each_question_and_each_answer_once() {
    assert_eq!(question_crash::run(&Home::new(), 1, 6), (0, 0));
}

#[test]
fn a_question_without_options_can_be_waved_away() {
    let home = Home::new();
    garden::shared(&home, "{}");
    let bot = home.start();
    bot.begin(owner("Sow."), [call("AskUserQuestion", "question: When?")]);
    bot.press(OWNER, &bot.button("Never mind"), "Never mind");
    bot.sees("I have left that as it is.");
}
