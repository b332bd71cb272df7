//! The OpenAI-compatible API under bad requests, lost connections, outages and load.

use crate::support::http::{
    Api, CHAT, DESK, GUEST, chat, head, listening_home, of_messages, streamed,
};
use crate::support::prelude::*;

const OPEN_TURNS: &str = "SELECT count(*) FROM turns WHERE state IN ('queued', 'running')";

#[test]
fn a_bad_request_is_told_its_mistake_and_costs_no_turn() {
    let home = listening_home();
    let bot = home.start();
    let api = Api::of(&bot.process);
    let image = |url: &str| {
        let part = json!({"type": "image_url", "image_url": {"url": url}});
        of_messages(json!([{"role": "user", "content": [part]}])).to_string()
    };
    let message = |message: Value| of_messages(json!([message])).to_string();
    let link = format!("{}/picture.png", home.model.url());
    for (body, mistake) in [
        (String::new(), "JSON"),
        (r#"{"model": "llamero", "messages": [{"#.into(), "line 1"),
        ("[".repeat(100_000), "JSON"),
        ("\"hello\"".into(), "`messages`"),
        (r#"{"model": "llamero"}"#.into(), "`messages`"),
        (chat(&[]).to_string(), "`user`"),
        (chat(&[" \n"]).to_string(), "empty"),
        (message(json!({"role": "robot"})), "`robot`"),
        (message(json!({"role": "user", "content": 5})), "`content`"),
        (image(&link), "`data:`"),
        (image("data:image/png;base64,%%%"), "base64"),
    ] {
        api.send("POST", CHAT, DESK, body).error(400).has(mistake);
    }
    assert_eq!(home.count("SELECT count(*) FROM turns"), 0);

    let as_windows_saves_it = format!("\u{feff}{:#}\r\n", chat(&["Hi."]));
    api.send("POST", CHAT, DESK, as_windows_saves_it).answer();
}

#[test]
fn a_large_or_stalled_body_costs_only_its_sender() {
    let home = listening_home();
    let bot = home.start();
    let api = Api::of(&bot.process);
    let _stalled = api.connect(&format!("{}{{", head(CHAT, GUEST, 100)));

    let announced = api.connect(&head(CHAT, DESK, 1 << 40)).receives("less.");
    announced.has(" 413 ");
    let large = vec![b' '; 21 << 20];
    api.send("POST", CHAT, DESK, large).error(413).has("limit");
    api.post(CHAT, GUEST, &chat(&["Hi."])).answer();
}

#[test]
fn hanging_up_stops_the_turn_and_leaves_nothing_behind() {
    let home = listening_home();
    let bot = home.start();
    let api = Api::of(&bot.process);
    for request in [chat(&["Go."]), streamed(&["Go."])] {
        let gate = Gate::new();
        home.model.script(MAIN, [wait(&gate).say("Too late.")]);
        let connection = api.begin(CHAT, GUEST, &request);
        gate.reached(1);
        drop(connection);
        bot.until("the model to be left", || home.model.last(MAIN).hung_up());
        bot.until("the end", || home.trace()[0]["status"] == "cancelled");
    }

    let never = Gate::new();
    home.model.habit(MAIN, move |_| wait(&never));
    for _ in 0..20 {
        drop(api.begin(CHAT, DESK, &chat(&["Gone at once."])));
    }
    api.get("/v1/models", DESK).is(200);
    bot.until("all to be tidied", || {
        home.count(OPEN_TURNS) + home.count("SELECT count(*) FROM outbox") == 0
    });
}

#[test]
fn a_request_is_not_resumed_after_a_crash() {
    let home = listening_home();
    let bot = home.start();
    let gate = Gate::new();
    home.model.script(MAIN, [wait(&gate)]);
    let _connection = Api::of(&bot.process).begin(CHAT, GUEST, &chat(&["Go."]));
    gate.reached(1);
    bot.kill();

    let _bot = home.start();
    assert_eq!(home.trace()[0]["status"], "cancelled");
    assert_eq!(home.count(OPEN_TURNS), 0);
    assert_eq!(home.model.of(MAIN).len(), 1);
}

#[test]
fn taking_a_key_away_stops_its_turn() {
    let home = listening_home();
    let bot = home.start();
    let gate = Gate::new();
    home.model.script(MAIN, [wait(&gate)]);
    let mut connection = Api::of(&bot.process).begin(CHAT, GUEST, &chat(&["Go."]));
    gate.reached(1);

    home.set("http: {keys: {guest: null}}");
    bot.process.signal(Signal::HUP);
    connection.receives("stopped").has(" 503 ");
}

#[test]
fn a_dead_host_and_a_pause_are_errors_at_once() {
    let home = listening_home();
    let bot = home.start();
    let api = Api::of(&bot.process);
    home.cli(&["pause"]).ok();
    let refused = api.post(CHAT, GUEST, &chat(&["Go."]));
    refused.error(503).has("paused");
    home.cli(&["resume"]).ok();

    home.model.go_down();
    let failed = api.post(CHAT, GUEST, &chat(&["Go."]));
    assert_eq!(failed.headers["x-should-retry"], "false");
    failed.error(502);
    let events = api.post(CHAT, GUEST, &streamed(&["Go."])).events();
    assert_eq!(events.last().unwrap()["error"]["code"], "turn_failed");
}

#[test]
fn a_members_key_that_asks_too_much_is_refused_alone() {
    let home = listening_home();
    let other = "the-token-of-another-key";
    home.set(json!({"http": {"keys": {"other": {"token": other}}}}));
    let bot = home.start();
    let api = Api::of(&bot.process);
    let gate = Gate::new();
    home.model.script(MAIN, [wait(&gate).say("First.")]);
    let request = chat(&["Go."]);

    let mut open: Vec<_> = (0..20).map(|_| api.begin(CHAT, GUEST, &request)).collect();
    bot.until("all to be queued", || home.count(OPEN_TURNS) == 20);
    api.post(CHAT, GUEST, &request).error(429).has("open");
    gate.open();
    for connection in &mut open {
        connection.receives("total_tokens");
    }
    let refused = api.post(CHAT, GUEST, &request);
    assert!(refused.headers.contains_key("retry-after"));
    refused.error(429).has("minute");
    api.post(CHAT, other, &request).answer();
}

#[test]
fn a_hundred_clients_at_once_each_get_their_own_answer() {
    let home = listening_home();
    let bot = home.set("model: {parallel: 8}").start();
    home.model
        .habit(MAIN, |seen| say(seen.news().lines().last().unwrap()));
    let texts: Vec<_> = (0..100).map(|n| format!("Number {n}.")).collect();
    let requests: Vec<_> = texts.iter().map(|text| streamed(&[text])).collect();

    let replies = Api::of(&bot.process).post_together(CHAT, DESK, &requests);
    let answers: Vec<_> = replies.iter().map(|reply| reply.streamed()).collect();
    assert_eq!(answers, texts);
}
