//! Guided mode on a server: the model picks, and code writes the rest.

use crate::support::garden::{self, ask, changes, watered};
use crate::support::guided::{act, picks, read_as, route};
use crate::support::prelude::*;

#[test]
fn a_simple_command_takes_one_decision_and_the_same_again_none() {
    let (home, server) = garden::guided();
    home.model.choose(MAIN, [route("gardener")]);
    let bot = home.start();
    for count in 1..=2 {
        home.discord.post(owner("Water the beans."));
        bot.until("the confirmation", || {
            home.discord
                .showing("Done: water bed “Runner beans”.")
                .len()
                == count
        });
    }
    assert_eq!(changes(&server), watered(&[85, 85]));
    let [routing] = &home.model.decisions()[..] else {
        panic!("expected one decision")
    };
    routing.news().has("[gardener has the bed Runner beans]");
    routing.system().has("water bed").lacks("Runner");
    assert!(home.model.requests().is_empty());
}

#[test]
fn a_group_a_list_and_ones_own_things_each_get_a_call() {
    for (message, ids) in [
        ("Water all the tomatoes.", &[71, 72][..]),
        ("Water the north tomatoes and the beans.", &[71, 85]),
        ("Water every bed of mine.", &[71, 85]),
    ] {
        let (home, server) = garden::guided();
        home.model.choose(MAIN, [route("gardener")]);
        let bot = home.start();
        home.discord.post(owner(message));
        bot.sees("Done:");
        assert_eq!(changes(&server), watered(ids), "{message}");
    }
}

#[test]
fn where_several_fit_alike_it_asks_and_another_message_is_no_answer() {
    let (home, server) = garden::guided();
    home.model
        .choose(MAIN, [route("gardener"), route("chat"), route("chat")]);
    let bot = home.start();
    home.discord.post(owner("Water the tomatoes."));
    bot.button("South tomatoes");
    bot.turn(owner("Tell me a joke."), []);
    assert!(changes(&server).is_empty());

    home.discord.post(owner("Water the tomatoes."));
    bot.button("South tomatoes");
    home.discord.post(owner("south"));
    bot.sees("Done: water bed “South tomatoes”.");
    assert_eq!(changes(&server), watered(&[72]));
}

#[test]
fn a_thing_that_is_named_is_not_made_again_unasked() {
    let (home, server) = garden::guided();
    picks(&home, "{tool: create_bed, plan: same}");
    ask(&home, "do", "Sort out the runner beans.").has("There is “Runner beans” already");
    assert!(changes(&server).is_empty());
}

#[test]
fn nothing_is_done_to_the_nearest_thing_or_by_the_nearest_action() {
    let (home, server) = garden::guided();
    ask(&home, "do", "Water the rhubarb bed.")
        .has("no bed like that")
        .has("Runner beans");
    picks(&home, "{tool: cover_bed, plan: different}");
    ask(&home, "do", "Harvest the beans.")
        .has("not sure")
        .has("cover bed");
    assert_eq!(
        ask(&home, "dont", "Do not water the beans."),
        "All right, I will leave that as it is."
    );
    ask(&home, "say", "I watered the beans.").has("Shall I water bed “Runner beans”?");
    assert!(changes(&server).is_empty());
}

#[test]
fn a_question_is_answered_from_the_rows_that_matter_and_changes_nothing() {
    let (home, server) = garden::guided();
    picks(&home, "tool: delete_bed");
    assert_eq!(
        ask(&home, "ask", "What if I deleted the beans?"),
        "Plain words from gardener."
    );
    home.model
        .last("gardener")
        .news()
        .has("“Runner beans”: keeper olive, state dry, sown true")
        .has("“Runner beans” is dry.")
        .lacks("tomatoes")
        .lacks("85");
    assert!(changes(&server).is_empty());
}

#[test]
fn a_document_answers_what_would_be_unless_a_thing_is_named_in_full() {
    let (home, _server) = garden::guided();
    home.write("workspace/documents/frost.md", "Fleece saves them.");
    home.write("workspace/documents/roof.md", "Slate.");
    picks(&home, "document: frost");
    ask(&home, "if", "If the beans freeze, which remedy is best?").has("from main");
    home.model.last(MAIN).text.has("Fleece");
    ask(
        &home,
        "if",
        "If the runner beans freeze, which remedy is best?",
    )
    .lacks("from main");
}

#[test]
fn parts_run_in_order_and_a_repeat_is_made_again() {
    let (home, server) = garden::guided();
    picks(&home, "first: true");
    let kinds = ["do", "do", "do", "ask"];
    home.model
        .choose(MAIN, kinds.map(|kind| read_as("gardener", kind)));
    home.ask("Water the beans, then cover it, then water it.\nHow are the beans?")
        .says("(?s)water.*cover.*water.*Plain words");
    let actions: Vec<_> = changes(&server)
        .iter()
        .map(|call| call[..5].to_owned())
        .collect();
    assert_eq!(actions, ["water", "cover", "water"]);
}

#[test]
fn one_parts_result_feeds_the_next() {
    let (home, _server) = garden::guided();
    picks(&home, "first: true");
    let remind = crate::support::guided::act("remind", "{text: Beans, when: an hour before}");
    home.model.choose(
        MAIN,
        [read_as("gardener", "ask"), route("reminder"), remind],
    );
    home.model
        .script("gardener", [say("On 9 March 2041, at 08:40.")]);
    home.ask("When are the beans due? Remind me an hour before.")
        .has("at 08:40")
        .has("2041-03-09 07:40");
}

#[test]
fn code_writes_a_time_and_a_value_from_nowhere_is_asked_for() {
    let (home, server) = garden::guided();
    home.set("runtime: {timezone: Asia/Kolkata}");
    picks(&home, "title: Leeks");
    ask(&home, "do", "Create a bed.").has("What is the title?");
    ask(&home, "do", "Create a bed of leeks.").has("When is that?");
    ask(
        &home,
        "do",
        "Create a bed of leeks on 9 March 2041 at 11am.",
    )
    .has("“Leeks” (start Sat 2041-03-09 11:00)");
    assert_eq!(
        changes(&server),
        [r#"create_bed {"start":"2041-03-09T11:00:00+05:30","title":"Leeks"}"#]
    );
}

#[test]
fn a_follow_up_is_about_the_last_thing_even_after_thanks() {
    let (home, server) = garden::guided();
    home.model.choose(
        MAIN,
        [route("gardener"), read_as("chat", "say"), route("gardener")],
    );
    home.pipe(&["chat"], "Cover the beans.\nThanks\nNow water it.\n")
        .ok();
    assert_eq!(changes(&server)[1..], watered(&[85]));
    home.model
        .decisions()
        .pop()
        .unwrap()
        .news()
        .has("for gardener: Cover the beans.");
}

#[test]
fn a_servers_refusal_is_told_by_code() {
    let (home, _server) = garden::guided();
    assert_eq!(
        ask(&home, "do", "Weed the beans."),
        "I could not weed bed “Runner beans”. The shed is locked."
    );
}

#[test]
fn another_language_picks_by_its_english_and_fills_in_from_its_own_words() {
    let (home, server) = garden::guided();
    picks(&home, "english: Water the beans.");
    ask(&home, "do", "Gieß bitte die Bohnen.").has("Done: water bed “Runner beans”.");

    picks(
        &home,
        "{english: Create a bed of leeks on 3 May 2041 at 9:00., title: Lauch}",
    );
    ask(
        &home,
        "do",
        "Leg am dritten Mai 2041 um neun ein Beet mit Lauch an.",
    );
    let made = changes(&server);
    assert_eq!(made[..1], watered(&[85]));
    made[1].has("Lauch").has("2041-05-03T09:00");
}

#[test]
fn one_word_of_a_label_in_a_long_message_is_no_hint() {
    let (home, _server) = garden::guided();
    home.model.choose(MAIN, [route("chat")]);
    let bot = home.start();
    bot.turn(owner("Tell a long silly story about magic beans."), []);
    home.model.decisions()[0].news().lacks("gardener has");
}

#[test]
fn what_is_no_job_goes_to_a_server_that_fits() {
    let (home, server) = garden::guided();
    let job = act("do_later", "{text: Water the beans, when: 7pm}");
    home.model
        .choose(MAIN, [route("reminder"), job, route("gardener")]);
    home.model.choose(
        UNNAMED,
        [json!({"plan": "different"}), json!({"plan": "same"})],
    );
    home.ask("Water the beans.").has("Done: water bed");
    assert_eq!(changes(&server), watered(&[85]));
}

#[test]
fn a_short_reply_to_an_order_gets_a_second_look_whatever_its_words() {
    let (home, _server) = garden::guided();
    home.model.choose(MAIN, [route("chat")]);
    home.model.script(MAIN, [say("Hedge trim as instructed.")]);
    picks(&home, "reply: reports_action");
    home.ask("Trim the hedge.").has("I have not done that");
}
