//! Reminders in a household: for others, moved, snoozed, and listed from elsewhere.

use crate::support::prelude::*;

fn remind(text: &str, when: &str) -> Reply {
    call(
        "Schedule",
        json!({"action": "remind", "text": text, "when": when}),
    )
}

fn schedules(home: &Home) -> i64 {
    home.count("SELECT count(*) FROM schedules")
}

/// Has a member's daily reminder fire, and returns its message.
fn fired(bot: &Bot) -> Message {
    bot.turn(member("Remind me."), [remind("Stretch", "every day")]);
    bot.command(member("/schedules").option("run", 1));
    bot.button("Snooze")
}

#[test]
fn an_id_never_makes_a_second_reminder() {
    let home = Home::new();
    home.turn([remind("Call mum", "2041-03-04 17:00")]);
    let with_id = |text| json!({"action": "remind", "id": 1, "text": text, "when": "2041-03-05"});
    home.result("Schedule", with_id("Call mum"))
        .has("2041-03-05");
    home.result("Schedule", with_id("Buy milk"))
        .has("Nothing was scheduled");
    assert_eq!(schedules(&home), 1);
}

#[test]
fn a_reminder_for_someone_else_pings_only_them() {
    let home = Home::new();
    let bot = home.start();
    let words = format!("Remind <@{MEMBER}> of the bins.");
    bot.turn(owner(&words), [remind("Bins", "1s")]);
    assert_eq!(bot.button("Snooze").pings, [MEMBER.to_string()]);
}

#[test]
fn a_stranger_cannot_be_reminded() {
    let home = Home::new();
    let bot = home.start();
    let arguments =
        json!({"action": "remind", "text": "Bins", "when": "1h", "for": format!("<@{STRANGER}>")});
    bot.turn(owner("Remind them."), [call("Schedule", arguments)])
        .news()
        .has("no access");
    assert_eq!(schedules(&home), 0);
}

#[test]
fn a_dm_shows_ones_own_and_the_recipient_can_only_cancel() {
    let home = Home::new();
    let bot = home.start();
    let words = format!("Remind <@{MEMBER}> of the bins.");
    bot.turn(owner(&words), [remind("Bins", "1h")]);
    bot.turn(owner("Remind me."), [remind("Buy a present", "1h")]);

    let in_dm = |arguments: &str| bot.turn(member("Do it.").dm(), [call("Schedule", arguments)]);
    in_dm("action: list").news().has("Bins").lacks("present");
    in_dm("{action: change, id: 1, text: Sweets}")
        .news()
        .has("someone else's");
    in_dm("{action: cancel, id: 1}").news().has("Cancelled #1");
}

#[test]
fn a_job_can_list_reminders_but_make_none() {
    let home = Home::new();
    let bot = home.start();
    bot.turn(owner("Remind me."), [remind("Dentist", "1h")]);
    let job = "{action: job, text: List the reminders, when: 2h}";
    bot.turn(owner("Brief me."), [call("Schedule", job)]);
    bot.rest();

    let steps = [
        remind("More", "1h"),
        call("Schedule", "action: list"),
        say("Briefed."),
    ];
    home.model.script(MAIN, steps);
    bot.command(owner("/schedules").option("run", 2));
    bot.sees("Briefed.");
    home.model.last(MAIN).text.has("Dentist");
    assert_eq!(schedules(&home), 2);
}

#[test]
fn the_buttons_outlast_a_restart_and_are_only_for_their_person() {
    let home = Home::new();
    let bot = home.start();
    let reminder = fired(&bot);
    bot.kill();

    let bot = home.start();
    bot.press(OWNER, &reminder, "Snooze");
    bot.press(STRANGER, &reminder, "Done");
    assert_eq!(home.discord.with_button("Snooze").len(), 1);
    bot.press(MEMBER, &reminder, "Done");
    assert!(home.discord.with_button("Snooze").is_empty());
    bot.press(MEMBER, &reminder, "Snooze");
    assert_eq!(schedules(&home), 1);
}

#[test]
fn a_snooze_during_a_kill_is_neither_lost_nor_doubled() {
    for waits_for_the_commit in [false, true] {
        let home = Home::new();
        let bot = home.start();
        let reminder = fired(&bot);
        let press = home.discord.press(MEMBER, &reminder, "Snooze");
        if waits_for_the_commit {
            bot.until("the snooze", || schedules(&home) == 2);
        }
        bot.kill();
        let was_acknowledged = home.discord.callback(press).is_some();
        assert!(!was_acknowledged || schedules(&home) == 2);

        home.start().press(MEMBER, &reminder, "Snooze");
        assert_eq!(schedules(&home), 2);
        let once = "SELECT count(*) FROM schedules
            WHERE entry ->> 'cron' IS NULL AND entry ->> 'repeat' IS NULL";
        assert_eq!(home.count(once), 1);
    }
}
