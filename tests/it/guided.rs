//! Guided mode: routing, handing over, acting under a schema, and answering.

use crate::support::guided::{act, guided_home, no_calls, picks, read_as, route};
use crate::support::prelude::*;

/// Gives `porter` a server of its own, whose `echo` counts as a change, and has tea picked there.
pub fn with_porter(home: &Home) -> Mcp {
    picks(home, "{tool: echo, plan: same, text: tea}");
    let server = home.mcp("desk", "");
    home.agent(
        "porter",
        json!({"tools": [], "mcp_servers": [server.entry()]}),
    );
    server
}

#[test]
fn auto_guides_by_what_the_host_reports() {
    let is_guided = |model: &str, shown: &str, capabilities: &[&'static str]| {
        let home = Home::new();
        home.model.install(model, capabilities, 8192);
        home.model.describe(model, shown);
        home.set(json!({"model": {"name": model}}));
        home.ask("Hello.");
        !home.model.decisions().is_empty()
    };
    let small = "details: {parameter_size: 3.9B}";
    assert!(is_guided("huge:70b", small, &["tools"]));
    assert!(is_guided("any", "", &[]));
    assert!(!is_guided(
        "any",
        "details: {parameter_size: 4.0B}",
        &["tools"]
    ));
    assert!(!is_guided("tiny:1b", "", &["tools"]));
    assert!(!is_guided("any:cloud", small, &["tools"]));
}

#[test]
fn a_subagent_gets_the_persons_own_words_and_answers_them_directly() {
    for provider in ["ollama", "openai"] {
        let home = Home::new();
        let path = if provider == "openai" { "/v1" } else { "" };
        let base_url = home.model.url() + path;
        home.set(json!({"model": {"provider": provider, "base_url": base_url, "tool_calling": "guided"}}));
        let server = with_porter(&home);
        home.agent("porter", "examples: [Ring the bell.]");
        home.model.choose(MAIN, [route("porter")]);

        assert_eq!(home.ask("Could I have some tea?"), "Done: echo (text tea).");
        assert_eq!(server.calls().len(), 1);
        let [routing, picking, ..] = &home.model.decisions()[..] else {
            panic!("expected several decisions");
        };
        routing.text.has("Ring the bell.");
        routing.schema().to_string().has("porter").has("reminder");
        picking.news().has("Could I have some tea?");
        picking.text.lacks("Ring the bell.");
        assert!(home.model.requests().is_empty());
        assert!(
            home.model
                .all()
                .iter()
                .all(|request| request.tools().is_empty())
        );
    }
}

#[test]
fn a_worker_that_can_search_fetches_only_once_it_has_seen_an_address() {
    let home = guided_home();
    let site = Site::new();
    home.set(json!({"web": {"searxng_url": site.url()}}));
    home.agent("scout", "tools: [WebSearch, WebFetch]");
    for (message, may_fetch) in [("When is the fair?", false), ("See fair.example", true)] {
        home.cli(&["ask", "--agent", "scout", message]);
        let schema = home.model.decisions().pop().unwrap().schema().to_string();
        assert_eq!(schema.contains("WebFetch"), may_fetch);
    }
}

#[test]
fn a_follow_up_comes_with_the_last_exchange_and_chat_remembers_it() {
    let home = guided_home();
    home.agent("poet", "tools: []");
    home.model
        .choose(MAIN, [route("poet"), route("poet"), route("chat")]);
    home.model
        .script("poet", [say("Rain falls."), say("Snow falls.")]);
    home.pipe(&["chat"], "A verse on rain.\nAnd snow?\nThanks.\n")
        .ok();

    home.model
        .last("poet")
        .news()
        .says("A verse on rain.*Rain falls.*And snow");
    home.model.decisions()[1]
        .news()
        .has("for poet: A verse on rain.");
    let chat = home.model.last(MAIN);
    assert_eq!(chat.said_by("assistant"), ["Rain falls.", "Snow falls."]);
    chat.text.lacks("ask_poet");
}

#[test]
fn a_subagent_without_examples_is_shown_being_picked_for_its_description() {
    let home = guided_home();
    home.agent("poet", "{description: Writes verses., tools: []}");
    home.ask("Hello.");
    let routing = &home.model.decisions()[0];
    routing
        .text
        .says(r#"Write verses\.\s*<assistant>\{"to":"poet""#);
}

#[test]
fn each_handler_gets_its_part_in_the_persons_own_words() {
    let home = guided_home();
    home.agent("poet", "tools: []").agent("cook", "tools: []");
    picks(&home, "first: true");
    home.model.choose(MAIN, [route("poet"), route("cook")]);
    let answer = home.ask("Write a verse and plan a meal.");

    assert_eq!(answer, "Plain words from poet.\n\nPlain words from cook.");
    home.model
        .last("poet")
        .news()
        .has("Write a verse")
        .lacks("meal");
    home.model
        .decisions()
        .pop()
        .unwrap()
        .news()
        .has("plan a meal")
        .lacks("Before");
    let cook = home.model.last("cook").news();
    cook.has("plan a meal")
        .has("Plain words from poet.")
        .lacks("verse");
}

#[test]
fn a_part_is_not_lost_when_the_search_for_the_other_fails() {
    let home = guided_home();
    home.set(json!({"web": {"searxng_url": Site::new().url()}}));
    picks(&home, "first: true");
    let search = [
        read_as("web_search", "ask"),
        route("chat"),
        act("WebSearch", "query: tides"),
    ];
    home.model.choose(MAIN, search);
    home.ask("When is high tide? Write a verse.")
        .has("could not find that out")
        .has("Plain words from main.");
    home.model
        .last(MAIN)
        .said_by("user")
        .pop()
        .unwrap()
        .has("Write a verse.")
        .lacks("tide");
}

#[test]
fn a_reminder_is_moved_and_its_follow_up_is_known_for_one() {
    let home = guided_home();
    let choices = [
        route("reminder"),
        act("remind", "{text: stretch, when: 9 March 2041 9am}"),
        route("reminder"),
        act("move_reminder", "{when: 10 March 2041 9am}"),
    ];
    home.model.choose(MAIN, choices);
    home.pipe(&["chat"], "Ping me to stretch.\nA day later.\n")
        .ok();
    home.model.decisions()[2]
        .news()
        .has("[Before, for reminder: Ping me");
    home.cli(&["schedules"])
        .out
        .has("2041-03-10")
        .has("stretch")
        .lacks("2041-03-09");
}

#[test]
fn a_follow_up_moves_a_reminder_or_adds_one_whichever_call_the_model_repeats() {
    let again = act("remind", "{text: Stretch, when: 10 March 2041 9am}");
    let moving = act("move_reminder", "{when: 9 March 2041 9am}");
    for (call, label, times) in [
        (&again, "instead", 1),
        (&again, "as_well", 2),
        (&moving, "instead", 1),
        (&moving, "as_well", 2),
    ] {
        let home = guided_home();
        picks(&home, json!({"message": label}));
        let first = act("remind", "{text: stretch, when: 9 March 2041 9am}");
        let choices = [route("reminder"), first, route("reminder"), call.clone()];
        home.model.choose(MAIN, choices);
        let messages = "Ping me to stretch 9 March 2041 9am\nSet it for 10 March 2041 9am\n";
        home.pipe(&["chat"], messages).ok();
        let listed = home.cli(&["schedules"]).out;
        assert_eq!(listed.has("2041-03-10").matches("2041-03").count(), times);
    }
}

#[test]
fn a_request_that_nobody_can_do_schedules_nothing() {
    let home = guided_home();
    picks(&home, "plan: different");
    let job = act("do_later", "{text: Fetch a taxi, when: 7pm}");
    home.model.choose(MAIN, [route("reminder"), job]);
    home.ask("Fetch me a taxi at seven.")
        .has("I have no tool for that");
    home.cli(&["schedules"]).out.lacks("taxi");
}

#[test]
fn reminders_notes_and_skills_are_handlers_too() {
    let home = guided_home();
    let remind = act("remind", "{text: stretch, when: in 20 minutes}");
    home.model.choose(MAIN, [route("reminder"), remind]);
    home.ask("Tell me to stretch in a bit.")
        .says(r"^I will remind you on \w+ 20");
    home.cli(&["schedules"]).out.has("stretch");
    assert!(home.model.requests().is_empty());
    assert_eq!(home.model.decisions().len(), 2);

    home.model.choose(
        MAIN,
        [route("remember"), act("save_note", "text: Likes figs.")],
    );
    home.ask("I like figs, keep that.");
    home.read("MEMORY.md").has("- Likes figs.");
    home.model.choose(
        MAIN,
        [route("remember"), act("delete_note", "replaces: figs")],
    );
    home.ask("Forget the figs.");
    home.read("MEMORY.md").lacks("figs");

    home.skill("workspace/skills/brew", "Makes tea.", "Warm the pot first.");
    home.model.choose(MAIN, [route("brew"), no_calls()]);
    home.ask("How do I make tea?");
    home.model.last(MAIN).news().has("Warm the pot first.");
}

#[test]
fn a_confirmation_does_not_swallow_the_talk_in_the_same_message() {
    let home = guided_home();
    let remind = act("remind", "{text: stretch, when: 20m}");
    home.model
        .choose(MAIN, [route("reminder"), route("chat"), remind]);
    picks(&home, "first: true");
    home.ask("Ping me soon, and tell a joke.")
        .says(r"^I will remind you on .*\s+Plain words from main\.$");
    home.model.last(MAIN).news().has("Scheduled #1");
}

#[test]
fn choosing_to_read_what_is_at_hand_leads_to_the_answer() {
    let home = guided_home();
    home.set("runtime: {general_purpose: false}");
    home.write("workspace/plan.md", "Steps.");
    home.model.choose(
        MAIN,
        [route("files_and_shell"), act("Read", "path: plan.md")],
    );
    assert_eq!(home.ask("Sum up plan.md"), "Plain words from main.");
    assert_eq!(home.model.last(MAIN).text.matches("Steps.").count(), 1);
}

#[test]
fn a_change_is_not_made_twice_and_a_worker_may_delegate() {
    let home = guided_home();
    let server = with_porter(&home);
    home.agent("butler", "tools: ['Agent(porter)']");
    home.model.choose(MAIN, [route("butler")]);
    let fetch = act("ask_porter", "prompt: Fetch tea.");
    home.model.choose("butler", [fetch.clone(), fetch]);
    home.model.choose("porter", [json!({"kind": "do"})]);

    assert_eq!(home.ask("Tea."), "Plain words from butler.");
    assert_eq!(server.calls().len(), 1);
    home.model.last("butler").text.has("Done: echo");
    assert_eq!(home.trace().len(), 3);
}

#[test]
fn approvals_are_asked_for_and_a_denial_is_told_by_code() {
    let home = guided_home();
    let server = with_porter(&home);
    home.set("permissions: {ask: [mcp__desk__echo]}");
    let bot = home.start();
    for (button, told) in [("Deny", "I could not echo"), ("Approve", "Done: echo")] {
        assert!(server.calls().is_empty());
        home.model.choose(MAIN, [route("porter")]);
        home.discord.post(owner("Tea."));
        bot.press(OWNER, &bot.button(button), button);
        bot.sees(told);
        bot.settle();
    }
    assert_eq!(server.calls().len(), 1);
}

#[test]
fn background_work_is_announced_by_code_and_then_posted() {
    let home = guided_home();
    home.agent("farmer", "{background: true, tools: []}");
    home.model.choose(MAIN, [route("farmer")]);
    let answer = home.ask("Plough.");
    answer
        .has("farmer is working in the background")
        .has("Plain words from farmer.");
    answer.lacks("Tell the person");
}

#[test]
fn an_image_goes_to_the_subagent_that_can_see_it() {
    let home = guided_home();
    home.agent("viewer", json!({"model": VISION, "tools": []}));
    let bot = home.start();
    home.discord
        .post(owner("What is this?").file("a.png", b"\x89PNG\r\n\x1a\n"));
    bot.sees("Plain words from viewer.");
    assert_eq!(home.model.last("viewer").images().len(), 1);
}

#[test]
fn a_long_conversation_is_summarised_and_the_routing_request_stays_small() {
    let home = guided_home();
    home.set("model: {context_window: 2048}");
    home.model
        .habit_of_choosing(MAIN, |_| say(&route("chat").to_string()));
    home.pipe(&["chat"], &format!("{}\n", prose(1500)).repeat(8))
        .ok();
    home.model.last(MAIN).text.has(SUMMARY);
    // From the second message on, its prompt is the same, and so is its decision.
    assert_eq!(home.model.decisions().len(), 2);
}

#[test]
fn check_shows_the_setting_and_doctor_what_it_comes_to() {
    let home = guided_home();
    home.agent("poet", "tool_calling: native");
    home.cli(&["check"])
        .ok()
        .out
        .says(r"orchestrator[^\n]* auto .*poet[^\n]* native ");
    let report = home.cli(&["doctor"]).out;
    report
        .says(r"orchestrator[^\n]*auto[^\n]* guided")
        .says(r"poet[^\n]* native");
}

#[test]
fn a_reader_answers_at_once_from_the_file_that_came_with_its_task() {
    let home = guided_home();
    home.write("workspace/plan.txt", "Sow in May.");
    home.agent("reader", "tools: [Read, Grep]");
    home.model.choose(MAIN, [route("reader")]);
    home.ask("Check plan.txt for mistakes.");
    assert_eq!(home.model.decisions().len(), 1);
    home.model.last("reader").text.has("Sow in May.");
}

#[test]
fn a_subagent_that_cannot_fetch_is_handed_the_page_that_the_person_linked() {
    let home = guided_home();
    home.set("web: {allow_hosts: [127.0.0.1]}");
    home.agent("porter", "tools: []");
    let site = Site::new();
    let menu = site.page("/menu", "text/plain", "Today there is leek soup.");
    home.model.choose(MAIN, [route("porter")]);
    home.ask(&format!("What would you order from {menu}"));
    home.model.last("porter").text.has("leek soup");
    assert_eq!(site.hits().len(), 1);
}

#[test]
fn a_search_ends_once_it_brings_nothing_new() {
    let home = guided_home();
    let site = Site::new();
    let found =
        json!({"results": [{"title": "Tides", "url": "https://a.example/", "content": "At 6."}]});
    site.page("/search", "application/json", found.to_string());
    home.set(json!({"web": {"searxng_url": site.url()}}));
    let searches =
        ["tides", "high tide", "sea"].map(|query| act("WebSearch", json!({"query": query})));
    home.model
        .choose(MAIN, [route("web_search")].into_iter().chain(searches));
    home.ask("When is high tide?");
    home.model.last(MAIN).text.has("At 6.");
    assert_eq!(site.hits().len(), 2);
}

#[test]
fn code_finds_the_reminder_that_is_meant_and_leaves_the_others() {
    let home = guided_home();
    let ask = |form: Value, words: &str| {
        home.model.choose(MAIN, [route("reminder"), form]);
        home.ask(words)
    };
    for text in ["feed the hens", "oil the gate", "paint the gate"] {
        ask(
            act("remind", json!({"text": text, "when": "9 March 2041 9am"})),
            "Ping me.",
        );
    }
    let cancel = || act("cancel_reminder", "{}");
    ask(cancel(), "Cancel the violin lesson.").has("no reminder like that");
    ask(cancel(), "Cancel the one about the gate.")
        .has("Which one")
        .has("#3")
        .lacks("hens");
    ask(cancel(), "Drop the one about oiling the gate.").has("cancelled #2");
    ask(
        act("move_reminder", "{when: 10 March 2041 9am}"),
        "Move #3 by a day.",
    );
    let left = home.cli(&["schedules"]).out;
    left.has("hens")
        .has("2041-03-09")
        .has("2041-03-10")
        .lacks("oil");
}
