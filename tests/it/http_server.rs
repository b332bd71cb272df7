//! The HTTP port: its settings, who gets in, and running without Discord.

use std::net::TcpListener;

use crate::support::http::{Api, CHAT, DESK, GUEST, UPTIME, chat, head, listening_home};
use crate::support::prelude::*;

#[test]
fn mistakes_in_the_settings_name_the_fix_and_no_token() {
    for (mistake, fix) in [
        ("keys: {guest: {token: too-short-1}}", "16 characters"),
        ("keys: {guest: {token: 123456}}", "16 characters"),
        ("keys: {guest: {token: a token with spaces}}", "spaces"),
        ("keys: {guest: {token: '${UNSET}'}}", "UNSET is not set"),
        ("keys: {guest: {token: token-of-the-desk-key}}", "`desk`"),
        ("keys: {guest: {rank: admin}}", "owner"),
        ("keys: {a/b: {token: another-long-token}}", "Rename"),
        ("keys: {new: {rank: owner}}", "token"),
        ("hooks: {uptime: {token: token-of-the-desk-key}}", "`desk`"),
        ("hooks: {uptime: {channel_id: general}}", "Discord id"),
        ("hooks: {uptime: {agent: nobody}}", "not a subagent"),
        ("listen: 127.0.0.1", "127.0.0.1:8787"),
        ("listen: '127.0.0.1:99999'", "127.0.0.1:8787"),
    ] {
        let home = listening_home();
        home.set(format!("http: {{{mistake}}}").as_str());
        let said = home.cli(&["check"]).exits(78).err;
        said.has("http.").has(fix).lacks(DESK).lacks("too-short-1");
    }
}

#[test]
fn an_address_may_be_written_as_people_do() {
    for listen in ["0", "':0'", "'http://127.0.0.1:0/'"] {
        let home = listening_home();
        home.set(format!("http: {{listen: {listen}}}").as_str());
        home.start().logs("Listening on http://127.0.0.1:");
    }
}

#[test]
fn nothing_listens_unless_it_is_asked_to() {
    let home = listening_home();
    home.set("http: {listen: null}");
    home.cli(&["check", "--strict"]).exits(78).err.has("listen");
    home.start().stop().err.lacks("Listening");
}

#[test]
fn a_taken_port_stops_the_start_with_its_cause() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap().to_string();
    let home = listening_home();
    home.set(json!({"http": {"listen": address}}));

    let said = home.cli(&["run"]).exits(78).err;
    said.has(&address).has("in use").has("http.listen");
    assert!(home.discord.logins().is_empty());
    home.ask("Other commands do not listen.");
}

#[test]
fn without_its_token_every_address_is_a_401() {
    let home = listening_home();
    let bot = home.start();
    let api = Api::of(&bot.process);
    let in_query = format!("/v1/models?api_key={DESK}&token={DESK}");
    let longer = format!("{DESK}x");
    for token in ["", "wrong", &DESK[..DESK.len() - 1], &longer, UPTIME] {
        for (method, path) in [
            ("GET", "/v1/models"),
            ("GET", &in_query),
            ("DELETE", "/v1/models"),
            ("POST", "/v1/chat/completions"),
            ("GET", "/metrics"),
            ("POST", "/hooks/absent"),
            ("GET", "/anything"),
        ] {
            let response = api.send(method, path, token, "");
            assert_eq!(response.headers["www-authenticate"], "Bearer", "{path}");
            response.error(401).has("Bearer");
        }
    }
    api.get("/v1/embeddings", GUEST).error(404).has("/v1/chat");
    api.send("DELETE", "/v1/models", GUEST, "").error(405);
}

#[test]
fn a_reload_changes_the_keys() {
    let home = listening_home();
    let bot = home.start();
    let api = Api::of(&bot.process);
    api.get("/v1/models", GUEST).is(200);

    home.set("http: {keys: {guest: {token: the-new-token-of-guest}}}");
    bot.process.signal(Signal::HUP);
    bot.logs("reloaded");
    api.get("/v1/models", GUEST).is(401);
    api.get("/v1/models", "the-new-token-of-guest").is(200);
}

#[test]
fn connections_without_a_token_cannot_crowd_out_a_caller() {
    let home = listening_home();
    let bot = home.start();
    let api = Api::of(&bot.process);
    let mut idle: Vec<_> = (0..520).map(|_| api.connect("GET /hea")).collect();

    api.get("/v1/models", GUEST).is(200);
    assert!(idle[0].gets_closed());
}

#[test]
fn one_keys_connections_cannot_crowd_out_another_key() {
    let home = listening_home();
    let bot = home.start();
    let api = Api::of(&bot.process);
    let gate = Gate::new();
    home.model.script(MAIN, [wait(&gate).say("Still here.")]);
    let mut waiting = api.begin(CHAT, DESK, &chat(&["Go."]));
    gate.reached(1);
    let keep_open = |_| {
        let mut connection = api.connect(&head("/absent", GUEST, 0));
        connection.receives("unknown_url");
        connection
    };
    let _open: Vec<_> = (0..520).map(keep_open).collect();

    api.get("/v1/models", DESK).is(200);
    gate.open();
    waiting.receives("Still here.");
}

#[test]
fn it_runs_and_is_healthy_without_discord() {
    let home = listening_home();
    home.set("{gateway: {provider: none}, http: {hooks: null}}");
    home.unset("DISCORD_BOT_TOKEN");
    home.cli(&["check", "--strict"]).ok();
    home.cli(&["doctor"]).out.has("Discord is off");
    home.cli(&["start-facts"]).out.has("has_token=true");

    let process = home.spawn(home.command(&["run"]), "");
    let api = Api::of(&process);
    api.get("/healthz", "").is(200).body.has("without Discord");
    home.cli(&["health"]).ok().out.has("without Discord");
    process.signal(Signal::TERM);
    process.finish().ok();
    home.cli(&["health"]).exits(1);
    assert!(home.discord.logins().is_empty());
}

#[test]
fn health_follows_the_connection_to_discord() {
    let home = listening_home();
    home.discord.go_down();
    let process = home.spawn(home.command(&["run"]), "");
    let api = Api::of(&process);
    api.get("/healthz", "").is(503).body.has("Discord");
    api.get("/v1/models", GUEST).is(200);

    home.discord.come_back();
    until("health", || api.get("/healthz", "").status == 200);
}
