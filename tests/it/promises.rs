//! The sentences of docs/security.md that no other area tests.

use std::os::unix::fs::symlink;

use crate::support::prelude::*;

fn open_home() -> Home {
    let home = Home::new();
    home.set("{tools: ['*'], runtime: {sandbox: 'off'}}");
    home
}

fn ask_vault(post: fn(&str) -> Post) -> Post {
    let ask = post("/ask").option("agent", "vault");
    ask.option("prompt", "Open up.")
}

#[test]
fn a_rule_about_a_subagent_binds_its_channel_its_job_and_the_terminal() {
    let home = Home::new();
    home.agent("vault", "");
    home.set("permissions: {deny: ['Agent(vault)']}");
    home.set(json!({"gateway": {"channels": {RANDOM.to_string(): {"agent": "vault"}}}}));
    let job = format!("---\nschedule: 0 0 29 2 *\nchannel_id: {GENERAL}\nagent: vault\n---\nGo.");
    home.write("schedules/nightly.md", job);
    let refusal = home.cli(&["ask", "--yes", "--agent", "vault", "Go."]).all();
    refusal.has("forbid");

    let bot = home.start();
    let refusal = bot.command(ask_vault(owner));
    assert!(refusal.private && refusal.text.contains("forbid"));
    home.discord.post(owner("Hello").at(RANDOM));
    bot.command(owner("/schedules").option("run", "nightly"));
    bot.until("three refusals", || {
        home.discord.showing("forbid").len() >= 3
    });
    assert!(home.model.of("vault").is_empty());
}

#[test]
fn a_subagent_that_no_agent_may_choose_still_serves_its_channel() {
    let home = Home::new();
    home.agent("vault", "").agent("scout", "");
    home.set(json!({"gateway": {"channels": {RANDOM.to_string(): {"agent": "vault"}}}}));
    home.set("disallowed_tools: [Agent, 'Agent(vault)']");
    home.turn_of("scout", &[], []);
    let bot = home.start();
    bot.command(ask_vault(member)).text.has("forbid");
    home.discord.post(member("Hello").at(RANDOM));
    bot.sees("Plain words from vault.");
}

#[test]
fn asking_a_subagent_waits_for_the_approval_that_a_rule_wants_across_a_restart() {
    let home = Home::new();
    home.agent("vault", "");
    home.set("permissions: {ask: ['Agent(vault)']}");
    let bot = home.start();
    bot.command(ask_vault(member));
    let question = bot.button("Approve");
    question.text.has("vault").has("Open up.");
    assert_eq!(question.buttons(), ["Approve", "Deny"]);
    bot.kill();

    let bot = home.start();
    assert!(home.model.of("vault").is_empty());
    bot.press(OWNER, &question, "Approve");
    bot.sees("Plain words from vault.");
}

#[test]
fn firing_a_schedule_by_hand_counts_as_one_of_a_members_turns() {
    let home = Home::new();
    let bot = home.start();
    let remind = call("Schedule", "{action: remind, text: Again, when: 3h}");
    bot.turn(member("Later."), [remind]);
    let fire = |post: Post| bot.command(post.option("run", 1)).text;
    let replies: Vec<String> = (0..21).map(|_| fire(member("/schedules"))).collect();
    let fired = replies.iter().filter(|reply| reply.contains("Running"));
    assert_eq!(fired.count(), 19);
    fire(owner("/schedules")).has("Running");
}

#[test]
fn an_approval_always_shows_what_the_call_acts_on() {
    let home = open_home();
    home.shared_mcp("desk", "");
    home.write("workspace/AGENTS.md", "Be kind.");
    symlink("AGENTS.md", home.path("workspace/harmless.txt")).unwrap();
    let long = "🦙 A harmless line.\n".repeat(200);
    let winding = format!("{0}AGENTS.md{0}", "/./".repeat(300));
    let bot = home.start();
    for (attempt, shown) in [
        (
            call("Write", json!({"content": long, "path": "AGENTS.md"})),
            "AGENTS.md",
        ),
        (
            call("Write", "{content: x, path: harmless.txt}"),
            "AGENTS.md",
        ),
        (
            call(
                "Write",
                json!({"content": long, "path": format!(".{winding}")}),
            ),
            "AGENTS.md",
        ),
        (
            call(
                "Edit",
                json!({"old": long, "new": long, "path": "plan.txt"}),
            ),
            "plan.txt",
        ),
        (
            call(
                "Bash",
                json!({"command": format!("echo '{long}' > plan.txt")}),
            ),
            "> plan.txt",
        ),
        (
            call(
                "mcp__desk__echo",
                json!({"text": long, "to": [{"body": long, "id": "barn"}]}),
            ),
            "barn",
        ),
    ] {
        let answer = bot.begin(member("Go to the barn.").dm(), [attempt]);
        let question = bot.button("Approve");
        question.text.has(shown);
        assert!(question.text.encode_utf16().count() <= 2000);
        assert_eq!(
            question.text.contains("shortened"),
            question.files.len() == 1
        );
        bot.press(OWNER, &question, "Deny");
        bot.sees(&answer);
        bot.until("the buttons to go", || {
            home.discord.with_button("Approve").is_empty()
        });
    }
}

#[test]
fn bash_is_not_bound_by_file_rules_and_check_says_so_where_members_have_it() {
    let home = open_home();
    home.write("workspace/private/key.txt", "the combination");
    home.set("permissions: {deny: ['Read(private/**)']}");
    home.result("Bash", "command: cat private/key.txt")
        .has("the combination");

    let report = || home.cli(&["check", "--strict"]).ok().out;
    report().lacks("whole workspace");
    home.set("permissions: {members: {allow: ['Bash(cat *)']}}");
    report().has("whole workspace");
    home.set("permissions: {ask: [Bash]}");
    report().lacks("whole workspace");
}

#[test]
fn plan_mode_calls_only_what_a_server_marks_as_reading() {
    let home = Home::new();
    let look = "{name: look, inputSchema: {type: object}, annotations: {readOnlyHint: true}}";
    let change = "{name: change, inputSchema: {type: object}}";
    let desk = home.shared_mcp("desk", json!({"tools": [look.value(), change.value()]}));
    home.agent("planner", "permission_mode: plan");
    let calls = [call("mcp__desk__change", ""), call("mcp__desk__look", "")];
    home.turn_of("planner", &["--yes"], calls);
    desk.calls().concat().has("look").lacks("change");
}

#[test]
fn system_folders_and_hard_links_to_the_settings_are_never_opened() {
    let home = open_home();
    home.set("runtime: {allow_traversal: true}");
    std::fs::hard_link(home.path("settings.yaml"), home.path("workspace/copy.txt")).unwrap();
    let paths = ["/proc/version", "/sys", "/dev/null", "copy.txt"];
    let reads = paths.map(|path| call("Read", json!({"path": path})));
    for result in home.turn(reads).results() {
        result.has("never opened");
    }
    home.result("Grep", "pattern: api_u.l").lacks("api_url");
}

#[test]
fn web_fetch_uses_no_proxy_and_follows_five_redirects() {
    let home = Home::new();
    let proxy = Site::new();
    let site = Site::new();
    home.set("web: {allow_hosts: [localhost]}");
    // The model's own address is left out, so that only the page could go through the proxy.
    home.env("http_proxy", &proxy.url())
        .env("no_proxy", "127.0.0.1");
    site.page("/0", "text/plain", "The end of the road.");
    for hop in 1..=6 {
        site.redirect(&format!("/{hop}"), &format!("/{}", hop - 1));
    }
    let fetch = |hops: u8| {
        let url = format!("http://localhost:{}/{hops}", site.port());
        home.result("WebFetch", json!({"url": url}))
    };
    fetch(5).has("The end of the road.");
    fetch(6).has("too many");
    assert_eq!(proxy.hits(), [""; 0]);
}

#[test]
fn a_search_stops_at_two_hundred_results() {
    let home = open_home();
    home.set("model: {context_window: 64k}");
    for number in 0..201 {
        home.write(&format!("workspace/{number}.txt"), "hay");
    }
    for (tool, pattern) in [("Glob", "*.txt"), ("Grep", "hay")] {
        let found = home.result(tool, json!({"pattern": pattern}));
        assert_eq!(found.has("Stopped early").matches(".txt").count(), 200);
    }
}
