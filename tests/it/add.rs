//! `llamero add` and `llamero tools`.

use std::{fs, os::unix::fs::PermissionsExt};

use crate::support::check::{items, text};
use crate::support::garden;
use crate::support::prelude::*;

/// `llamero add` with these flags, and the command of the fake server.
fn add(home: &Home, server: &Mcp, flags: &[&str], input: &str) -> Output {
    let entry = server.entry();
    let folder = format!("FAKE_MCP_FOLDER={}", text(&entry["env"]["FAKE_MCP_FOLDER"]));
    let mut args = [&["add"], flags, &["--", "env", &folder]].concat();
    args.push(text(&entry["command"]));
    args.extend(items(&entry["args"]).iter().map(text));
    home.pipe(&args, input)
}

#[test]
fn a_command_becomes_a_subagent_with_only_its_tools() {
    let home = Home::new();
    let server = home.mcp("garden", json!({"tools": garden::tools()}));
    let settings = home.read("settings.yaml");
    let added = add(&home, &server, &["garden"], "").ok();
    added
        .out
        .says(r"list_beds +reads")
        .says(r"delete_bed +removes");
    assert_eq!(
        (home.read("settings.yaml"), server.running()),
        (settings, 0)
    );
    assert!(!home.exists(".env"));
    home.read("agents/garden.md").has("water bed");
    home.cli(&["check", "--strict"]).ok();

    let listed = home.cli(&["tools", "garden"]).ok().out;
    listed
        .says(r"mcp__garden__water_bed +changes")
        .lacks("Bash");
    home.cli(&["tools"]).ok().out.says(r"ask_garden +delegates");
    home.cli(&["tools", "gardn"]).exits(1).all().has("`garden`");
    add(&home, &server, &["garden"], "")
        .exits(1)
        .all()
        .has("exists already");
}

#[test]
fn what_a_person_gives_reaches_the_server_as_it_was_written() {
    let home = Home::new();
    let server = home.mcp("box", "");
    home.write(".env", "# mine\nBOX_A=taken");
    let values = ["p$HOME #1", r#"it's "$x" \ ${Y} #\"#, "a\n---\nb"];
    let flags = [0, 1, 2].map(|at| format!("--env={}={}", ["A", "B", "C"][at], values[at]));
    let description = "Yes: no # [$HOME]\n---";
    let [a, b, c] = &flags;
    let flags = [
        "box",
        a,
        b,
        c,
        "--env=D",
        "--env=E",
        "--description",
        description,
    ];
    home.env("D", "inherited");
    add(&home, &server, &flags, "piped\n").ok();
    home.unset("D").cli(&["check", "--strict"]).ok();
    home.read(".env").has("# mine\nBOX_A=taken\n");
    home.turn([]).text.has("Yes: no # [$HOME] ---");

    let loaded: Vec<_> = ["A", "B", "C", "D", "E"]
        .into_iter()
        .map(|name| call("mcp__box__env", json!({"name": name})))
        .collect();
    home.model.script(UNNAMED, loaded);
    home.cli(&["ask", "--agent", "box", "--yes", "Read them."])
        .ok();
    let results = home.model.last(UNNAMED).results();
    // The longer ones are masked, which shows that each is the whole secret.
    assert_eq!([&results[2], &results[4]], [values[2], "piped"]);
    assert_eq!([&results[0], &results[1]], [&results[3]; 2]);
    home.read("agents/box.md").lacks("inherited").lacks("piped");
}

#[test]
fn a_header_is_kept_out_of_the_agents_file() {
    let (home, server) = (Home::new(), HttpMcp::new());
    let header = "Authorization: Bearer s3cret$token";
    let added = home.cli(&["add", "wiki", "--url", &server.url(), "--header", header]);
    added.ok().all().has("echo").lacks("s3cret");
    home.read("agents/wiki.md").lacks("s3cret");
    let mode = fs::metadata(home.path(".env"))
        .unwrap()
        .permissions()
        .mode();
    assert_eq!(mode & 0o777, 0o600);
    home.cli(&["tools", "wiki"]).ok();
    assert_eq!(server.authorizations(), ["Bearer s3cret$token"]);
}

#[test]
fn nothing_is_written_unless_the_server_works() {
    let home = Home::new();
    let crashing = home.mcp("box", "start: crash");
    let added = add(&home, &crashing, &["box", "--env", "KEY=value"], "");
    added.exits(1).all().has("nothing was written");
    for (args, cause) in [
        (&["calender"][..], "Did you mean `calendar`?"),
        (&["calendar"], "CALDAV_BASE_URL is missing"),
        (&["calendar", "--env", "CALDAV_USER=me"], "CALDAV_USERNAME"),
        (&["files", "--env", "FILES_FOLDER=absent"], "not a folder"),
        (&["box", "--url", "nas:80"], "not a web address"),
        (&["../box", "--", "true"], "letters, digits"),
        (&["general-purpose", "--", "true"], "already"),
    ] {
        home.cli(&[&["add"], args].concat())
            .exits(1)
            .all()
            .has(cause);
    }
    assert!(!home.exists("agents") && !home.exists(".env"));
    home.cli(&["add"]).ok().out.has("home-assistant");
}
