//! A person's next message joins their running turn.

use crate::support::guided::{act, guided_home, no_calls, route};
use crate::support::prelude::*;

/// Scripts an agent's choices, and holds the one at `held` until the gate opens.
fn choose_slowly(home: &Home, agent: &str, gate: &Gate, held: usize, choices: Vec<Value>) {
    let gate = gate.clone();
    let mut choices = choices.into_iter().enumerate();
    home.model
        .habit_of_choosing(agent, move |_| match choices.next() {
            Some((position, choice)) if position == held => wait(&gate).say(&choice.to_string()),
            Some((_, choice)) => say(&choice.to_string()),
            None => say(&no_calls().to_string()),
        });
}

#[test]
fn the_requesters_message_joins_and_anyone_elses_waits() {
    let home = Home::new();
    let gate = Gate::new();
    home.write("workspace/fares.txt", "Rome costs 90.");
    home.agent("clerk", "tools: []");
    let steps = [
        wait(&gate).call("Recall", "query: trains"),
        delegate("clerk", "Book it."),
        say("Rome it is."),
    ];
    home.model.script(MAIN, steps);
    let bot = home.start();
    let question = home.discord.post(owner("A train to Paris."));
    gate.reached(1);
    let other = bot.hears(member("My words."));
    let correction = bot.hears(owner("Sorry, see fares.txt").file("dates.txt", "In May."));
    bot.until("both reactions", || {
        home.discord.has_reacted_to(&other) && home.discord.has_reacted_to(&correction)
    });
    gate.open();

    assert_eq!(bot.sees("Rome it is.").reply_to, Some(question.id));
    bot.rest();
    let [_, joined, _, next] = &home.model.of(MAIN)[..] else {
        panic!("expected two turns")
    };
    assert!(joined.pairs_calls_with_results() && !home.discord.has_reacted_to(&question));
    let news = joined.news();
    news.has("Sorry, see").has("In May.").has("Rome costs 90.");
    news.lacks("My words.");
    home.model.last("clerk").text.has("In May.");
    next.news().has("My words.");
    let recalled = bot.turn(owner("Look."), [call("Recall", "query: sorry")]);
    recalled.news().has("fares.txt");
}

#[test]
fn a_message_joins_once_whenever_the_crash_comes() {
    let home = Home::new();
    let [before, after] = [Gate::new(), Gate::new()];
    let steps = [wait(&before), wait(&after), say("Rome it is.")];
    home.model.script(MAIN, steps);
    let bot = home.start();
    home.discord.post(owner("To Paris."));
    before.reached(1);
    bot.hears(owner("Sorry, to Rome."));
    bot.kill();
    let bot = home.start();
    after.reached(1);
    bot.kill();

    home.start().rest();
    assert_eq!(home.model.last(MAIN).text.matches("to Rome").count(), 1);
    assert_eq!(home.model.of(MAIN).len(), 3);
    assert_eq!(home.discord.posts(GENERAL).len(), 1);
}

#[test]
fn it_does_not_overtake_the_same_persons_waiting_message() {
    let home = Home::new();
    let [opening, gate] = [Gate::new(), Gate::new()];
    let lookup = wait(&gate).call("Recall", "query: x");
    home.model
        .script(MAIN, [wait(&opening).say("Opened."), lookup]);
    let bot = home.start();
    home.discord.post(member("Opening."));
    opening.reached(1);
    for post in [owner("First."), member("Between."), owner("Second.")] {
        bot.hears(post);
    }
    opening.open();
    gate.reached(1);
    bot.hears(owner("Third."));
    gate.open();
    bot.rest();
    home.model.of(MAIN)[2].text.lacks("Second.").lacks("Third.");
    home.model.last(MAIN).news().has("Second.\nThird.");
}

#[test]
fn a_correction_during_routing_is_handed_over_with_the_message() {
    let home = guided_home();
    let gate = Gate::new();
    home.agent("clerk", "tools: []");
    choose_slowly(&home, MAIN, &gate, 0, vec![route("clerk"); 2]);
    let bot = home.start();
    home.discord.post(owner("To Paris."));
    gate.reached(1);
    bot.hears(owner("Sorry, to Rome."));
    gate.open();
    bot.rest();
    let [task] = &home.model.of("clerk")[..] else {
        panic!("expected one request")
    };
    task.news().has("To Paris.\nSorry, to Rome.");
}

#[test]
fn a_subagent_that_is_answering_gets_what_is_routed_to_it() {
    for (handler, written, answers) in [("clerk", "Rome", 0), ("chat", "Paris", 1)] {
        let home = guided_home();
        let gate = Gate::new();
        home.agent("clerk", "tools: [Write]");
        home.model.choose(MAIN, [route("clerk"), route(handler)]);
        let book = |to| act("Write", json!({"path": to, "content": "Booked."}));
        let mut choices = vec![book("Paris")];
        if handler == "clerk" {
            choices.push(book("Rome"));
        }
        choose_slowly(&home, "clerk", &gate, 0, choices);
        let bot = home.start();
        home.discord.post(owner("To Paris."));
        gate.reached(1);
        bot.hears(owner("Second words."));
        gate.open();
        bot.rest();

        assert_eq!(
            home.files("workspace"),
            [home.path(&format!("workspace/{written}"))]
        );
        assert_eq!(home.model.of(MAIN).len(), answers);
        let history = &bot.turn(owner("Thanks."), []).text;
        assert_eq!(history.matches("Second words.").count(), 1);
    }
}

#[test]
fn a_message_that_comes_after_a_guided_call_is_routed_by_itself() {
    let home = guided_home();
    let gate = Gate::new();
    home.agent("clerk", "tools: []");
    let choices = vec![
        route("old_chats"),
        act("Recall", "query: fence"),
        act("Recall", "query: gate"),
        no_calls(),
        route("clerk"),
    ];
    choose_slowly(&home, MAIN, &gate, 2, choices);
    let bot = home.start();
    let answer = bot.begin(owner("What about the fence?"), []);
    gate.reached(1);
    bot.hears(owner("Also book a train."));
    gate.open();
    bot.sees(&answer);
    bot.rest();

    let task = home.model.last("clerk").news();
    assert!(task.ends_with("\nAlso book a train."), "{task}");
    let [request] = &home.model.of(MAIN)[..] else {
        panic!("expected one answer")
    };
    request.text.has("Nothing found").has("from clerk");
}

#[test]
fn a_message_that_joins_a_guided_part_is_not_carried_out_twice() {
    let home = guided_home();
    let gate = Gate::new();
    home.agent("clerk", "tools: ['Agent(porter)']")
        .agent("porter", "tools: []");
    home.model.choose(MAIN, [route("clerk"), route("clerk")]);
    let fetch = |what| act("ask_porter", json!({"prompt": what}));
    let choices = [fetch("Tea."), fetch("Cake."), no_calls(), fetch("Cake.")];
    home.model.choose("clerk", choices);
    home.model
        .script("porter", [wait(&gate).say("Here is tea.")]);
    let bot = home.start();
    home.discord.post(owner("Fetch tea."));
    gate.reached(1);
    bot.hears(owner("Fetch cake too."));
    gate.open();
    bot.rest();

    assert_eq!(home.model.of("porter").len(), 2);
}

#[test]
fn a_new_message_does_not_overtake_one_that_was_missed() {
    let home = Home::new();
    let bot = home.start();
    bot.turn(owner("Hello"), []);
    bot.stop();
    home.discord.post(owner("To Paris."));
    home.discord
        .inject(Fault::status(500).on("GET", "/messages"));
    let bot = home.start();
    bot.hears(owner("Sorry, to Rome."));
    bot.rest();
    home.model.last(MAIN).text.says("(?s)To Paris.*to Rome");
}
