//! The `model` and `models` settings, from the file to the wire.

use crate::support::prelude::*;

#[test]
fn sampling_settings_reach_ollama() {
    let home = Home::new();
    home.set("model: {context_window: 32k, temperature: 0.25, think: true, keep_alive: 30m, options: {top_k: 7}}");
    let body = home.turn([]).body.clone();
    let options = &body["options"];
    assert_eq!(
        [
            &options["num_ctx"],
            &options["temperature"],
            &options["top_k"]
        ],
        [&json!(32_768), &json!(0.25), &json!(7)]
    );
    assert_eq!(body["think"], true);
    assert!(
        body["keep_alive"] == "30m" || body["keep_alive"] == 1800,
        "{}",
        body["keep_alive"]
    );

    home.set("model: {keep_alive: '-1'}");
    assert_eq!(home.turn([]).body["keep_alive"], -1);
}

#[test]
fn base_url_may_have_a_path_or_lack_a_scheme() {
    let home = Home::new();
    let other = Model::new();
    home.set(json!({"model": {"base_url": other.url() + "/proxied"}}))
        .ask("Hello");
    assert!(
        other
            .hits()
            .iter()
            .all(|(path, _)| path.starts_with("/proxied/api/")),
        "{:?}",
        other.hits()
    );
    home.set(json!({"model": {"base_url": other.url().replace("http://", "")}}))
        .ask("Hello");
    assert_eq!((other.requests().len(), home.model.hit_count()), (2, 0));
}

#[test]
fn the_api_key_goes_only_to_its_own_host() {
    let home = Home::new();
    let other = Model::new();
    home.set(json!({
        "model": {"api_key": "key-for-the-first-host"},
        "models": {"near": {"name": TINY}, "far": {"name": TINY, "base_url": other.url()}},
    }));
    home.agent("neighbour", "model: near")
        .agent("traveller", "model: far");
    home.turn([delegate("neighbour", "Go."), delegate("traveller", "Go.")]);
    assert_eq!(
        (
            home.model.last("neighbour").model(),
            other.last("traveller").model()
        ),
        (TINY, TINY)
    );
    assert!(
        home.model
            .hits()
            .iter()
            .all(|(_, key)| key == "Bearer key-for-the-first-host"),
        "{:?}",
        home.model.hits()
    );
    assert!(other.hits().iter().all(|(_, key)| key.is_empty()));
}

#[test]
fn an_openai_server_can_drive_tools() {
    let home = Home::new();
    home.write("workspace/note.txt", "oat milk");
    home.set(json!({"model": {"provider": "openai", "base_url": home.model.url() + "/v1", "temperature": 0.5}}));
    let calls = Reply::default()
        .think("Let me see.")
        .call("Read", "path: note.txt")
        .call("Read", "path: gone.txt");
    home.model.script(
        MAIN,
        [calls.bytewise(), say("Grüße, ").say("🦙").bytewise()],
    );
    assert_eq!(home.ask("Hello"), "Grüße, 🦙");

    let request = home.model.last(MAIN);
    let [.., asked, first, second] = request.messages() else {
        panic!("too few messages")
    };
    assert_eq!(first["tool_call_id"], asked["tool_calls"][0]["id"]);
    assert_eq!(second["tool_call_id"], asked["tool_calls"][1]["id"]);
    request.results()[0].has("oat milk");
    assert_eq!(request.body["temperature"], 0.5);
    assert_eq!(
        home.trace()[0]["prompt_tokens"],
        home.model.first(MAIN).tokens() + request.tokens()
    );
    assert!(
        home.model
            .hits()
            .iter()
            .all(|(path, _)| path.starts_with("/v1/")),
        "{:?}",
        home.model.hits()
    );
}

#[test]
fn ollama_gets_the_name_and_id_of_each_result() {
    let home = Home::new();
    let request = home.turn([call("Read", "path: gone.txt")]);
    let [.., asked, told] = request.messages() else {
        panic!("too few messages")
    };
    assert_eq!(told["tool_name"], "Read");
    assert!(
        told["tool_call_id"].is_string() && told["tool_call_id"] == asked["tool_calls"][0]["id"]
    );
}

#[test]
fn fallbacks_are_tried_in_order_when_a_host_is_down() {
    let home = Home::new();
    let second = Model::new();
    let third = Model::new();
    home.set(json!({
        "model": {"fallback": ["second", "third"]},
        "models": {"second": {"base_url": second.url()}, "third": {"name": TINY, "base_url": third.url()}},
    }));
    let served = || [&home.model, &second, &third].map(|host| host.requests().len());
    home.ask("Hello");
    assert_eq!(served(), [1, 0, 0]);
    home.model.go_down();
    home.ask("Hello");
    assert_eq!(served(), [1, 1, 0]);
    second.go_down();
    home.ask("Hello");
    assert_eq!((served(), third.last(MAIN).model()), ([1, 1, 1], TINY));
}

#[test]
fn a_dead_host_fails_ask_and_is_named() {
    let home = Home::new();
    home.model.go_down();
    let output = home.cli(&["ask", "Hello"]).exits(1);
    output.all().has(&home.model.url()).says("ollama");
}

#[test]
fn a_silent_host_is_dropped_after_the_idle_timeout() {
    let home = Home::new();
    let never = Gate::new();
    home.set("model: {idle_timeout: 1s}");
    home.model.script(MAIN, [wait(&never)]);
    let output = home.cli(&["ask", "Hello"]).exits(1);
    output.err.has(&home.model.url()).has("silent for 1");
    assert_eq!(output.out, "");
    assert!(home.model.first(MAIN).hung_up());
}

#[test]
fn a_missing_model_is_pulled_only_with_auto_pull() {
    let home = Home::new();
    home.set("model: {name: 'new:2b'}");
    home.cli(&["ask", "Hello"])
        .exits(1)
        .all()
        .has("new:2b")
        .says("pull");
    assert!(
        !home
            .model
            .hits()
            .iter()
            .any(|(path, _)| path == "/api/pull")
    );
    home.set("model: {auto_pull: true}");
    assert_eq!(home.ask("Hello"), "Plain words from main.");
    assert_eq!(home.model.last(MAIN).model(), "new:2b");
}

#[test]
fn what_a_model_cannot_do_is_left_out_with_a_warning() {
    let home = Home::new();
    home.model.install("plain:1b", &[], 2048);
    home.set("model: {name: 'plain:1b', context_window: 32k, think: true}");
    home.set("model: {tool_calling: native}");
    let request = home.turn([]);
    assert_eq!((request.tools(), request.window()), (vec![], 2048));
    home.log().says("tool").says("2,?048");
    assert_eq!(home.model.refusals(), [""; 0]);
}

#[test]
fn parallel_bounds_the_requests_on_a_host() {
    let slowly = || Reply::default().trickle("Done.", 1, std::time::Duration::from_millis(10));
    let everyone = || {
        delegate("scout", "North.")
            .delegate("scout", "South.")
            .delegate("scout", "West.")
    };
    // The second home asks for three at once, but another entry for the same host allows only one.
    for settings in [
        "",
        "{model: {parallel: 3}, models: {careful: {parallel: 1}}}",
    ] {
        let home = Home::new();
        home.set(settings).agent("scout", "");
        home.model.habit("scout", move |_| slowly());
        home.turn([everyone()]);
        assert_eq!(home.model.most_at_once(), 1, "with {settings:?}");
    }

    let home = Home::new();
    let gate = Gate::new();
    home.set("model: {parallel: 2}").agent("scout", "");
    home.model.script(MAIN, [everyone()]);
    home.model
        .script("scout", [wait(&gate).say("One."), wait(&gate).say("Two.")]);
    let ask = home.spawn(home.command(&["ask", "Hello"]), "");
    gate.reached(2);
    gate.open();
    ask.finish().ok();
    assert_eq!(home.model.most_at_once(), 2);
}

#[test]
fn preload_warms_the_prefix_that_the_first_turn_uses() {
    let home = Home::new();
    home.set("model: {context_window: 16k, options: {num_thread: 3}}");
    let bot = home.start();
    let warm_up = bot.until_some("a warm-up", || home.model.warm_ups().pop());
    let first = bot.turn(owner("Hello"), []);
    assert_eq!(
        (warm_up.system(), &warm_up.body["tools"]),
        (first.system(), &first.body["tools"])
    );
    assert_eq!(
        (warm_up.window(), &warm_up.body["options"]["num_thread"]),
        (16_384, &json!(3))
    );
    bot.stop();

    home.set("model: {preload: false}")
        .start()
        .turn(owner("Hello again"), []);
    assert_eq!(home.model.warm_ups().len(), 1);
}

#[test]
fn a_server_that_refuses_tools_is_asked_again_without() {
    let home = Home::new();
    home.set(json!({"model": {"provider": "openai", "base_url": home.model.url() + "/v1"}}));
    assert!(
        home.turn([refuse(500, "tools param requires --jinja flag")])
            .tools()
            .is_empty()
    );
    home.log().has("cannot call tools");
}

#[test]
fn a_model_with_tools_is_not_penalised_for_copying_unless_the_owner_says_so() {
    let home = Home::new();
    let penalties = || {
        let options = home.turn([]).body["options"].clone();
        json!([options["presence_penalty"], options["repeat_penalty"]])
    };
    assert_eq!(penalties(), json!([0, 1]));
    home.set("model: {options: {presence_penalty: 0.5}}");
    assert_eq!(penalties(), json!([0.5, 1]));
}

#[test]
fn doctor_says_for_which_model_ollama_is_too_old() {
    let home = Home::new();
    home.model.install("plain:9b", &["tools"], 32_768);
    home.model
        .install("thinker:9b", &["tools", "thinking"], 32_768);
    home.set(r#"{model: {name: "plain:9b"}, models: {deep: {name: "thinker:9b"}}}"#);
    let report = home.cli(&["doctor"]).out;
    report
        .has("0.24.0 is too old to hold thinker:9b")
        .has("0.31.2")
        .lacks("hold plain:9b");
}
