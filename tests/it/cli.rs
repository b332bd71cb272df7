//! The commands that run and end.

use crate::support::check::items;
use crate::support::prelude::*;

#[test]
fn init_writes_a_home_that_works_and_overwrites_nothing() {
    let home = Home::new();
    let settings = home.outside("fresh/settings.yaml");
    home.cli(&["init", &home.outside("fresh")]).ok();
    home.cli(&["--config", &settings, "check"])
        .ok()
        .out
        .has("coordinator");
    assert_eq!(
        home.cli(&["--config", &settings, "ask", "Hello"])
            .ok()
            .out
            .trim_end(),
        "Plain words from unnamed."
    );

    let written = home.files("../fresh");
    for file in &written {
        std::fs::write(file, "mine").unwrap();
    }
    home.cli(&["init", &home.outside("fresh")]);
    assert!(
        written
            .iter()
            .all(|file| std::fs::read(file).unwrap() == b"mine")
    );
}

#[test]
fn ask_prints_only_the_answer_of_a_fresh_conversation() {
    let home = Home::new();
    home.agent("scout", "skills_paths: [lost-folder]");
    home.model.script(
        MAIN,
        [
            say("Let me see.").delegate("scout", "Go."),
            say("Due north."),
        ],
    );
    assert_eq!(
        home.cli(&["ask", "Where is the well?"]).ok().out,
        "Due north.\n"
    );

    let result = home
        .pipe(&["ask", "--json", "-"], "From a pipe.\nIn two lines.")
        .ok()
        .json();
    assert_eq!(
        [&result["answer"], &result["status"]],
        ["Plain words from main.", "done"]
    );
    assert_eq!(result["run_id"], home.trace()[0]["id"]);
    home.model
        .last(MAIN)
        .text
        .has("From a pipe.\nIn two lines.")
        .lacks("the well");
}

#[test]
fn mistakes_on_the_command_line_are_explained() {
    let home = Home::new();
    home.agent("scout", "");
    for args in [
        &["frobnicate"][..],
        &["ask"],
        &["usage", "--since", "ages"],
        &["completions", "cmd"],
    ] {
        home.cli(args).exits(2);
    }
    let unknown = home.cli(&["ask", "--agent", "scuot", "Hello"]);
    assert_ne!(unknown.code, Some(0));
    unknown.err.has("scout");
    home.cli(&["trace", "417"]).exits(1).err.has("417");
    assert!(home.model.requests().is_empty());
}

#[test]
fn check_lists_the_agents_without_network_or_token() {
    let home = Home::new();
    let desk = home.mcp("desk", "");
    home.unset("DISCORD_BOT_TOKEN")
        .skill("library/tea", "On brewing.", "Steep.");
    let fields = json!({
        "model": TINY, "context_window": 12_345, "tools": ["Grep"],
        "mcp_servers": [desk.entry()], "skills_paths": ["library"],
    });
    let table = home.agent("scout", fields).cli(&["check"]).ok().out;
    table
        .lines()
        .find(|line| line.contains("scout"))
        .unwrap()
        .has(TINY)
        .says("12,?345")
        .has("Grep")
        .has("desk")
        .has("tea");
    assert!(
        home.model.hits().is_empty() && home.discord.calls().is_empty() && desk.starts().is_empty()
    );
}

#[test]
fn doctor_passes_a_sound_home() {
    let home = Home::new();
    home.set("runtime: {sandbox: 'off'}")
        .agent("scout", "")
        .shared_mcp("desk", "");
    home.cli(&["doctor"])
        .ok()
        .out
        .has(MODEL)
        .has("desk")
        .has("scout")
        .says("tokens");
}

#[test]
fn doctor_finds_every_problem_in_one_go() {
    let home = Home::new();
    let dead = Model::new();
    let site = Site::new();
    home.ask("Load the model.");
    home.model.spill();
    dead.go_down();
    home.discord.withhold_message_content();
    home.shared_mcp("crasher", "start: crash");
    home.set(
        json!({"models": {"far": {"base_url": dead.url()}}, "web": {"searxng_url": site.url()}}),
    );
    home.agent("traveller", "model: far").agent(
        "lost",
        "{model: 'absent:3b', mcp_servers: [{name: n, command: no-such-npx}]}",
    );
    let report = home.cli(&["doctor"]).exits(1).all();
    report
        .has("Message Content")
        .has(&dead.url())
        .has("pull absent:3b")
        .has("no-such-npx")
        .has("flux capacitor");
    report.says("search|searxng").says("CPU|GPU").lacks(TOKEN);

    home.env("DISCORD_BOT_TOKEN", "MTIz.not.the-right-token");
    home.cli(&["doctor"])
        .exits(1)
        .all()
        .says("token.*portal|portal.*token")
        .lacks("the-right-token");
}

#[test]
fn trace_takes_a_run_and_usage_sums_by_agent_model_and_user() {
    let home = Home::new();
    home.agent("scout", json!({"model": TINY}));
    home.model.script(MAIN, [delegate("scout", "Go.")]);
    let id = home.cli(&["ask", "--json", "Hello"]).ok().json()["run_id"]
        .to_string()
        .replace('"', "");
    let bot = home.start();
    bot.turn(member("One."), []);
    bot.turn(member("Two."), []);
    bot.settle();
    assert_eq!(
        (
            home.trace().len(),
            items(&home.cli(&["trace", &id, "--json"]).ok().json()).len()
        ),
        (1, 2)
    );

    let usage = home.cli(&["usage", "--since", "7d", "--json"]).ok().json();
    let mut rows: Vec<_> = items(&usage)
        .iter()
        .map(|row| format!("{} {}", row["model"], row["runs"]))
        .collect();
    rows.sort();
    assert_eq!(
        rows,
        [r#""llama:8b" 1"#, r#""llama:8b" 2"#, r#""tiny:1b" 1"#]
    );
    home.cli(&["usage"])
        .ok()
        .out
        .has("scout")
        .has(TINY)
        .says(&format!("mel|{MEMBER}"));
}

#[test]
fn schema_and_completions_need_no_settings() {
    let home = Home::new();
    std::fs::remove_file(home.path("settings.yaml")).unwrap();
    let schema = home.cli(&["schema"]).ok().json();
    assert_eq!(schema["additionalProperties"], false);
    assert!(
        ["model", "subagents", "gateway", "runtime"]
            .iter()
            .all(|key| schema["properties"][key].is_object())
    );
    for shell in ["bash", "zsh", "fish"] {
        home.cli(&["completions", shell]).ok().out.has("doctor");
    }
    home.cli(&["check"]).exits(78).all().has("init");
}

#[test]
fn start_facts_say_where_the_model_and_its_host_come_from() {
    let home = Home::new();
    let facts = || home.cli(&["start-facts"]).ok().out;
    assert_eq!(
        facts(),
        format!(
            "has_token=true\nmodel={MODEL}\nmodel_from=settings\nprovider=ollama\n\
             base_url={}/\nbase_url_from=OLLAMA_HOST\n",
            home.model.url()
        )
    );

    home.unset("OLLAMA_HOST").unset("DISCORD_BOT_TOKEN");
    home.set("model: {name: '${LLAMERO_MODEL:-starter:4b}'}");
    facts()
        .has("has_token=false\n")
        .has("model=starter:4b\nmodel_from=default\n")
        .has("base_url=http://localhost:11434/\nbase_url_from=default\n");

    home.write(
        ".env",
        "LLAMERO_MODEL='smol3:3b' # small\nDISCORD_BOT_TOKEN_FILE=lost.txt\n",
    );
    facts()
        .has("has_token=true\n")
        .has("model=smol3:3b\nmodel_from=LLAMERO_MODEL\n");

    let base_url = format!("{}/v1/", home.model.url());
    home.set(json!({"model": {"name": MODEL, "provider": "openai", "base_url": base_url}}));
    facts()
        .has("model_from=settings\nprovider=openai\n")
        .has(&format!("base_url={base_url}\nbase_url_from=settings\n"));
    assert!(home.model.hits().is_empty());
}

#[test]
fn start_facts_is_hidden_and_tells_nothing_of_broken_settings() {
    let home = Home::new();
    home.cli(&["--help"]).ok().out.lacks("start-facts");
    let completions = home.cli(&["completions", "bash"]).ok().out;
    completions.has("--config").lacks("start-facts");

    home.set("modle: {}");
    let output = home.cli(&["start-facts"]).exits(78);
    assert_eq!(output.out, "");
    output.err.has("modle");
}

/// A home in which [`MODEL`] passes all three cases, and [`TINY`] never delegates.
fn home_with_cases() -> Home {
    let home = Home::new();
    home.agent("scout", "")
        .write("workspace/map.txt", "The well is north.");
    home.write(
        "cases.yaml",
        "- {prompt: Find the well., agent: scout, contains: north}\n\
         - {prompt: Good morning., agent: none}\n\
         - {prompt: Read the map., tools: [Read]}\n",
    );
    home.model.habit(MAIN, |request| match request.news() {
        news if news.contains("Find the well.") && request.model() == MODEL => {
            delegate("scout", "Look.")
        }
        news if news.contains("Read the map.") => call("Read", "path: map.txt"),
        _ => say("Go north."),
    });
    home.model
        .habit("scout", |request| match request.results().len() {
            0 => call("Write", "{path: graffiti.txt, content: hi}"),
            _ => say("North."),
        });
    home
}

#[test]
fn eval_compares_models_and_changes_nothing() {
    let home = home_with_cases();
    home.cli(&["eval", "cases.yaml"]).ok().out.has(MODEL);
    let report = home
        .cli(&[
            "eval",
            "cases.yaml",
            "--model",
            MODEL,
            "--model",
            TINY,
            "--json",
        ])
        .exits(1)
        .json();
    let scores: Vec<_> = items(&report)
        .iter()
        .map(|row| json!([row["model"], row["passed"], row["cases"]]))
        .collect();
    assert_eq!(scores, [json!([MODEL, 3, 3]), json!([TINY, 2, 3])]);
    assert!(!home.model.of("scout").is_empty() && !home.exists("workspace/graffiti.txt"));
    assert_eq!(home.cli(&["usage", "--json"]).ok().json(), json!([]));
}

#[test]
fn eval_can_stop_at_the_first_decision() {
    let home = home_with_cases();
    home.cli(&["eval", "cases.yaml", "--route-only"]).ok();
    assert_eq!(
        (home.model.of(MAIN).len(), home.model.of("scout").len()),
        (3, 0)
    );
}

#[test]
fn a_broken_cases_file_gives_line_and_fix() {
    let home = Home::new();
    home.write("cases.yaml", "- prompt: Hello\n  contians: Hi\n");
    let output = home.cli(&["eval", "cases.yaml"]);
    assert_ne!(output.code, Some(0));
    output.err.has("cases.yaml:2").has("contains");
}
