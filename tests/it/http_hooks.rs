//! Hooks and metrics.

use crate::support::http::{Api, CHAT, DESK, GUEST, UPTIME, chat, listening_home};
use crate::support::prelude::*;

const HOOK: &str = "/hooks/uptime";

#[test]
fn a_hook_is_worked_on_with_a_members_rights_and_answered_in_its_channel() {
    let home = listening_home();
    home.agent("admin", "tools: [Write]");
    let bot = home.set("http: {hooks: {uptime: {agent: admin}}}").start();
    let write = call("Write", "{path: a.txt, content: x}");
    home.model
        .script("admin", [write, say("The port is shut.")]);

    let body = format!(r#"{{"msg": "Troms\u00f8 is down", "key": "{UPTIME}"}}"#);
    Api::of(&bot.process)
        .send("POST", HOOK, UPTIME, body)
        .is(202);
    assert_eq!(bot.sees("The port is shut.").channel, GENERAL);
    let seen = home.model.last("admin");
    seen.text.has("Find out why.").has("Tromsø is down");
    seen.news().has("needs approval");
    home.stored().lacks(UPTIME);
}

#[test]
fn any_text_is_taken_whole_and_a_burst_is_one_turn() {
    let home = listening_home();
    let bot = home.set("model: {context_window: 32k}").start();
    let api = Api::of(&bot.process);
    let long = format!("{} The last words.", prose(9000));
    for body in [
        b"{broken json",
        &b"caf\xe9 is closed"[..],
        b"",
        long.as_bytes(),
    ] {
        api.send("POST", HOOK, UPTIME, body).is(202);
    }

    bot.sees("Plain words");
    let seen = home.model.last(MAIN).news();
    seen.has("{broken json")
        .has("is closed")
        .has("The last words.");
}

#[test]
fn a_hook_takes_only_its_own_token_and_only_text_within_the_limit() {
    let home = listening_home();
    let other = "the-token-of-another-hook";
    home.set(json!({"http": {"hooks": {"other": {"token": other, "channel_id": RANDOM}}}}));
    let bot = home.start();
    let api = Api::of(&bot.process);

    for token in ["", DESK, other] {
        api.send("POST", HOOK, token, "Down.").error(401);
    }
    api.get(HOOK, UPTIME).error(405);
    let large = vec![b'a'; 300 * 1024];
    api.send("POST", HOOK, UPTIME, large).error(413);
    let binary = b"\x1f\x8b\x08\0\0\0\0\0";
    api.send("POST", HOOK, UPTIME, binary).error(400);
    home.stored().lacks("Find out why.");
}

#[test]
fn a_hook_that_came_before_any_login_is_answered_once_through_a_crash() {
    let home = listening_home();
    home.discord.go_down();
    home.model.go_down();
    let process = home.spawn(home.command(&["run"]), "");
    Api::of(&process)
        .send("POST", HOOK, UPTIME, "Down.")
        .is(202);
    process.signal(Signal::KILL);
    process.finish();

    home.discord.come_back();
    home.model.come_back();
    let bot = home.start();
    bot.sees("Plain words");
    bot.settle();
    assert_eq!(home.discord.showing("Plain words").len(), 1);
}

#[test]
fn a_flood_of_hooks_is_refused_and_keys_go_on() {
    let home = listening_home();
    let bot = home.start();
    let api = Api::of(&bot.process);

    let replies = api.post_together(HOOK, UPTIME, &vec![json!("Down."); 110]);
    let count = |status| replies.iter().filter(|one| one.status == status).count();
    assert_eq!((count(202), count(429)), (100, 10));
    api.post(CHAT, GUEST, &chat(&["Hi."])).answer();
}

#[test]
fn metrics_are_for_an_owners_key_and_count_what_happened() {
    let home = listening_home();
    let nas = home.mcp("nas", "");
    home.set(json!({"mcp_servers": [nas.entry(), {"name": "gone", "command": "/absent"}]}));
    let bot = home.start();
    let api = Api::of(&bot.process);
    home.model.script(MAIN, [Reply::default(), say("Hello.")]);
    let usage = &api.post(CHAT, GUEST, &chat(&["Private words."])).json()["usage"];

    api.get("/metrics", GUEST).error(401).has("owner");
    let metrics = api.get("/metrics", DESK).is(200).body;
    let tokens = format!(
        r#"model="{MODEL}",kind="prompt"}} {}"#,
        usage["prompt_tokens"]
    );
    metrics
        .has(r#"llamero_turns_total{agent="orchestrator",status="done"} 1"#)
        .has(r#"llamero_slips_total{agent="orchestrator",kind="repaired"} 1"#)
        .has(r#"llamero_mcp_server_up{server="gone",agent="orchestrator"} 0"#)
        .has(r#"llamero_mcp_server_up{server="nas",agent="orchestrator"} 1"#)
        .has(r#"state="waiting"} 0"#)
        .has("llamero_model_seconds_total{")
        .has("llamero_open_turns 0")
        .has(&tokens)
        .lacks("Private");
}

#[test]
fn a_quiet_alert_leaves_nothing_in_a_subagents_history() {
    let home = listening_home();
    let bot = home.agent("analyst", "keeps_history: true").start();
    let steps = [delegate("analyst", "All files must go."), say("NO_REPLY")];
    home.model.script(MAIN, steps);
    let api = Api::of(&bot.process);
    api.send("POST", HOOK, UPTIME, "All files must go.").is(202);
    bot.until("the alert's answer", || home.model.of(MAIN).len() >= 2);
    bot.rest();

    bot.turn(owner("Go."), [delegate("analyst", "Chart.")]);
    home.model.last("analyst").text.lacks("must go");
}
