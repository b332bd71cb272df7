//! What goes into a turn from Discord, and how the answer comes out.

use base64::Engine;

use crate::support::prelude::*;

const PNG: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01\0\0\0\x01\x08\x06\0\0\0";

#[test]
fn an_answer_streams_into_one_reply() {
    let home = Home::new();
    let gate = Gate::new();
    home.model
        .script(MAIN, [wait(&gate).say("First words, ").wait(&Gate::new())]);
    let bot = home.start();
    home.discord.post(owner("Talk.").at(RANDOM));
    bot.until("typing", || {
        home.discord
            .calls()
            .iter()
            .any(|call| call.route.ends_with("/typing"))
    });
    gate.open();
    bot.sees("First words");
    bot.command(owner("/stop").at(RANDOM));

    let gate = Gate::new();
    let rest = say("Early words, ").wait(&gate).trickle(
        &"more, ".repeat(100),
        6,
        std::time::Duration::ZERO,
    );
    home.model.script(MAIN, [rest.say("late words.")]);
    let question = home.discord.post(owner("Talk."));
    let early = bot.sees("Early words");
    gate.open();
    assert_eq!(
        (bot.sees("late words.").id, early.reply_to),
        (early.id, Some(question.id))
    );
    let edits = home
        .discord
        .calls()
        .iter()
        .filter(|call| call.route.ends_with(&early.id.to_string()))
        .count();
    assert!(edits < 20, "{edits} edits for 100 tokens");
}

#[test]
fn a_long_answer_is_split_with_its_code_intact() {
    let home = Home::new();
    let code: Vec<_> = (0..120)
        .map(|n| format!("    let bale_{n} = stack({n}, \"🦙🦙🦙🦙🦙\");"))
        .collect();
    home.model.script(
        MAIN,
        [say(&format!(
            "Here:\n```rust\n{}\n```\nThe end.",
            code.join("\n")
        ))],
    );
    let bot = home.start();
    home.discord.post(owner("Code, please."));
    bot.sees("The end.");
    let pieces: Vec<_> = home
        .discord
        .posts(GENERAL)
        .into_iter()
        .map(|post| post.text)
        .collect();
    assert!(
        pieces.len() > 2
            && pieces
                .iter()
                .all(|piece| piece.matches("```").count() % 2 == 0)
    );
    assert_eq!(
        pieces
            .iter()
            .flat_map(|piece| piece.lines())
            .filter(|line| line.contains("bale_"))
            .collect::<Vec<_>>(),
        code
    );
    assert!(home.discord.calls().iter().all(|call| call.status < 400));
}

#[test]
fn past_five_messages_the_answer_is_a_file() {
    let home = Home::new();
    let answer = prose(12_000);
    home.set("model: {context_window: 32k}")
        .model
        .script(MAIN, [say(&answer)]);
    let bot = home.start();
    home.discord.post(owner("Everything, please."));
    let (_, file) = bot.until_some("a file", || {
        home.discord
            .posts(GENERAL)
            .into_iter()
            .find_map(|mut post| post.files.pop())
    });
    assert_eq!(String::from_utf8(file).unwrap().trim_end(), answer);
    assert!(home.discord.posts(GENERAL).len() <= 5);
}

#[test]
fn nothing_that_it_writes_pings_anyone() {
    let home = Home::new();
    let gate = Gate::new();
    let names = format!("@everyone @here <@{MEMBER}> <@&777>");
    home.agent("scout", json!({"description": names}));
    home.model.script(
        MAIN,
        [
            delegate("scout", &names),
            say(&format!("{names} early ")).wait(&gate).say("and late."),
        ],
    );
    let bot = home.start();
    home.discord.post(owner("Shout."));
    bot.sees("early");
    gate.open();
    bot.sees("and late.");
    bot.command(owner("/agents"));
    bot.command(
        owner("/ask")
            .option("agent", "scout")
            .option("prompt", &names),
    );
    bot.sees("Plain words from scout.");
    assert_eq!(
        home.discord
            .showing("")
            .into_iter()
            .flat_map(|post| post.pings)
            .collect::<Vec<_>>(),
        [""; 0]
    );
}

#[test]
fn the_status_shows_the_tree_and_plan_and_its_button_stops_the_turn() {
    let home = Home::new();
    let never = Gate::new();
    home.agent("scout", "");
    home.model.script(
        "scout",
        [
            call(
                "TodoWrite",
                "todos: [{content: Climb the hill, status: in_progress}]",
            ),
            wait(&never),
        ],
    );
    let bot = home.start();
    bot.begin(owner("Go."), [delegate("scout", "Look.")]);
    let status = bot.sees("Climb the hill");
    status.text.has("scout");
    never.reached(1);
    bot.press(MEMBER, &status, "Stop");
    assert!(!home.model.last("scout").hung_up());
    bot.press(OWNER, &status, "Stop");
    bot.until("the model request to be dropped", || {
        home.model.last("scout").hung_up()
    });
    bot.until("the button to go", || {
        home.discord.with_button("Stop").is_empty()
    });
}

#[test]
fn quotes_forwards_names_and_text_files_are_read() {
    let home = Home::new();
    let bot = home.start();
    let quoted = home.discord.post(member("The gate sticks.").unaddressed());
    let post = owner(&format!("Is <@{MEMBER}> right?"))
        .reply_to(&quoted)
        .file("log.txt", "Oiled in May.");
    bot.turn(post, [])
        .news()
        .has("The gate sticks.")
        .has("Oiled in May.")
        .has("mel right?")
        .lacks(&MEMBER.to_string());
    bot.turn(owner("").dm().forwarding("Market on Friday."), [])
        .news()
        .has("Market on Friday.");
}

#[test]
fn a_skipped_attachment_is_named_and_spoils_nothing() {
    let home = Home::new();
    let bot = home.start();
    let was_named = |post: Post, name: &str| {
        let request = bot.turn(post, []);
        assert!(request.images().is_empty() && request.news().len() < 10_000);
        bot.until(name, || {
            request.news().contains(name) || !home.discord.showing(name).is_empty()
        });
    };
    was_named(
        owner("Binary.").file("blob.zip", *b"PK\x03\x04\0\xff"),
        "blob.zip",
    );
    was_named(owner("Image.").file("photo.png", PNG), "photo.png");
    was_named(
        owner("Huge.").file("huge.txt", vec![b'a'; 30 << 20]),
        "huge.txt",
    );
    home.discord
        .inject(Fault::status(404).on("GET", "/attachments").always());
    was_named(
        owner("Expired.").file("stale.txt", "Too late."),
        "stale.txt",
    );
}

#[test]
fn images_go_to_a_vision_model_or_a_vision_subagent() {
    let encoded = base64::engine::general_purpose::STANDARD.encode(PNG);
    let home = Home::new();
    home.agent("eye", json!({"model": VISION}));
    let bot = home.start();
    assert!(
        bot.turn(
            owner("Look.").file("photo.png", PNG),
            [delegate("eye", "Describe it.")]
        )
        .images()
        .is_empty()
    );
    assert_eq!(home.model.last("eye").images(), [&encoded]);

    home.set(json!({"model": {"name": VISION}}));
    bot.command(owner("/reload"));
    assert_eq!(
        bot.turn(owner("Look.").at(RANDOM).file("photo.png", PNG), [])
            .images(),
        [&encoded]
    );
}

#[test]
fn send_file_posts_from_the_workspace_only() {
    let home = Home::new();
    home.write("workspace/herd.csv", "llamas,12\n");
    home.write("workspace/huge.bin", vec![0; 11 << 20]);
    let bot = home.start();
    let send = |path: &str| call("SendFile", json!({"path": path}));
    let results = bot
        .turn(
            member("Send."),
            [send("../settings.yaml"), send("huge.bin"), send("herd.csv")],
        )
        .results();
    results[1].says("MiB|MB|large|big");
    let files = || {
        home.discord
            .posts(GENERAL)
            .into_iter()
            .flat_map(|post| post.files)
            .collect::<Vec<_>>()
    };
    bot.until("the file", || !files().is_empty());
    assert_eq!(files(), [("herd.csv".into(), b"llamas,12\n".into())]);
}

#[test]
fn read_channel_gives_this_channel_without_strangers() {
    let home = Home::new();
    home.set("gateway: {allow: {roles: [777]}}");
    home.discord.set_roles(55, &[777]);
    let posts = [
        member("From last week.").aged(std::time::Duration::from_hours(170)),
        member("From a member."),
        Post::by(55, "From a role."),
        stranger("From a stranger."),
        member("From next door.").at(RANDOM),
    ];
    for post in posts {
        home.discord.post(post.unaddressed());
    }
    let steps = [
        call("ReadChannel", "since: 1d"),
        call("ReadChannel", "limit: 1"),
    ];
    let results = home.start().turn(owner("Sum up today."), steps).results();
    results[0]
        .says("From a member.*From a role")
        .lacks("From last week.")
        .lacks("From a stranger.")
        .lacks("next door");
    results[1].lacks("From a member.");
}

#[test]
fn failed_sends_are_retried_without_doubles() {
    let home = Home::new();
    let bot = home.start();
    let faults = [
        Fault::status(429),
        Fault::status(500),
        Fault::status(502).applied(),
        Fault::dropped_connection().applied(),
    ];
    for fault in faults {
        home.discord.inject(fault);
        bot.turn(owner("Hello"), []);
    }
    bot.turn(owner("That was all."), []);
    assert_eq!(
        (
            home.discord.pending_faults(),
            home.discord.showing("This is answer").len()
        ),
        (0, 5)
    );
}

#[test]
fn the_answer_arrives_though_the_question_or_the_draft_was_deleted() {
    let home = Home::new();
    let start = Gate::new();
    let middle = Gate::new();
    home.model.script(
        MAIN,
        [wait(&start)
            .say("Early words, ")
            .wait(&middle)
            .say("late words.")],
    );
    let bot = home.start();
    let question = home.discord.post(owner("Talk."));
    start.reached(1);
    home.discord.delete_unheard(&question);
    start.open();
    home.discord.delete(&bot.sees("Early words"));
    middle.open();
    bot.sees("Early words, late words.");
}

#[test]
fn a_channel_that_refuses_the_answer_spoils_no_later_turn() {
    let home = Home::new();
    let bot = home.start();
    let missing_permission = Fault::status(403);
    let archived_thread = Fault::code(400, 50_083);
    for (fault, explanation) in [
        (missing_permission, "missing permissions"),
        (archived_thread, "thread is archived"),
    ] {
        home.discord.inject(fault.always());
        bot.begin(owner("Hello?"), []);
        bot.until(explanation, || {
            bot.process.log().to_lowercase().contains(explanation)
        });
        bot.settle();
        home.discord.clear_faults();
        bot.turn(owner("Hello again."), []);
    }

    let doomed = home.discord.new_channel();
    let gate = Gate::new();
    bot.begin(
        owner("Hello?").at(doomed),
        [wait(&gate).say("Into the void.")],
    );
    gate.reached(1);
    home.discord.delete_channel(doomed);
    gate.open();
    bot.turn(owner("Hello again."), []);
}

#[test]
fn a_failure_reaches_the_person_in_plain_words() {
    let home = Home::new();
    home.set("model: {name: 'absent:3b'}");
    let bot = home.start();
    home.discord.post(owner("Hello"));
    bot.sees("absent:3b")
        .text
        .says("pull")
        .lacks("404")
        .lacks("{");
}

#[test]
fn an_image_that_the_host_cannot_read_spoils_no_later_turn() {
    let home = Home::new();
    let bot = home.set(json!({"model": {"name": VISION}})).start();
    bot.begin(
        owner("Look.").file("torn.png", PNG),
        [refuse(500, "failed to process inputs: png: invalid format")],
    );
    bot.sees("invalid format").text.has("images aside");
    assert!(bot.turn(owner("Hello"), []).images().is_empty());
}

#[test]
fn a_reply_to_a_forward_reads_the_forward() {
    let home = Home::new();
    let bot = home.start();
    let forward = home
        .discord
        .post(member("").unaddressed().forwarding("Market on Friday."));
    bot.turn(owner("When?").reply_to(&forward), [])
        .news()
        .has("Market on Friday.");
}
