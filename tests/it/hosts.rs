//! The ways in which real hosts and families of models differ.

use crate::support::prelude::*;

fn on_openai() -> Home {
    let home = Home::new();
    let base_url = format!("{}/v1", home.model.url());
    home.set(json!({"model": {"provider": "openai", "base_url": base_url}}));
    home
}

#[test]
fn a_call_from_a_reply_that_was_cut_off_never_runs() {
    let home = Home::new();
    home.set("tools: [Write]");
    let half = call("Write", "{path: plan.md, content: Step on}").cut_by_length();
    home.turn([half]).news().has("cut off");
    assert!(!home.exists("workspace/plan.md"));
}

#[test]
fn a_parse_error_is_a_slip_however_it_is_worded() {
    let home = Home::new();
    for said in [
        "EOF",
        "expected element type <function> but have <parameter>",
        "tool 'look' not found",
        "empty function name",
        "error parsing tool call: raw='{\"prompt\": \"too long\"'",
    ] {
        home.turn([refuse(500, said)]).news().has("broke off");
        home.turn([say("").then_error(said)])
            .news()
            .has("broke off");
    }
}

#[test]
fn the_hosts_own_failures_are_told_as_such() {
    let home = Home::new();
    let dead = "model runner has unexpectedly stopped";
    for failure in [refuse(500, dead), say("").then_error(dead)] {
        home.model.script(MAIN, [failure]);
        home.cli(&["ask", "Hi."])
            .exits(1)
            .err
            .has(dead)
            .has("Free some memory");
    }
    assert_eq!(home.model.requests().len(), 2);

    home.model.script(MAIN, [refuse(524, "a timeout occurred")]);
    home.cli(&["ask", "Hi."])
        .exits(1)
        .err
        .has("does not answer");

    home.model.install("big:cloud", &["tools"], 8192);
    home.set("model: {name: 'big:cloud'}");
    home.model.script(MAIN, [refuse(401, "unauthorized")]);
    home.cli(&["ask", "Hi."]).exits(1).err.has("ollama signin");
}

#[test]
fn a_base_url_with_a_route_in_it_names_the_fix() {
    let home = Home::new();
    for route in ["/v1", "/api"] {
        home.set(json!({"model": {"base_url": home.model.url() + route}}));
        home.cli(&["ask", "Hi."])
            .exits(1)
            .err
            .has(&format!("Drop {route}"));
    }
}

#[test]
fn overflow_is_known_in_every_wording() {
    let home = on_openai();
    for said in [
        "prompt too long; exceeded max context length by 9 tokens",
        "The number of tokens to keep is greater than the context length",
        "The decoder prompt is longer than the maximum model length of 8192",
    ] {
        home.model.script(MAIN, [refuse(400, said)]);
        assert_eq!(home.ask(&prose(3000)), "Plain words from main.");
    }
}

#[test]
fn thinking_goes_back_with_its_call_and_text_does_not() {
    let home = Home::new();
    home.set("model: {think: true}");
    let reply = say("Let me look.")
        .think("First the plan.")
        .call("Read", "path: plan.md");
    let request = home.turn([reply]);
    let replayed = &request.messages()[2];
    assert_eq!(replayed["thinking"], "First the plan.");
    assert_eq!(replayed["content"], "");
}

#[test]
fn thinking_that_fills_the_reply_is_named_as_the_cause() {
    let home = Home::new();
    home.model
        .script(MAIN, [say("").think("Hmm.").cut_by_length()]);
    home.cli(&["ask", "Hi."])
        .exits(1)
        .err
        .has("on thinking")
        .has("`think`");
}

#[test]
fn a_model_thinks_at_a_level_that_it_lists_but_not_for_a_summary() {
    let home = Home::new();
    home.model
        .describe(MODEL, "thinking: {values: [low, medium, high]}");
    assert_eq!(home.turn([]).body["think"], "low");

    let home = Home::new();
    home.set("model: {think: true, context_window: 2048}");
    home.pipe(&["chat"], &format!("{}\n", prose(1500)).repeat(6))
        .ok();
    assert_eq!(home.model.last(MAIN).body["think"], true);
    assert_eq!(home.model.summaries()[0].body["think"], false);
}

#[test]
fn every_reply_has_a_length_limit_and_the_owners_wins() {
    let home = Home::new();
    let limit = home.turn([]).body["options"]["num_predict"]
        .as_u64()
        .unwrap();
    assert!((4096..8192).contains(&limit), "{limit}");
    home.set("model: {options: {num_predict: -1}}");
    assert_eq!(home.turn([]).body["options"]["num_predict"], -1);

    let home = on_openai();
    assert!(home.turn([]).body["max_tokens"].is_u64());
    home.set("model: {options: {max_completion_tokens: 70}}");
    let body = home.turn([]).body.clone();
    assert_eq!(
        (&body["max_completion_tokens"], &body["max_tokens"]),
        (&json!(70), &Value::Null)
    );
}

#[test]
fn an_openai_host_is_told_not_to_think_unless_it_refuses_that() {
    let home = on_openai();
    assert_eq!(
        home.turn([]).body["chat_template_kwargs"]["enable_thinking"],
        false
    );
    let strict = refuse(
        400,
        "Unrecognized request argument supplied: chat_template_kwargs",
    );
    assert_eq!(home.turn([strict]).body.get("chat_template_kwargs"), None);
}

#[test]
fn on_an_openai_host_no_user_turn_follows_a_result() {
    let home = on_openai();
    home.agent("scout", "");
    let request = home.turn([delegate("scout", "Look.")]);
    let roles: Vec<_> = request
        .messages()
        .iter()
        .map(|message| &message["role"])
        .collect();
    assert_eq!(
        roles,
        ["system", "user", "assistant", "tool", "assistant", "user"]
    );
}

#[test]
fn images_are_tried_where_the_host_says_nothing_and_the_setting_overrides() {
    for (setting, is_sent) in [("", true), ("model: {vision: false}", false)] {
        let home = on_openai();
        home.set(setting);
        let post = owner("Look.").file("a.png", b"\x89PNG\r\n\x1a\n");
        let request = home.start().turn(post, []);
        assert_eq!(request.body.to_string().contains("image_url"), is_sent);
    }
}

#[test]
fn an_empty_optional_argument_is_unset_and_an_id_is_taken_as_it_is_printed() {
    let home = Home::new();
    let remind = "{action: remind, text: stretch, when: 20m, id: ''}";
    home.result("Schedule", remind).has("Scheduled #1");
    home.result("Schedule", "{action: list, id: 'null'}")
        .has("stretch");
    home.result("Schedule", "{action: cancel, id: '#1'}")
        .has("Cancelled #1");
}
