//! What the bot does, and does not do again, on a database that was restored.

use std::fs;

use crate::support::{prelude::*, restore::Way};

/// What `Grep` finds among the files of this post's conversation.
fn own_files(bot: &Bot, post: fn(&str) -> Post) -> String {
    let asked = bot.turn(post("Keep this.").dm().file("list.txt", "own-words"), []);
    let news = asked.news();
    let (_, saved) = news.split_once("saved as ").unwrap();
    let (folder, _) = saved.lines().next().unwrap().rsplit_once('/').unwrap();
    let grep = call("Grep", json!({"pattern": ".", "path": folder}));
    bot.turn(post("Search.").dm(), [grep]).news()
}

#[test]
fn nobody_gets_the_files_of_a_conversation_that_the_database_has_forgotten() {
    for way in Way::ALL.map(Some).into_iter().chain([None]) {
        let home = Home::new();
        home.set("tools: [Grep]");
        home.ask("Hello.");
        let backup = way.map(|way| way.back_up(&home));
        let bot = home.start();
        bot.turn(owner("Read.").dm().file("payslip.txt", "Salary 5123"), []);
        bot.rest();
        bot.stop();
        if let Some(backup) = backup {
            backup.restore(&home);
        } else {
            fs::remove_file(home.path("data/watermark")).unwrap();
            crate::support::restore::remove_database(&home);
        }
        own_files(&home.start(), member)
            .has("own-words")
            .lacks("5123");
    }
}

fn remind(text: &str) -> Reply {
    let arguments = json!({"action": "remind", "text": text, "when": "in 2 days"});
    call("Schedule", arguments)
}

fn make_due(home: &Home, text: &str) {
    let sql = "UPDATE schedules SET next = unixepoch('subsec') * 1000 WHERE instr(entry, ?)";
    home.database().execute(sql, [text]).unwrap();
}

#[test]
fn what_was_done_after_the_backup_is_not_done_again() {
    for way in Way::ALL {
        let home = Home::new();
        let desk = home.shared_mcp("desk", "");
        let order = |text| call("mcp__desk__echo", json!({"text": text}));
        let bot = home.start();
        bot.turn(owner("Remind me."), [remind("Stretch")]);
        bot.rest();
        let gate = Gate::new();
        let first = bot.begin(
            owner("Order hay."),
            [wait(&gate).call("mcp__desk__echo", "text: hay")],
        );
        gate.reached(1);
        make_due(&home, "Stretch");
        let backup = way.back_up(&home);

        gate.open();
        bot.sees(&first);
        bot.rest();
        bot.turn(
            owner("Order oats.").at(RANDOM),
            [order("oats"), remind("Wake up")],
        );
        bot.sees("Reminder: Stretch");
        bot.rest();
        bot.stop();
        let requests = home.model.requests().len();
        backup.restore(&home);

        let bot = home.start();
        bot.turn(owner("Hello again."), []).text.lacks("Order hay.");
        bot.rest();
        assert_eq!(home.model.requests().len(), requests + 1, "{way:?}");
        assert_eq!(desk.calls().len(), 2, "{way:?}");
        assert_eq!(home.discord.showing("Stretch").len(), 1, "{way:?}");
        let notices = home.discord.showing("restored from a backup").len();
        assert_eq!(notices, if way == Way::NewDisk { 2 } else { 0 }, "{way:?}");
    }
}

#[test]
fn what_was_not_done_yet_is_done_or_told() {
    for way in [Way::Archive, Way::DatabaseAlone] {
        let home = Home::new();
        let bot = home.start();
        bot.turn(owner("Remind me."), [remind("Stretch")]);
        bot.rest();
        let backup = way.back_up(&home);
        let never = Gate::new();
        home.model.script(MAIN, [wait(&never)]);
        let cut_short = home.discord.post(owner("Think hard."));
        never.reached(1);
        bot.kill();
        backup.restore(&home);
        make_due(&home, "Stretch");
        home.model.script(MAIN, [say("I am back.")]);
        home.discord.post(owner("Are you back?"));

        let bot = home.start();
        bot.sees("I am back.");
        bot.sees("Reminder: Stretch");
        assert_eq!(
            bot.sees("restored from a backup").reply_to,
            Some(cut_short.id)
        );
        // Its Stop button may still be there, and must not stop another turn.
        assert_eq!(home.count("SELECT max(id) FROM turns"), 3);
    }
}

#[test]
fn a_turn_goes_on_if_nothing_has_happened_since_the_backup() {
    let home = Home::new();
    let bot = home.start();
    let never = Gate::new();
    let answer = bot.begin(owner("Think hard."), [wait(&never)]);
    never.reached(1);
    let backup = Way::Archive.back_up(&home);
    bot.stop();
    backup.restore(&home);
    home.start().sees(&answer);
}

#[test]
fn an_undelivered_answer_to_two_messages_is_told_of_at_the_last() {
    let home = Home::new();
    let bot = home.start();
    let backup = Way::Archive.back_up(&home);
    let gate = Gate::new();
    let steps = [
        wait(&gate).call("Recall", "query: trains"),
        say("Rome it is."),
    ];
    home.model.script(MAIN, steps);
    home.discord.inject(Fault::status(503).always());
    home.discord.post(owner("A train to Paris."));
    gate.reached(1);
    let correction = bot.hears(owner("Sorry, to Rome."));
    bot.has_stored("part_of IS NOT NULL");
    gate.open();
    bot.has_stored("state = 'ended'");
    // Any message brings the watermark up to date.
    home.discord.post(owner("Hello").dm());
    bot.has_stored("state = 'ended' AND request ->> 'text' = 'Hello'");
    bot.kill();
    backup.restore(&home);
    home.discord.clear_faults();

    let bot = home.start();
    let notice = bot.until_some("the notice", || {
        let mut posts = home.discord.posts_after(correction.channel, correction.id);
        posts.pop()
    });
    notice.text.has("restored from a backup");
    assert_eq!(notice.reply_to, Some(correction.id));
}
