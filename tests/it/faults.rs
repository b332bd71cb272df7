//! A damaged or held database, values that are hard to store, and settings that break under a
//! running bot.

use std::{fs::OpenOptions, os::unix::fs::FileExt};

use crate::support::prelude::*;

const PAGE_BYTES: u32 = 4096;

fn nested(depth: usize) -> Value {
    (0..depth).fold(json!("core"), |inner, _| json!([inner]))
}

#[test]
fn arguments_that_nest_too_deeply_are_refused_and_the_conversation_goes_on() {
    let home = Home::new();
    let bot = home.start();
    let deep = json!({"query": "herd", "more": nested(100)});
    bot.turn(owner("Look it up."), [call("Recall", deep)])
        .news()
        .has("nested");
    bot.turn(owner("And now?"), []).text.has("Look it up.");
}

#[test]
fn a_step_that_was_stored_too_deep_to_read_still_loads() {
    let home = Home::new();
    let bot = home.start();
    bot.turn(owner("Look it up."), [call("Recall", "query: herd")]);
    bot.settle();
    let sql = "
        UPDATE steps SET body = json_set(body, '$.calls[0].arguments.more', json(?))
        WHERE body ->> '$.calls[0].name' = 'Recall'";
    let changed = home.database().execute(sql, [nested(300).to_string()]);
    assert_eq!(changed, Ok(1));
    bot.turn(owner("And now?"), []).text.has("Look it up.");
}

/// A home with one turn, and this many further steps of two pages each.
fn home_with_steps(count: u32) -> Home {
    let home = Home::new();
    home.ask("Hello");
    let sql = "
        WITH RECURSIVE numbers (n) AS (SELECT 1 UNION SELECT n + 1 FROM numbers WHERE n < ?)
        INSERT INTO steps (run, body)
        SELECT 1, json_object('kind', 'nudge', 'text', hex(zeroblob(3000))) FROM numbers";
    home.database().execute(sql, [count]).unwrap();
    home
}

/// Zeroes the last page of this type in a table or an index. Returns the file as it was.
fn damage(home: &Home, name: &str, page_type: &str) -> Vec<u8> {
    let database = home.database();
    database
        .execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")
        .unwrap();
    let sql = "SELECT max(pageno) FROM dbstat WHERE name = ? AND pagetype = ?";
    let page: u32 = database
        .query_row(sql, [name, page_type], |row| row.get(0))
        .unwrap();
    drop(database);

    let path = home.path("data/llamero.db");
    let sound = std::fs::read(&path).unwrap();
    let file = OpenOptions::new().write(true).open(path).unwrap();
    let start = u64::from((page - 1) * PAGE_BYTES);
    file.write_all_at(&[0; PAGE_BYTES as usize], start).unwrap();
    sound
}

#[track_caller]
fn assert_run_is_refused(home: &Home) {
    let error = home.cli(&["run"]).exits(1).err;
    error.has("llamero.db is damaged").has("backup");
}

#[test]
fn a_damaged_page_is_refused_before_the_login() {
    for (steps, name, page_type) in [
        (3, "steps", "leaf"),
        (3, "steps", "overflow"),
        (3, "turns_by_user", "leaf"),
        (500, "steps", "internal"),
        (500, "grants", "leaf"),
    ] {
        let home = home_with_steps(steps);
        damage(&home, name, page_type);
        assert_run_is_refused(&home);
        assert!(
            home.discord.logins().is_empty(),
            "{page_type} page of {name}"
        );
    }
}

#[test]
fn damage_deep_in_a_large_database_stops_the_bot_until_it_is_restored() {
    let home = home_with_steps(500);
    let sound = damage(&home, "steps", "leaf");
    // Opening does not read that far.
    home.cli(&["schedules"]).ok();

    assert_run_is_refused(&home);
    home.cli(&["schedules"]).exits(1).err.has("damaged");

    for log in ["data/llamero.db-wal", "data/llamero.db-shm"] {
        let _ = std::fs::remove_file(home.path(log));
    }
    home.write("data/llamero.db", sound);
    home.start().turn(owner("Hello again."), []);
    assert!(!home.exists("data/llamero.db.damaged"));
}

#[test]
fn a_message_that_cannot_be_stored_waits_and_is_answered_once() {
    let home = Home::new();
    let bot = home.start();
    bot.turn(owner("Hello"), []);
    bot.settle();

    let database = home.database();
    let refuse = "CREATE TRIGGER no_room BEFORE INSERT ON turns
        BEGIN SELECT raise(ABORT, 'no room'); END";
    database.execute_batch(refuse).unwrap();
    let answer = bot.begin(owner("Order the hay."), []);
    bot.sees("will keep trying");
    database.execute_batch("DROP TRIGGER no_room").unwrap();
    bot.sees(&answer);
    bot.settle();
    bot.stop();

    home.start().turn(owner("Hello again."), []);
    assert_eq!(home.discord.showing(&answer).len(), 1);
    assert_eq!(home.discord.showing("will keep trying").len(), 1);
}

#[test]
fn health_follows_the_bot_while_its_settings_are_broken() {
    for settings in ["", "runtime: {data_dir: elsewhere}"] {
        let home = Home::new();
        home.set(settings);
        home.discord.heartbeats(500, true);
        let bot = home.start();
        bot.until("health", || home.cli(&["health"]).code == Some(0));

        for broken in ["model: [", "nonsense: 1", "runtime: {timezone: Mars}"] {
            home.write("settings.yaml", broken);
            home.cli(&["health"]).ok().err.has("settings.yaml");
        }
        bot.kill();
        home.cli(&["health"]).exits(78);
    }
}
