//! The database: backups, and trouble that must cost no data.

use std::fs;

use crate::support::prelude::*;

#[test]
fn a_backup_of_a_running_bot_can_be_restored() {
    let home = Home::new();
    let bot = home.start();
    bot.turn(owner("Before the backup."), []);
    bot.settle();
    home.cli(&["backup", &home.outside("copy.db")]).ok();
    bot.stop();

    fs::remove_dir_all(home.path("data")).unwrap();
    home.write(
        "data/llamero.db",
        fs::read(home.outside("copy.db")).unwrap(),
    );
    home.start()
        .turn(owner("After the restore."), [])
        .text
        .has("Before the backup.");
    assert_eq!(home.model.of(MAIN).len(), 2);
}

#[test]
fn a_backup_never_destroys_the_database_and_names_a_bad_path() {
    let home = Home::new();
    home.ask("Hello");
    home.cli(&["backup", "data/llamero.db"]).exits(1);
    home.cli(&["backup", "settings.yaml/copy.db"])
        .exits(1)
        .err
        .has("copy.db");
    assert_eq!(home.trace().len(), 1);
}

/// What each command says when it refuses the database, which it must leave as it is.
#[track_caller]
fn refusals(home: &Home) -> [String; 2] {
    let before = fs::read(home.path("data/llamero.db")).unwrap();
    let errors = [&["ask", "Hello"][..], &["run"]].map(|args| home.cli(args).exits(1).err);
    assert!(
        fs::read(home.path("data/llamero.db")).unwrap() == before,
        "the database was changed"
    );
    errors
}

#[test]
fn a_database_from_a_newer_version_is_refused_untouched() {
    let home = Home::new();
    home.ask("Hello");
    home.database()
        .pragma_update(None, "user_version", 999)
        .unwrap();
    for error in refusals(&home) {
        error.says("newer");
    }
}

#[test]
fn a_damaged_database_is_refused_untouched() {
    let home = Home::new();
    home.ask("Hello");
    home.database()
        .execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")
        .unwrap();
    let sound = fs::read(home.path("data/llamero.db")).unwrap();
    // First everything but the header, then the header too.
    for kept in [100, 0] {
        home.write(
            "data/llamero.db",
            [&sound[..kept], &vec![0xAB; sound.len() - kept]].concat(),
        );
        for error in refusals(&home) {
            error.has("llamero.db").says("backup");
        }
    }
}

#[test]
fn an_unusable_data_folder_is_named() {
    let home = Home::new();
    // A file in the way stops even root, which permissions do not.
    home.set("runtime: {data_dir: blocked/data}")
        .write("blocked", "");
    home.cli(&["ask", "Hello"])
        .exits(1)
        .err
        .has("blocked/data")
        .says("uid");
    home.cli(&["doctor"]).exits(1).all().has("blocked/data");
}

#[test]
fn a_disk_that_takes_no_more_gives_a_clear_message_and_loses_nothing() {
    let home = Home::new();
    home.ask("Said while there was room.");
    // A file size limit fails writes as a full disk does, and needs no privileges.
    let llamero = home.command(&[]);
    let mut limited = std::process::Command::new("sh");
    limited
        .args(["-c", "trap '' XFSZ; ulimit -f 80; exec \"$0\" chat"])
        .arg(llamero.get_program());
    limited.current_dir(home.path("")).env_clear().envs(
        llamero
            .get_envs()
            .filter_map(|(name, value)| Some((name, value?))),
    );
    home.spawn(limited, &"Said when there was none.\n".repeat(5))
        .finish()
        .all()
        .says("disk|space");

    let integrity: String = home
        .database()
        .query_row("PRAGMA integrity_check", [], |row| row.get(0))
        .unwrap();
    assert_eq!(integrity, "ok");
    home.result("Recall", "query: room")
        .has("Said while there was room.");
}

/// `format-1.db` was written by a real run: a conversation in #general with a delegation, a member
/// added with `/access`, a lasting approval and a reminder, killed while a further approval was
/// pending.
#[test]
fn a_database_of_format_1_opens_whole() {
    let home = Home::new();
    home.write("data/llamero.db", include_bytes!("../fixtures/format-1.db"));
    home.set("tools: [Recall, Write, Edit]").agent("scout", "");
    home.cli(&["trace", "1"])
        .ok()
        .out
        .says("orchestrator.*scout");
    home.cli(&["usage"]).ok().out.has("olive").has("stan");
    home.cli(&["schedules"]).ok().out.has("Shear the llamas");

    let bot = home.start();
    bot.until("the unfinished turn to be resumed", || {
        home.model.heard("approved this call in time")
    });
    bot.command(owner("/access list"))
        .text
        .has(&STRANGER.to_string())
        .has("`Write`");
    bot.settle();
    let request = bot.turn(owner("Hello"), [call("Recall", "query: meadow")]);
    request
        .text
        .has("Where is the herd?")
        .has("The herd is in the north meadow.");
    request.news().has("north meadow");
}
