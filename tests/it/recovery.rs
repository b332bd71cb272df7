//! Every message is answered once, whatever crashes or goes down.

use std::time::Duration;

use crate::support::crash;
use crate::support::prelude::*;

/// Waits for `text`, and checks that it still shows only once after a further turn.
#[track_caller]
pub fn sees_once(home: &Home, bot: &Bot, text: &str) {
    let channel = bot.sees(text).channel;
    bot.rest();
    bot.turn(owner("Anything else?").at(channel), []);
    assert_eq!(home.discord.showing(text).len(), 1);
}

#[test]
fn seeded_kills_lose_and_repeat_nothing() {
    for tool_calling in ["native", "guided"] {
        let home = Home::new();
        let report = crash::run(&home, tool_calling, 1, 12);
        assert_eq!(
            (report.lost, report.doubled, report.repeated_calls),
            (vec![], vec![], vec![])
        );
        assert_eq!(report.integrity, "ok");
        assert!(report.jobs > 2 * report.given_up);
        let twists = [
            report.edited,
            report.deleted,
            report.followed_up,
            report.alerts,
            report.restores,
        ];
        assert!(!twists.contains(&0), "{twists:?}");
    }
}

#[test]
fn a_nested_run_carries_on_where_it_was() {
    for signal in [Signal::KILL, Signal::TERM] {
        let home = Home::new();
        let never = Gate::new();
        let desk = home.shared_mcp("desk", "");
        home.agent("early", "")
            .agent("upper", "tools: [Agent]")
            .agent("lower", "");
        home.model.script("upper", [delegate("lower", "Go.")]);
        home.model.script(
            "lower",
            [call("mcp__desk__echo", "text: once"), wait(&never)],
        );
        let bot = home.start();
        let answer = bot.begin(
            owner("Go."),
            [delegate("early", "Go."), delegate("upper", "Go.")],
        );
        never.reached(1);
        bot.process.signal(signal);
        bot.process.finish();

        let bot = home.start();
        sees_once(&home, &bot, &answer);
        let [_, cut_short, resumed] = &home.model.of("lower")[..] else {
            panic!("expected three requests")
        };
        assert_eq!(cut_short.text, resumed.text);
        assert_eq!(
            (
                desk.calls().len(),
                home.model.of("early").len(),
                home.model.of("upper").len()
            ),
            (1, 1, 2)
        );
        bot.until("the old Stop button to go", || {
            home.discord.with_button("Stop").is_empty()
        });
    }
}

#[test]
fn a_tool_that_had_started_is_reported_and_not_repeated() {
    let home = Home::new();
    let desk = home.shared_mcp("desk", "");
    let bot = home.start();
    let answer = bot.begin(owner("Go."), [call("mcp__desk__hang", "")]);
    bot.until("the call to start", || !desk.calls().is_empty());
    bot.kill();
    home.start().sees(&answer);
    home.model.last(MAIN).news().says("interrupt");
    assert_eq!(desk.calls(), ["hang {}"]);
}

#[test]
fn a_half_streamed_reply_is_completed_in_place() {
    let home = Home::new();
    home.model.script(
        MAIN,
        [
            say("Early words, ").wait(&Gate::new()),
            say("Early words, late words."),
        ],
    );
    let bot = home.start();
    home.discord.post(owner("Talk."));
    let draft = bot.sees("Early words");
    bot.kill();
    home.discord.forget_nonces();
    let bot = home.start();
    assert_eq!(bot.sees("late words.").id, draft.id);
    sees_once(&home, &bot, "Early words");
}

#[test]
fn an_unconfirmed_send_is_looked_for_before_it_is_repeated() {
    for (fault, applied) in [(Fault::status(502).applied(), 1), (Fault::status(502), 0)] {
        let home = Home::new();
        let bot = home.start();
        home.discord.inject(fault.always());
        home.model.habit(MAIN, |_| say("The only answer."));
        // In a busy channel it is not on the first page.
        for _ in 0..150 {
            home.discord.post(stranger("Chatter.").unaddressed());
        }
        home.discord.post(owner("Hello"));
        bot.until("a send to fail", || {
            home.discord.calls().iter().any(|call| call.status == 502)
        });
        bot.kill();
        assert_eq!(home.discord.showing("The only answer.").len(), applied);
        home.discord.clear_faults();
        home.discord.forget_nonces();
        sees_once(&home, &home.start(), "The only answer.");
    }
}

#[test]
fn background_work_and_approvals_survive_a_crash() {
    let home = Home::new();
    home.set("permissions: {ask: [Write]}")
        .agent("digger", "background: true");
    home.model.script(
        "digger",
        [
            call("Write", "{path: well.txt, content: deep}"),
            say("The well is dug."),
        ],
    );
    let bot = home.start();
    bot.turn(owner("Dig."), [delegate("digger", "Dig.")]);
    let approval = bot.button("Approve");
    assert_eq!(approval.buttons(), ["Approve", "Deny"]);
    bot.kill();

    let bot = home.start();
    bot.press(OWNER, &approval, "Approve");
    sees_once(&home, &bot, "The well is dug.");
    assert_eq!(home.read("workspace/well.txt"), "deep");
}

#[test]
fn a_turn_is_given_up_after_three_crashes() {
    let home = Home::new();
    let never = Gate::new();
    home.model.script(MAIN, [(); 4].map(|()| wait(&never)));
    let mut bot = home.start();
    let job = crate::support::workload::Job::post(&home.discord, 1, GENERAL);
    for attempt in 1..=3 {
        never.reached(attempt);
        bot.kill();
        bot = home.start();
    }
    bot.until("a notice", || job.was_given_up(&home.discord));
    bot.turn(owner("Something else."), []);
    assert_eq!(never.arrivals(), 3);
}

#[test]
fn run_leaves_the_terminals_turns_alone() {
    let home = Home::new();
    let never = Gate::new();
    home.model.script(MAIN, [wait(&never)]);
    let ask = home.spawn(home.command(&["ask", "From the terminal."]), "");
    never.reached(1);
    drop(ask);
    home.start().turn(owner("Hello"), []);
    assert_eq!(home.model.of(MAIN).len(), 2);
}

#[test]
fn missed_messages_are_answered_but_not_those_before_the_first_start() {
    let home = Home::new();
    home.discord
        .post(owner("Before its time.").aged(Duration::from_secs(5)));
    let bot = home.start();
    bot.turn(member("Hello").dm(), []);
    bot.settle();
    bot.stop();
    let missed =
        [member("Missed.").dm(), member("Missed.").at(RANDOM)].map(|post| home.discord.post(post));
    home.discord.post(stranger("Not admitted."));
    home.discord.post(member("Not addressed.").unaddressed());

    let bot = home.start();
    let answers = |to: &Message| {
        home.discord
            .showing("Plain words")
            .iter()
            .filter(|a| a.reply_to == Some(to.id))
            .count()
    };
    bot.until("both answers", || {
        missed.iter().all(|message| answers(message) > 0)
    });
    bot.settle();
    bot.stop();
    home.start().turn(owner("That was all."), []);
    assert_eq!(
        (
            answers(&missed[0]),
            answers(&missed[1]),
            home.model.of(MAIN).len()
        ),
        (1, 1, 4)
    );
}

#[test]
fn catch_up_bounds_how_far_back_it_looks() {
    let home = Home::new();
    let bot = home.set("gateway: {catch_up: 1s}").start();
    bot.turn(owner("Hello"), []);
    bot.stop();
    let missed = home.discord.post(owner("Too long ago."));
    until("the message to be older than that", || {
        missed.created.elapsed() > Duration::from_millis(1100)
    });
    let bot = home.start();
    bot.turn(owner("Hello again."), []);
    bot.settle();
    assert!(!home.model.heard("Too long ago."));
}

#[test]
fn a_late_request_asks_before_changing_anything() {
    let home = Home::new();
    let bot = home.set("tools: [Write]").start();
    bot.begin(
        owner("Write it.").aged(Duration::from_mins(11)),
        [call("Write", "{path: note.txt, content: hay}")],
    );
    bot.button("Approve");
    home.model.last(MAIN).news().says("late|ago");
    assert!(!home.exists("workspace/note.txt"));
}

#[test]
fn the_person_hears_of_an_outage_and_is_answered_after_it() {
    let home = Home::new();
    home.model.go_down();
    let bot = home.start();
    let answer = bot.begin(owner("Anyone there?"), []);
    bot.until("a notice", || !home.discord.posts(GENERAL).is_empty());
    home.model.come_back();
    sees_once(&home, &bot, &answer);
}

#[test]
fn an_outage_past_its_timeout_is_given_up() {
    let home = Home::new();
    home.set("runtime: {outage_timeout: 1s}").model.go_down();
    let bot = home.start();
    home.discord.post(owner("Anyone there?"));
    bot.until("a notice", || !home.discord.posts(GENERAL).is_empty());
    bot.settle();
    assert_eq!(home.trace()[0]["status"], "failed");
    bot.sees("I gave up after waiting").text.has("model host");
}

#[test]
fn a_request_that_grows_old_during_a_pause_is_late() {
    let home = Home::new();
    let bot = home.set("tools: [Write]").start();
    home.cli(&["pause"]).ok();
    bot.begin(
        owner("Write it.").aged(Duration::from_secs(598)),
        [call("Write", "{path: note.txt, content: hay}")],
    );
    bot.sees("paused");
    std::thread::sleep(Duration::from_secs(2));
    home.cli(&["resume"]).ok();
    bot.button("Approve");
    home.model.last(MAIN).news().has("late");
}
