//! That the console finds what went wrong, and says what really happened.

use crate::support::console::start;
use crate::support::guided::route;
use crate::support::http::listening_home;
use crate::support::prelude::*;

#[test]
fn the_homes_problems_come_first_until_they_are_mended() {
    let home = listening_home();
    let attic = home.mcp("attic", "{start: crash}");
    home.agent("scout", json!({"mcp_servers": [attic.entry()]}));
    home.write("schedules/broken.md", "---\nschedule: often\n---\nSum up.");
    let agent = "---\nname: reader\ndescription: Reads.\ntols: [Read]\nmcp_servers:\n  \
                 - {name: shelf, command: '${SHELF_PROGRAM}'}\n---\nRead.";
    home.write("agents/reader.md", agent);
    let (_bot, browser) = start(&home);
    browser.sees("/", "problems to mend").lacks("All quiet");
    for page in ["/", "/team", "/schedules"] {
        browser
            .sees(page, "1 server down")
            .has("attic of scout")
            .has("tols")
            .has("SHELF_PROGRAM")
            .has("schedules/broken.md");
    }

    let settings = home.read("settings.yaml");
    home.write("settings.yaml", "model: [");
    browser
        .act("reload", "")
        .is(409)
        .text()
        .has("settings.yaml");
    browser.read("/").has("failed, so the old settings stay");
    home.write("settings.yaml", settings);
    std::fs::remove_file(home.path("schedules/broken.md")).unwrap();
    browser.act("reload", "").is(303);
    browser
        .read("/")
        .has("Reloaded just now")
        .lacks("old settings")
        .lacks("broken.md");
}

#[test]
fn failed_calls_tasks_errors_and_running_requests_are_found() {
    let home = listening_home();
    let never = Gate::new();
    home.agent("scout", "{tools: [Read]}");
    home.model
        .script("scout", [call("Read", "{path: ledger.txt}"), say("None.")]);
    let (bot, browser) = start(&home);
    bot.turn(
        owner("Any goats?"),
        [delegate("scout", "Inspect the paddock.")],
    );
    bot.turn(owner("Goats are fine."), []);
    bot.begin(owner("Shear the alpacas."), [wait(&never)]);
    never.reached(1);

    for (query, turn) in [
        ("show=failed", 1),
        ("q=goats&show=failed", 1),
        ("q=Paddock", 1),
        ("q=read+ledger", 1),
        ("q=error", 1),
        ("q=alpacas", 3),
    ] {
        let list = format!("/requests?{query}");
        let found = browser.get(&list).links("/requests/");
        assert_eq!(found, [format!("/requests/{turn}?{query}")]);
        assert_eq!(browser.get(&found[0]).links("/requests?"), [list]);
    }
    browser.read("/requests/1").has("done 1 failed call");
}

#[test]
fn waiting_and_stopped_time_count_and_a_long_error_keeps_its_end() {
    let home = listening_home();
    let never = Gate::new();
    let (bot, browser) = start(&home);
    bot.begin(owner("Count."), [wait(&never)]);
    never.reached(1);
    browser.sees("/", "thinking");
    bot.command(owner("/stop"));
    browser.sees("/requests/1", "It was stopped before");
    assert!(home.count("SELECT sum(model_ms) FROM tallies") > 0);

    let sql = "
        UPDATE runs SET status = '\"failed\"', answer = hex(zeroblob(9000)) || ' disk full',
            started = started + 90000, ended = ended + 90000";
    home.database().execute(sql, []).unwrap();
    browser
        .read("/requests/1")
        .has("Waited 1m 3")
        .has("disk full");
}

#[test]
fn a_background_task_has_its_own_figures_and_counts_for_its_request() {
    let home = listening_home();
    home.agent("digger", "background: true");
    home.model.script("digger", [say("The well is dug.")]);
    let (bot, browser) = start(&home);
    bot.turn(owner("Dig a well."), [delegate("digger", "Dig.")]);
    bot.sees("The well is dug.");
    bot.settle();
    // The scripted host reports 60 ms for each request.
    let task = browser.read("/requests/2");
    task.has("Model time 60ms").lacks("Dig a well.");
    let whole = browser.read("/requests/1");
    whole.has("Model time 0.2s").has("The well is dug.");
}

#[test]
fn decisions_are_named_and_compared_with_their_own_kind() {
    let home = listening_home();
    home.agent("scout", "").set("model: {tool_calling: guided}");
    home.model.choose(MAIN, [route("chat"), route("nobody")]);
    let (bot, browser) = start(&home);
    bot.turn(owner("Tell me of llamas."), []);
    bot.turn(owner("Name the largest herd in Peru."), []);
    bot.settle();
    browser
        .read("/requests/1")
        .has("reading a request for chat: Tell me of llamas.")
        .says("Routing .*to: chat of [^:]*scout")
        .lacks("Routing unreadable");
    let second = browser.get("/requests/2");
    second.text().has("Routing unreadable");
    let routing = second.links("/prompts/").remove(0);
    browser
        .read(&routing)
        .has("an earlier prompt at a user message");

    home.database()
        .execute("UPDATE model_requests SET cached_tokens = 0", [])
        .unwrap();
    browser.read(&routing).has("The host had lost its cache");
}

#[test]
fn a_skip_has_its_cause_and_a_failed_job_stays_in_sight() {
    let home = listening_home();
    let job = format!("---\nschedule: \"0 7 29 2 *\"\nchannel_id: \"{GENERAL}\"\n---\nSum up.");
    home.write("schedules/leap-day.md", job);
    let (bot, _) = start(&home);
    let once = "{action: job, text: Check the barn, when: 2h}";
    bot.turn(owner("Later."), [call("Schedule", once)]);
    bot.rest();
    bot.stop();

    let sql =
        "UPDATE schedules SET next = unixepoch('now', iif(id = 1, '-3 hours', '-1 second')) * 1000";
    home.database().execute(sql, []).unwrap();
    home.model.script(MAIN, [refuse(400, "no such option")]);
    let (bot, browser) = start(&home);
    browser
        .sees("/schedules", "Jobs that went wrong")
        .says("skipped .* not running.* Check the barn failed");
    bot.stop();

    home.set("gateway: {provider: none}");
    let process = home.spawn(home.command(&["run"]), "");
    let browser = browser.moved_to(&process);
    browser.read("/schedules").has("None of these can post");
}

#[test]
fn usage_goes_by_who_a_person_is_and_names_its_range() {
    let home = listening_home();
    let (bot, browser) = start(&home);
    bot.turn(owner("Hello."), []);
    bot.turn(member("Hello."), []);
    bot.settle();
    let sql = "UPDATE turns SET request = json_set(request, '$.person.name', 'olive')";
    home.database().execute(sql, []).unwrap();
    let page = "/usage?by=person&days=7";
    browser
        .read(page)
        .has(&format!("olive ({OWNER})"))
        .has(&format!("olive ({MEMBER})"))
        .says(r"From \w+ \S+ 00:00 until now, in \S");

    bot.turn(member("I am back."), []);
    bot.settle();
    browser.read(page).says(r"mel \S+ 2 2 ").lacks("olive (");
}

#[test]
fn near_misses_lead_to_the_consoles_own_pages() {
    let home = listening_home();
    let (_bot, browser) = start(&home);
    for (typed, page) in [("/console", "/"), ("/team/?page=2", "/team?page=2")] {
        assert_eq!(browser.get(typed).is(303).header("location"), Some(page));
    }
    let lost = browser.send("GET", "/teem", &[("Accept", "text/html")]);
    lost.is(404).text().has("Back to Now");
}
