//! Files that people send, in their own turn and later, and images in results.

use base64::{Engine, prelude::BASE64_STANDARD};

use crate::support::{files::pdf, mcp::tool, prelude::*};

const PNG: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR";

#[test]
fn a_file_that_cannot_be_read_is_saved_and_named() {
    let home = Home::new();
    let bot = home.start();
    let bytes = b"\0\x01\xff firmware";
    let news = bot
        .turn(owner("Flash it.").file("update.bin", *bytes), [])
        .news();
    let saved = &home.files("data/files")[0];
    assert_eq!(std::fs::read(saved).unwrap(), bytes);
    news.has(saved.to_str().unwrap()).has("cannot read it");
    bot.sees("I saved `update.bin`").text.has("binary");
}

#[test]
fn a_subagent_gets_a_document_with_or_without_read() {
    let home = Home::new();
    home.agent("reads", "tools: [Read]")
        .agent("bare", "tools: []");
    let bot = home.start();
    let send = owner("Check lease.pdf.").file("lease.pdf", pdf(&["No pets."]));
    let both = |task| [delegate("reads", task), delegate("bare", task)];
    for (post, task) in [(send, "Check it."), (owner("Again."), "Check lease.pdf.")] {
        bot.turn(post, both(task)).text.lacks("There is no file");
        home.model.last("reads").text.has("No pets.");
        home.model.last("bare").text.has("No pets.");
    }
}

#[test]
fn earlier_files_are_listed_for_a_subagent_until_they_are_undone() {
    let home = Home::new();
    home.agent("scout", "tools: [Read]");
    let bot = home.start();
    bot.turn(owner("Keep this.").file("lease.txt", "No pets."), []);
    bot.turn(owner("And this.").file("draft.txt", "No cats."), []);
    bot.settle();
    bot.command(owner("/undo"));
    bot.turn(owner("Have a look."), [delegate("scout", "Look.")]);
    let seen = home.model.last("scout");
    seen.text
        .has("-lease.txt")
        .lacks("No pets.")
        .lacks("draft.txt");

    bot.turn(
        owner("Look.").at(RANDOM),
        [delegate("scout", "Look at lease.txt.")],
    );
    home.model
        .last("scout")
        .text
        .lacks("-lease.txt")
        .lacks("No pets.");
}

#[test]
fn an_earlier_image_reaches_the_subagent_that_is_asked_about_it() {
    let home = Home::new();
    home.agent("eye", json!({"model": VISION, "tools": []}));
    let bot = home.start();
    bot.turn(owner("Keep this.").file("meter.png", PNG), []);
    bot.turn(owner("Read it off."), [delegate("eye", "Read meter.png.")]);
    assert_eq!(
        home.model.last("eye").images(),
        [&BASE64_STANDARD.encode(PNG)]
    );
}

#[test]
fn read_shows_an_image_only_to_a_model_that_sees() {
    let home = Home::new();
    home.write("workspace/meter.png", PNG);
    home.agent("eye", json!({"model": VISION}));
    let blind = home.turn([call("Read", "path: meter.png")]);
    assert!(blind.images().is_empty());
    blind.results()[0].has("cannot see").has("eye");

    let encoded = BASE64_STANDARD.encode(PNG);
    home.turn([delegate("eye", "What does meter.png show?")]);
    assert_eq!(home.model.last("eye").images(), [&encoded]);
    let sighted = home.turn_of("eye", &[], [call("Read", "path: meter.png")]);
    assert_eq!(sighted.images(), [&encoded]);
}

#[test]
fn a_server_shows_an_image_to_a_model_that_sees() {
    let home = Home::new();
    home.set(json!({"model": {"name": VISION}}));
    let encoded = BASE64_STANDARD.encode(PNG);
    let content = json!([{"type": "image", "mimeType": "image/png", "data": encoded}]);
    let mut snap = tool("snap", "");
    snap["result"] = json!({"content": content});
    home.shared_mcp("camera", json!({"tools": [snap]}));
    let request = home.turn([call("mcp__camera__snap", "")]);
    assert_eq!(request.images(), [&encoded]);
}

#[test]
fn an_image_in_a_result_that_the_host_refuses_spoils_no_later_turn() {
    let home = Home::new();
    home.set(json!({"model": {"name": VISION}}));
    home.write("workspace/meter.png", PNG);
    let bot = home.start();
    let steps = [
        call("Read", "path: meter.png"),
        refuse(400, "invalid format"),
    ];
    home.model.script(MAIN, steps);
    home.discord.post(owner("Look."));
    bot.sees("invalid format").text.has("images aside");
    assert!(bot.turn(owner("Hello"), []).images().is_empty());
}

fn saved_texts(home: &Home) -> String {
    let files = home.files("data/files").into_iter();
    files.flat_map(std::fs::read_to_string).collect()
}

#[test]
fn a_deleted_messages_files_go_with_it_unless_another_has_them_too() {
    let home = Home::new();
    let bot = home.start();
    let send = |post: Post| {
        let message = bot.hears(post);
        bot.rest();
        message
    };
    let delete = |message: &Message| {
        home.discord.delete(message);
        bot.has_stored(&format!("message = {} AND deleted", message.id));
    };
    let both = owner("```\npasted-words\n```")
        .file("payslip.txt", format!("Salary 5123\n{}", prose(100_000)))
        .file("menu.txt", "Leek soup");
    let first = send(both);
    let second = send(member("Mine too.").file("menu.txt", "Leek soup"));
    bot.turn(member("What does payslip.txt say?"), []);
    bot.rest();

    delete(&first);
    assert_eq!(saved_texts(&home), "Leek soup");
    bot.command(owner("/undo"));
    bot.command(owner("/undo"));
    delete(&second);
    assert_eq!(saved_texts(&home), "");
}

#[test]
fn an_edit_of_a_waiting_message_takes_its_old_paste_away() {
    let home = Home::new();
    let bot = home.start();
    let never = Gate::new();
    bot.begin(member("Think."), [wait(&never)]);
    never.reached(1);
    let message = bot.hears(owner("```\nold-words\n```"));
    home.discord.edit(&message, owner("```\nnew-words\n```"));
    bot.has_stored("instr(request, 'new-words')");
    assert_eq!(saved_texts(&home), "new-words\n");
}
