//! Model time: a small prompt that only grows, no needless reload, and nothing lost silently.

use crate::support::frugal;
use crate::support::prelude::*;

const OVERFLOW: &str = "the input length exceeds the context length";

#[test]
fn thirty_turns_stay_within_the_character_budget() {
    let cost = frugal::thirty_turns();
    assert!(
        cost.first_request <= 5000,
        "the first request has {} characters",
        cost.first_request
    );
    assert!(
        cost.uncached <= 14_000,
        "{} characters were outside the cached prefix",
        cost.uncached
    );
}

#[test]
fn ten_delegations_reload_the_model_at_most_once() {
    assert_eq!(frugal::reloads(32_768, 8192), 0);
    assert_eq!(frugal::reloads(8192, 32_768), 1);
}

#[test]
fn a_larger_window_that_spilled_out_of_the_gpu_is_not_kept() {
    let home = Home::new();
    home.model.spill();
    home.agent("scout", "context_window: 64k");
    assert_eq!(home.turn([delegate("scout", "Go.")]).window(), 8192);
}

#[test]
fn an_agents_own_window_stays_its_budget() {
    let home = Home::new();
    home.set("model: {context_window: 64k}")
        .agent("scout", "context_window: 4k");
    home.write("workspace/long.txt", format!("{}\n", prose(79)).repeat(150));
    home.model.script("scout", [call("Read", "path: long.txt")]);
    home.turn([delegate("scout", "Go.")]);
    let scout = home.model.last("scout");
    assert_eq!(scout.window(), 65_536);
    assert!(scout.news().len() < 5000, "{}", scout.news().len());
}

#[test]
fn each_request_extends_the_last_across_speakers_notes_and_restarts() {
    let home = Home::new();
    home.shared_mcp("desk", "");
    home.agent("scout", "examples: [Find a well]")
        .write("MEMORY.md", "- The gate sticks.\n");
    let bot = home.start();
    bot.turn(
        owner("One."),
        [
            say("Checking.").call("mcp__desk__add", "{b: 1, a: 2}"),
            delegate("scout", "Go."),
        ],
    );
    bot.turn(member("Two."), [call("Remember", "text: Mel keeps bees")]);
    bot.turn(owner("Three."), [Reply::default()]);
    bot.stop();
    home.start().turn(member("Four."), []);

    let requests = home.model.of(MAIN);
    for pair in requests.windows(2) {
        let earlier = pair[0].messages();
        let later = pair[1].messages();
        assert_eq!(earlier, &later[..earlier.len()]);
        assert_eq!(
            pair[0].body["tools"].to_string(),
            pair[1].body["tools"].to_string()
        );
    }
    assert_eq!(requests.last().unwrap().said_by("system").len(), 1);
}

#[test]
fn a_large_result_is_saved_and_can_be_read_by_path() {
    let home = Home::new();
    let rows: Vec<_> = (1..=4000).map(|row| format!("row {row};")).collect();
    let mut dump = crate::support::mcp::tool("dump", "");
    dump["result"] = json!({"content": [{"type": "text", "text": rows.join("\n")}]});
    home.shared_mcp("desk", json!({"tools": [dump]}));
    home.model
        .habit(MAIN, |request| match &request.results()[..] {
            [] => call("mcp__desk__dump", ""),
            [shortened] => call(
                "Read",
                json!({"path": saved_path(shortened), "offset": 2000, "limit": 1}),
            ),
            _ => say("Read it."),
        });
    home.ask("Hello");
    let results = home.model.last(MAIN).results();
    results[0].has("row 1;").has("row 4000;").lacks("row 2000;");
    results[1].has("row 2000;");
}

#[test]
fn a_large_paste_is_shown_by_its_ends() {
    let home = Home::new();
    home.pipe(
        &["ask", "-"],
        &format!("First. {0} Middle. {0} Last.", prose(50_000)),
    )
    .ok();
    home.model
        .last(MAIN)
        .news()
        .has("First.")
        .has("Last.")
        .lacks("Middle.");
    assert_eq!(home.model.refusals(), [""; 0]);
    home.stored().has("Middle.");
}

#[test]
fn five_hundred_turns_fit_a_small_window() {
    let home = Home::new();
    home.set("model: {context_window: 4096}")
        .write("workspace/long.txt", format!("{}\n", prose(79)).repeat(100));
    let mut random = fastrand::Rng::with_seed(500);
    home.model.habit(MAIN, move |request| match random.u8(..8) {
        0 | 1 if request.news().contains("Question") => {
            let read = json!({"path": "long.txt", "limit": random.u8(1..100)});
            call("Read", read).call("Read", "path: gone.txt")
        }
        _ => say(&format!("{} Answered.", prose(random.usize(10..900)))),
    });
    let questions: Vec<_> = (0..500)
        .map(|n| format!("Question {n}: {}", prose(10 + n * 37 % 600)))
        .collect();
    set_patience(std::time::Duration::from_mins(3));
    let output = home.pipe(&["chat"], &questions.join("\n")).ok();

    assert_eq!(output.out.matches("Answered.").count(), 500);
    assert_eq!(home.model.refusals(), [""; 0]);
    assert!(
        home.model
            .all()
            .iter()
            .all(|request| request.window() == 4096 && request.pairs_calls_with_results())
    );
    let summaries = home.model.summaries().len();
    assert!(
        (1..=170).contains(&summaries),
        "{summaries} summaries are not a few large steps"
    );
    home.model
        .last(MAIN)
        .text
        .has(SUMMARY)
        .has("Question 499:")
        .lacks("Question 0:");
    home.stored().has("Question 0:");
}

#[test]
fn one_long_run_of_tool_calls_fits_a_small_window() {
    let home = Home::new();
    home.set("model: {context_window: 4096}")
        .write("workspace/long.txt", format!("{}\n", prose(79)).repeat(100));
    let request = home.turn((1..16).map(|line| {
        call(
            "Read",
            json!({"path": "long.txt", "offset": line, "limit": 30}),
        )
    }));
    request.text.has("Go ahead.");
    assert_eq!(home.model.refusals(), [""; 0]);
    assert!(
        home.model
            .all()
            .iter()
            .all(Request::pairs_calls_with_results)
    );
}

#[test]
fn an_overflow_error_shrinks_the_request() {
    let home = Home::new();
    let earlier = (0..4).map(|_| say(&prose(2000)));
    home.model.script(
        MAIN,
        earlier.chain([refuse(400, OVERFLOW), say("It fits now.")]),
    );
    home.pipe(&["chat"], "One.\nTwo.\nThree.\nFour.\nFive.\n")
        .ok()
        .out
        .has("It fits now.");
    let [.., refused, retried] = &home.model.of(MAIN)[..] else {
        panic!("too few requests")
    };
    assert!(retried.text.len() < refused.text.len());
    retried.news().has("Five.");
}

#[test]
fn an_answer_cut_by_the_limit_says_so() {
    let home = Home::new();
    home.model
        .script(MAIN, [say("The first half").cut_by_length()]);
    home.cli(&["ask", "Hello"])
        .out
        .says("^The first half.*(cut|limit|window)");
}

#[test]
fn a_fixed_prompt_that_crowds_the_window_is_reported_with_its_parts() {
    let home = Home::new();
    home.set("model: {context_window: 4096}")
        .write("workspace/AGENTS.md", prose(9000));
    let bot = home.start();
    bot.until("a warning", || {
        bot.process.log().contains("instructions") || bot.process.log().contains("AGENTS.md")
    });
    bot.turn(owner("Hello"), []);
    bot.stop();

    home.write("workspace/AGENTS.md", prose(30_000));
    home.cli(&["ask", "Hello"])
        .exits(1)
        .all()
        .says("context_window");
}

#[test]
fn people_are_served_before_background_work() {
    let home = Home::new();
    let gate = Gate::new();
    home.agent("digger", "background: true");
    home.model
        .script("digger", [wait(&gate).say("First well.")]);
    home.model.script(
        MAIN,
        [delegate("digger", "One.")
            .delegate("digger", "Two.")
            .delegate("digger", "Three.")],
    );
    let bot = home.start();
    home.discord.post(owner("Dig three wells."));
    gate.reached(1);
    home.discord.post(member("Quick question.").at(RANDOM));
    bot.until("the place in the queue to show", || {
        !home.discord.posts(RANDOM).is_empty()
    });
    gate.open();
    bot.until("every well", || home.model.of("digger").len() == 3);
    let asked = home
        .model
        .of(MAIN)
        .into_iter()
        .find(|request| request.news().contains("Quick question."));
    assert!(asked.unwrap().arrived < home.model.of("digger")[1].arrived);
}

#[test]
fn an_overflow_with_no_history_shrinks_the_message_itself() {
    let home = Home::new();
    home.model
        .script(MAIN, [refuse(400, OVERFLOW), say("It fits now.")]);
    assert_eq!(
        home.ask(&format!("{} The end.", prose(1900))),
        "It fits now."
    );
    let [refused, retried] = &home.model.of(MAIN)[..] else {
        panic!("expected two requests")
    };
    assert!(retried.text.len() + 500 < refused.text.len());
    retried.news().has("The end.").has("Shortened. Read");
}

#[test]
fn a_reload_keeps_the_larger_window_that_is_loaded() {
    let home = Home::new();
    let bot = home.agent("scout", "context_window: 32k").start();
    bot.turn(owner("Go."), [delegate("scout", "Look.")]);
    bot.command(owner("/reload"));
    assert_eq!(bot.turn(owner("Hello"), []).window(), 32_768);
}
