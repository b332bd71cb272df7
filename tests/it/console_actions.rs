//! What an owner does in the console, and who cannot.

use crate::support::console::{Browser, start};
use crate::support::garden;
use crate::support::http::listening_home;
use crate::support::prelude::*;

fn write(name: &str) -> Reply {
    call("Write", json!({"path": name, "content": "Buy hay"}))
}

#[test]
fn a_call_is_approved_or_denied_once() {
    let home = listening_home();
    home.set("tools: [Write]");
    let (bot, browser) = start(&home);
    let answer = bot.begin(member("Write it down."), [write("yes.txt")]);
    browser.sees("/", "Waiting for approval");
    browser.read("/requests/1").has("Approve");
    let from_page = [
        ("Origin", "http://localhost"),
        ("Referer", "http://localhost//elsewhere.example/?q=hay"),
    ];
    let done = browser.post("approve", "id=1", &from_page).is(303);
    assert_eq!(done.header("location"), Some("/elsewhere.example/?q=hay"));
    bot.sees(&answer);
    home.read("workspace/yes.txt").has("Buy hay");
    browser.act("deny", "id=1").is(409).text().has("already");

    let answer = bot.begin(member("And again."), [write("no.txt")]);
    browser.sees("/", "Waiting for approval");
    browser.act("deny", "id=2").is(303);
    bot.sees(&answer);
    assert!(!home.exists("workspace/no.txt"));
}

#[test]
fn another_origin_a_visitor_and_an_old_session_change_nothing() {
    let home = listening_home();
    home.set("tools: [Write]");
    let (bot, old) = start(&home);
    let sql = "UPDATE console_passes SET kind = 'session'";
    home.database().execute(sql, []).unwrap();
    let browser = Browser::signed_in(&home, &bot);
    let answer = bot.begin(member("Write it down."), [write("plan.txt")]);
    old.sees("/", "Waiting for approval");

    for action in ["approve", "deny", "stop", "pause", "try"] {
        let form = "id=1&text=Hello";
        for origin in ["http://elsewhere.example", "http://localhost:3000", "null"] {
            browser.post(action, form, &[("Origin", origin)]).is(403);
        }
        browser.post(action, form, &[]).is(403);
        browser.get(&format!("/actions/{action}?{form}")).is(403);
        Browser::at(&bot).act(action, form).is(401);
        old.act(action, form).is(403).text().has("llamero console");
    }
    browser.read("/").has("Waiting for an owner");
    assert_eq!(home.count("SELECT count(*) FROM turns"), 1);
    assert!(!home.exists("workspace/plan.txt"));

    browser.act("approve", "id=1").is(303);
    bot.sees(&answer);
    old.send("POST", "/sign-out", &[]).is(200);
    old.get("/").is(401);
}

#[test]
fn a_question_is_answered_by_an_option_or_in_words() {
    let home = listening_home();
    garden::with_gardener(&home, "{}");
    let (bot, browser) = start(&home);
    let question = "{question: Which bed?, options: [North, South]}";
    for (form, heard) in [
        ("id=1&option=1", "South"),
        ("id=2&text=By+the+wall", "By the wall"),
    ] {
        let steps = [call("AskUserQuestion", question), say("So.")];
        home.model.script("gardener", steps);
        let answer = bot.begin(owner("Water them."), [delegate("gardener", "Water them.")]);
        browser.sees("/", "Which bed?").has("North South");
        browser
            .act("answer", &format!("{}&option=7", &form[..4]))
            .is(409);
        browser.act("answer", form).is(303);
        bot.sees(&answer);
        home.model.last("gardener").news().has(heard);
    }
}

#[test]
fn a_request_is_withdrawn_stopped_and_retried_with_its_own_rights() {
    let home = listening_home();
    let never = Gate::new();
    let (bot, browser) = start(&home);
    bot.begin(member("Count the herd."), [wait(&never)]);
    never.reached(1);
    home.discord.post(owner("And the goats?"));
    browser.sees("/", "In the queue");
    browser.act("stop", "id=2").is(303);
    browser.act("stop", "id=1").is(303);
    browser.sees("/requests/1", "Retry").has("cancelled");
    browser.act("stop", "id=1").is(409);
    browser.act("retry", "id=2").is(409);

    home.model.script(MAIN, [say("Nine llamas.")]);
    let retried = browser.act("retry", "id=1").is(303);
    assert_eq!(retried.header("location"), Some("/requests/3"));
    bot.sees("Nine llamas.");
    assert!(!home.model.heard("goats"));
    let sql = "SELECT count(*) FROM turns WHERE id = 3 AND request ->> '$.person.rank' = 'member'";
    assert_eq!(home.count(sql), 1);
}

#[test]
fn a_route_is_taught_listed_and_forgotten() {
    let home = listening_home();
    home.agent("chores", "");
    let (bot, browser) = start(&home);
    bot.turn(owner("Hello."), []);
    bot.turn(member("The gutters want doing."), []);
    browser.sees("/requests/2", "Teach");
    browser.read("/requests/1").lacks("Teach");
    browser.act("teach", "id=1&agent=chores").is(409);

    home.model.script("chores", [say("On the list.")]);
    browser.act("teach", "id=2&agent=chores").is(303);
    bot.sees("On the list.");
    browser
        .read("/team")
        .has("The gutters want doing. goes to chores");
    browser.act("forget", "id=1").is(303);
    browser.read("/team").lacks("gutters");
}

#[test]
fn a_tried_message_outlasts_a_crash_and_is_posted_nowhere() {
    let home = listening_home();
    let never = Gate::new();
    home.agent("scout", "");
    home.model.script("scout", [wait(&never)]);
    let (bot, browser) = start(&home);
    browser.act("try", "text=+").is(409).text().has("empty");
    browser
        .act("try", "agent=scoot&text=Hi")
        .is(409)
        .text()
        .has("scout");
    let tried = browser.act("try", "agent=scout&text=Any+goats").is(303);
    assert_eq!(tried.header("location"), Some("/requests/1"));
    never.reached(1);
    bot.kill();

    home.model.script("scout", [say("Two goats.")]);
    let (bot, browser) = start(&home);
    browser.sees("/requests/1", "Retry").has("Two goats.");
    bot.until("an empty outbox", || {
        home.count("SELECT count(*) FROM outbox") == 0
    });
    assert!(home.discord.showing("Two goats.").is_empty());
}

#[test]
fn only_a_schedule_from_a_conversation_is_cancelled() {
    let home = listening_home();
    let job = format!("---\nschedule: \"0 7 1 1 *\"\nchannel_id: \"{GENERAL}\"\n---\nSum up.");
    home.write("schedules/new-year.md", job);
    let (bot, browser) = start(&home);
    let reminder = "{action: remind, text: Feed them, when: 2h}";
    bot.turn(member("Remind me."), [call("Schedule", reminder)]);
    browser
        .read("/schedules")
        .says(r"in 1 h 5\d min.*Feed them.*Cancel");
    browser.act("cancel", "id=2").is(303);
    browser
        .act("cancel", "id=1")
        .is(409)
        .text()
        .has("enabled: false");
    browser.read("/schedules").has("Sum up.").lacks("Feed them");
}

#[test]
fn a_server_is_restarted_and_the_bot_is_paused_and_resumed() {
    let home = listening_home();
    let nas = home.mcp("nas", "");
    home.agent("scout", json!({"mcp_servers": [nas.entry()]}));
    let (bot, browser) = start(&home);
    browser.sees("/team", "tools up");
    browser.act("restart", "owner=scout&server=attic").is(409);
    browser.act("restart", "owner=scout&server=nas").is(303);
    bot.until("a second start", || nas.starts().len() == 2);
    browser.sees("/team", "tools up").lacks("Last error");

    browser.act("pause", "length=soon").is(409);
    browser.act("pause", "length=1h").is(303);
    browser.read("/").has("Paused until");
    browser.act("resume", "").is(303);
    browser.read("/").has("All quiet");
}
