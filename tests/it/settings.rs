//! Reading the settings: where they are, what is forgiven, and what is refused.

use std::os::unix::fs::PermissionsExt;

use crate::support::prelude::*;

/// What `check` says about a file that it must refuse.
#[track_caller]
fn refusal(text: &str) -> String {
    let home = Home::new();
    home.write(
        "settings.yaml",
        format!("model:\n  name: {MODEL}\n{text}\n"),
    );
    home.cli(&["check"]).exits(78).all()
}

#[test]
fn only_the_model_name_is_required() {
    let home = Home::new();
    home.write(
        "settings.yaml",
        format!("model:\n  name: {MODEL}\nsubagents:\n"),
    );
    assert_eq!(home.ask("Hello"), "Plain words from unnamed.");
    let request = home.model.last(UNNAMED);
    assert_eq!((request.model(), request.window()), (MODEL, 8192));
    for switch in ["think", "truncate", "shift"] {
        assert_eq!(request.body[switch], false, "{switch}");
    }
    assert!(
        request.body["options"]["temperature"].is_null() && request.body["keep_alive"].is_null()
    );
    assert!(!request.system().is_empty() && request.offers("ask_general_purpose"));
}

#[test]
fn the_file_is_found_by_flag_then_variable_then_folder() {
    let home = Home::new();
    for place in [
        "flag",
        "variable",
        "user/.config/llamero",
        "user/Library/Application Support/llamero",
    ] {
        let name = place.split('/').next().unwrap();
        home.write(
            &format!("../{place}/settings.yaml"),
            format!("model: {{name: from-{name}}}"),
        );
    }
    let elsewhere = || {
        let mut command = home.command(&["check"]);
        command.current_dir(home.outside("tmp"));
        home.spawn(command, "").finish().ok().out
    };
    elsewhere().has("from-user");
    home.cli(&["check"]).ok().out.has(MODEL);
    home.env("LLAMERO_CONFIG", &home.outside("variable/settings.yaml"));
    home.cli(&["check"]).ok().out.has("from-variable");
    home.cli(&["--config", &home.outside("flag/settings.yaml"), "check"])
        .ok()
        .out
        .has("from-flag");
    home.cli(&["--config", "absent.yaml", "check"])
        .exits(78)
        .all()
        .has("absent.yaml");
}

#[test]
fn paths_resolve_against_the_home_and_not_the_current_folder() {
    let home = Home::new();
    home.set("{system_prompt: null, prompt_file: persona.txt, runtime: {workspace: ~/desk, data_dir: state}}");
    home.write("persona.txt", persona(MAIN));
    home.write("../user/desk/note.txt", "oat milk");
    home.model.script(MAIN, [call("Read", "path: note.txt")]);
    let mut command = home.command(&[
        "--config",
        &home.outside("home/settings.yaml"),
        "ask",
        "Hello",
    ]);
    command.current_dir(home.outside("tmp"));
    home.spawn(command, "").finish().ok();
    home.model.last(MAIN).news().has("oat milk");
    assert!(
        home.exists("state/llamero.db") && !home.exists("data") && !home.exists("../tmp/state")
    );
    assert_eq!(
        home.path("state").metadata().unwrap().permissions().mode() & 0o777,
        0o700
    );
}

#[test]
fn files_work_as_windows_editors_save_them() {
    for utf16 in [
        None,
        Some(u16::to_le_bytes as fn(u16) -> [u8; 2]),
        Some(u16::to_be_bytes),
    ] {
        let encode = |text: &str| -> Vec<u8> {
            let text = format!("\u{feff}{}", text.replace('\n', "\r\n"));
            utf16.map_or_else(
                || text.bytes().collect(),
                |order| text.encode_utf16().flat_map(order).collect(),
            )
        };
        let home = Home::new();
        let mut entry = home.mcp("desk", "").entry();
        entry.as_object_mut().unwrap().remove("name");
        home.write(
            "settings.yaml",
            encode("model:\n  name: ${CHOSEN}\nsystem_prompt: Your name is main. Grüß dich!\n"),
        );
        home.write(".env", encode(&format!("CHOSEN={TINY}\n")));
        home.write(
            "mcp.json",
            encode(&format!("{:#}", json!({"mcpServers": {"desk": entry}}))),
        );
        home.write(
            "agents/scout.md",
            encode("---\nname: scout\ndescription: Scouts.\n---\nLook around.\n"),
        );
        home.write(
            "workspace/skills/tea/SKILL.md",
            encode("---\nname: tea\ndescription: On brewing.\n---\nSteep.\n"),
        );
        let request = home.turn([]);
        assert_eq!(request.model(), TINY);
        request
            .text
            .has("Grüß dich!")
            .has("ask_scout")
            .has("mcp__desk__echo")
            .has("On brewing.")
            .lacks("\r");
    }
}

#[test]
fn yaml_habits_are_understood() {
    let home = Home::new();
    let text = format!(
        "model: {{name: '{MODEL}', context_window: '16384', think: yes, temperature: '0.5'}}
subagents:
  - &small {{name: first, description: Comes first., model: '{TINY}', context_window: 4k, tools: Grep}}
  - <<: *small
    name: second
    prompt: Your name is second.
    maxTurns: '3'
"
    );
    home.write("settings.yaml", text);
    let second = home.turn_of("second", &[], []);
    assert_eq!(
        (second.model(), second.window(), second.tools()),
        (TINY, 4096, vec!["Grep"])
    );
    home.ask("Hello");
    let main = home.model.last(UNNAMED);
    assert_eq!(main.window(), 16_384);
    assert_eq!(
        (&main.body["think"], &main.body["options"]["temperature"]),
        (&json!(true), &json!(0.5))
    );
}

#[test]
fn every_form_of_variable_expands() {
    let home = Home::new();
    home.write(".env", "BIRD=dodo\nTREE=elm\n");
    home.write("../mounted", "cod\n");
    home.env("BIRD", "wren")
        .env("BLANK", "")
        .env("FISH_FILE", &home.outside("mounted"));
    let forms =
        "${BIRD} $BIRD $<BIRD> $TREE ${BLANK:-ant} ${ABSENT:-bee} [${ABSENT:-}] ${FISH} $$BIRD $5";
    home.set(
        json!({"mcp_servers": [home.mcp("desk", "").entry_with(json!({"env": {"FORMS": forms}}))]}),
    );
    assert_eq!(
        home.result("mcp__desk__env", "name: FORMS"),
        "wren wren wren elm ant bee [] cod $BIRD $5"
    );
}

#[test]
fn prompts_and_descriptions_are_never_expanded() {
    let home = Home::new();
    home.env("BIRD", "wren")
        .set("system_prompt: Your name is main. Keep ${BIRD}.");
    home.agent("scout", "description: Costs $BIRD a day.");
    home.turn([])
        .text
        .has("Keep ${BIRD}.")
        .has("Costs $BIRD a day.")
        .lacks("wren");
}

#[test]
fn every_mistake_is_reported_at_once_with_its_place() {
    let report = refusal(
        "  temprature: 1\n  context_window: lots\nruntime:\n  max_depth: 6\n  timezone: Mars/Olympus",
    );
    report
        .has("settings.yaml:3")
        .has("temprature")
        .has("temperature");
    report.has("settings.yaml:4").has("context_window");
    report
        .has("settings.yaml:6")
        .has("max_depth")
        .has("settings.yaml:7")
        .has("Mars/Olympus");
}

#[test]
fn each_kind_of_mistake_names_its_key_or_fix() {
    let twins = |a, b| {
        format!("subagents: [{{name: {a}, description: One.}}, {{name: {b}, description: Two.}}]")
    };
    let agent = |fields| format!("subagents: [{{name: scout, description: Scouts., {fields}}}]");
    for (text, pattern) in [
        (
            "  name: again".into(),
            "name.*(twice|duplicate)|(twice|duplicate).*name",
        ),
        ("  provider: pigeon".into(), "ollama"),
        ("  base_url: 'http://'".into(), "base_url"),
        ("  fallback: [nowhere]".into(), "nowhere"),
        ("  idle_timeout: soon".into(), "idle_timeout"),
        ("  name: [".into(), "settings.yaml:[34]"),
        (twins("scout", "scout"), "scout"),
        (twins("a-b", "a_b"), "a_b"),
        (
            agent("prompt: Hi, prompt_file: settings.yaml"),
            "prompt_file",
        ),
        (agent("prompt_file: absent.txt"), "absent.txt"),
        (agent("permission_mode: reckless"), "dontAsk"),
        ("subagents: [{name: scout}]".into(), "description"),
        (
            "subagents: {enabled: true, max_parallel: 2}".into(),
            "parallel.*parallel|list",
        ),
        ("claude: {model: opus}".into(), "claude.*model"),
        ("runtime: {workspace: .}".into(), "workspace"),
        ("runtime: {data_dir: workspace/data}".into(), "workspace"),
        ("runtime: {max_depth: 0}".into(), "max_depth"),
        ("gateway: {provider: irc}".into(), "discord"),
        ("gateway: {owners: [olive]}".into(), "owners"),
        ("gateway: {owners: [0]}".into(), "owners"),
        ("gateway: {channels: {1: {agent: nobody}}}".into(), "nobody"),
        (format!("# {}", "x".repeat(1 << 20)), "MiB"),
    ] {
        refusal(&text).has("settings.yaml").says(pattern);
    }
}

#[test]
fn a_wrong_file_never_falls_back_to_defaults() {
    let home = Home::new();
    home.set("runtime: {max_turn: 3}");
    for args in [&["ask", "Hello"][..], &["chat"], &["run"]] {
        home.cli(args).exits(78).err.has("max_turns");
    }
    assert!(home.model.hits().is_empty() && home.discord.calls().is_empty());
}

#[test]
fn no_text_makes_it_panic() {
    let home = Home::new();
    let levels: String = (1..12)
        .flat_map(|n| {
            [
                "\n".into(),
                format!("a{n}: &a{n} [{}]", format!("*a{},", n - 1).repeat(9)),
            ]
        })
        .collect();
    let bomb = format!("a0: &a0 [x]{levels}");
    let deep = "[".repeat(5000);
    let texts: [&[u8]; 8] = [
        b"",
        b"- a\n- list",
        b"\xff\xfe\x00",
        b"\0\x01\x80",
        b"model: 5",
        b"model: {name: '${'}\n1: 2",
        deep.as_bytes(),
        bomb.as_bytes(),
    ];
    for text in texts {
        home.write("settings.yaml", text);
        home.cli(&["check"]).exits(78).all().has("settings.yaml");
    }
}

#[test]
fn warnings_fail_only_a_strict_check() {
    let home = Home::new();
    home.cli(&["check", "--strict"]).ok();
    home.set("mcp_servers: [{name: formless}, {name: old, type: sse, url: 'http://sse.invalid/'}]");
    home.write("mcp.json", "{not json");
    home.agent("scout", "{skills_paths: [lost-folder], tools: [WebSerach]}");
    let report = home.cli(&["check"]).ok().all();
    report
        .has("formless")
        .says("mcp-remote.*`old`")
        .has("mcp.json")
        .has("lost-folder");
    report.has("WebSerach").has("WebSearch");
    home.cli(&["check", "--strict"]).exits(78);
}

#[test]
fn the_time_zone_sets_the_clock_that_the_model_sees() {
    let home = Home::new();
    home.set("runtime: {timezone: Asia/Kathmandu}");
    let now = || {
        jiff::Timestamp::now()
            .in_tz("Asia/Kathmandu")
            .unwrap()
            .strftime("%H:%M")
            .to_string()
    };
    let before = now();
    let request = home.turn([]);
    let after = now();
    request.news().says(&format!("{before}|{after}"));
    request.system().lacks(&before);
}

#[test]
fn the_orchestrators_tools_follow_its_lists() {
    let home = Home::new();
    let lean = home.turn([call("Write", "{path: note.txt, content: hi}")]);
    assert!(
        [
            "Read",
            "WebFetch",
            "Remember",
            "Recall",
            "ask_general_purpose"
        ]
        .iter()
        .all(|tool| lean.offers(tool))
    );
    assert!(
        !["Write", "Edit", "Bash", "Glob", "Skill", "WebSearch"]
            .iter()
            .any(|tool| lean.offers(tool))
    );
    assert!(!home.exists("workspace/note.txt"));

    home.set("tools: [Glob]");
    assert_eq!(home.turn([]).tools(), ["Glob", "ask_general_purpose"]);
    home.set("{tools: ['*'], disallowed_tools: [Agent, 'Web*']}");
    let all = home.turn([]);
    assert!(all.offers("Edit") && !all.offers("WebFetch") && !all.offers("ask_general_purpose"));
}

#[test]
fn check_gives_warnings_about_skills_beside_errors() {
    let home = Home::new();
    home.set("runtime: {max_depth: 9}")
        .write("workspace/skills/torn/SKILL.md", "No front matter.");
    home.cli(&["check"])
        .exits(78)
        .err
        .has("max_depth")
        .has("torn/SKILL.md");
}

#[test]
fn settings_pasted_from_a_chat_work() {
    let home = Home::new();
    home.write(
        "settings.yaml",
        format!("```yaml\nmodel:\n\u{a0}\u{a0}name:\u{a0}{TINY}\n```\n"),
    );
    home.cli(&["check", "--strict"]).ok().out.has(TINY);
}
