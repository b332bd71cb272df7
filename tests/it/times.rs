//! What the person is shown of a time, and repeats that cron cannot say. The phrases themselves are
//! covered by the grammar's own tests.

use jiff::Timestamp;

use crate::support::guided::{act, guided_home, route};
use crate::support::prelude::*;

const WHEN: &str = "March 3 2099 at 9am";
const AS_TIMESTAMP: &str = "<t:4076211600:F>";

fn remind(when: &str) -> Reply {
    let arguments = json!({"action": "remind", "text": "Wrap the gift", "when": when});
    call("Schedule", arguments)
}

#[test]
fn the_answer_ends_with_the_time_whatever_the_model_says() {
    let home = Home::new();
    let bot = home.start();
    let answer = bot.begin(owner("Remind me."), [remind(WHEN), remind("whenever")]);
    let text = bot.sees(AS_TIMESTAMP).text;
    text.has(&answer).lacks("gift");
    assert_eq!(text.matches("<t:").count(), 1);
}

#[test]
fn a_guided_answer_shows_the_time_once() {
    let home = guided_home();
    let remind = act("remind", json!({"text": "Wrap the gift", "when": WHEN}));
    home.model.choose(MAIN, [route("reminder"), remind]);
    let bot = home.start();
    home.discord.post(owner(&format!("Remind me on {WHEN}.")));
    let text = bot.sees(AS_TIMESTAMP).text;
    assert_eq!(text, format!("I will remind you on {AS_TIMESTAMP}."));
}

#[test]
fn the_terminal_shows_the_time_and_the_repeat_in_words() {
    let home = Home::new();
    home.set("runtime: {timezone: Europe/Oslo}");
    let when = "every other week starting March 3 2099";
    home.model.script(MAIN, [remind(when), say("Fine.")]);
    let repeat = "every 2 weeks on Tuesday at 09:00";
    home.ask("Remind me.")
        .has(&format!(
            "{repeat}, first on Tue 2099-03-03 09:00 (Europe/Oslo)"
        ))
        .lacks("<t:");
    home.cli(&["schedules"]).ok().out.has(repeat);
}

#[test]
fn a_refusal_names_the_word_that_was_not_read() {
    let arguments = "{action: remind, text: Stretch, when: tomorrow unless it rains}";
    let home = Home::new();
    home.result("Schedule", arguments)
        .has("`unless it rains`")
        .has("It is now");
    home.cli(&["schedules"]).ok().out.lacks("Stretch");
}

#[test]
fn an_interval_fires_once_after_downtime_and_keeps_its_rhythm() {
    const STEP_MS: i64 = 7 * 60 * 1000;
    let home = Home::new();
    let bot = home.start();
    bot.turn(owner("Remind me."), [remind("every 7 minutes")]);
    bot.settle();
    bot.stop();

    let start = Timestamp::now().as_millisecond() - 3 * STEP_MS - 1000;
    let written = Timestamp::from_millisecond(start).unwrap().to_string();
    let sql = "UPDATE schedules SET next = ?, entry = json_set(entry, '$.repeat.start', ?)";
    home.database().execute(sql, (start, written)).unwrap();

    home.start().sees("Wrap the gift").text.has("late");
    let sql = "SELECT next FROM schedules";
    let next = home.database().query_row(sql, [], |row| row.get(0));
    assert_eq!(next, Ok(start + 4 * STEP_MS));
    assert_eq!(home.discord.showing("Wrap the gift").len(), 1);
}
