//! Agents and skills as they are published: in sub-folders, among other files, and by the hundred.

use crate::support::prelude::*;

fn agent_file(home: &Home, path: &str, fields: &str) {
    home.write(path, format!("---\n{fields}\n---\nBe useful.\n"));
}

#[test]
fn a_repository_loads_as_it_is_and_its_other_files_are_passed_over() {
    let home = Home::new();
    let plumber = "name: plumber-2.0\ndescription: Use when\n  it drips: at once";
    agent_file(&home, "agents/kit/a/agents/plumber.md", plumber);
    agent_file(&home, "agents/kit/b/agents/plumber.md", plumber);
    agent_file(
        &home,
        "agents/kit/.claude/agents/roofer.md",
        "name: roofer\ndescription: Roofs.",
    );
    agent_file(
        &home,
        "agents/kit/a/commands/fix.md",
        "name: fix\ndescription: A command.",
    );
    agent_file(&home, "agents/kit/docs/page.md", "title: A page");
    agent_file(&home, "agents/kit/a/skills/descale/notes.md", "name: notes");
    agent_file(
        &home,
        "agents/_old/fix.md",
        "name: fix\ndescription: Parked.",
    );
    home.write("agents/prompts/ada.md", "Name: Ada\n");
    home.skill(".agents/skills/oil", "For salads.", "Replaced.");
    home.write("agents/kit/CONTRIBUTING.md", "# How to help\n");
    home.write("agents/README.zh.md", "# Agents\n");
    home.skill("agents/kit/a/skills/descale", "For kettles.", "Vinegar.");
    home.skill(".claude/skills/oil", "For hinges.", "Oil.");
    home.skill("workspace/.agents/skills/glue", "For chairs.", "Glue.");
    std::os::unix::fs::symlink("..", home.path("agents/kit/loop")).unwrap();

    home.cli(&["check", "--strict"]).ok();
    let request = home.turn([delegate("plumber_2_0", "Look.")]);
    assert!(request.offers("ask_roofer") && !request.offers("ask_fix"));
    request.text.has("Use when it drips: at once");
    request
        .text
        .has("For kettles.")
        .has("For hinges.")
        .has("For chairs.");
    assert_eq!(home.trace()[1]["agent"], "plumber-2.0");
}

#[test]
fn what_does_not_load_is_named_with_its_cause() {
    let home = Home::new();
    agent_file(&home, "agents/a/twin.md", "name: twin\ndescription: One.");
    agent_file(
        &home,
        "agents/c/twin.md",
        "name: twin\ndescription: A third.",
    );
    agent_file(
        &home,
        "agents/b/twin-too.md",
        "name: twin\ndescription: A fourth.",
    );
    agent_file(
        &home,
        "agents/b/twin.md",
        "name: twin\ndescription: Another.",
    );
    home.write("agents/b/bare.md", "name: bare\ndescription: No fences.\n");
    for number in 0..6 {
        agent_file(
            &home,
            &format!("agents/c/{number}.md"),
            &format!("name: mute{number}"),
        );
    }
    let checked = home.cli(&["check"]).ok();
    checked.out.has("b.twin").has("c.twin");
    let warnings = checked.err;
    warnings
        .says("b/twin.md.*Rename")
        .says("bare.md.*front matter");
    warnings.says("c/0.md.*description.*c/1.md.*c/5.md");
    assert_eq!(warnings.lines().count(), 3);
}

#[test]
fn warnings_of_one_kind_take_one_line() {
    let home = Home::new();
    for (number, model) in ["sonnet", "opus"].repeat(20).iter().enumerate() {
        let fields = format!("name: a{number}\ndescription: Helps.\nmodel: {model}\ncolor: red");
        agent_file(&home, &format!("agents/kit/{number}.md"), &fields);
    }
    let warnings = home.cli(&["check"]).ok().err;
    warnings
        .says("`sonnet`.*39 more files.*`opus`")
        .has("color");
    assert_eq!(warnings.lines().count(), 2);
}

#[test]
fn doctor_has_no_ok_for_a_prompt_that_overflows() {
    let home = Home::new();
    home.set(json!({"system_prompt": prose(60_000)}));
    let report = home.cli(&["doctor"]).exits(1).out;
    report.has("does not fit").lacks("orchestrator on");
}
