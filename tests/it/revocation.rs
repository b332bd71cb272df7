//! Losing access ends all that a person has under way, and nothing of anyone else's.

use crate::support::prelude::*;

const ROLE: u64 = 777;

fn schedule(action: &str, text: &str) -> Reply {
    let arguments = json!({"action": action, "text": text, "when": "3h"});
    call("Schedule", arguments)
}

fn count(home: &Home, what: &str) -> i64 {
    let sql = format!("SELECT count(*) FROM {what}");
    let counted = home.database().query_row(&sql, [], |row| row.get(0));
    counted.unwrap_or(-1)
}

fn open_turns(home: &Home) -> i64 {
    count(home, "turns WHERE state IN ('queued', 'running')")
}

#[test]
fn revoking_ends_turns_approvals_reminders_and_jobs() {
    for (option, id) in [("user", STRANGER), ("role", ROLE)] {
        let home = Home::new();
        home.set("{tools: ['*'], permissions: {members: {allow: [Schedule]}}}");
        home.discord.set_roles(STRANGER, &[ROLE]);
        let bot = home.start();
        bot.command(owner("/access add").option(option, id));
        let theirs = [schedule("remind", "Theirs"), schedule("job", "Theirs")];
        bot.turn(stranger("Later."), theirs);
        bot.turn(member("Later."), [schedule("remind", "Somebody else's")]);

        let write = call("Write", "{path: wish.txt, content: x}");
        bot.begin(stranger("Write it.").at(RANDOM), [write]);
        let question = bot.button("Always");
        let gate = Gate::new();
        let send = wait(&gate).call("Remember", "text: Under way");
        bot.begin(stranger("Slowly."), [send]);
        gate.reached(1);
        let aside = stranger("/ask").option("agent", "general-purpose");
        bot.command(aside.option("prompt", "Still waiting."));

        bot.command(owner("/access revoke").option(option, id));
        bot.until("their turns to end", || open_turns(&home) == 0);
        gate.open();
        bot.press(OWNER, &question, "Always");
        bot.turn(member("Hello."), []).text.lacks("Under way");
        assert!(!home.exists("workspace/wish.txt"));
        assert!(!home.model.heard("Still waiting."));
        assert_eq!(count(&home, "grants"), 0);
        let left = bot.command(owner("/schedules")).text;
        left.has("Somebody else's").lacks("Theirs");
    }
}

#[test]
fn revoking_takes_back_always_but_spares_someone_who_is_still_a_member() {
    let home = Home::new();
    let desk = home.shared_mcp("desk", "");
    let echo = |text: &str| call("mcp__desk__echo", json!({"text": text}));
    let bot = home.start();
    let answer = bot.begin(member("Go."), [schedule("remind", "Kept"), echo("one")]);
    bot.press(OWNER, &bot.button("Always"), "Always");
    bot.sees(&answer);

    let reply = bot.command(owner("/access revoke").option("user", MEMBER));
    reply.text.has("gateway.allow");
    bot.command(owner("/schedules")).text.has("Kept");
    bot.begin(member("Again."), [echo("two")]);
    bot.sees("\"two\"");
    assert_eq!(desk.calls().len(), 1);
}

#[test]
fn leaving_the_settings_ends_a_turn_at_the_reload_and_a_reminder_when_it_is_due() {
    let home = Home::new();
    let bot = home.start();
    bot.turn(member("Later."), [schedule("remind", "Buy my coin")]);
    let gate = Gate::new();
    bot.begin(member("Slowly."), [wait(&gate).say("Too late.")]);
    gate.reached(1);
    home.set("gateway: {allow: null}");
    bot.command(owner("/reload"));
    bot.until("their turn to end", || open_turns(&home) == 0);
    bot.stop();

    let now = jiff::Timestamp::now().as_millisecond();
    let due = "UPDATE schedules SET next = ?";
    assert_eq!(home.database().execute(due, [now]), Ok(1));
    let bot = home.start();
    assert_eq!(bot.sees("Reminder #1 of").channel, dm(OWNER));
    home.discord.transcript().lacks("Buy my coin");
    assert_eq!(count(&home, "schedules"), 0);
}
