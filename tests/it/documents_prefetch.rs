//! Passages come with a message that they fit, and the answer names them.

use crate::support::guided::{act, guided_home, no_calls, route};
use crate::support::prelude::*;

fn furnish(home: &Home) {
    for (name, text) in [
        ("mower.md", "# Faults\nE15 means a blocked blade."),
        (
            "lease.md",
            "The deposit is 1960 euros. Have a good morning.",
        ),
        ("bins.md", "Paper bins go out on Tuesday. We love a walk."),
        ("miete.md", "Die Kaution beträgt 900 Euro."),
        ("锅炉.md", "锅炉的保修期是五年。"),
    ] {
        home.write(&format!("workspace/documents/{name}"), text);
    }
}

fn answer_to(home: &Home, message: &str, answer: &str) -> String {
    home.model.script(MAIN, [say(answer)]);
    home.ask(message)
}

#[test]
fn what_asks_about_a_document_brings_its_passage() {
    let home = Home::new();
    furnish(&home);
    let bot = home.start();
    for (message, wanted) in [
        ("How much is the deposit?", "1960"),
        ("hey, could you tell me the deposit", "1960"),
        ("Remind me when the bins go out", "Tuesday"),
        ("The mower keeps flashing E15", "blade"),
        (
            "Busy afternoon, guests coming. When are paper bins?",
            "Tuesday",
        ),
        ("Wie hoch ist die Kaution?", "900"),
        ("锅炉保修多久？", "五年"),
    ] {
        let news = bot.turn(owner(message), []).news();
        news.has(wanted);
        assert_eq!(news.matches("[From").count(), 1, "{news}");
    }
    bot.sees("-# documents/lease.md · ");
}

#[test]
fn small_talk_orders_and_other_questions_bring_none() {
    let home = Home::new();
    furnish(&home);
    let bot = home.start();
    for message in [
        "Good morning!",
        "Do you love a walk?",
        "I took the paper bins out.",
        "Remind me on Tuesday about the paper bins.",
        "Could you add the deposit to my list?",
        "Can you wheel the paper bins out?",
        "Which country first printed paper money?",
        "> How much is the deposit?\nThanks!",
    ] {
        bot.turn(owner(message), []).news().lacks("[From");
    }
}

#[test]
fn none_comes_twice_or_past_the_gate() {
    let home = Home::new();
    furnish(&home);
    let passages_with = |message| {
        home.ask(message);
        home.model.last(MAIN).news().matches("1960").count()
    };
    assert_eq!(passages_with("Deposit in documents/lease.md?"), 1);
    for settings in [
        "runtime: {prefetch: false}",
        "{runtime: null, permissions: {ask: [SearchDocuments]}}",
        "permissions: {ask: ['Read(documents/lease.md)']}",
        "{permissions: null, tools: [Read]}",
    ] {
        home.set(settings);
        assert_eq!(passages_with("How much is the deposit?"), 0, "{settings}");
    }
}

#[test]
fn an_answer_names_the_passage_that_it_draws_on_and_no_other() {
    let home = Home::new();
    furnish(&home);
    let question = "How much is the deposit?";
    assert_eq!(
        answer_to(&home, question, "It is 1960 euros."),
        "It is 1960 euros.\n\nSource: `documents/lease.md`"
    );
    for answer in ["1960, says lease.md.", "I do not know the deposit."] {
        assert_eq!(answer_to(&home, question, answer), answer);
    }

    let search = call("SearchDocuments", "query: deposit bins");
    home.model.script(MAIN, [search, say("On Tuesday.")]);
    home.ask("Go.").has("Source: `documents/bins.md`");
}

#[test]
fn a_subagents_source_is_named_though_its_parent_leaves_it_out() {
    let home = Home::new();
    home.write("../law/lease.md", "The deposit is 1960 euros.");
    home.agent("lawyer", "documents: ../law");
    home.model.script("lawyer", [say("1960 euros.")]);
    let task = delegate("lawyer", "Find the deposit.");
    home.model.script(MAIN, [task, say("It is 1960 euros.")]);
    home.ask("Go.").has("Source: `law/lease.md`");
}

#[test]
fn a_guided_model_searches_only_if_no_passage_came() {
    let home = guided_home();
    furnish(&home);
    home.model.choose(MAIN, [route("documents")]);
    answer_to(&home, "How much is the deposit?", "1960.").has("lease.md");
    home.model.last(MAIN).text.has("1960 euros");
    assert_eq!(home.model.decisions().len(), 1);

    let search = act("SearchDocuments", "query: deposit");
    home.model
        .choose(MAIN, [route("documents"), search, no_calls()]);
    answer_to(&home, "What did we pay up front?", "1960.").has("lease.md");
}
