//! Defining subagents: every source and every field.

use crate::support::prelude::*;

#[test]
fn a_subagent_and_its_parent_share_only_the_task_and_the_answer() {
    let home = Home::new();
    home.write("workspace/parent.txt", "parent's reading");
    home.write("workspace/child.txt", "child's reading");
    home.write("workspace/AGENTS.md", "Use metric units.");
    home.agent("deep-scout", "description: Finds water.");
    home.model.script(
        "deep-scout",
        [call("Read", "path: child.txt"), say("A spring, due north.")],
    );
    let parent = home.turn([
        call("Read", "path: parent.txt"),
        delegate("deep-scout", "Find a spring."),
    ]);

    let child = home.model.last("deep-scout");
    child
        .text
        .has("Find a spring.")
        .has("child's reading")
        .has("Use metric units.");
    child
        .text
        .lacks("Go ahead.")
        .lacks("parent's reading")
        .lacks(&persona(MAIN));
    parent
        .text
        .has("A spring, due north.")
        .has("Use metric units.");
    parent
        .text
        .lacks("child's reading")
        .lacks(&persona("deep-scout"));

    let tool = parent.tool("ask_deep_scout");
    tool["description"].as_str().unwrap().has("Finds water.");
    assert_eq!(
        tool["parameters"]["properties"]
            .as_object()
            .unwrap()
            .keys()
            .collect::<Vec<_>>(),
        ["prompt"]
    );
}

#[test]
fn the_earlier_source_wins_a_name() {
    let home = Home::new();
    let define = |folder: &str, name: &str| {
        let text = format!(
            "---\nname: {name}\ndescription: Helps.\n---\n{} From {folder}.\n",
            persona(name)
        );
        home.write(&format!("{folder}/{name}.md"), text);
    };
    home.agent("one", "system_prompt: Your name is one. From settings.");
    for (folder, names) in [
        ("agents", ["one", "two"]),
        (".claude/agents", ["two", "three"]),
    ] {
        define(folder, names[0]);
        define(folder, names[1]);
    }
    home.turn([delegate("one", "Go.")
        .delegate("two", "Go.")
        .delegate("three", "Go.")]);
    for (name, source) in [
        ("one", "From settings."),
        ("two", "From agents."),
        ("three", "From .claude/agents."),
    ] {
        home.model.last(name).system().has(source);
    }
}

#[test]
fn a_claude_code_file_loads_and_a_broken_one_costs_only_itself() {
    let home = Home::new();
    home.write("workspace/CLAUDE.md", "Use metric units.");
    home.write("agents/torn.md", "---\nname: [torn\n---\n");
    home.write(
        ".claude/agents/critic.md",
        "---\nname: critic\ndescription: Use it like this: after edits\ntools: Read, Grep, Glob\n\
         disallowedTools: Glob\nmodel: haiku\ncolor: teal\n---\nYour name is critic.\n",
    );
    home.turn([delegate("critic", "Go.")])
        .text
        .has("Use it like this: after edits");
    home.log().has("torn.md").has("haiku").has("color");
    let critic = home.model.last("critic");
    assert_eq!(
        (critic.model(), critic.tools()),
        (MODEL, vec!["Grep", "Read"])
    );
    critic.system().has("Use metric units.");
}

#[test]
fn the_prompt_is_text_a_file_or_the_description() {
    let home = Home::new();
    home.write("prompts/filed.txt", persona("filed"));
    home.set(
        "subagents: [{name: filed, description: Files., system_prompt: null, prompt_file: prompts/filed.txt},
                          {name: bare, description: Your name is bare.}]",
    );
    assert_eq!(home.turn_of("filed", &[], []).agent, "filed");
    assert_eq!(home.turn_of("bare", &[], []).agent, "bare");
    home.write("prompts/filed.txt", "\n");
    home.cli(&["check"]).exits(78).all().has("filed.txt");
}

#[test]
fn model_settings_come_from_the_agent_then_the_alias_then_the_orchestrator() {
    let home = Home::new();
    home.set(json!({
        "model": {"context_window": 4096, "temperature": 0.125},
        "models": {"sonnet": {"name": TINY, "context_window": 8192, "temperature": 0.25}},
    }));
    home.agent("heir", "model: inherit")
        .agent("aliased", "model: sonnet");
    home.agent("named", json!({"model": VISION, "effort": "high"}));
    home.agent(
        "wilful",
        "{model: sonnet, context_window: 16k, temperature: 0.5, effort: low}",
    );
    for (name, model, window, temperature, thinks) in [
        ("heir", MODEL, 4096, 0.125, false),
        ("aliased", TINY, 8192, 0.25, false),
        ("named", VISION, 4096, 0.125, false),
        ("wilful", TINY, 16_384, 0.5, true),
    ] {
        let request = home.turn_of(name, &[], []);
        assert_eq!(
            (request.model(), request.window()),
            (model, window),
            "{name}"
        );
        assert_eq!(
            request.body["options"]["temperature"], temperature,
            "{name}"
        );
        assert_eq!(request.body["think"] != false, thinks, "{name}");
    }
}

#[test]
fn a_missing_model_fails_that_run_and_is_not_swapped() {
    let home = Home::new();
    home.agent("scout", "model: 'absent:3b'");
    home.result("ask_scout", "prompt: Go.").has("absent:3b");
    assert!(home.model.of("scout").is_empty());
    assert_eq!(home.trace()[1]["status"], "failed");
}

#[test]
fn without_a_list_it_has_the_working_tools_and_the_shared_servers() {
    let home = Home::new();
    home.shared_mcp("desk", "");
    home.set("{disallowed_tools: [Edit], runtime: {sandbox: 'off'}}")
        .agent("scout", "");
    let request = home.turn_of("scout", &[], []);
    let built_in: Vec<_> = request
        .tools()
        .into_iter()
        .filter(|tool| !tool.starts_with("mcp__"))
        .collect();
    assert_eq!(
        built_in,
        [
            "AskUserQuestion",
            "Bash",
            "Glob",
            "Grep",
            "Read",
            "TodoWrite",
            "WebFetch",
            "Write"
        ]
    );
    assert!(request.offers("mcp__desk__echo"));
}

#[test]
fn tool_lists_decide_what_is_offered_and_what_runs() {
    let home = Home::new();
    let desk = home.shared_mcp("desk", "");
    home.set("disallowed_tools: Glob");
    home.agent(
        "scout",
        "{tools: [Read, Glob, 'mcp__desk__e*'], disallowed_tools: [mcp__desk__env]}",
    );
    let forbidden = [
        call("Write", "{path: no.txt, content: no}"),
        call("mcp__desk__env", "name: PATH"),
    ];
    for step in forbidden {
        let request = home.turn_of(
            "scout",
            &["--yes"],
            [step, call("mcp__desk__echo", "text: fine")],
        );
        assert_eq!(request.tools(), ["Read", "mcp__desk__echo"]);
    }
    assert_eq!(desk.calls(), [r#"echo {"text":"fine"}"#; 2]);
    assert!(!home.exists("workspace/no.txt"));
}

#[test]
fn its_own_servers_join_its_list_unless_the_list_picks_from_them() {
    let home = Home::new();
    let mut entry = home.mcp("own", "").entry();
    home.agent("empty", json!({"tools": [], "mcp_servers": [entry]}));
    entry.as_object_mut().unwrap().remove("name");
    home.agent(
        "picky",
        json!({"tools": ["mcp__own__add", "AskUserQuestion"], "mcpServers": {"own": entry}}),
    );
    let empty = home.turn_of("empty", &[], []);
    assert!(
        empty.offers("mcp__own__echo")
            && empty
                .tools()
                .iter()
                .all(|tool| tool.starts_with("mcp__own__"))
    );
    assert_eq!(
        home.turn_of("picky", &[], []).tools(),
        ["AskUserQuestion", "mcp__own__add"]
    );
}

#[test]
fn a_private_server_is_hidden_from_parent_and_child() {
    let home = Home::new();
    let safe = home.mcp("safe", "");
    home.agent(
        "keeper",
        json!({"tools": ["Agent"], "mcp_servers": [safe.entry()]}),
    )
    .agent("child", "");
    let echo = |who: &str| call("mcp__safe__echo", json!({"text": who}));
    home.model
        .script("keeper", [echo("keeper"), delegate("child", "Try it.")]);
    home.model.script("child", [echo("child")]);
    home.turn([delegate("keeper", "Go."), echo("parent")]);
    assert_eq!(safe.calls(), [r#"echo {"text":"keeper"}"#]);
    home.model.first(MAIN).text.lacks("mcp__safe");
    home.model.first("child").text.lacks("mcp__safe");
}

#[test]
fn a_bare_name_takes_a_server_from_the_orchestrator() {
    let home = Home::new();
    let ledger = home.shared_mcp("ledger", "");
    home.agent("clerk", "mcp_servers: [ledger]")
        .agent("scout", "");
    home.model
        .script("clerk", [call("mcp__ledger__add", "{a: 1, b: 2}")]);
    home.turn([delegate("clerk", "Go."), delegate("scout", "Go.")])
        .text
        .lacks("mcp__ledger");
    home.model.last("scout").text.lacks("mcp__ledger");
    assert_eq!(ledger.calls(), [r#"add {"a":1,"b":2}"#]);
}

#[test]
fn skills_paths_are_private_and_skills_are_preloaded() {
    let home = Home::new();
    home.skill(
        "workspace/skills/tea",
        "On brewing.",
        "Steep for three minutes.",
    );
    home.skill("workspace/skills/knots", "On rope.", "Left over right.");
    home.agent("butler", "skills_paths: workspace/skills/tea")
        .agent("sailor", "skills: [knots]");
    home.model.script("butler", [call("Skill", "name: tea")]);
    let parent = home.turn([
        delegate("butler", "Go."),
        delegate("sailor", "Go."),
        call("Skill", "name: tea"),
    ]);
    parent
        .text
        .has("On rope.")
        .lacks("Left over right.")
        .lacks("On brewing.")
        .lacks("Steep");
    home.model
        .first("butler")
        .text
        .has("On brewing.")
        .lacks("Steep")
        .lacks("On rope.");
    home.model
        .last("butler")
        .news()
        .has("Steep for three minutes.");
    home.model
        .first("sailor")
        .text
        .has("Left over right.")
        .lacks("On brewing.");
}

#[test]
fn examples_are_shown_to_the_parent_in_the_description_and_never_as_turns() {
    let home = Home::new();
    home.agent("scout", "examples: [Where is the nearest well?]");
    let request = home.turn([delegate("scout", "Go.")]);
    request.tool("ask_scout").to_string().has("nearest well");
    request.body["messages"].to_string().lacks("nearest well");
    assert!(request.pairs_calls_with_results());
    home.model.last("scout").text.lacks("nearest well");
}

#[test]
fn max_turns_ends_a_run_with_its_findings() {
    let home = Home::new();
    home.agent("scout", "max_turns: 2");
    home.model.habit("scout", |request| {
        say("Two hills so far.").call(
            "Glob",
            json!({"pattern": format!("{}.txt", request.messages().len())}),
        )
    });
    home.result("ask_scout", "prompt: Go.")
        .has("Two hills so far.")
        .says("partial|unfinished|ran out|out of");
    assert_eq!(
        (home.model.of("scout").len(), &home.trace()[1]["status"]),
        (2, &json!("partial"))
    );
    assert_eq!(
        home.cli(&["ask", "--json", "--agent", "scout", "Go."])
            .exits(1)
            .json()["status"],
        "partial"
    );
}

#[test]
fn timeout_ends_a_run_with_its_findings() {
    let home = Home::new();
    let never = Gate::new();
    home.agent("scout", "timeout: 1s");
    home.model.script(
        "scout",
        [
            say("One hill so far.").call("Glob", "pattern: '*'"),
            wait(&never),
        ],
    );
    home.result("ask_scout", "prompt: Go.")
        .has("One hill so far.");
    assert!(home.model.last("scout").hung_up());
    assert_eq!(home.trace()[1]["status"], "partial");
}

#[test]
fn a_direct_reply_skips_the_orchestrator_only_when_it_is_the_only_call() {
    let home = Home::new();
    home.agent("poet", "reply: direct");
    home.model.habit("poet", |_| say("Snow on the pass."));
    home.model.script(
        MAIN,
        [
            delegate("poet", "A line."),
            delegate("poet", "One.").delegate("poet", "Two."),
            say("Both."),
        ],
    );
    home.pipe(&["chat"], "A line, please.\nTwo more.\n")
        .ok()
        .out
        .says("Snow on the pass.*Both");
    let requests = home.model.of(MAIN);
    assert_eq!(requests.len(), 3);
    assert_eq!(
        requests[1].said_by("assistant").last().unwrap(),
        "Snow on the pass."
    );
}

#[test]
fn a_background_answer_is_posted_once_and_joins_the_conversation() {
    let home = Home::new();
    let gate = Gate::new();
    home.set("model: {parallel: 2}")
        .agent("digger", "background: true");
    home.model
        .script("digger", [wait(&gate).say("The well is dug.")]);
    let bot = home.start();
    bot.turn(owner("Dig a well."), [delegate("digger", "Dig.")]);
    bot.turn(owner("Meanwhile, hello."), []);
    gate.open();
    assert_eq!(bot.sees("The well is dug.").channel, GENERAL);
    bot.turn(owner("And now?"), []).text.has("The well is dug.");
    assert_eq!(
        (
            home.discord.showing("The well is dug.").len(),
            home.model.of(MAIN).len()
        ),
        (1, 4)
    );
}

#[test]
fn ask_waits_for_background_work() {
    let home = Home::new();
    home.agent("digger", "background: true");
    home.model
        .script(MAIN, [delegate("digger", "Dig."), say("Started.")]);
    home.ask("Dig a well.").has("Plain words from digger.");
}

#[test]
fn a_broken_file_does_not_stop_the_bot_through_the_channel_that_names_it() {
    let home = Home::new();
    home.write("agents/torn.md", "---\nname: [torn\n---\n");
    let bot = home
        .set(json!({"gateway": {"channels": {RANDOM.to_string(): {"agent": "torn"}}}}))
        .start();
    home.discord.post(owner("Hello").at(RANDOM));
    bot.sees("There is no agent `torn`");
}
