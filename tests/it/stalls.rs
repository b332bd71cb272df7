//! A disk that stops answering holds up only what needs it.

#![cfg(all(target_os = "linux", target_env = "gnu"))]

use std::{fs, process::Command};

use crate::support::prelude::*;

/// Has `../stall` stall every path with "/share" in it, in processes that start from now on.
fn stallable(home: &Home) {
    let library = home.outside("stall.so");
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/stall.c");
    let arguments = ["-shared", "-fPIC", source, "-ldl", "-o", &library];
    assert!(
        Command::new("cc")
            .args(arguments)
            .status()
            .unwrap()
            .success()
    );
    home.env("LD_PRELOAD", &library)
        .env("STALL", &home.outside("stall"))
        .env("STALLED", &home.outside("stalled"));
}

#[test]
fn a_stalled_share_is_named_and_the_other_folders_are_searched() {
    let home = Home::new();
    home.write("../share/lease.md", "The deposit is 1450 euros.");
    home.write("manuals/bus.md", "The fare is 3 euros.");
    home.set("documents: [../share, manuals]");
    stallable(&home);
    let bot = home.start();
    let look = || {
        let search = call("SearchDocuments", "query: euros");
        bot.turn(owner("Go."), [search]).news()
    };
    look().has("1450");

    home.write("../stall", "");
    home.write("manuals/taxi.md", "A taxi is 20 euros.");
    look()
        .has("The fare")
        .has("A taxi")
        .has("share was not searched: its disk is not answering");
    bot.turn(owner("What does lease.md say?"), [])
        .news()
        .lacks("no file");
    fs::remove_file(home.outside("stall")).unwrap();
    look().has("1450");
}

#[test]
fn a_call_that_meets_a_stalled_disk_holds_up_neither_others_nor_a_stop() {
    for stalling in [
        call("Read", "path: share/lease.md"),
        call("Write", "{path: share/new.md, content: x}"),
        call("Skill", "{name: sums, file: share/table.md}"),
    ] {
        let home = Home::new();
        home.set("tools: ['*']");
        home.skill("workspace/skills/sums", "Adds up.", "Add them.");
        stallable(&home);
        let bot = home.start();
        home.write("../stall", "");
        home.model.script(MAIN, [stalling]);
        home.discord.post(owner("Go."));
        bot.until("the call to stall", || home.exists("../stalled"));
        bot.turn(owner("Hello.").at(RANDOM), []);
        bot.stop();
    }
}
