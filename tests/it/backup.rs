//! `backup --all` and `restore`, and the step that brings a Compose home out of its volume.

use std::{fs, os::unix::fs::symlink, path::Path, process::Command};

use flate2::{Compression, write::GzEncoder};
use tar::{EntryType, Header};

use crate::support::prelude::*;

fn back_up(home: &Home) -> String {
    let archive = home.outside("all.tar.gz");
    home.cli(&["backup", "--all", &archive]).ok();
    archive
}

#[test]
fn a_home_backed_up_during_a_turn_goes_on_elsewhere() {
    let home = Home::new();
    let bot = home.start();
    let note = call("Remember", "text: The gate code is in the drawer.");
    let reminder = call(
        "Schedule",
        "{action: remind, text: Feed the herd, when: in 2 days}",
    );
    bot.turn(
        owner("Keep these.").file("plan.txt", "Dig the pond."),
        [note, reminder],
    );
    let never = Gate::new();
    bot.rest();
    home.model.script(MAIN, [wait(&never)]);
    home.discord.post(owner("What is left?"));
    never.reached(1);
    let archive = back_up(&home);
    bot.kill();

    let elsewhere = home.outside("elsewhere");
    home.env("LLAMERO_CONFIG", &format!("{elsewhere}/settings.yaml"));
    home.cli(&["restore", &archive]).ok();
    let first_data = home.path("data");
    let saved = home.files("data/files").remove(0);
    let attachment = saved.strip_prefix(home.path("")).unwrap();
    fs::remove_dir_all(&first_data).unwrap();

    home.cli(&["schedules"]).ok().out.has("Feed the herd");
    let steps = [
        call(
            "Read",
            json!({"path": Path::new(&elsewhere).join(attachment)}),
        ),
        say("Only the pond is left."),
    ];
    home.model.script(MAIN, steps);
    let bot = home.start();
    bot.sees("restored from a backup");
    home.discord.post(owner("What is left?"));
    bot.sees("Only the pond is left.");
    let request = home.model.last(MAIN);
    request
        .text
        .has("Keep these.")
        .lacks(first_data.to_str().unwrap());
    request.results().last().unwrap().has("Dig the pond.");
    bot.command(owner("/memory view")).text.has("gate code");
}

#[test]
fn secrets_and_outward_links_are_left_out_and_named() {
    let home = Home::new();
    home.write(".env", "KEY_FILE=key.txt\n");
    home.write("key.txt", "a-secret-key");
    home.write("data/logins/wiki.json", "{}");
    home.write("workspace/list.txt", "Hay.");
    fs::write(home.outside("theirs.txt"), "Not ours.").unwrap();
    symlink(home.outside("theirs.txt"), home.path("workspace/out")).unwrap();
    symlink(home.path("workspace/list.txt"), home.path("workspace/in")).unwrap();

    let report = home.cli(&["backup", "--all", "."]).ok().out;
    report
        .has(".env")
        .has("key.txt")
        .has("logins")
        .has("workspace/out");
    let is_archive = |path: &_| Path::extension(path).is_some_and(|it| it == "gz");
    let archive = home
        .files("")
        .into_iter()
        .find(|path| is_archive(path.as_path()))
        .unwrap();
    let copy = home.outside("copy");
    home.cli(&["--config", &copy, "restore", archive.to_str().unwrap()])
        .ok();

    let copy = Path::new(&copy);
    fs::write(copy.join("workspace/list.txt"), "Oats.").unwrap();
    assert_eq!(
        fs::read_to_string(copy.join("workspace/in")).unwrap(),
        "Oats."
    );
    for absent in [".env", "key.txt", "data/logins", "workspace/out"] {
        assert!(copy.join(absent).symlink_metadata().is_err(), "{absent}");
    }
}

#[test]
fn a_data_folder_outside_the_home_comes_along() {
    let home = Home::new();
    home.set(json!({"runtime": {"data_dir": home.outside("far")}}));
    home.ask("Hello.");
    let archive = back_up(&home);
    let report = home.cli(&["--config", &home.outside("copy"), "restore", &archive]);
    report.ok().out.says("Move .*copy/outside/data to .*far");
    assert!(Path::new(&home.outside("copy/outside/data/llamero.db")).exists());
}

#[test]
fn a_linked_data_folder_takes_the_place_of_its_link() {
    let home = Home::new();
    fs::create_dir(home.outside("disk")).unwrap();
    symlink(home.outside("disk"), home.path("data")).unwrap();
    home.ask("Hello.");
    let archive = back_up(&home);
    let copy = home.outside("copy");
    home.cli(&["--config", &copy, "restore", &archive])
        .ok()
        .out
        .lacks("Move");
    home.cli(&["--config", &copy, "trace"])
        .ok()
        .out
        .has("orchestrator");
}

#[test]
fn restore_overwrites_nothing_unasked_and_never_under_a_running_bot() {
    let home = Home::new();
    home.write("MEMORY.md", "Old.");
    home.ask("Hello.");
    let archive = back_up(&home);
    home.write("MEMORY.md", "New.");
    home.cli(&["restore", &archive])
        .exits(1)
        .err
        .has("MEMORY.md")
        .has("--force");
    let bot = home.start();
    home.cli(&["restore", "--force", &archive])
        .exits(1)
        .err
        .has("running");
    assert_eq!(home.read("MEMORY.md"), "New.");
    bot.turn(owner("After the backup."), []);
    bot.kill();

    let report = home.cli(&["restore", "--force", &archive]).ok().out;
    assert_eq!(home.read("MEMORY.md"), "Old.");
    assert_eq!(home.count("SELECT count(*) FROM turns"), 1);
    let aside = report
        .split("in the way is in ")
        .nth(1)
        .unwrap()
        .lines()
        .next()
        .unwrap();
    let kept = Path::new(aside.trim_end_matches('.')).join("MEMORY.md");
    assert_eq!(fs::read_to_string(kept).unwrap(), "New.");
}

/// Restores these bytes into a new folder, which must stay empty, and returns the error.
#[track_caller]
fn refusal(home: &Home, bytes: &[u8]) -> String {
    let [archive, copy] = ["bad.tar.gz", "copy"].map(|name| home.outside(name));
    fs::write(&archive, bytes).unwrap();
    let error = home
        .cli(&["--config", &copy, "restore", &archive])
        .exits(1)
        .err;
    assert_eq!(fs::read_dir(copy).unwrap().count(), 0);
    error
}

#[test]
fn a_damaged_archive_is_refused_whole() {
    let home = Home::new();
    home.ask("Hello.");
    let sound = fs::read(back_up(&home)).unwrap();
    for kept in [sound.len() / 2, sound.len() - 4] {
        refusal(&home, &sound[..kept]).has("damaged");
    }
    let mut flipped = sound.clone();
    flipped[sound.len() / 2] ^= 1;
    refusal(&home, &flipped).has("damaged");
    refusal(&home, b"SQLite format 3").has("backup --all");
}

/// An archive with a manifest, and then entries of a name, a type and a link's target.
fn archive_of(entries: &[(&str, EntryType, &str)]) -> Vec<u8> {
    let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    let place = |name| json!({"was": format!("/h/{name}"), "name": name, "must_return": false});
    let manifest =
        json!({"format": 1, "home": "/h", "data": place("data"), "workspace": place("w")});
    let manifest = &manifest.to_string()[..];
    let first = (".llamero-backup.json", EntryType::Regular, "");
    for (position, (name, kind, target)) in [first].iter().chain(entries).enumerate() {
        let content = if position == 0 { manifest } else { "" };
        let mut header = Header::new_gnu();
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_link_name_literal(target).unwrap();
        header.set_entry_type(*kind);
        header.set_mode(0o700);
        header.set_size(content.len() as u64);
        header.set_cksum();
        archive.append(&header, content.as_bytes()).unwrap();
    }
    archive.into_inner().unwrap().finish().unwrap()
}

#[test]
fn an_archive_that_reaches_outside_is_refused() {
    use EntryType::{Link, Regular, Symlink};
    let home = Home::new();
    let beside = home.outside("escaped");
    let archives: [&[_]; 5] = [
        &[("../../escaped", Regular, "")],
        &[(&beside, Regular, "")],
        &[("up", Symlink, "../.."), ("up/escaped", Regular, "")],
        &[("far", Symlink, "near/.."), ("near", Symlink, ".")],
        &[("twin", Link, &beside)],
    ];
    for entries in archives {
        refusal(&home, &archive_of(entries)).has("outside the home");
        assert!(!Path::new(&beside).exists());
    }
}

#[test]
#[cfg(target_os = "linux")]
fn compose_copies_the_home_volume_once_and_not_under_a_running_bot() {
    let volume = Home::new();
    let folder = Path::new(&volume.outside("folder")).to_owned();
    fs::create_dir(&folder).unwrap();
    let prepare = || {
        let mut script = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/deploy/prepare-home"));
        let user = rustix::process::geteuid().as_raw().to_string();
        script.arg(&folder).arg(volume.path("")).arg(user);
        script
            .env_remove("LLAMERO_HOME")
            .output()
            .unwrap()
            .status
            .success()
    };
    let bot = volume.start();
    bot.turn(owner("Said in the volume."), []);
    assert!(!prepare());
    bot.stop();

    assert!(prepare());
    let trace = volume.cli(&["--config", folder.to_str().unwrap(), "trace"]);
    trace.ok().out.has("orchestrator");
    fs::write(folder.join("settings.yaml"), "Edited.").unwrap();
    assert!(prepare());
    assert_eq!(
        fs::read_to_string(folder.join("settings.yaml")).unwrap(),
        "Edited."
    );
}

#[test]
fn a_backup_leaves_an_older_database_as_it_is() {
    let home = Home::new();
    let format_1 = include_bytes!("../fixtures/format-1.db");
    home.write("data/llamero.db", format_1);
    home.cli(&["backup", &home.outside("copy.db")]).ok();
    let archive = back_up(&home);
    assert_eq!(home.files("data"), [home.path("data/llamero.db")]);
    assert!(fs::read(home.path("data/llamero.db")).unwrap() == format_1);

    let copy = home.outside("copy");
    home.cli(&["--config", &copy, "restore", &archive]).ok();
    let trace = home.cli(&["--config", &copy, "trace"]);
    trace.ok().out.has("orchestrator");
}
