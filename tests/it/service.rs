//! Looking after a running bot: logging in, health, reloading and pausing.

use crate::support::prelude::*;

#[test]
fn run_logs_an_invite_link_and_allows_no_second_run() {
    let home = Home::new();
    home.unset("DISCORD_BOT_TOKEN")
        .set("gateway: {token: '${MY_TOKEN}'}")
        .write(".env", format!("MY_TOKEN={TOKEN}"));
    let bot = home.start();
    bot.logs(&format!("client_id={BOT}"));
    bot.process.log().has("permissions=");
    home.cli(&["run"]).exits(1).err.says("already|another");
    assert_eq!(home.ask("Hello"), "Plain words from main.");
    bot.turn(owner("Hello"), []);
    assert_eq!(home.discord.logins().len(), 1);
    assert_eq!(bot.stop().out, "");
}

#[test]
fn a_missing_or_wrong_token_and_a_missing_intent_name_the_fix() {
    let home = Home::new();
    home.unset("DISCORD_BOT_TOKEN")
        .cli(&["run"])
        .exits(78)
        .err
        .has("DISCORD_BOT_TOKEN");
    home.env("DISCORD_BOT_TOKEN", "MTIz.not.the-right-token");
    home.cli(&["run"])
        .exits(78)
        .err
        .says("token")
        .says("portal")
        .lacks("the-right-token");
    home.env("DISCORD_BOT_TOKEN", TOKEN)
        .discord
        .withhold_message_content();
    home.cli(&["run"]).exits(78).err.has("Message Content");
}

#[test]
fn logins_back_off_after_three_failures_and_ready_resets_the_count() {
    let home = Home::new();
    let fail = |times| {
        home.env("DISCORD_BOT_TOKEN", "MTIz.not.the-right-token");
        for _ in 0..times {
            home.cli(&["run"])
                .exits(78)
                .err
                .to_lowercase()
                .lacks("waiting");
        }
        home.env("DISCORD_BOT_TOKEN", TOKEN);
    };
    fail(2);
    home.start().turn(owner("Hello"), []);
    fail(3);
    home.env("DISCORD_BOT_TOKEN", "MTIz.not.the-right-token");
    until("a login that waits", || {
        let run = home.spawn(home.command(&["run"]), "");
        until_some("a wait or an exit", || {
            run.log()
                .to_lowercase()
                .contains("wait")
                .then_some(true)
                .or(run.exited().map(|_| false))
        })
    });
}

#[test]
fn health_follows_the_running_bot() {
    let home = Home::new();
    home.discord.heartbeats(500, true);
    home.cli(&["health"]).exits(1);
    let bot = home.start();
    bot.until("health", || home.cli(&["health"]).code == Some(0));
    bot.kill();
    home.cli(&["health"]).exits(1);
}

#[test]
fn a_reload_spares_the_running_turn_and_a_bad_file_changes_nothing() {
    let home = Home::new();
    let gate = Gate::new();
    let bot = home.start();
    let answer = bot.begin(
        owner("Slowly."),
        [wait(&gate).call("Read", "path: gone.txt")],
    );
    gate.reached(1);
    home.agent("newcomer", "");
    bot.process.signal(Signal::HUP);
    bot.until("the reload", || {
        bot.command(owner("/agents")).text.contains("newcomer")
    });
    gate.open();
    bot.sees(&answer);
    assert!(!home.model.last(MAIN).offers("ask_newcomer"));

    home.set("{subagents: null, nonsense: 1}");
    bot.command(owner("/reload")).text.has("nonsense");
    assert!(bot.turn(owner("Hello"), []).offers("ask_newcomer"));
}

#[test]
fn pause_gives_the_gpu_back_and_holds_work_across_a_restart() {
    let home = Home::new();
    let bot = home.start();
    bot.turn(owner("Hello"), []);
    bot.settle();
    home.cli(&["pause"]).ok();
    bot.until("the model to be unloaded", || {
        home.model.loaded().is_empty()
    });
    home.cli(&["ask", "Hello"]).exits(1).all().says("paused");
    bot.stop();

    let bot = home.start();
    let answer = bot.begin(member("Anyone there?").dm(), []);
    bot.until("a notice", || !home.discord.posts(dm(MEMBER)).is_empty());
    home.discord.posts(dm(MEMBER))[0].text.says("paused");
    assert_eq!(home.model.loaded(), [""; 0]);
    home.cli(&["resume"]).ok();
    bot.sees(&answer);
}

#[test]
fn a_pause_ends_by_command_or_by_itself() {
    let home = Home::new();
    let bot = home.start();
    bot.command(owner("/pause"));
    home.cli(&["ask", "Hello"]).exits(1);
    bot.command(owner("/resume"));
    home.ask("Hello");
    home.cli(&["pause", "1s"]).ok();
    bot.turn(owner("Anyone there?"), []);
}
