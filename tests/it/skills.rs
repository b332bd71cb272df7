//! Skills that come with files, and tools as Claude Code's skills call them.

use crate::support::prelude::*;

#[test]
fn a_skill_names_its_folder_and_its_files() {
    let home = Home::new();
    home.skill(
        "workspace/skills/tides",
        "Tides.",
        "Run ${CLAUDE_SKILL_DIR}/bin/tide.",
    );
    home.write("workspace/skills/tides/bin/tide", "echo High\n");
    home.write("elsewhere/diary.txt", "");
    std::os::unix::fs::symlink(
        home.path("elsewhere"),
        home.path("workspace/skills/tides/out"),
    )
    .unwrap();
    let script = home.path("workspace/skills/tides/bin/tide");
    let loaded = home.result("Skill", "skill: tides");
    loaded.has("with: bin/tide]").has(script.to_str().unwrap());
}

#[test]
fn a_skill_that_opts_out_can_only_be_preloaded() {
    let home = Home::new();
    home.skill("workspace/skills/tides", "Tides.", "Look.");
    let fields =
        "description: Ships it.\nargument-hint: [from] [to]\ndisable-model-invocation: true";
    home.write(
        "workspace/skills/ship/SKILL.md",
        format!("---\n{fields}\n---\nCast off.\n"),
    );
    home.agent("sailor", "skills: [ship]");
    home.cli(&["check", "--strict"]).ok();
    let request = home.turn([call("Skill", "name: ship")]);
    request
        .text
        .has("no such skill")
        .lacks("Ships it.")
        .lacks("Cast off.");
    home.turn_of("sailor", &[], []).text.has("Cast off.");
}

#[test]
fn claude_codes_argument_names_work_and_rules_bind_them() {
    let home = Home::new();
    home.set("{tools: [Read, Write, Edit, Glob], disallowed_tools: [Read(closed.txt)]}");
    home.write("workspace/closed.txt", "Hidden words.");
    home.write("workspace/other/b.md", "");
    home.result("Write", "{file_path: notes/a.md, content: tea and tea}");
    let edit = "{file_path: notes/a.md, old_string: tea, new_string: milk, replace_all: true}";
    home.result("Edit", edit);
    home.result("Read", "file_path: notes/a.md")
        .has("milk and milk");
    home.result("Glob", "{pattern: '*.md', path: notes}")
        .has("a.md")
        .lacks("b.md");
    home.result("Read", "file_path: closed.txt")
        .lacks("Hidden words.");
}

#[test]
fn a_skill_that_is_written_from_chat_is_said_to_need_a_reload() {
    let home = Home::new();
    home.set("tools: [Write, Skill]");
    let bot = home.start();
    let skill = "---\nname: tea\ndescription: On brewing.\n---\nSteep it.";
    let write = json!({"path": "skills/tea/SKILL.md", "content": skill});
    let answer = bot.begin(owner("Keep that as a skill."), [call("Write", write)]);
    bot.press(OWNER, &bot.button("Approve"), "Approve");
    bot.sees(&answer);
    bot.sees("/reload");
    bot.command(owner("/reload"));
    bot.turn(owner("Hello."), []).text.has("On brewing.");
}
