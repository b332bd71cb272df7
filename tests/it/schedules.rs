//! Reminders and jobs. Clock changes are covered by the scheduler's own tests.

use std::time::Duration;

use crate::support::prelude::*;

fn schedule(action: &str, text: &str, when: &str) -> Reply {
    call(
        "Schedule",
        json!({"action": action, "text": text, "when": when}),
    )
}

fn job_file(home: &Home, name: &str, front: &str) {
    home.write(
        &format!("schedules/{name}.md"),
        format!("---\n{front}\n---\nPrompt of {name}.\n"),
    );
}

#[test]
fn schedules_lists_next_firings_and_a_broken_file_costs_only_itself() {
    let home = Home::new();
    home.set("runtime: {timezone: America/Lima}");
    job_file(
        &home,
        "morning",
        &format!("schedule: 35 6 * * *\nchannel_id: {GENERAL}"),
    );
    job_file(
        &home,
        "abroad",
        &format!("schedule: 10 21 * * 1\nuser_id: {OWNER}\ntimezone: Asia/Tokyo"),
    );
    job_file(
        &home,
        "bad-cron",
        &format!("schedule: 99 6 * * *\nchannel_id: {GENERAL}"),
    );
    job_file(
        &home,
        "bad-zone",
        &format!("schedule: 0 6 * * *\nchannel_id: {GENERAL}\ntimezone: Mars/Olympus"),
    );
    job_file(
        &home,
        "bad-channel",
        "schedule: 0 6 * * *\nchannel_id: general",
    );
    let output = home.cli(&["schedules"]).ok();
    output
        .out
        .has("morning")
        .has("6:35")
        .has("abroad")
        .says("21:10|7:10");
    output
        .all()
        .has("bad-cron.md")
        .has("bad-zone.md")
        .has("bad-channel.md");
}

#[test]
fn a_reminder_arrives_without_the_model_and_pings_only_its_person() {
    let home = Home::new();
    let bot = home.start();
    bot.turn(
        member("Remind me.").at(RANDOM),
        [schedule("remind", "Feed the herd, @everyone", "1s")],
    );
    home.model.go_down();
    let reminder = bot.until_some("the reminder", || {
        home.discord
            .showing("Feed the herd")
            .into_iter()
            .find(|post| !post.pings.is_empty())
    });
    assert_eq!(
        (reminder.channel, reminder.pings),
        (RANDOM, vec![MEMBER.to_string()])
    );
}

#[test]
fn a_reminder_outlives_a_crash_and_a_pause() {
    let home = Home::new();
    let bot = home.start();
    bot.turn(
        owner("Remind me."),
        [schedule("remind", "Feed the herd", "2s")],
    );
    bot.settle();
    bot.command(owner("/pause"));
    bot.kill();
    let reminders = || {
        home.discord
            .showing("Feed the herd")
            .iter()
            .filter(|post| !post.pings.is_empty())
            .count()
    };
    let bot = home.start();
    bot.until("the reminder", || reminders() > 0);
    bot.stop();
    home.start()
        .command(owner("/schedules"))
        .text
        .lacks("Feed the herd");
    assert_eq!(reminders(), 1);
}

#[test]
fn times_are_confirmed_locally_and_the_past_is_refused() {
    let home = Home::new();
    home.set("runtime: {timezone: Asia/Kathmandu}");
    let now = || {
        jiff::Timestamp::now()
            .in_tz("Asia/Kathmandu")
            .unwrap()
            .strftime("%H:%M")
            .to_string()
    };
    let before = now();
    let whens = [
        "tomorrow at 9",
        "15 7 * * 1",
        "in 20 minutes",
        "2020-01-01 10:00",
        "whenever",
    ];
    let steps = whens
        .iter()
        .enumerate()
        .map(|(n, when)| schedule("remind", &format!("Errand {n}"), when));
    let results = home
        .start()
        .turn(
            owner("Remind me."),
            steps.chain([call("Schedule", "action: list")]),
        )
        .results();
    results[0].has("9:00");
    results[1].has("7:15");
    results[3].says(&format!("{before}|{}", now()));
    results[5]
        .has("Errand 0")
        .has("Errand 1")
        .has("Errand 2")
        .lacks("Errand 3")
        .lacks("Errand 4");
}

#[test]
fn a_reminder_is_cancelled_by_id_but_not_from_elsewhere() {
    let home = Home::new();
    let bot = home.start();
    bot.turn(
        owner("Remind me.").dm(),
        [schedule("remind", "Buy a ring", "2h")],
    );
    let cancel = || {
        [
            call("Schedule", "{action: cancel, id: 1}"),
            call("Schedule", "action: list"),
        ]
    };
    bot.turn(member("Cancel it."), cancel())
        .text
        .lacks("Buy a ring");
    bot.command(owner("/schedules").dm()).text.has("Buy a ring");
    bot.turn(owner("Cancel it.").dm(), cancel())
        .news()
        .lacks("Buy a ring");
}

#[test]
fn a_member_has_twenty_reminders_and_needs_approval_for_a_job() {
    let home = Home::new();
    home.set("model: {context_window: 32k}");
    let bot = home.start();
    let errand = |n| json!({"action": "remind", "text": format!("Errand {n}"), "when": "2h"});
    let many = (0..21).fold(Reply::default(), |reply, n| {
        reply.call("Schedule", errand(n))
    });
    let listed = bot
        .turn(
            member("Remind me."),
            [many, call("Schedule", "action: list")],
        )
        .news();
    assert_eq!(listed.matches("Errand").count(), 20);
    bot.begin(
        member("Every day, please."),
        [schedule("job", "Check the weather", "0 8 * * *")],
    );
    assert_eq!(bot.button("Approve").channel, dm(OWNER));
}

#[test]
fn a_job_runs_afresh_cannot_schedule_itself_and_joins_the_conversation() {
    let home = Home::new();
    let bot = home.start();
    home.model.script(
        MAIN,
        [
            schedule("job", "Check the weather", "1s"),
            say("Will do."),
            schedule("job", "Check once more", "1h"),
            say("Sunny all day."),
        ],
    );
    home.discord.post(owner("Small talk first."));
    assert_eq!(bot.sees("Sunny all day.").channel, GENERAL);
    let job = &home.model.of(MAIN)[2];
    job.text.has("Check the weather").lacks("Small talk first.");
    assert!(!job.offers("Schedule"));
    bot.command(owner("/schedules"))
        .text
        .lacks("Check once more");
    bot.turn(owner("Thanks."), []).text.has("Sunny all day.");
}

/// Starts `llamero run` while Discord is down, with every stored schedule already due.
fn run_without_discord(home: &Home) -> Process {
    let now = jiff::Timestamp::now().as_millisecond();
    home.database()
        .execute("UPDATE schedules SET next = ?", [now])
        .unwrap();
    home.discord.go_down();
    home.spawn(home.command(&["run"]), "")
}

fn is_in_outbox(home: &Home, text: &str) -> bool {
    let sql = "SELECT EXISTS (SELECT 1 FROM outbox WHERE instr(mail, ?))";
    home.database()
        .query_row(sql, [text], |row| row.get(0))
        .unwrap()
}

#[test]
fn schedules_fire_before_the_login_and_a_files_job_waits_for_it() {
    let home = Home::new();
    job_file(
        &home,
        "yearly",
        &format!("schedule: 0 0 1 1 *\nchannel_id: {RANDOM}"),
    );
    let bot = home.start();
    bot.turn(
        owner("Plan my day."),
        [
            schedule("remind", "Feed the herd", "1h"),
            schedule("job", "Check the weather", "1h"),
        ],
    );
    bot.settle();
    bot.stop();

    home.model
        .script(MAIN, [say("Sunny all day."), say("A happy new year.")]);
    let _bot = run_without_discord(&home);
    until("the reminder and the job's answer to be ready", || {
        is_in_outbox(&home, "Reminder: Feed the herd") && is_in_outbox(&home, "Sunny all day.")
    });
    assert!(!home.model.heard("Prompt of yearly."));

    home.discord.come_back();
    for text in [
        "Reminder: Feed the herd",
        "Sunny all day.",
        "A happy new year.",
    ] {
        until(text, || home.discord.showing(text).len() == 1);
    }
}

#[test]
fn before_the_login_a_turn_is_resumed_unless_its_rights_depend_on_a_role() {
    const ROLE: u64 = 777;
    let home = Home::new();
    let never = Gate::new();
    home.set(json!({"gateway": {"allow": {"roles": [ROLE]}}}));
    home.discord.set_roles(STRANGER, &[ROLE]);
    home.model.script(MAIN, [wait(&never)]);

    // Rights are looked up again only for a request that has waited.
    let age = Duration::from_secs(5);
    let bot = home.start();
    home.discord.post(owner("From the owner.").aged(age));
    never.reached(1);
    home.discord
        .post(stranger("From a role.").at(RANDOM).aged(age));
    bot.until("both turns to be stored", || {
        let sql = "SELECT count(*) = 2 FROM turns";
        home.database()
            .query_row(sql, [], |row| row.get(0))
            .unwrap()
    });
    bot.stop();

    home.model.forget();
    home.model.habit(MAIN, |_| say("Resumed."));
    home.discord.set_roles(STRANGER, &[]);
    let _bot = run_without_discord(&home);
    until("the owner's answer to be ready", || {
        is_in_outbox(&home, "Resumed.")
    });
    assert!(!is_in_outbox(&home, "no longer have access"));

    home.discord.come_back();
    for text in ["Resumed.", "no longer have access"] {
        until(text, || home.discord.showing(text).len() == 1);
    }
    assert!(!home.model.heard("From a role."));
}

#[test]
fn a_yearly_reminder_is_confirmed_and_listed_with_its_month() {
    let home = Home::new();
    home.set("runtime: {timezone: Asia/Tokyo}");
    let bot = home.start();
    let yearly = schedule("remind", "Pay the rent", "every year on March 1 at 6am");
    bot.turn(owner("Remind me."), [yearly]);
    let whole = "every year on the 1st of March at 06:00";
    bot.sees(whole);
    home.cli(&["schedules"]).ok().out.has(whole);
}

#[test]
fn many_jobs_that_are_due_at_once_each_run_and_leave_room_for_people() {
    let home = Home::new();
    for number in 0..110 {
        let front = format!("schedule: 0 0 29 2 *\nchannel_id: {GENERAL}\nagent: keeper");
        job_file(&home, &format!("job{number}"), &front);
    }
    home.agent("keeper", "");
    home.start().stop();
    home.cli(&["pause"]).ok();
    let make_due = "UPDATE schedules SET next = unixepoch() * 1000";
    home.database().execute(make_due, []).unwrap();
    home.model.habit("keeper", |_| say("NO_REPLY"));

    let bot = home.start();
    bot.has_stored("id = 110");
    bot.hears(owner("Hello"));
    bot.command(owner("/resume"));
    bot.rest();
    assert_eq!(home.model.of("keeper").len(), 110);
}
