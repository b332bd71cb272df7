//! Slash commands, in Discord and in `chat`.

use crate::support::prelude::*;

#[test]
fn commands_answer_in_the_middle_of_a_turn() {
    let home = Home::new();
    let gate = Gate::new();
    home.agent("scout", "");
    let bot = home.start();
    bot.turn(owner("Go."), [delegate("scout", "Look.")]);
    bot.settle();
    bot.command(member("/trace")).text.has("scout");
    bot.begin(
        owner("Think hard."),
        [wait(&gate).say("Thought it through.")],
    );
    gate.reached(1);
    for (command, word) in [
        ("/agents", "scout"),
        ("/status", MODEL),
        ("/usage", "scout"),
        ("/help", "/undo"),
        ("/schedules", "Nothing is scheduled"),
    ] {
        bot.command(member(command)).text.has(word);
    }
    bot.command(member("/stop"));
    gate.open();
    bot.sees("Thought it through.");
}

#[test]
fn a_member_sees_only_this_conversation() {
    let home = Home::new();
    home.agent("confidant", "");
    let bot = home.start();
    bot.turn(member("Hello"), []);
    bot.turn(
        owner("Psst.").dm(),
        [
            delegate("confidant", "Listen."),
            call("Schedule", "{action: remind, text: Buy a ring, when: 2h}"),
        ],
    );
    bot.settle();
    for command in ["/trace", "/usage", "/schedules"] {
        bot.command(member(command))
            .text
            .lacks("confidant")
            .lacks("Buy a ring");
    }
}

#[test]
fn a_member_can_stop_their_own_turn() {
    let home = Home::new();
    let never = Gate::new();
    let bot = home.start();
    bot.begin(member("Think hard."), [wait(&never)]);
    never.reached(1);
    bot.command(member("/stop"));
    bot.until("the model request to be dropped", || {
        home.model.last(MAIN).hung_up()
    });
}

#[test]
fn undo_takes_back_ones_own_last_turn() {
    let home = Home::new();
    let bot = home.start();
    bot.turn(owner("Keep this."), []);
    bot.settle();
    bot.command(member("/undo"));
    bot.turn(member("Regret this."), []);
    bot.settle();
    bot.command(member("/undo"));
    bot.turn(owner("Next."), [])
        .text
        .has("Keep this.")
        .lacks("Regret this.");
}

#[test]
fn retry_asks_ones_own_last_question_again() {
    let home = Home::new();
    let bot = home.start();
    let first = bot.begin(owner("Name a colour."), []);
    bot.sees(&first);
    bot.settle();
    home.model.script(MAIN, [say("Teal.")]);
    bot.command(member("/retry"));
    bot.command(owner("/retry"));
    bot.sees("Teal.");
    let request = home.model.last(MAIN);
    assert_eq!(
        request.text.lacks(&first).matches("Name a colour.").count(),
        1
    );
    assert_eq!(home.model.of(MAIN).len(), 2);
}

#[test]
fn new_starts_this_conversation_afresh() {
    let home = Home::new();
    let bot = home.start();
    bot.turn(owner("Old news.").at(RANDOM), []);
    bot.turn(owner("Old news."), []);
    bot.settle();
    bot.command(owner("/new"));
    bot.turn(owner("Hello"), []).text.lacks("Old news.");
    bot.turn(owner("Hello").at(RANDOM), [])
        .text
        .has("Old news.");
}

#[test]
fn ask_goes_straight_to_a_subagent_and_joins_the_conversation() {
    let home = Home::new();
    home.agent("scout", "").agent("cook", "");
    let bot = home.start();
    assert_eq!(
        bot.suggestions(member("/ask").option("agent", "sc")),
        ["scout"]
    );
    bot.command(
        member("/ask")
            .option("agent", "nobody")
            .option("prompt", "Hello"),
    )
    .text
    .has("scout");
    bot.command(
        member("/ask")
            .option("agent", "scout")
            .option("prompt", "Find a well."),
    );
    bot.sees("Plain words from scout.");
    assert!(home.model.of(MAIN).is_empty());
    bot.turn(owner("And?"), [])
        .text
        .has("Find a well.")
        .has("Plain words from scout.");
}

#[test]
fn an_owner_sets_the_model_of_one_conversation() {
    let home = Home::new();
    home.set(json!({"models": {"quick": {"name": TINY}}}));
    let bot = home.start();
    assert!(
        bot.suggestions(owner("/model").option("name", "qu"))
            .contains(&"quick".into())
    );
    bot.command(owner("/model").option("name", "quick"));
    bot.command(member("/model").option("name", "quick").at(RANDOM));
    bot.stop();

    let bot = home.start();
    assert_eq!(bot.turn(member("Hello"), []).model(), TINY);
    assert_eq!(bot.turn(member("Hello").at(RANDOM), []).model(), MODEL);
}

#[test]
fn access_admits_and_revokes_users_and_roles() {
    let home = Home::new();
    home.discord.set_roles(STRANGER, &[777]);
    let bot = home.start();
    let is_admitted = || {
        bot.command(stranger("/agents"))
            .text
            .contains("general-purpose")
    };
    bot.command(member("/access add").option("user", STRANGER));
    assert!(!is_admitted());
    for (option, id) in [("user", STRANGER), ("role", 777)] {
        bot.command(owner("/access add").option(option, id));
        bot.command(owner("/access list")).text.has(&id.to_string());
        bot.turn(stranger("Thank you."), []);
        bot.command(owner("/access revoke").option(option, id));
        assert!(!is_admitted());
    }
}

#[test]
fn strangers_are_refused_in_private_and_members_cannot_act_as_owners() {
    let home = Home::new();
    home.agent("scout", "");
    let bot = home.start();
    let refusal = bot.command(stranger("/agents"));
    assert!(refusal.private && !refusal.text.contains("scout"));
    assert_eq!(
        bot.suggestions(stranger("/ask").option("agent", "")),
        [""; 0]
    );

    home.agent("newcomer", "");
    for command in ["/reload", "/pause", "/resume", "/access list"] {
        bot.command(member(command)).text.says("owner");
    }
    assert!(!bot.turn(member("Hello"), []).offers("ask_newcomer"));
}

#[test]
fn an_expired_interaction_spoils_nothing() {
    let home = Home::new();
    let bot = home.start();
    bot.command(owner("/help"));
    home.discord
        .inject(Fault::code(404, 10_062).on("POST", "/callback"));
    home.discord.slash(owner("/status"), false);
    bot.until("the acknowledgement to fail", || {
        home.discord.pending_faults() == 0
    });
    bot.command(owner("/status")).text.has(MODEL);
}

#[test]
fn chat_has_the_same_commands_and_needs_no_token() {
    let home = Home::new();
    home.unset("DISCORD_BOT_TOKEN").agent("scout", "");
    let lines = [
        "Forget this.",
        "/new",
        "Keep this.",
        "Regret this.",
        "/undo",
        "/ask scout Find a well.",
        "/model tiny:1b",
    ];
    let output = home
        .pipe(
            &["chat"],
            &format!("{}\n\n/agents\n/frobnicate\nLast.\n", lines.join("\n")),
        )
        .ok();
    output
        .out
        .has("Plain words from scout.")
        .has("Does the scout work.");
    let last = home.model.last(MAIN);
    last.text
        .has("Keep this.")
        .has("Find a well.")
        .lacks("Forget this.")
        .lacks("Regret this.")
        .lacks("frobnicate");
    assert_eq!((last.model(), home.model.of(MAIN).len()), (TINY, 4));
}
