//! What a subagent has of a conversation: its own history, and in its own channel the tools.

use crate::support::guided::{guided_home, route};
use crate::support::prelude::*;

/// What the analyst is shown when it is given this task, to which it gives this answer.
#[track_caller]
fn ask_analyst(home: &Home, bot: &Bot, post: Post, task: &str, answer: &str) -> String {
    home.model.script("analyst", [say(answer)]);
    bot.turn(post, [delegate("analyst", task)]);
    bot.rest();
    home.model.last("analyst").text.clone()
}

#[test]
fn a_subagent_keeps_its_history_in_one_conversation_until_new() {
    let home = Home::new();
    let bot = home.agent("analyst", "keeps_history: true").start();
    let ask = |post, task, answer| ask_analyst(&home, &bot, post, task, answer);
    ask(owner("Private words."), "By month.", "A peak in May.");
    ask(owner("Go on."), "By week.", "Flat.");
    let third = ask(owner("Go on."), "By day.", "Noisy.");
    third.says("(?s)By month.*peak in May.*By week.*Flat.*By day");
    assert_eq!(
        third.lacks("Private words.").matches("By month.").count(),
        1
    );

    bot.command(owner("/undo"));
    ask(owner("Go on."), "By hour.", "No.")
        .has("Flat.")
        .lacks("Noisy.");
    ask(owner("Hello").at(RANDOM), "Hello.", "Hi.").lacks("Flat.");
    bot.command(owner("/new"));
    ask(owner("Hello"), "Hello.", "Hi.").lacks("Flat.");
}

#[test]
fn without_the_setting_or_the_room_it_starts_afresh() {
    let home = Home::new();
    let bot = home.agent("analyst", "").start();
    let ask = |answer: &str| ask_analyst(&home, &bot, owner("Go."), "Chart.", answer);
    ask("The oldest answer.");
    ask("Again.").lacks("oldest");

    home.agent("analyst", "{keeps_history: true, context_window: 4k}");
    bot.command(owner("/reload"));
    for _ in 0..3 {
        ask(&prose(1800));
    }
    ask("The newest answer.");
    ask("Again.").has("newest").lacks("oldest");
}

#[test]
fn a_guided_follow_up_has_the_last_exchange_once() {
    let home = guided_home();
    home.agent("analyst", "{keeps_history: true, tools: []}");
    home.model.choose(MAIN, vec![route("analyst"); 2]);
    home.model.script("analyst", [say("A peak in May.")]);
    let bot = home.start();
    for text in ["Chart by month.", "Now by week."] {
        bot.hears(owner(text));
        bot.rest();
    }
    let news = home.model.last("analyst").news();
    news.has("Chart by month.").has("Now by week.");
    assert_eq!(news.matches("A peak in May.").count(), 1);
}

#[test]
fn a_channels_own_agent_has_the_conversation_tools_only_there() {
    let home = Home::new();
    home.write("workspace/rota.csv", "monday,olive\n");
    home.agent("planner", "{tools: [], disallowed_tools: [Remember]}");
    home.set(json!({"gateway": {"channels": {RANDOM.to_string(): {"agent": "planner"}}}}));
    let send = call("SendFile", "path: rota.csv");
    let job = call("Schedule", "{action: job, text: Plan the week., when: 1s}");
    home.model.script("planner", [send, job]);
    let bot = home.start();
    home.discord.post(owner("Send the rota.").at(RANDOM));
    bot.until("the job to run", || {
        let requests = home.model.of("planner");
        requests
            .iter()
            .any(|one| one.news().contains("a scheduled job"))
    });
    let tools = ["ReadChannel", "Recall", "Schedule", "SendFile"];
    assert_eq!(home.model.first("planner").tools(), tools);
    assert!(!bot.sees("rota.csv").files.is_empty());
    bot.rest();

    bot.turn(owner("Plan."), [delegate("planner", "Plan.")]);
    assert!(home.model.last("planner").tools().is_empty());
}
