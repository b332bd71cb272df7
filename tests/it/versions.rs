//! What `Write` and `Edit` replace, and `llamero versions`.

use crate::support::prelude::*;

fn with_a_list() -> Home {
    let home = Home::new();
    home.set("tools: ['*']");
    home.write("workspace/list.md", "milk\n");
    home
}

#[test]
fn a_replaced_file_comes_back_and_a_restore_loses_nothing() {
    let home = with_a_list();
    home.result("Edit", "{path: list.md, old: '', new: eggs}");
    home.result("Write", "{path: list.md, content: bread}");
    let listed = home.cli(&["versions", "list.md"]).ok().out;
    listed.says(r"(?s) 10 .*\n.* 5 ");

    for wanted in ["milk\neggs\n", "bread"] {
        home.cli(&["versions", "list.md", "--restore"]).ok();
        assert_eq!(home.read("workspace/list.md"), wanted);
    }
    let unknown = home.cli(&["versions", "other.md"]).exits(1);
    unknown.err.has("No version of other.md");
}

#[test]
fn only_a_write_over_other_text_is_confirmed() {
    let home = with_a_list();
    home.write("workspace/empty.md", "");
    for path in ["new.md", "empty.md", "list.md"] {
        home.result("Write", json!({"path": path, "content": "milk\n"}));
    }
    home.result("Edit", "{path: list.md, old: milk, new: tea}");
    home.stored().lacks("--restore");
    home.result("Write", "{path: list.md, content: bread}");
    home.stored().has("`llamero versions list.md --restore`");
}

#[test]
fn no_tool_reads_a_kept_version() {
    let home = with_a_list();
    home.result("Write", "{path: list.md, content: bread}");
    let copy = &home.files("data/versions")[0];
    let command = format!("cat {}", copy.display());
    home.result("Bash", json!({"command": command}))
        .lacks("milk");
    home.set("runtime: {allow_traversal: true}");
    home.result("Read", json!({"path": copy})).has("private");
    let search = json!({"pattern": "m.lk", "path": home.path("")});
    home.result("Grep", search).lacks("milk");
}

#[test]
fn a_file_stays_as_it_is_if_it_cannot_be_kept() {
    let home = with_a_list();
    home.write("data/versions", "a file in the folder's place");
    home.result("Write", "{path: list.md, content: bread}")
        .has("Nothing was changed");
    assert_eq!(home.read("workspace/list.md"), "milk\n");
}
