//! Notes and recall, and the scopes that keep them apart.

use crate::support::prelude::*;

fn remember(text: &str) -> Reply {
    call("Remember", json!({"text": text}))
}

/// The prompt of a new conversation, where `at` puts it.
#[track_caller]
fn afresh(bot: &Bot, at: impl Fn(&str) -> Post) -> String {
    bot.settle();
    bot.command(at("/new"));
    bot.turn(at("What do you know?"), []).text.clone()
}

#[test]
fn the_terminal_writes_the_memory_file_which_every_conversation_sees() {
    let home = Home::new();
    home.write("MEMORY.md", "# Notes\n\nWritten by hand.");
    home.turn([
        remember("The gate code is 1234"),
        remember("The vet is Ana"),
    ]);
    home.result(
        "Remember",
        "{text: The gate code is 9876, replaces: code is 1234}",
    );
    home.read("MEMORY.md")
        .has("Written by hand.\n")
        .has("Ana")
        .has("9876")
        .lacks("1234");
    let bot = home.start();
    bot.turn(member("Hello").dm(), []).text.has("9876");
    bot.turn(owner("Note this."), [remember("Said in Discord")])
        .text
        .has("9876");
    home.read("MEMORY.md").lacks("Said in Discord");
}

#[test]
fn notes_stay_where_they_were_said() {
    let home = Home::new();
    let bot = home.start();
    let thread = |private| home.discord.new_thread(GENERAL, private);
    let public = thread(false);
    let private = thread(true);
    let places = [
        ("in-dm", dm(MEMBER)),
        ("in-general", GENERAL),
        ("in-public", public),
        ("in-private", private),
    ];
    for (note, channel) in places {
        bot.turn(member("Note this.").at(channel), [remember(note)]);
    }
    let known = |user, channel| {
        let prompt = afresh(&bot, |text| Post::by(user, text).at(channel));
        places
            .iter()
            .map(|(note, _)| *note)
            .filter(|note| prompt.contains(note))
            .collect::<Vec<_>>()
    };
    assert_eq!(known(MEMBER, dm(MEMBER)), ["in-dm"]);
    assert_eq!(known(OWNER, GENERAL), ["in-general", "in-public"]);
    assert_eq!(known(OWNER, thread(false)), ["in-general", "in-public"]);
    assert!(known(OWNER, private).contains(&"in-private"));
    assert_eq!(known(OWNER, RANDOM), [""; 0]);
    assert_eq!(known(OWNER, dm(OWNER)), [""; 0]);
}

#[test]
fn an_edited_note_shows_from_the_next_new() {
    let home = Home::new();
    let bot = home.start();
    bot.turn(owner("Note this."), [remember("The vet is Ana")]);
    let is_markdown =
        |path: &std::path::PathBuf| path.extension().is_some_and(|extension| extension == "md");
    let notes = home.files("data").into_iter().find(is_markdown).unwrap();
    std::fs::write(
        &notes,
        std::fs::read_to_string(&notes)
            .unwrap()
            .replace("Ana", "Bea"),
    )
    .unwrap();
    afresh(&bot, owner).has("The vet is Bea").lacks("Ana");
}

#[test]
fn a_member_clears_only_the_notes_of_their_own_dm() {
    let home = Home::new();
    let bot = home.start();
    bot.turn(member("Note this."), [remember("Shared note")]);
    bot.turn(member("Note this.").dm(), [remember("Own note")]);
    bot.settle();
    bot.command(member("/memory clear"));
    bot.command(member("/memory view"))
        .text
        .has("Shared note")
        .lacks("Own note");
    bot.command(member("/memory clear").dm());
    bot.command(member("/memory view").dm())
        .text
        .lacks("Own note");
    bot.command(owner("/memory clear"));
    afresh(&bot, owner).lacks("Shared note");
}

#[test]
fn full_notes_ask_for_a_replacement_and_lose_nothing() {
    let home = Home::new();
    home.set("model: {context_window: 128k}");
    let note = |n: usize| format!("Note {n}: {}", prose(300));
    let everything = (0..60).fold(Reply::default(), |reply, n| {
        reply.call("Remember", json!({"text": note(n)}))
    });
    let results = home.turn([everything]).results();
    let notes = home.read("MEMORY.md");
    let refused = results
        .iter()
        .filter(|result| result.contains("replace"))
        .count();
    assert!(refused > 0);
    assert_eq!(notes.matches("Note ").count() + refused, 60);
}

#[test]
fn a_subagents_memory_is_its_own_and_keeps_the_scope() {
    let home = Home::new();
    home.agent("keeper", "memory: project").agent("scout", "");
    home.model
        .script("keeper", [remember("The key is under the pot")]);
    let bot = home.start();
    bot.turn(owner("One."), [delegate("keeper", "Note it.")]);
    bot.turn(
        owner("Two."),
        [delegate("keeper", "Well?"), delegate("scout", "Well?")],
    )
    .text
    .lacks("under the pot");
    home.model.last("keeper").text.has("under the pot");
    home.model
        .last("scout")
        .text
        .lacks("under the pot")
        .lacks("Remember");
    bot.turn(owner("Three.").at(RANDOM), [delegate("keeper", "Well?")]);
    home.model.last("keeper").text.lacks("under the pot");
}

#[test]
fn recall_finds_earlier_conversations_of_the_same_scope_with_dates() {
    let home = Home::new();
    let bot = home.start();
    bot.turn(member("The spare key hangs in the barn."), []);
    bot.turn(member("My own key is in my boot.").dm(), []);
    bot.turn(member("The shed key is lost.").at(RANDOM), []);
    afresh(&bot, owner);
    let found = bot
        .turn(
            owner("Look back."),
            [call("Recall", "query: where's the key?")],
        )
        .news();
    found
        .has("in the barn")
        .says("20[0-9][0-9]")
        .lacks("in my boot")
        .lacks("is lost");
}

#[test]
fn any_text_is_a_valid_recall_query() {
    let home = Home::new();
    let queries = [
        "\"", "a AND", "NEAR(", "* -x ^y", "text:", "'; --", "🦙", " ",
    ];
    for result in home
        .turn(queries.map(|query| call("Recall", json!({"query": query}))))
        .results()
    {
        result
            .to_lowercase()
            .lacks("syntax")
            .lacks("fts5")
            .lacks("sql");
    }
}

#[test]
fn retention_forgets_old_conversations() {
    let home = Home::new();
    let bot = home.start();
    bot.turn(owner("The spare key hangs in the barn."), []);
    bot.settle();
    bot.stop();
    let said = std::time::Instant::now();
    until("the turn to be older than the retention", || {
        said.elapsed().as_secs() >= 2
    });

    let bot = home.set("runtime: {retention: 1s}").start();
    bot.until("the old turn to be gone", || {
        !bot.turn(owner("Look back."), [call("Recall", "query: key")])
            .text
            .contains("barn")
    });
}

#[test]
fn a_reload_shows_an_edited_note_and_otherwise_keeps_the_prefix() {
    let home = Home::new();
    home.write("MEMORY.md", "The vet is Ana");
    let bot = home.start();
    let first = bot.turn(owner("Hello"), []);
    bot.command(owner("/reload"));
    assert!(bot.turn(owner("Again"), []).text.starts_with(&first.text));
    home.write("MEMORY.md", "The vet is Bea");
    bot.command(owner("/reload"));
    bot.turn(owner("Who is the vet?"), [])
        .text
        .has("Bea")
        .lacks("Ana");
}
