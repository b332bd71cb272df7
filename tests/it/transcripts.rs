//! `trace --steps`, `calls` in its JSON, and the file that `/trace` attaches.

use crate::support::prelude::*;

/// The scout slips, reads one file and fails to read another.
fn script_a_scout(home: &Home) {
    home.agent("scout", "{tools: [Read]}");
    home.write("workspace/herd.txt", "Nine llamas.\n  answer   None.");
    home.model.script(
        "scout",
        [
            Reply::default(),
            call("Read", "{path: herd.txt}").think("Private musing."),
            call("Read", "{path: goats.txt}"),
            say("There are nine."),
        ],
    );
}

fn attached_text(message: &Message) -> String {
    String::from_utf8(message.files[0].1.clone()).unwrap()
}

#[test]
fn steps_show_the_task_the_calls_their_results_the_slips_and_the_answer() {
    let home = Home::new();
    script_a_scout(&home);
    home.write("MEMORY.md", "- The gate code is llama.");
    home.turn([delegate("scout", "Count the herd.")]);

    let steps = home.cli(&["trace", "--steps"]).ok().out;
    steps
        .says(r"(?s)call +ask_scout .*\(run 2\).*run 2: scout.*task .*Count the herd")
        .says(r"(?s)slip +Your reply was empty.*herd.txt.*ok +.*Nine llamas")
        .says(r"(?s)goats.txt.*\n  failed +Error.*\n  answer +There are nine.\n$")
        .lacks("\n  answer   None.")
        .lacks("Private musing")
        .lacks("gate code");
    home.cli(&["trace"]).ok().out.lacks("Count the herd");
}

#[test]
fn the_json_lists_calls_and_has_their_texts_only_with_steps() {
    let home = Home::new();
    script_a_scout(&home);
    home.turn([delegate("scout", "Count the herd.")]);

    let runs = home.trace();
    assert_eq!(runs[0]["calls"], json!([{"tool": "ask_scout", "ok": true}]));
    assert_eq!(
        runs[1]["calls"],
        json!([{"tool": "Read", "ok": true}, {"tool": "Read", "ok": false}])
    );
    assert_eq!(runs[1].get("task"), None);

    let scout = &home.cli(&["trace", "--steps", "--json"]).ok().json()[1];
    scout["task"].as_str().unwrap().has("Count the herd.");
    assert_eq!(scout["slips"].as_array().unwrap().len(), 1);
    assert_eq!(scout["calls"][1]["arguments"], json!({"path": "goats.txt"}));
    assert_eq!(scout["answer"], "There are nine.");
}

#[test]
fn a_value_that_became_a_secret_later_is_masked() {
    let home = Home::new();
    let key = "a-key-that-was-said-aloud";
    home.model
        .script(MAIN, [call("Read", json!({"path": key})), say(key)]);
    home.ask(&format!("Use {key}."));

    home.env("HOST_KEY", key)
        .set(json!({"model": {"api_key": "${HOST_KEY}"}}));
    for flags in [&["trace", "--steps"][..], &["trace", "--steps", "--json"]] {
        home.cli(flags).ok().out.has("[secret]").lacks(key);
    }
}

#[test]
fn the_slash_command_attaches_steps_only_for_owners_and_the_requester() {
    let home = Home::new();
    let bot = home.start();
    bot.turn(member("My own question."), []);
    bot.settle();
    for person in [member, owner] {
        let reply = bot.command(person("/trace"));
        attached_text(&reply).has("My own question.");
        assert!(reply.private);
    }

    bot.turn(owner("The owner's question."), []);
    bot.settle();
    let reply = bot.command(member("/trace"));
    reply.text.has("done");
    assert!(reply.files.is_empty());
}
