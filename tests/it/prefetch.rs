//! The files and links that a message names come with it.

use crate::support::guided::guided_home;
use crate::support::prelude::*;

fn told_with(home: &Home, message: &str) -> String {
    home.ask(message);
    home.model.last(MAIN).news()
}

#[test]
fn a_named_file_is_answered_in_one_request_and_shown_in_the_footer() {
    let home = Home::new();
    home.write("workspace/plans/roof.md", "Slate, in June.");
    let bot = home.start();
    let first = bot.turn(owner("What does plans/roof.md say?"), []);
    first.news().has("plans/roof.md").has("Slate, in June.");
    assert_eq!(home.model.requests().len(), 1);
    bot.sees("-# plans/roof.md · ");

    // It is journalled, and so stays as it was read.
    home.write("workspace/plans/roof.md", "Tiles.");
    assert!(bot.turn(owner("Thanks."), []).text.starts_with(&first.text));
}

#[test]
fn a_file_is_found_by_its_name_alone_unless_several_have_it() {
    let home = Home::new();
    home.write("workspace/a/roof.md", "Slate.");
    home.write("workspace/my plans.txt", "Travel.");
    told_with(&home, "roof.md and \"my plans.txt\"")
        .has("Slate.")
        .has("Travel.")
        .lacks("no file");
    home.write("workspace/b/roof.md", "Tiles.");
    told_with(&home, "roof.md?")
        .lacks("Slate.")
        .lacks("Tiles.")
        .lacks("no file");
}

#[test]
fn a_file_is_found_with_spaces_in_any_case_and_among_many() {
    let home = Home::new();
    for number in 0..5100 {
        home.write(&format!("workspace/archive/{number}.txt"), "");
    }
    home.write("workspace/notes/Bob's Old Oven.md", "Door open.");
    home.write("workspace/notes/oven.md", "Fan stuck.");
    home.write("workspace/src/lib.rs", "fn graze()");
    told_with(&home, "What does bob's old oven.md say, and lib.rs?")
        .has("Door open.")
        .has("fn graze()")
        .lacks("Fan stuck.");
    told_with(&home, "What does OVEN.MD say?").has("Fan stuck.");
    told_with(&home, "What is docs.rs?").lacks("no file");
}

#[test]
fn a_named_document_outside_the_workspace_comes_as_passages_unless_it_is_private() {
    let home = Home::new();
    home.write("../manuals/Oven.md", "F3 means that the door is open.");
    home.write("../own/pay.md", "The salary is 4100.");
    home.write("../law/fee.md", "The fee is 90.");
    home.set("documents: [../manuals, {path: ../own, private: true}]")
        .agent("lawyer", "documents: [../law]");
    let bot = home.start();
    bot.turn(member("Translate oven.md, pay.md and fee.md"), [])
        .news()
        .has("[From manuals/Oven.md]\nF3 means")
        .has("no file pay.md")
        .lacks("no file oven.md")
        .lacks("no file fee.md")
        .lacks("4100")
        .lacks("The fee");
}

#[test]
fn nothing_comes_with_the_setting_off_or_without_the_tool() {
    let home = Home::new();
    home.write("workspace/roof.md", "Slate.");
    home.set("runtime: {prefetch: false}");
    told_with(&home, "roof.md?").lacks("Slate.");
    home.set("{runtime: {prefetch: true}, tools: []}");
    told_with(&home, "roof.md?").lacks("Slate.");
}

#[test]
fn what_the_gate_would_deny_or_ask_about_is_left_out_in_silence() {
    let home = Home::new();
    for name in ["open", "shut", "maybe"] {
        home.write(
            &format!("workspace/inner/{name}.txt"),
            format!("{name}-words"),
        );
    }
    home.set("permissions: {deny: ['Read(inner/shut.txt)'], ask: ['Read(inner/maybe.txt)']}");
    home.set("runtime: {allow_traversal: true}");
    std::fs::write(home.outside("far.txt"), "far-words").unwrap();
    let told = told_with(
        &home,
        "open.txt shut.txt inner/maybe.txt ../../far.txt ../settings.yaml",
    );
    told.has("open-words").lacks("no file");
    for unseen in [
        "shut-words",
        "inner/shut",
        "maybe-words",
        "far-words",
        "api_url",
    ] {
        told.lacks(unseen);
    }
}

#[test]
fn only_the_first_three_links_that_the_person_typed_are_fetched() {
    let home = Home::new();
    let site = Site::new();
    home.set("web: {allow_hosts: [127.0.0.1]}")
        .agent("scout", "tools: [WebFetch]");
    let [a, b, c, d, quoted, made_up] = ["a", "b", "c", "d", "quoted", "made-up"]
        .map(|name| site.page(&format!("/{name}"), "text/plain", format!("page-{name}")));
    let message = format!("> {quoted}\n<{d}> `{d}` {a}, {b} and ({c}) {d}");
    told_with(&home, &message)
        .has("page-a")
        .has("page-b")
        .has("page-c");
    assert_eq!(site.hits().len(), 3);

    home.turn([delegate("scout", &made_up)]);
    assert_eq!(site.hits().len(), 3);
}

#[test]
fn a_missing_file_and_a_dead_link_are_said_to_be_so() {
    let site = Site::new();
    let message = format!("Compare lease.txt with {}/gone", site.url());
    let home = Home::new();
    home.set("web: {allow_hosts: [127.0.0.1]}");
    told_with(&home, &message)
        .has("no file lease.txt")
        .has("404");

    let home = guided_home();
    home.set("web: {allow_hosts: [127.0.0.1]}");
    home.ask(&message).has("no file lease.txt").has("404");
}

#[test]
fn everything_together_takes_at_most_a_quarter_of_the_window() {
    let home = Home::new();
    home.set("model: {context_window: 4096}");
    for name in ["a", "b", "c"] {
        home.write(
            &format!("workspace/{name}.txt"),
            format!("{name}-start\n{}", prose(50_000)),
        );
    }
    let told = told_with(&home, "a.txt b.txt c.txt");
    told.has("a-start").has("b-start").has("c-start");
    assert!(told.len() < 4 * 1024 + 200, "{}", told.len());
}

#[test]
fn a_subagent_that_may_read_gets_named_and_attached_files() {
    let home = Home::new();
    home.write("workspace/roof.md", "Slate.");
    home.agent("reader", "tools: [Read]")
        .agent("poet", "tools: []");
    let bot = home.start();
    let both = delegate("reader", "See roof.md").delegate("poet", "Praise roof.md");
    let main = bot.turn(owner("Look.").file("costs.csv", b"nails,12"), [both]);
    assert_eq!(main.text.matches("nails,12").count(), 1);
    home.model
        .first("reader")
        .news()
        .has("Slate.")
        .has("nails,12");
    home.model.first("poet").text.lacks("Slate.");
    bot.sees("-# reader, poet, ")
        .text
        .has(" costs.csv")
        .lacks("/");
}
