//! How rules are spelled, and that they bind whatever a call comes upon.

use std::os::unix::fs::symlink;

use crate::support::prelude::*;

const SHUT: &str = "the combination";
const OPEN: &str = "the open combination";

fn home_with_a_private_folder() -> Home {
    let home = Home::new();
    home.set("{tools: ['*'], runtime: {allow_traversal: true}}");
    home.write("workspace/private/deep/key.txt", SHUT);
    home.write("workspace/open.txt", OPEN);
    home
}

fn home_with_the_web() -> Home {
    let home = Home::new();
    home.set("web: {allow_hosts: [127.0.0.1]}");
    home
}

/// Every way in which a file tool could show the private file, and a search that finds both files.
fn looks() -> [Reply; 6] {
    [
        call("Read", "path: private/deep/key.txt"),
        call("Read", "path: private/deep"),
        call("Read", "path: made-up/private/deep/key.txt"),
        call("Grep", "{pattern: combination, path: private}"),
        call("Glob", "pattern: '*.txt'"),
        call("Grep", "pattern: combination"),
    ]
}

#[track_caller]
fn shows_only_the_open_file(request: &Request) {
    let results = request.results();
    results.concat().lacks(SHUT).lacks("Did you mean");
    results[1].lacks("key.txt");
    results[4].has("open.txt").lacks("key.txt");
    results[5].has(OPEN);
}

#[test]
fn a_path_rule_binds_in_every_spelling() {
    let home = home_with_a_private_folder();
    let workspace = home.path("workspace").display().to_string();
    symlink(&workspace, home.outside("user/linked")).unwrap();
    for path in [
        "private",
        "private/",
        "./private/**",
        "/private/**",
        "/workspace/private/*",
        "**/deep/*",
        "key.txt",
        "~/linked/private/**",
        "$HOME/linked/private",
        &format!("{workspace}/private/*"),
        &format!("/{workspace}/private/**"),
    ] {
        home.set(json!({"permissions": {"deny": [format!("Read({path})")]}}));
        shows_only_the_open_file(&home.turn(looks()));
        home.log().lacks("cannot bind");
    }
}

#[test]
fn a_search_obeys_every_list() {
    for settings in [
        "disallowed_tools: ['Read(private/**)']",
        "permissions: {ask: ['Read(private/**)']}",
        "tools: ['Read(open.txt)', Glob, Grep]",
        "permissions: {deny: ['Read(private/*)', 'Grep(private/*)', 'Glob(private/*)']}",
    ] {
        let home = home_with_a_private_folder();
        home.set(settings);
        shows_only_the_open_file(&home.turn(looks()));
    }

    let home = home_with_a_private_folder();
    home.agent("clerk", "disallowed_tools: ['Read(private/)']");
    shows_only_the_open_file(&home.turn_of("clerk", &[], looks()));
    home.result("Grep", "pattern: combination").has(SHUT);
}

#[test]
fn an_approved_search_finds_what_was_asked_about() {
    let home = home_with_a_private_folder();
    home.set("permissions: {ask: ['Read(private/**)']}");
    home.result("Grep", "{pattern: combination, path: private}")
        .has(SHUT);
    home.result("Grep", "pattern: combination").lacks(SHUT);
}

#[test]
fn a_link_is_closed_by_either_name_and_opened_only_by_its_real_one() {
    let home = home_with_a_private_folder();
    symlink("private/deep", home.path("workspace/shortcut")).unwrap();
    symlink("open.txt", home.path("workspace/keys.env")).unwrap();
    home.set("permissions: {deny: ['Read(private/**)', 'Read(*.env)']}");
    for path in [
        "shortcut/key.txt",
        "keys.env",
        "nowhere/../private/deep/key.txt",
    ] {
        home.result("Read", json!({"path": path})).has("forbid");
    }
    home.result("Read", "path: private/../open.txt").has(OPEN);

    home.set("{permissions: null, tools: ['Read(*.env)']}");
    home.result("Read", "path: keys.env").has("does not allow");
}

#[test]
fn a_read_rule_binds_edit_and_the_files_of_a_skill() {
    let home = home_with_a_private_folder();
    home.skill("workspace/skills/locks", "Opens locks.", "See key.txt.");
    home.write("workspace/skills/locks/key.txt", SHUT);
    home.set("permissions: {deny: ['Read(key.txt)']}");
    home.result("Skill", "name: locks").has("See key.txt.");
    home.result("Skill", "{name: locks, file: key.txt}")
        .has("closed");
    home.result("Edit", "{path: private/deep/key.txt, old: the, new: a}")
        .has("forbid");
}

#[test]
fn a_rule_that_cannot_bind_is_a_warning() {
    let home = Home::new();
    home.shared_mcp("desk", "");
    let hopeless = [
        "Read()",
        "Read(!open.txt)",
        "Read(~nobody/notes)",
        r"Read(private\key.txt)",
        "Read(private/[a-)",
        "Read(${UNSET}/notes)",
        "WebFetch(domain:)",
        "WebFetch(host:shop.example)",
        "WebFetch(ftp://shop.example/*)",
        "WebSearch(prices)",
        "Remember(door)",
        "Schedule(jobs)",
        "mcp__desk__echo(hello)",
    ];
    home.set(json!({"permissions": {"deny": hopeless}}));
    let warnings = home.cli(&["check"]).ok().err;
    for rule in hopeless {
        warnings.has(&format!("`{rule}` cannot bind"));
    }

    let sound = "[Read(*), 'Edit(/src/**/*.{js,ts})', 'WebFetch(domain:*.shop.example)', \
                 'Schedule(job)', 'Skill(locks:*)', 'Bash(git push:*)', 'mcp__desk__echo(*)']";
    home.set(format!("permissions: {{deny: {sound}}}").as_str());
    home.cli(&["check"]).ok().err.lacks("cannot bind");
}

#[test]
fn an_address_rule_binds_in_every_spelling() {
    let home = home_with_the_web();
    let site = Site::new();
    let page = site.page("/admin/users", "text/plain", SHUT);
    let port = site.port();
    for address in [
        "domain:127.0.0.1".to_owned(),
        "127.0.0.1*".to_owned(),
        format!("127.0.0.1:{port}/admin"),
        format!("https://127.0.0.1:{port}"),
        "*/admin/*".to_owned(),
    ] {
        home.set(json!({"permissions": {"deny": [format!("WebFetch({address})")]}}));
        let disguised = format!("http://me@127.1:{port}/x/../%61dmin/users#top");
        let fetches = [&page, &disguised].map(|url| call("WebFetch", json!({"url": url})));
        home.turn(fetches);
        assert_eq!(site.hits(), [""; 0], "{address}");
    }
}

#[test]
fn a_redirect_meets_the_rules_that_its_address_would() {
    let wiki = Site::new();
    let admin = Site::new();
    let users = admin.page("/users", "text/plain", SHUT);
    let hop = wiki.redirect("/hop", &users);
    let about_admin = [format!("WebFetch({}/*)", admin.url())];
    for settings in [
        json!({"permissions": {"deny": about_admin}}),
        json!({"permissions": {"ask": about_admin}}),
        json!({"disallowed_tools": about_admin}),
        json!({"tools": [format!("WebFetch({}/*)", wiki.url())]}),
    ] {
        let home = home_with_the_web();
        home.set(settings);
        home.result("WebFetch", json!({"url": hop}))
            .has("redirects to");
        home.ask(&format!("What does {hop} say?"));
        assert_eq!(admin.hits(), [""; 0]);
    }
    assert_eq!(wiki.hits().len(), 8);

    // The rule that asked about the first address has its answer.
    let home = home_with_the_web();
    home.set("permissions: {ask: ['WebFetch(domain:127.0.0.1)']}");
    home.result("WebFetch", json!({"url": hop})).has(SHUT);
}
