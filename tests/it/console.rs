//! What the console's pages show. `scripts/test-console` tries them in a real browser.

use crate::support::console::{Browser, start};
use crate::support::guided::route;
use crate::support::http::listening_home;
use crate::support::prelude::*;

fn kept_prompts(home: &Home) -> u32 {
    let sql = "SELECT count(*) FROM prompts";
    home.database()
        .query_row(sql, [], |row| row.get(0))
        .unwrap()
}

#[test]
fn empty_pages_say_so_and_mangled_addresses_do_no_harm() {
    let home = listening_home();
    let (_bot, browser) = start(&home);
    for (path, words) in [
        ("/", "No requests yet"),
        ("/requests?from=soon&show=", "No requests yet"),
        ("/requests?show=failed", "Nothing has failed"),
        ("/requests?q=%22+OR+*%FF%00(", "Nothing matches"),
        ("/requests?q=%3F", "Nothing matches"),
        ("/team?page=99", "The orchestrator and 1 subagent"),
        ("/usage?days=-1&by=goat&page=0", "Nothing has run"),
        ("/schedules?page=x", "Nothing is scheduled"),
    ] {
        browser.read(path).has(words);
    }
    for path in [
        "/requests/7",
        "/requests/x",
        "/prompts/99999999999999999999",
    ] {
        browser.get(path).is(404).text().has("Nothing is here");
    }
}

#[test]
fn now_shows_the_host_the_running_tree_and_the_queue() {
    let home = listening_home();
    let gate = Gate::new();
    home.agent("scout", "");
    home.model.script("scout", [wait(&gate).say("Nine.")]);
    let (bot, browser) = start(&home);
    let answer = bot.begin(owner("Count the herd."), [delegate("scout", "Count.")]);
    gate.reached(1);
    home.discord.post(member("And the goats?"));

    browser
        .sees("/", "In the queue")
        .has("Working on 1 request")
        .has("1 of 1 slot busy")
        .says("Running Count the herd.*delegating.*scout.*thinking.*In the queue And the goats");
    browser.read("/requests/2").has("It has not begun");
    browser.sees("/", &format!("queue {MODEL} "));

    gate.open();
    bot.sees(&answer);
    browser.sees("/", "Turns today 2");
    browser.sees("/", "All quiet");
}

#[test]
fn now_shows_an_approval_a_pause_and_a_host_that_is_down() {
    let home = listening_home();
    let bot = home.set("tools: [Write]").start();
    let write = call("Write", "{path: plan.txt, content: Buy hay}");
    bot.begin(member("Write it down."), [write]);
    bot.button("Approve");
    home.model.go_down();

    let browser = Browser::signed_in(&home, &bot);
    browser
        .sees("/", "A host is not answering")
        .says("Waiting for approval .* wants to call Write .*Buy hay");
    home.cli(&["pause"]);
    browser.sees("/", "Paused");
}

#[test]
fn a_request_shows_its_timeline_its_steps_and_what_the_model_was_sent() {
    let home = listening_home();
    home.agent("scout", "{tools: [Read]}");
    let read = call("Read", "{path: goats.txt}").think("Private musing.");
    home.model
        .script("scout", [Reply::default(), read, say("No goats.")]);
    let (bot, browser) = start(&home);
    bot.turn(owner("Any goats?"), [delegate("scout", "Look for goats.")]);
    bot.settle();

    browser.read("/").has("1 failed call").has("1 slip");
    let page = browser.get("/requests/1").is(200);
    // The scripted host reports 10, 20 and 30 ms for each of the five requests.
    page.text()
        .has("load 50ms read 0.1s write 0.1s")
        .says("task .*Look for goats.* slip .* call Read goats.txt failed .* answer No goats");
    page.html.has("<details class=\"call\" open>");

    let prompts = page.links("/prompts/");
    assert_eq!(prompts.len(), 5);
    browser
        .read(prompts.last().unwrap())
        .has("What scout sent its model")
        .has(&persona("scout"))
        .says("tool Read .* user .*Look for goats.* result Read Error.* The reply No goats")
        .lacks("Private musing");
}

#[test]
fn the_cache_is_explained_by_the_request_before() {
    let home = listening_home();
    home.agent("scout", "");
    let bot = home.start();
    bot.logs("is warm");
    let browser = Browser::signed_in(&home, &bot);
    bot.turn(owner("Hello."), []);
    bot.turn(owner("Go."), [delegate("scout", "Look.")]);
    bot.settle();

    browser.read("/prompts/1").has("no prompt to compare with");
    browser
        .read("/prompts/2")
        .says(r"~9\d% cached. It first differed from the one before at a user message")
        .has("was the warm-up");
    browser
        .read("/prompts/3")
        .says(r"~9\d% cached. It only added to the one before");
    let scouts = browser.get("/prompts/4");
    scouts
        .text()
        .says(r"~\d% cached. It first differed from the one before at the system prompt");
    let [before, now] = [format!("<del>{MAIN}."), "<ins>scout.".to_owned()];
    scouts.html.has(&format!("Your name is {before}")).has(&now);
}

#[test]
fn a_guided_decision_is_shown_with_its_schema() {
    let home = listening_home();
    home.agent("scout", "").set("model: {tool_calling: guided}");
    home.model.choose(MAIN, [route("chat")]);
    let (bot, browser) = start(&home);
    bot.turn(owner("Hello."), []);
    bot.settle();
    browser
        .read("/prompts/1")
        .says("The reply was held to .*scout.* The reply [{]");
}

#[test]
fn a_request_that_was_refused_or_stopped_is_on_record_too() {
    let home = listening_home();
    let never = Gate::new();
    let (bot, browser) = start(&home);
    home.model.script(MAIN, [refuse(400, "no such option")]);
    home.discord.post(owner("First."));
    browser.sees("/requests?show=failed", "First.");
    browser.read("/prompts/1").has("no such option");

    bot.begin(owner("Second."), [wait(&never)]);
    never.reached(1);
    bot.command(owner("/stop"));
    browser.sees("/requests/2", "It was stopped before the reply was whole");
    browser.read("/requests?show=failed").lacks("Second.");
    browser.read("/usage").has("Failures 1");
}

#[test]
fn prompts_are_kept_only_with_a_console_and_never_outlast_what_they_repeat() {
    let without_console = Home::new();
    without_console.ask("Hello.");
    assert_eq!(kept_prompts(&without_console), 0);

    let home = listening_home();
    let (bot, browser) = start(&home);
    bot.turn(owner("Note it."), [call("Remember", "{text: Hay is dear}")]);
    bot.command(owner("/new"));
    bot.turn(owner("Hello."), []);
    bot.settle();
    let prompt = browser.get("/requests/2").links("/prompts/").remove(0);
    browser.read(&prompt).has("Hay is dear");
    bot.command(owner("/memory clear"));
    browser.read(&prompt).has("not kept").lacks("Hay is dear");

    let sql = "UPDATE sqlite_sequence SET seq = seq + 500 WHERE name = 'model_requests'";
    home.database().execute(sql, []).unwrap();
    home.ask("Five hundred requests later.");
    assert_eq!(kept_prompts(&home), 1);
}

#[test]
fn lists_and_searches_are_paged_without_gaps_or_repeats() {
    let home = listening_home();
    let (bot, browser) = start(&home);
    for number in 1..=24 {
        let animal = if number % 12 == 0 { "goat" } else { "llama" };
        let answer = format!("The {animal} {number} is fine.");
        home.model.script(MAIN, [say(&answer)]);
        home.discord.post(owner(&format!("How is the {animal}?")));
        bot.sees(&answer);
    }
    bot.settle();

    let all_pages = |first: &str| {
        let page = browser.get(first);
        let older = page.links("/requests?").pop().unwrap();
        let rest = browser.get(&older);
        rest.text().lacks("Older llamero");
        let links = [page.links("/requests/"), rest.links("/requests/")].concat();
        let path = |link: &String| link.split('?').next().unwrap().to_owned();
        links.iter().map(path).collect::<Vec<_>>()
    };
    let addresses = |skipped: &[u32]| -> Vec<String> {
        let turns = (1..=24).rev().filter(|turn| !skipped.contains(turn));
        turns.map(|turn| format!("/requests/{turn}")).collect()
    };
    assert_eq!(all_pages("/"), addresses(&[]));
    assert_eq!(all_pages("/requests?q=Llamas"), addresses(&[12, 24]));
    let found = browser.get("/requests?q=goat+12").links("/requests/");
    assert_eq!(found, ["/requests/12?q=goat+12"]);
}

#[test]
fn the_team_shows_modes_tools_skills_documents_and_a_servers_last_error() {
    let home = listening_home();
    let nas = home.mcp("nas", "");
    let broken = home.mcp("attic", "{start: crash}");
    home.skill("workspace/skills/shearing", "How to shear.", "Gently.");
    home.agent(
        "scout",
        json!({"mcp_servers": [nas.entry(), broken.entry()]}),
    );
    home.write("papers/lease.txt", "The lease ends in May.");
    let papers = "{path: papers, private: true}";
    let tiny = format!("{{tool_calling: guided, documents: [{papers}]}}");
    home.agent("tiny", tiny.as_str());
    home.model.script("scout", [call("mcp__nas__die", "{}")]);
    let (bot, browser) = start(&home);
    bot.turn(owner("Go."), [delegate("scout", "Look.")]);

    until("the server to be back", || {
        browser.read("/team").contains("tools up Last error")
    });
    browser
        .read("/team")
        .says(r"native .*fixed prompt ~\S+ recent peak \S+ window .*Subagents scout tiny")
        .has("shearing")
        .has("mcp__nas__echo")
        .has("attic 0 tools down Last error")
        .says(r"tiny guided .* Documents papers \(private\) general-purpose");
}

#[test]
fn usage_adds_up_by_agent_and_by_person() {
    let home = listening_home();
    home.agent("scout", "");
    home.model.script("scout", [Reply::default(), say("Nine.")]);
    let (bot, browser) = start(&home);
    bot.turn(owner("Go."), [delegate("scout", "Look.")]);
    bot.turn(member("Hello."), []);
    bot.settle();

    // The columns are model time, turns, runs, tokens, failures and slips.
    browser
        .read("/usage")
        .has("Turns 2")
        .has("Model time 0.3s")
        .has("Slips 1")
        .says(r"0.2s 2 2 \S+ 0 0 scout 0.1s 0 1 \S+ 0 1");
    browser
        .read("/usage?by=person&days=7")
        .says(r"olive 0.2s 1 2 \S+ 0 1 \w+ 60ms 1 1 \S+ 0 0");
}

#[test]
fn turns_of_the_released_format_are_counted_and_shown() {
    let home = listening_home();
    home.write("data/llamero.db", include_bytes!("../fixtures/format-1.db"));
    let (_bot, browser) = start(&home);
    browser.read("/requests/1").has("Nothing is recorded");

    let sql = "
        SELECT count(*), sum(prompt_tokens + output_tokens),
            (SELECT sum(runs) FROM tallies WHERE split = 'agent' AND span = 900000),
            (SELECT sum(tokens) FROM tallies WHERE split = 'person' AND span = 3600000)
        FROM runs";
    let sums = home.database().query_row(sql, [], |row| row.try_into());
    let (runs, tokens, tallied_runs, tallied_tokens): (u32, u32, u32, u32) = sums.unwrap();
    assert_eq!((tallied_runs, tallied_tokens), (runs, tokens));
}

#[test]
fn schedules_show_what_is_next_and_how_each_last_ended() {
    let home = listening_home();
    let job = format!("---\nschedule: \"0 7 1 1 *\"\nchannel_id: \"{GENERAL}\"\n---\nSum up.");
    home.write("schedules/new-year.md", job);
    let (bot, browser) = start(&home);
    let reminder = "{action: remind, text: Feed them, when: '0 8 1 1 *'}";
    bot.turn(owner("Remind me."), [call("Schedule", reminder)]);
    browser
        .read("/schedules")
        .says("Sum up. job new-year 0 7 1 1 . No firing")
        .says("Feed them reminder #2 for olive 0 8 1 1 . No firing");

    bot.stop();
    let sql = "UPDATE schedules SET next = unixepoch('now', '-1 minute') * 1000";
    home.database().execute(sql, []).unwrap();
    home.model.script(MAIN, [say("A good year.")]);
    let (bot, browser) = start(&home);
    browser
        .sees("/schedules", "A good year.")
        .says("new-year 0 7 1 1 . done just now A good year")
        .has("for olive 0 8 1 1");
    browser.sees("/schedules", "posted 1 min ago");
    bot.sees("Feed them");
    bot.rest();
    browser.read("/schedules").lacks("not yet posted");
}

#[test]
fn what_discord_refuses_is_shown_as_undelivered_and_goes_to_whoever_set_it_up() {
    let home = listening_home();
    let job = format!("---\nschedule: \"0 7 1 1 *\"\nchannel_id: \"{RANDOM}\"\n---\nSum up.");
    home.write("schedules/new-year.md", job);
    let bot = home.start();
    let reminder = "{action: remind, text: Feed them, when: '0 8 1 1 *'}";
    bot.turn(
        member("Remind me.").at(RANDOM),
        [call("Schedule", reminder)],
    );
    bot.rest();
    bot.stop();

    let sql = "UPDATE schedules SET next = unixepoch('now', '-1 second') * 1000";
    home.database().execute(sql, []).unwrap();
    let messages = format!("/channels/{RANDOM}/messages");
    home.discord
        .inject(Fault::code(403, 50013).on("POST", &messages).always());
    home.model.script(MAIN, [say("A good year.")]);
    let (bot, browser) = start(&home);
    assert_eq!(bot.sees("Reminder: Feed them").channel, dm(MEMBER));
    assert_eq!(bot.sees("A good year.").channel, dm(OWNER));
    browser
        .read("/schedules")
        .says("new-year 0 7 1 1 . undelivered")
        .says("for mel 0 8 1 1 . undelivered .*Missing Permissions");

    bot.command(owner("/schedules").option("run", "new-year"));
    bot.has_stored("id = 3 AND state = 'ended'");
    home.model.last(MAIN).text.lacks("A good year.");
}
